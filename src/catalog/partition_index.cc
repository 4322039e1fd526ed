#include "catalog/partition_index.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.h"
#include "catalog/documents.h"

namespace forage {
namespace {

constexpr const char* kOddSpelling = "spelling";
constexpr const char* kOddFolder = "folder";

// All that decides which of the table's partitions are exceptions.
std::string LayoutOf(const Table& table) {
  nlohmann::json layout = {table.location};
  for (const Column& column : table.partition_columns)
    layout.push_back(column.name + ' ' + column.type.ToString());
  return DocumentText(layout);
}

bool HasUsualSpelling(const Table& table, const PartitionValues& values) {
  return values.size() == table.partition_columns.size() &&
         values == UsualSpelling(table.partition_columns, values);
}

// An empty value has the folder of NULL, from which it cannot be read back.
bool HasDefaultFolder(const Table& table, const PartitionValues& values, const Path& folder) {
  return values.size() == table.partition_columns.size() && std::ranges::count(values, "") == 0 &&
         folder == table.location / PartitionName(table.partition_columns, values);
}

}  // namespace

const char* const PartitionIndex::kSchema = R"(
  CREATE TABLE partition_layouts (
    database TEXT, table_name TEXT, layout TEXT, PRIMARY KEY (database, table_name)) WITHOUT ROWID;
  CREATE TABLE odd_partitions (
    database TEXT, table_name TEXT, kind TEXT, partition_values TEXT,
    PRIMARY KEY (database, table_name, kind, partition_values)) WITHOUT ROWID;
  CREATE TRIGGER partition_written AFTER INSERT ON partitions BEGIN
    INSERT OR IGNORE INTO odd_partitions
      VALUES (NEW.database, NEW.table_name, 'unchecked', NEW.partition_values);
  END;
  CREATE TRIGGER partition_dropped AFTER DELETE ON partitions BEGIN
    DELETE FROM odd_partitions WHERE database = OLD.database AND table_name = OLD.table_name
      AND kind IN ('unchecked', 'spelling', 'folder') AND partition_values = OLD.partition_values;
  END;
)";

void PartitionIndex::Update(const Table& table) {
  const auto& [database, name] = table.name;
  if (!IsMadeFor(table)) {
    file_.Texts("REPLACE INTO partition_layouts VALUES (?, ?, ?)",
                {database, name, LayoutOf(table)});
    file_.Texts(
        "INSERT OR IGNORE INTO odd_partitions SELECT ?1, ?2, 'unchecked', partition_values"
        " FROM partitions WHERE database = ?1 AND table_name = ?2",
        {database, name});
  }
  file_.Texts(
      "DELETE FROM odd_partitions WHERE database = ?1 AND table_name = ?2"
      " AND kind IN ('spelling', 'folder') AND partition_values IN (SELECT partition_values"
      " FROM odd_partitions WHERE database = ?1 AND table_name = ?2 AND kind = 'unchecked')",
      {database, name});
  for (const SqliteFile::Row& row :
       file_.Rows("SELECT partition_values, document FROM odd_partitions"
                  " CROSS JOIN partitions USING (database, table_name, partition_values)"
                  " WHERE database = ? AND table_name = ? AND kind = 'unchecked'",
                  {database, name})) {
    const auto partition = nlohmann::json::parse(row[1]).get<Partition>();
    const auto add = [&](const char* kind) {
      file_.Texts("INSERT INTO odd_partitions VALUES (?, ?, ?, ?)",
                  {table.name.database, table.name.table, kind, row[0]});
    };
    if (!HasUsualSpelling(table, partition.values)) add(kOddSpelling);
    if (!HasDefaultFolder(table, partition.values, partition.location)) add(kOddFolder);
  }
  file_.Texts(
      "DELETE FROM odd_partitions WHERE database = ? AND table_name = ? AND kind = 'unchecked'",
      {database, name});
}

void PartitionIndex::Drop(const TableName& name) {
  file_.Texts("DELETE FROM partition_layouts WHERE database = ? AND table_name = ?",
              {name.database, name.table});
}

std::optional<PartitionIndex::Keys> PartitionIndex::Under(const Table& table,
                                                          PartitionValues leading) {
  // 0.0 equals -0.0, and yet both are usual spellings.
  for (std::size_t i = 0; i < leading.size(); ++i) {
    if (table.partition_columns[i].type.IsFloating()) leading.resize(i);
  }
  if (leading.empty()) return std::nullopt;
  std::optional<Keys> keys = OddlySpelled(table);
  if (keys) AddStartingWith(table.name, UsualSpelling(table.partition_columns, leading), *keys);
  return keys;
}

std::optional<PartitionIndex::Keys> PartitionIndex::OddlySpelled(const Table& table) {
  return Exceptions(table, kOddSpelling);
}

std::optional<PartitionIndex::Keys> PartitionIndex::Within(const Table& table,
                                                           const std::vector<Path>& folders) {
  std::optional<Keys> keys = Exceptions(table, kOddFolder);
  for (const Path& folder : folders) {
    if (!keys || folder.Contains(table.location)) return std::nullopt;
    if (!table.location.Contains(folder)) continue;
    PartitionValues leading;
    for (Path level = folder; level != table.location; level = level.Parent()) {
      const std::string name = level.Name();
      leading.insert(leading.begin(), PercentDecode(name.substr(name.find('=') + 1)));
    }
    AddStartingWith(table.name, leading, *keys);
  }
  return keys;
}

bool PartitionIndex::IsMadeFor(const Table& table) {
  return !file_
              .Texts(
                  "SELECT 1 FROM partition_layouts"
                  " WHERE database = ? AND table_name = ? AND layout = ?",
                  {table.name.database, table.name.table, LayoutOf(table)})
              .empty();
}

std::optional<PartitionIndex::Keys> PartitionIndex::Exceptions(const Table& table,
                                                               const char* kind) {
  if (!IsMadeFor(table)) return std::nullopt;
  Keys keys;
  for (const std::string& text :
       file_.Texts("SELECT partition_values FROM odd_partitions"
                   " WHERE database = ? AND table_name = ? AND kind IN (?, 'unchecked')",
                   {table.name.database, table.name.table, kind})) {
    keys.insert(nlohmann::json::parse(text).get<PartitionValues>());
  }
  return keys;
}

// The values are stored as a JSON array, in which a comma or a bracket follows the leading ones.
void PartitionIndex::AddStartingWith(const TableName& table, const PartitionValues& leading,
                                     Keys& keys) {
  if (!std::ranges::all_of(leading, IsValidUtf8)) return;  // No such value can be stored.
  const std::string whole = DocumentText(leading);
  for (const std::string& text :
       file_.Texts("SELECT partition_values FROM partitions"
                   " WHERE database = ? AND table_name = ? AND partition_values BETWEEN ? AND ?",
                   {table.database, table.table, whole.substr(0, whole.size() - 1), whole})) {
    keys.insert(nlohmann::json::parse(text).get<PartitionValues>());
  }
}

}  // namespace forage
