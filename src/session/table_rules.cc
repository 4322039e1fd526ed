#include "session/table_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "formats/format_table.h"
#include "formats/parquet/parquet_times.h"
#include "types/arrow_form.h"
#include "warehouse/key_index_folder.h"

namespace forage {
namespace {

void CheckColumnDefinitions(const Table& table) {
  std::set<std::string> names;
  for (const Schema* columns : {&table.columns, &table.partition_columns}) {
    for (const Column& column : *columns) {
      if (!names.insert(ToLower(column.name)).second) {
        throw Error({.cause = "there are two columns named " + Quoted(column.name),
                     .fix = columns == &table.columns
                                ? "give one another name"
                                : "a partition column is not listed among the others"});
      }
      if (table.kind != TableKind::kView && HoldsVoid(column.type)) {
        throw Error({.cause = "the column " + Quoted(column.name) + " is only NULL, so has no type",
                     .fix = "give it one with CAST"});
      }
      if (column.type.kind == TypeKind::kIntervalDayTime ||
          column.type.kind == TypeKind::kIntervalYearMonth) {
        throw Error({.cause = "the column " + Quoted(column.name) + " is an interval",
                     .fix = "CAST it to a string"});
      }
    }
  }
  for (const Column& column : table.partition_columns) {
    if (!column.type.IsNested() && column.type.kind != TypeKind::kBinary) continue;
    throw Error({.cause = fmt::format("the partition column {} cannot be {}", Quoted(column.name),
                                      column.type.ToString())});
  }
}

void ReplaceVoid(HiveType& type) {
  if (type.kind == TypeKind::kVoid) type.kind = TypeKind::kString;
  for (HiveType& child : type.children) ReplaceVoid(child);
}

}  // namespace

void CheckTableName(const std::string& name) { CheckObjectName(ReplaceAll(name, "/", "_")); }

std::size_t ColumnNamed(const Table& table, const Schema& columns, const hiveql::Name& name) {
  if (const auto index = FindColumn(columns, name.text)) return *index;
  throw ErrorAt(name.position, ShownName(table.name) + " has no column " + Quoted(name.text),
                NearNameHint(name.text, ColumnNames(columns)));
}

void CheckTableDefinition(const Table& table) {
  CheckTableName(table.name.table);
  CheckColumnDefinitions(table);
  if (table.kind == TableKind::kView) return;
  const Properties properties = EffectiveProperties(table.format, table.properties);
  for (const char* name : {"skip.header.line.count", "skip.footer.line.count"}) {
    const std::string count = FindProperty(properties, name).value_or("0");
    if (ParseInteger(count).value_or(-1) >= 0) continue;
    throw Error({.cause = fmt::format("{} is {}, not a number of lines", name, Quoted(count))});
  }
  ParquetInstantZone(properties);  // It refuses an unknown zone.
  if (IsNativeTable(table)) {
    const FormatSpec& spec = SpecOfSerde(table.format.serde);
    if (spec.check_properties != nullptr) spec.check_properties(properties);
  }
}

void ApplyRcFileSetting(const SessionState& session, const hiveql::StorageClause& clause,
                        StorageFormat& format) {
  if (clause.stored_as && clause.stored_as->serde.empty() && clause.serde.empty())
    format.serde = session.settings.Get("hive.default.rcfile.serde");
}

void CheckMayBeTransactional(const SessionState& session, const Table& table) {
  if (!session.catalog.IsShared() || !HasFlag(table, "transactional")) return;
  throw Error(
      {.cause = "ACID tables ('transactional'='true') are not supported in a shared catalog",
       .fix = "remove the property: UPDATE, DELETE and MERGE work without it"});
}

void CheckMayHavePartitioning(const Table& table, const hiveql::Position& at) {
  if (IsIceberg(table)) return;
  throw ErrorAt(at, "only an Iceberg table has a partition spec",
                "write STORED BY ICEBERG, or PARTITIONED BY (name type)");
}

void ApplyExternalProperty(Table& table) {
  // Hive heeds only the upper-case name, and deletes the files of one who wrote another.
  std::erase_if(table.properties, [&](const auto& property) {
    if (table.kind == TableKind::kView || !EqualsIgnoreCase(property.first, "EXTERNAL"))
      return false;
    if (EqualsIgnoreCase(property.second, "true")) {
      table.kind = TableKind::kExternal;
    } else if (!EqualsIgnoreCase(property.second, "false")) {
      throw Error(
          {.cause = "EXTERNAL is " + Quoted(property.second), .fix = "write TRUE or FALSE"});
    } else if (property.first == "EXTERNAL") {
      table.kind = TableKind::kManaged;
    }
    return true;
  });
}

bool HoldsVoid(const HiveType& type) { return HoldsKind(type, TypeKind::kVoid); }

Schema WithVoidAsString(Schema columns) {
  for (Column& column : columns) ReplaceVoid(column.type);
  return columns;
}

std::vector<Path> FoldersToDrop(const SessionState& session, const FolderGuard& guard,
                                const Table& table) {
  if (table.kind != TableKind::kManaged) return {};
  return StoreOf(table).FoldersToDrop(session.warehouse, guard, table);
}

void CommitDrops(const SessionState& session, Transaction& transaction,
                 const std::vector<Table>& tables) {
  const StoreContext context = session.ForStores();
  std::vector<std::function<void()>> removals;
  for (const TableStore* store : TableStores()) {
    std::vector<Table> its_tables;
    std::ranges::copy_if(tables, std::back_inserter(its_tables),
                         [&](const Table& table) { return &StoreOf(table) == store; });
    removals.push_back(store->PlanDrop(context, its_tables));
  }
  for (const Table& table : tables) RemoveKeyIndex(context.settings, table);
  transaction.Commit();
  for (const auto& remove : removals) remove();
}

}  // namespace forage
