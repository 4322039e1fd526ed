#pragma once

#include "hiveql/analysis/analyzer.h"

namespace forage::hiveql {

// Applies the item's TABLESAMPLE to its relation, or else the sample that hive.test.mode asks for.
void SampleItem(Analysis& analysis, Relation& relation, const FromItem& item,
                const Surroundings& surroundings);

// Whether Hive's test mode is on, and would read only a sample of a table of this name.
bool TestModeSamples(NameResolver& resolver, std::string_view table);

}  // namespace forage::hiveql
