#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "catalog/avro_table.h"
#include "formats/binary/binary_format.h"
#include "formats/format_table.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "session/table_rules.h"
#include "types/column_lookup.h"
#include "types/struct_fields.h"
#include "warehouse/buckets/bucket_declaration.h"
#include "warehouse/time_encoding.h"

namespace forage {
namespace {

std::ptrdiff_t ColumnToAlter(const Table& table, const Schema& columns, const hiveql::Name& name) {
  if (!FindColumn(columns, name.text) && FindColumn(table.partition_columns, name.text)) {
    throw ErrorAt(name.position, name.text + " is a partition column, which cannot be changed");
  }
  return static_cast<std::ptrdiff_t>(ColumnNamed(table, columns, name));
}

Schema AlteredColumns(const Table& table, Schema columns, const hiveql::AlterColumns& alter) {
  if (alter.kind == hiveql::AlterColumns::Kind::kReplace) return alter.columns;
  if (alter.kind == hiveql::AlterColumns::Kind::kAdd) {
    columns.insert(columns.end(), alter.columns.begin(), alter.columns.end());
    return columns;
  }
  std::ptrdiff_t place = ColumnToAlter(table, columns, alter.old_name);
  if (alter.kind == hiveql::AlterColumns::Kind::kDrop) {
    if (columns.size() == 1)
      throw ErrorAt(alter.old_name.position, "this is the table's only column");
    columns.erase(columns.begin() + place);
    return columns;
  }
  Column changed = alter.columns.front();
  if (alter.keeps_type) changed.type = columns[place].type;
  if (alter.keeps_comment) changed.comment = columns[place].comment;
  columns.erase(columns.begin() + place);
  if (alter.first) place = 0;
  if (alter.after) place = ColumnToAlter(table, columns, *alter.after) + 1;
  columns.insert(columns.begin() + place, changed);
  return columns;
}

// Hive's rule for the changes of type under which old files still read.
bool IsCompatibleChange(const HiveType& from, const HiveType& to) {
  using enum TypeKind;
  constexpr std::array kWidening = {kTinyInt, kSmallInt, kInt, kBigInt, kDecimal, kFloat, kDouble};
  if (WithFieldSpellingsOf(from, to) == to) return true;
  if (to.IsText()) {
    return from.IsText() || from.IsNumeric() || from.kind == kDate || from.kind == kTimestamp;
  }
  if (from.IsText()) return to.kind == kDouble || to.kind == kDecimal;
  return from.IsNumeric() && to.IsNumeric() &&
         std::ranges::find(kWidening, from.kind) <= std::ranges::find(kWidening, to.kind);
}

void CheckOldFilesStillRead(const SessionState& session, const hiveql::AlterColumns& alter,
                            FileFormat format, const Schema& before, const Schema& after) {
  if (!SpecOf(format).allows_reordering &&
      (after.size() < before.size() || alter.first || alter.after)) {
    throw Error({.cause = fmt::format("the columns of an {} table cannot be dropped or reordered",
                                      ToUpper(FormatName(format))),
                 .fix = "make a new table with CREATE TABLE ... AS SELECT"});
  }
  constexpr std::string_view kSetting = "hive.metastore.disallow.incompatible.col.type.changes";
  if (!session.settings.IsTrue(kSetting)) return;
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    if (IsCompatibleChange(before[i].type, after[i].type)) continue;
    throw Error(
        {.cause = fmt::format("column {}, {}, would change from {} to {}", i + 1, after[i].name,
                              before[i].type.ToString(), after[i].type.ToString()),
         .fix = fmt::format("if its values fit, SET {}=false", kSetting)});
  }
}

// LazyBinary stores no types, so another type would make other values of the same bytes.
void CheckBinaryFilesStillRead(const SessionState& session, const StorageFormat& format,
                               const Path& folder, const Schema& before, const Schema& after) {
  const std::optional<std::size_t> i = FindMisreadColumn(format, before, after);
  if (!i || session.files.ListDataFiles(folder).empty()) return;
  throw Error({.cause = fmt::format(
                   "the files hold column {}, {}, as binary {}, which cannot be read as {}", *i + 1,
                   after[*i].name, before[*i].type.ToString(), after[*i].type.ToString()),
               .fix = "make a new table with CREATE TABLE ... AS SELECT; or, if it is partitioned, "
                      "change only the table, without CASCADE"});
}

void WarnOfRename(const SessionState& session, const hiveql::AlterColumns& alter,
                  FileFormat format) {
  if (!SpecOf(format).finds_columns_by_name || alter.kind != hiveql::AlterColumns::Kind::kChange ||
      alter.old_name.text == alter.columns.front().name) {
    return;
  }
  session.output.Warn(fmt::format("{} columns are found by name, so {} is NULL in older files",
                                  FormatName(format), alter.columns.front().name));
}

// Such a table's files know their columns by more than their position.
void AlterInStore(SessionState& session, Transaction& transaction,
                  const hiveql::AlterColumns& alter, Table table) {
  using enum hiveql::AlterColumns::Kind;
  if (!alter.target.partition.empty())
    throw UnsupportedByHandler(table, "changing a partition's columns");
  if (alter.if_exists && !FindColumn(table.columns, alter.old_name.text)) return;
  const Schema before = std::exchange(table.columns, AlteredColumns(table, table.columns, alter));
  LowerFieldNames(table.columns);
  const auto lacks_one_of = [](const Schema& columns, const Schema& others) {
    const ColumnLookup lookup(columns);
    return std::ranges::any_of(others,
                               [&](const Column& other) { return !lookup.Find(other.name); });
  };
  if (alter.kind == kReplace && lacks_one_of(before, table.columns) &&
      lacks_one_of(table.columns, before)) {
    throw ErrorAt(alter.target.table.position,
                  "this both drops and adds columns, and would not rename any",
                  "use CHANGE COLUMN, DROP COLUMN and ADD COLUMNS");
  }
  CheckTableDefinition(table);
  std::map<std::string, std::string> renames;
  if (alter.kind == kChange && alter.old_name.text != alter.columns.front().name)
    renames[alter.old_name.text] = alter.columns.front().name;
  StoreOf(table).AlterColumns(session.warehouse, transaction, table, renames);
  transaction.Commit();
  session.Report("Altered " + ShownName(table.name));
}

}  // namespace

void Execute(SessionState& session, const hiveql::AlterColumns& alter) {
  Transaction transaction = session.BeginOn(alter.target.table);
  Table table = session.GetTable(alter.target.table);
  if (!IsNativeTable(table)) return AlterInStore(session, transaction, alter, std::move(table));
  if (alter.kind == hiveql::AlterColumns::Kind::kDrop) {
    throw ErrorAt(alter.old_name.position,
                  "DROP COLUMN is not supported for a table that Iceberg does not store",
                  "list the other columns in REPLACE COLUMNS (...), or CONVERT TO ICEBERG");
  }
  CheckOwnsColumns(table);
  const auto altered = [&](const StorageFormat& format, const Schema& before) {
    Table changed = table;
    changed.columns = AlteredColumns(table, before, alter);
    FitColumnsToFormat(format, changed.columns);
    TakeAvroColumns(session.files, changed);
    CheckTableDefinition(changed);
    CheckOldFilesStillRead(session, alter, format.Kind(), before, changed.columns);
    return changed.columns;
  };

  const bool is_whole_table = alter.target.partition.empty();
  const Table old_table = table;
  if (is_whole_table) {
    const Schema before = std::exchange(table.columns, altered(table.format, table.columns));
    if (table.partition_columns.empty())
      CheckBinaryFilesStillRead(session, table.format, table.location, before, table.columns);
    RecordParquetTimes(session.warehouse, table);
    FitBucketsToChange(session.ForStores(), transaction, old_table, table);
    transaction.Change(PutTable{table});
  }
  if (!is_whole_table || alter.cascade) {
    for (Partition& partition : GetPartitions(session.catalog, table, alter.target)) {
      const Schema before = partition.columns;
      partition.columns = is_whole_table ? table.columns : altered(partition.format, before);
      CheckBinaryFilesStillRead(session, partition.format, partition.location, before,
                                partition.columns);
      FitBucketsToChange(old_table, table, partition);
      if (partition.bucketing &&
          !KeepsBucketKeys(before, partition.columns, partition.format, *partition.bucketing))
        partition.bucketing.reset();
      transaction.Change(PutPartition{table.name, partition});
    }
  }
  transaction.Commit();
  WarnOfRename(session, alter, table.format.Kind());
  session.Report("Altered " + ShownName(table.name));
}

}  // namespace forage
