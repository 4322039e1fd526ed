#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "hiveql/analysis/analyzer.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/operators.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

SharedRelation ShareRelation(Analysis& analysis, Relation relation) {
  const int depth = relation.plan.depth;
  const bool has_aggregates = relation.plan.has_aggregates;
  return {analysis.writer().Share(std::move(relation.plan)), depth, has_aggregates,
          std::move(relation.columns), std::move(relation.order)};
}

// Each use gets columns of its own, so that a view can be joined with itself.
Relation UseShared(Analysis& analysis, const SharedRelation& shared) {
  Relation use{.columns = shared.columns, .order = shared.order};
  SharedStep step{.index = shared.index};
  std::map<ColumnId, ColumnId> copies;
  const auto replace_with_copy = [&](ColumnId& column) {
    const auto [entry, is_new] = copies.try_emplace(column);
    if (is_new) entry->second = analysis.NewColumn(analysis.Value(column).type, {column});
    if (analysis.IsNarrow(column)) analysis.MarkNarrow(entry->second);
    analysis.collections().AddCopy(entry->second, column);
    step.sources.emplace(entry->second, column);
    column = entry->second;
    use.plan.columns.insert(column);
  };
  for (NamedColumn& column : use.columns) replace_with_copy(column.id);
  for (SortColumn& key : use.order) replace_with_copy(key.column);
  use.plan.step = std::move(step);
  use.plan.depth = shared.depth + 1;
  use.plan.has_aggregates = shared.has_aggregates;
  return use;
}

// Inside its own definition, a WITH query's name means the table that it hides.
const SharedRelation* FindCommonTable(Analysis& analysis, const std::string& name,
                                      const Surroundings& surroundings) {
  for (CommonTables* tables = surroundings.common_tables; tables; tables = tables->enclosing) {
    const auto found = tables->entries.find(name);
    if (found == tables->entries.end() || found->second.in_analysis) continue;
    auto& [definition, in_analysis, shared, recursion] = found->second;
    if (!shared) {
      in_analysis = true;
      Relation relation =
          AnalyzeCommonTable(analysis, found->second, {surroundings.database, tables});
      NameColumns(relation.columns, name, definition->column_aliases, definition->position);
      shared = ShareRelation(analysis, std::move(relation));
      in_analysis = false;
    }
    return &*shared;
  }
  return nullptr;
}

std::vector<std::string> AllColumnNames(const Table& table) {
  std::vector<std::string> names;
  for (const Schema* part : {&table.columns, &table.partition_columns}) {
    for (const Column& column : *part) names.push_back(ToLower(column.name));
  }
  return names;
}

// To Spark, and to Hive before 2.2, SELECT 7 days is a number with an alias. A view that was
// defined so must not give an interval in its place.
void CheckViewIntervals(Analysis& analysis, const Table& view, const Relation& relation,
                        const Position& position) {
  for (std::size_t i = 0; i < view.columns.size(); ++i) {
    const HiveType type = analysis.Value(relation.columns[i].id).type;
    const bool is_interval =
        type.kind == TypeKind::kIntervalDayTime || type.kind == TypeKind::kIntervalYearMonth;
    if (!is_interval || type == view.columns[i].type) continue;
    throw ErrorAt(position,
                  fmt::format("the column {} was defined as {}, but reads as an interval",
                              Quoted(view.columns[i].name), view.columns[i].type.ToString()),
                  "create the view again, with AS before that alias");
  }
}

const SharedRelation& AnalyzeView(Analysis& analysis, const Table& view, const Position& use) {
  const auto [entry, is_new] = analysis.views().try_emplace(view.name);
  if (entry->second) return *entry->second;
  const std::string title = "view " + view.name.ToString();
  if (!is_new) throw ErrorAt(use, fmt::format("the {} uses itself", title));

  const Query query = ParseQueryText({.text = view.view_text, .name = title});
  Relation relation = AnalyzeQuery(analysis, query, {view.name.database});
  NameColumns(relation.columns, view.name.table, AllColumnNames(view), query.position);
  CheckViewIntervals(analysis, view, relation, query.position);
  return entry->second.emplace(ShareRelation(analysis, std::move(relation)));
}

Relation ScanTable(Analysis& analysis, Table table) {
  Relation relation;
  for (const Schema* part : {&table.columns, &table.partition_columns}) {
    for (const Column& column : *part) {
      relation.columns.push_back({.name = ToLower(column.name),
                                  .id = analysis.NewColumn(column.type),
                                  .is_partition = part == &table.partition_columns});
    }
  }
  relation.columns.push_back({.name = "input__file__name",
                              .id = analysis.NewColumn({.kind = TypeKind::kString}),
                              .visibility = NamedColumn::Visibility::kByNameOnly});
  // A column of the table may have had this name first.
  relation.columns.push_back(
      {.name = FindColumn(AllColumns(table), "row__position") ? "" : "row__position",
       .id = analysis.NewColumn({.kind = TypeKind::kBigInt}),
       .visibility = NamedColumn::Visibility::kByNameOnly});
  std::vector<ColumnId> ids = relation.ColumnIds();
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (analysis.allowed().narrow_timestamps && MayBeNarrow(table, i)) analysis.MarkNarrow(ids[i]);
  }
  relation.plan.columns.insert(ids.begin(), ids.end());
  relation.plan.step = ScanStep{std::move(table), std::move(ids)};
  return relation;
}

// The scan reads text partition columns as STRING, since a VARCHAR would cut the default name.
Relation ScanWithNullPartitions(Analysis& analysis, Table table) {
  const Schema declared = table.partition_columns;
  const std::size_t first = table.columns.size();
  for (Column& column : table.partition_columns) {
    if (column.type.IsText()) column.type = {TypeKind::kString};
  }
  Relation relation = ScanTable(analysis, std::move(table));
  Definitions definitions;
  for (std::size_t i = 0; i < declared.size(); ++i) {
    if (!declared[i].type.IsText()) continue;
    ColumnId& column = relation.columns[first + i].id;
    const Typed value = NullIf(analysis.Value(column), StringLiteral(kDefaultPartitionValue));
    column = analysis.ColumnFor(Cast(value, declared[i].type), definitions);
    analysis.nulled_partition_columns().insert(column);
  }
  AddColumns(relation.plan, std::move(definitions));
  return relation;
}

Error UnknownTable(Analysis& analysis, const TableReference& reference, const TableName& name,
                   const Surroundings& surroundings) {
  std::vector<std::string> names = analysis.resolver()->TableNames(name.database);
  for (const CommonTables* tables = surroundings.common_tables;
       tables && reference.database.empty(); tables = tables->enclosing) {
    if (tables->entries.contains(name.table)) {
      return ErrorAt(reference.position,
                     fmt::format("the WITH query {} uses itself", Quoted(name.table)),
                     "write WITH RECURSIVE");
    }
    for (const auto& [common_name, entry] : tables->entries) names.push_back(common_name);
  }
  const std::string elsewhere = analysis.resolver()->OtherDatabaseHint(name);
  return ErrorAt(reference.position, "there is no table " + Quoted(name.ToString()),
                 !elsewhere.empty()
                     ? elsewhere
                     : NearNameHint(name.table, names, "SHOW TABLES lists a database's tables"));
}

Error NeedsTable(const FromItem& item, std::string_view found) {
  return ErrorAt(item.position, fmt::format("{} has no snapshots", found),
                 "put AS OF or the suffix after the name of an Iceberg table");
}

}  // namespace

Relation AnalyzeTable(Analysis& analysis, const FromItem& item, const Surroundings& surroundings) {
  const TableReference& reference = *item.table;
  TableName name{reference.database, reference.table};
  if (name.database.empty()) {
    if (auto last_round = ReadLastRound(analysis, item, surroundings))
      return *std::move(last_round);
    if (const SharedRelation* common = FindCommonTable(analysis, name.table, surroundings)) {
      if (item.version) throw NeedsTable(item, "the WITH query " + Quoted(name.table));
      return UseShared(analysis, *common);
    }
    name.database = surroundings.database;
    analysis.edits().push_back(
        {reference.position, reference.position.offset, QuoteName(name.database) + '.'});
  }
  std::optional<Table> table =
      Located(reference.position, [&] { return analysis.resolver()->FindTable(name); });
  if (!table) throw UnknownTable(analysis, reference, name, surroundings);
  if (item.version) {
    if (table->kind == TableKind::kView) throw NeedsTable(item, "the view " + name.ToString());
    table = Located(reference.position,
                    [&] { return analysis.resolver()->TableAt(*table, *item.version); });
  }
  if (table->kind == TableKind::kView)
    return UseShared(analysis, AnalyzeView(analysis, *table, reference.position));
  return analysis.default_partition_is_null() ? ScanWithNullPartitions(analysis, std::move(*table))
                                              : ScanTable(analysis, std::move(*table));
}

}  // namespace forage::hiveql
