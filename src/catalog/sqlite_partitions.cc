#include "catalog/sqlite_partitions.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.h"
#include "catalog/documents.h"

namespace forage {

std::vector<PartitionValues> SqlitePartitions::ListValues(const TableName& table) {
  std::vector<PartitionValues> values;
  for (const std::string& text :
       file_.Texts("SELECT partition_values FROM partitions WHERE database = ? AND table_name = ?",
                   {table.database, table.table})) {
    values.push_back(nlohmann::json::parse(text).get<PartitionValues>());
  }
  std::ranges::sort(values);
  return values;
}

std::vector<Partition> SqlitePartitions::List(const TableName& table) {
  std::vector<Partition> partitions =
      Select("SELECT document FROM partitions WHERE database = ? AND table_name = ?",
             {table.database, table.table});
  std::ranges::sort(partitions, {}, &Partition::values);
  return partitions;
}

std::vector<Partition> SqlitePartitions::Find(const TableName& table,
                                              const std::set<PartitionValues>& values) {
  std::vector<Partition> partitions;
  file_.Read([&] {
    for (const PartitionValues& one : values) {
      std::ranges::move(Select("SELECT document FROM partitions"
                               " WHERE database = ? AND table_name = ? AND partition_values = ?",
                               {table.database, table.table, DocumentText(one)}),
                        std::back_inserter(partitions));
    }
  });
  return partitions;
}

bool SqlitePartitions::Any(const TableName& table,
                           const std::function<bool(const Partition&)>& test) {
  for (std::string last;;) {
    const std::vector<Partition> page = Select(
        "SELECT document FROM partitions WHERE database = ? AND table_name = ?"
        " AND partition_values > ? ORDER BY partition_values LIMIT 16",
        {table.database, table.table, last});
    if (page.empty()) return false;
    if (std::ranges::any_of(page, test)) return true;
    last = DocumentText(page.back().values);
  }
}

std::int64_t SqlitePartitions::Count(const TableName& table) {
  const std::vector<std::string> count =
      file_.Texts("SELECT count(*) FROM partitions WHERE database = ? AND table_name = ?",
                  {table.database, table.table});
  return ParseInteger(count.at(0)).value();
}

void SqlitePartitions::Put(const TableName& table, const Partition& partition) {
  nlohmann::json document = partition;
  document["schema"] = StoreSchema(partition.columns);
  file_.Texts(
      "REPLACE INTO partitions VALUES (?, ?, ?, ?)",
      {table.database, table.table, DocumentText(partition.values), DocumentText(document)});
}

void SqlitePartitions::Drop(const TableName& table, const PartitionValues& values) {
  file_.Texts(
      "DELETE FROM partitions WHERE database = ? AND table_name = ? AND partition_values = ?",
      {table.database, table.table, DocumentText(values)});
}

// Returns its id. A stored schema never changes.
std::string SqlitePartitions::StoreSchema(const SharedSchema& columns) {
  if (last_stored_ &&
      (last_stored_->first.get() == columns.get() || *last_stored_->first.get() == *columns.get()))
    return last_stored_->second;
  const std::string text = DocumentText(*columns.get());
  file_.Texts("INSERT OR IGNORE INTO schemas (columns) VALUES (?)", {text});
  return last_stored_
      .emplace(columns, file_.Texts("SELECT id FROM schemas WHERE columns = ?", {text}).at(0))
      .second;
}

std::vector<Partition> SqlitePartitions::Select(const char* sql,
                                                SqliteFile::Parameters parameters) {
  std::vector<Partition> partitions;
  for (const std::string& text : file_.Texts(sql, parameters)) {
    const nlohmann::json document = nlohmann::json::parse(text);
    const std::string id = document.at("schema");
    if (!schemas_.contains(id)) {
      const std::string columns =
          file_.Texts("SELECT columns FROM schemas WHERE id = ?", {id}).at(0);
      schemas_[id] = nlohmann::json::parse(columns).get<Schema>();
    }
    partitions.emplace_back(document.get<Partition>()).columns = schemas_[id];
  }
  return partitions;
}

}  // namespace forage
