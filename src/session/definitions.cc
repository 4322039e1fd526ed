#include "session/definitions.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/quoting.h"
#include "base/text.h"
#include "formats/format_table.h"
#include "session/temporary_tables.h"
#include "warehouse/table_files.h"
#include "warehouse/table_store.h"

namespace forage {
namespace {

std::string ColumnLines(const Schema& columns) {
  std::vector<std::string> lines;
  for (const Column& column : columns) {
    lines.push_back(fmt::format("  {} {}", QuoteName(column.name), column.type.ToString()));
    if (!column.comment.empty()) lines.back() += " COMMENT " + HiveLiteral(column.comment);
  }
  return Join(lines, ", \n");
}

std::string PropertyLines(const Properties& properties) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : properties) {
    lines.push_back(fmt::format("  {}={}", HiveLiteral(name), HiveLiteral(value)));
  }
  return Join(lines, ", \n");
}

// Hive quotes none of these names, so that only the plain ones parse again.
std::string BucketColumnText(const std::string& name) {
  const bool is_plain =
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos &&
      !name.empty() && name.front() >= 'a';
  return "  " + (is_plain ? name : QuoteName(name));
}

std::string BucketingLines(const Bucketing& bucketing) {
  std::vector<std::string> lines = bucketing.columns;
  std::ranges::transform(lines, lines.begin(), BucketColumnText);
  std::string text = fmt::format("CLUSTERED BY ( \n{}) \n", Join(lines, ", \n"));
  lines.clear();
  for (const auto& [name, descending] : bucketing.sorted_by)
    lines.push_back(BucketColumnText(name) + (descending ? " DESC" : " ASC"));
  if (!lines.empty()) text += fmt::format("SORTED BY ( \n{}) \n", Join(lines, ", \n"));
  return text + fmt::format("INTO {} BUCKETS\n", bucketing.count);
}

std::string CreateViewText(const Table& view, const std::string& name) {
  std::vector<std::string> columns;
  for (const Column& column : view.columns) columns.push_back(QuoteName(column.name));
  return fmt::format("CREATE VIEW {} ({}) AS {}\n", QuoteName(name), Join(columns, ", "),
                     view.view_text);
}

Properties WithDefinitionTime(const Table& table) {
  Properties properties = table.properties;
  if (!IsTemporaryDatabase(table.name.database)) {
    properties["transient_lastDdlTime"] = std::to_string(table.created_seconds);
  }
  return properties;
}

}  // namespace

std::string CreateTableText(const Table& table, const std::string& name) {
  if (table.kind == TableKind::kView) return CreateViewText(table, name);
  std::string text = fmt::format("CREATE {}{}TABLE {}(\n{})\n",
                                 IsTemporaryDatabase(table.name.database) ? "TEMPORARY " : "",
                                 table.kind == TableKind::kExternal ? "EXTERNAL " : "",
                                 QuoteName(name), ColumnLines(ShownColumns(table)));
  Properties properties = WithDefinitionTime(table);
  if (const auto comment = properties.extract("comment")) {
    text += fmt::format("COMMENT {}\n", HiveLiteral(comment.mapped()));
  }
  if (!table.partition_columns.empty()) {
    text += fmt::format("PARTITIONED BY ( \n{})\n", ColumnLines(table.partition_columns));
  }
  if (!table.partitioning.empty()) {
    std::vector<PartitionTransform> quoted = table.partitioning;
    for (PartitionTransform& field : quoted) field.column = QuoteName(field.column);
    text += fmt::format("PARTITIONED BY SPEC ( \n  {})\n", PartitioningText(quoted));
  }
  if (table.bucketing) text += BucketingLines(*table.bucketing);
  text += fmt::format("ROW FORMAT SERDE \n  {} \n", HiveLiteral(table.format.serde));
  if (const StorageHandler* handler = HandlerOf(table)) {
    text += fmt::format("STORED BY \n  {} \n", HiveLiteral(handler->class_name));
    properties.erase(kStorageHandlerProperty);
    for (const std::string& own : StoreOf(table).InternalProperties()) properties.erase(own);
  }
  Properties serde_properties = table.format.serde_properties;
  if (FindProperty(serde_properties, "serialization.format") == "1") {
    serde_properties.erase("serialization.format");
  }
  if (!serde_properties.empty()) {
    text += fmt::format("WITH SERDEPROPERTIES ( \n{}) \n", PropertyLines(serde_properties));
  }
  if (IsNativeTable(table)) {
    text += fmt::format("STORED AS INPUTFORMAT \n  {} \nOUTPUTFORMAT \n  {}\n",
                        HiveLiteral(table.format.input_format),
                        HiveLiteral(table.format.output_format));
  }
  if (HasFolder(table)) {
    text += fmt::format("LOCATION\n  {}\n", HiveLiteral(table.location.ToString()));
  }
  return text + fmt::format("TBLPROPERTIES (\n{})\n", PropertyLines(properties));
}

std::string CreateDatabaseText(const Database& database) {
  std::string text = fmt::format("CREATE DATABASE {}\n", QuoteName(database.name));
  if (!database.comment.empty()) {
    text += fmt::format("COMMENT\n  {}\n", HiveLiteral(database.comment));
  }
  text += fmt::format("LOCATION\n  {}\n", HiveLiteral(database.location.ToString()));
  if (database.properties.empty()) return text;
  return text + fmt::format("WITH DBPROPERTIES (\n{})\n", PropertyLines(database.properties));
}

Schema ShownColumns(const Table& table) {
  Schema columns = table.columns;
  const FormatSpec* spec = FindFormatOfSerde(table.format.serde);
  if (spec != nullptr && spec->has_only_strings) {
    for (Column& column : columns) column.comment = "from deserializer";
  }
  return columns;
}

Properties ShownProperties(FileSystem& files, const Table& table) {
  Properties properties = WithDefinitionTime(table);
  if (table.kind == TableKind::kExternal) properties["EXTERNAL"] = "TRUE";
  if (!IsNativeTable(table) || !table.partition_columns.empty()) return properties;
  Properties measured = FolderProperties(files, table.location, table.statistics);
  measured.merge(properties);
  return measured;
}

Properties FolderProperties(FileSystem& files, const Path& folder,
                            const std::optional<Statistics>& statistics) {
  const FolderContents contents = InspectFolder(files, folder, statistics);
  Properties properties = {{"numFiles", std::to_string(contents.files)},
                           {"totalSize", std::to_string(contents.bytes)}};
  if (contents.rows) properties["numRows"] = std::to_string(*contents.rows);
  return properties;
}

}  // namespace forage
