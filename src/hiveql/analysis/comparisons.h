#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "hiveql/analysis/predicate.h"
#include "hiveql/functions/typed.h"
#include "hiveql/syntax/tree.h"

// Finds the tests that have the form of a Comparison.
namespace forage::hiveql {

// Whether OperatorTest() takes it.
bool IsOperatorTest(const Expression& expression);
// The predicate of `test`, which is the expression's operator on these operands.
Predicate OperatorTest(const Expression& expression, const std::vector<Typed>& operands,
                       const Typed& test);
// For any other condition.
Predicate OtherTest(const Typed& test);

// Nothing unless both sides vary, and some order or equality of theirs follows from the operator.
std::optional<JoinComparison> JoinComparisonOf(std::string_view symbol, const Typed& left,
                                               const Typed& right);
// The same comparison, with its sides exchanged.
JoinComparison Mirrored(const JoinComparison& comparison);

// The tests that read only these columns, as a scan's predicate has them. `types` is by position.
Predicate OverScanColumns(const Predicate& predicate, std::span<const ColumnId> columns,
                          const Schema& types);

}  // namespace forage::hiveql
