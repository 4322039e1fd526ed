#pragma once

#include "hiveql/functions/rule.h"

// The scalar functions whose type or SQL depends on their arguments.
namespace forage::hiveql::builders {

Typed OfAbs(const RuleCall& call);
Typed OfArray(const RuleCall& call);
Typed OfArrayContains(const RuleCall& call);
Typed OfBitmaps(const RuleCall& call);
Typed OfCoalesce(const RuleCall& call);
Typed OfConcat(const RuleCall& call);
Typed OfConcatWs(const RuleCall& call);
Typed OfCurrentDatabase(const RuleCall& call);
Typed OfDecimalFloor(const RuleCall& call);
Typed OfElt(const RuleCall& call);
Typed OfExtreme(const RuleCall& call);
Typed OfField(const RuleCall& call);
Typed OfIf(const RuleCall& call);
Typed OfIndex(const RuleCall& call);
Typed OfInterval(const RuleCall& call);
Typed OfLetterCase(const RuleCall& call);
Typed OfMap(const RuleCall& call);
Typed OfMapHalf(const RuleCall& call);
Typed OfMask(const RuleCall& call);
Typed OfNamedStruct(const RuleCall& call);
Typed OfNullIf(const RuleCall& call);
Typed OfOperator(const RuleCall& call);
Typed OfRand(const RuleCall& call);
Typed OfReflect(const RuleCall& call);
Typed OfRound(const RuleCall& call);
Typed OfShift(const RuleCall& call);
Typed OfSortArrayBy(const RuleCall& call);
Typed OfStruct(const RuleCall& call);
Typed OfUuid(const RuleCall& call);

}  // namespace forage::hiveql::builders
