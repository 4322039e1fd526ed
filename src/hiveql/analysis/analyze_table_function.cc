#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "catalog/storage_handler.h"
#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/functions/functions.h"
#include "hiveql/functions/operators.h"
#include "hiveql/syntax/table_function.h"

namespace forage::hiveql {
namespace {

// Computes the source's keys as columns of its relation.
std::vector<SortColumn> AddSourceKeys(Analysis& analysis, Relation& relation,
                                      const TableFunction::Source& source, std::string_view clause,
                                      const Surroundings& surroundings) {
  const Scope scope(relation.columns);
  Binder binder(analysis, surroundings, {.name = clause, .scope = &scope});
  Definitions computed;
  std::vector<SortColumn> keys;
  keys.reserve(source.keys.size());
  for (const auto& [key, descending, nulls_first] : source.keys)
    keys.push_back({analysis.ColumnFor(binder.Bind(key), computed), descending, nulls_first});
  AddColumns(relation.plan, std::move(computed));
  return keys;
}

Relation AnalyzeNoop(Analysis& analysis, const TableFunction::Source& source,
                     const Surroundings& surroundings) {
  Relation relation = AnalyzeFrom(analysis, {source.item}, surroundings);
  if (source.keys.empty()) return relation;
  relation.order = AddSourceKeys(analysis, relation, source, "PARTITION BY", surroundings);
  AddOrderAndLimit(relation.plan, relation.order, std::nullopt);
  return relation;
}

// A key's rows are joined if every table has that key, or if a preserved one does.
Relation AnalyzeUniqueJoin(Analysis& analysis, const TableFunction& function,
                           const Surroundings& surroundings) {
  Relation joined;
  std::vector<Typed> joined_keys;
  std::vector<Typed> has_each;
  std::vector<Typed> reasons_to_keep;
  for (const TableFunction::Source& source : function.sources) {
    Relation next = AnalyzeFrom(analysis, {source.item}, surroundings);
    std::vector<Typed> keys;
    for (const SortColumn& key : AddSourceKeys(analysis, next, source, "UNIQUEJOIN", surroundings))
      keys.push_back(analysis.Value(key.column));
    Definitions mark;
    has_each.push_back(analysis.Value(analysis.ColumnFor(BooleanLiteral(true), mark)));
    AddColumns(next.plan, std::move(mark));
    if (source.is_preserved) reasons_to_keep.push_back(has_each.back());
    joined.columns.insert(joined.columns.end(), next.columns.begin(), next.columns.end());
    if (joined_keys.empty()) {
      joined.plan = std::move(next.plan);
      joined_keys = std::move(keys);
      continue;
    }
    if (keys.size() != joined_keys.size()) {
      throw ErrorAt(source.item.position,
                    fmt::format("this table has {}, but the first has {}",
                                Counted(std::ssize(keys), "key"), joined_keys.size()));
    }
    std::vector<Typed> tests;
    Definitions merged;
    Located(source.item.position, [&] {
      for (std::size_t i = 0; i < keys.size(); ++i) {
        tests.push_back(BinaryOperator("=", joined_keys[i], keys[i]));
        const Typed either = CallScalar("coalesce", ComparedSides(joined_keys[i], keys[i]));
        joined_keys[i] = analysis.Value(analysis.ColumnFor(either, merged));
      }
    });
    AddJoin(joined.plan, std::move(next.plan), {JoinKind::kFull, {And(tests).sql}});
    AddColumns(joined.plan, std::move(merged));
    CheckDepth(joined.plan, source.item.position);
  }
  reasons_to_keep.push_back(And(has_each));
  AddFilter(joined.plan, {.sql = Or(reasons_to_keep).sql});
  return joined;
}

// As in Hive, they hold for this reading of the table, in the place of its own.
Relation AnalyzeWithProperties(Analysis& analysis, const FromItem& item,
                               const Surroundings& surroundings) {
  constexpr std::array kFixedPrefixes = {"transactional", "bucketing_version",
                                         "forage.",       "storage_handler",
                                         "table_type",    "metadata_location"};
  Relation relation = AnalyzeTable(analysis, item, surroundings);
  Plan* leaf = &relation.plan;
  while (!leaf->inputs.empty()) leaf = &leaf->inputs.front();
  auto* scan = std::get_if<ScanStep>(&leaf->step);
  if (scan == nullptr || !IsNativeTable(scan->table)) {
    throw ErrorAt(item.position,
                  "properties in FROM are not supported for a view, a WITH query or STORED BY",
                  "remove them");
  }
  for (const auto& [name, value] : item.function->properties) {
    const std::string lower = ToLower(name);
    if (std::ranges::any_of(kFixedPrefixes, [&](auto start) { return lower.starts_with(start); }))
      throw ErrorAt(item.position, "a query cannot change the property " + Quoted(name));
    scan->table.properties[name] = value;
  }
  return relation;
}

}  // namespace

Relation AnalyzeTableFunction(Analysis& analysis, const FromItem& item,
                              const Surroundings& surroundings) {
  const Analysis::Descent descent(analysis, Analysis::Descent::Into::kQuery, item.position);
  const TableFunction& function = *item.function;
  if (function.kind == TableFunction::Kind::kUniqueJoin)
    return AnalyzeUniqueJoin(analysis, function, surroundings);
  if (function.kind == TableFunction::Kind::kProperties)
    return AnalyzeWithProperties(analysis, item, surroundings);
  return AnalyzeNoop(analysis, function.sources.front(), surroundings);
}

}  // namespace forage::hiveql
