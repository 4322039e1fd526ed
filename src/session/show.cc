#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "hiveql/functions/functions.h"
#include "session/definitions.h"
#include "session/java_statements.h"
#include "session/listing.h"
#include "session/partition_spec.h"
#include "session/statements.h"

namespace forage {
namespace {

// Hive's patterns: * is any text, . any character, and | parts alternatives.
std::vector<std::string> NamesLike(std::vector<std::string> names,
                                   const std::optional<std::string>& pattern) {
  if (!pattern) return names;
  const std::vector<std::string> globs =
      Split(ReplaceAll(ReplaceAll(ToLower(Trim(*pattern)), ".*", "*"), ".", "?"), '|');
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::none_of(globs, [&](const std::string& glob) {
      return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
    });
  });
  return names;
}

// How every name starts that passes the pattern.
std::string FixedPrefix(const std::optional<std::string>& pattern) {
  if (!pattern || pattern->find('|') != std::string::npos) return "";
  const std::string text = ToLower(Trim(*pattern));
  return text.substr(0, text.find_first_of("*.?[\\"));
}

std::vector<std::string> FunctionNamesOf(const SessionState& session) {
  const std::vector<std::string> built_in = hiveql::FunctionNames();
  std::set<std::string> names(built_in.begin(), built_in.end());
  for (std::string& name : JavaFunctionNames(session)) names.insert(std::move(name));
  for (const auto& [name, macro] : session.macros) names.insert(name);
  return {names.begin(), names.end()};
}

std::string ShownDatabase(const SessionState& session, const hiveql::Show& show) {
  return session.GetDatabase(show.database.value_or(hiveql::Name{.text = session.database})).name;
}

Listing TablesListing(const SessionState& session, const hiveql::Show& show) {
  const std::string database = ShownDatabase(session, show);
  const bool shows_views = show.kind == hiveql::Show::Kind::kViews;
  std::vector<std::string> names =
      shows_views ? session.catalog.ListViews(database)
                  : session.catalog.TablesStartingWith(database, FixedPrefix(show.pattern));
  for (const TableName& name : session.temporary_tables.In(database)) {
    if (!shows_views || session.catalog.GetTable(name).kind == TableKind::kView)
      names.push_back(name.table);
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return NameListing("tab_name", NamesLike(std::move(names), show.pattern));
}

Listing ColumnNamesListing(const Table& table, const std::optional<std::string>& pattern) {
  std::vector<std::string> names = ColumnNames(table.columns);
  for (const Column& column : table.partition_columns) names.push_back(column.name);
  Listing listing = NameListing("field", NamesLike(names, pattern));
  listing.hive_text.clear();
  for (const auto& row : listing.rows) listing.hive_text += PaddedCell(row.front()) + '\n';
  return listing;
}

// Of a table that has a partitioning in place of partition columns.
Listing HiddenPartitionsListing(const SessionState& session, const Table& table,
                                const hiveql::PartitionSpec& spec) {
  const Table named = WithPartitionColumns(table, spec);
  const std::string wanted =
      PartitionName(named.partition_columns, SpelledPartitionValues(named, spec, {}));
  std::vector<std::string> names;
  for (const PartitionReport& partition : InspectTable(session.warehouse, table).partitions) {
    const std::vector<std::string> levels = Split(partition.name, '/');
    const auto is_level = [&](const std::string& level) {
      return std::ranges::count(levels, level) > 0;
    };
    if (spec.empty() || std::ranges::all_of(Split(wanted, '/'), is_level))
      names.push_back(partition.name);
  }
  return NameListing("partition", names);
}

Listing PartitionsListing(const SessionState& session, const hiveql::TablePart& target) {
  if (const Table table = session.GetTable(target.table); !table.partitioning.empty())
    return HiddenPartitionsListing(session, table, target.partition);
  const Table table = session.GetPartitionedTable(target.table);
  const PartitionFilter filter(table, target.partition);
  std::vector<std::string> names;
  for (const PartitionValues& values : filter.Find(session.catalog, table))
    names.push_back(PartitionName(table.partition_columns, values));
  std::ranges::sort(names);
  if (session.settings.IsTrue("hive.decode.partition.name"))
    std::ranges::transform(names, names.begin(), PercentDecode);
  return NameListing("partition", names);
}

Listing PropertiesListing(const SessionState& session, const hiveql::Show& show) {
  const Table table = session.GetTableOrView(show.target.table);
  const Properties properties = ShownProperties(session.files, table);
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, value] : properties) {
    if (!show.pattern || name == *show.pattern) rows.push_back({name, value});
  }
  Listing listing = PlainListing({"prpt_name", "prpt_value"}, rows);
  if (!show.pattern) return listing;
  listing.hive_text = FindProperty(properties, *show.pattern)
                          .value_or(fmt::format("Table {} does not have property: {}",
                                                ShownName(table.name), *show.pattern)) +
                      "\t \n";
  return listing;
}

std::string ThriftStructText(std::string_view name, const Schema& columns) {
  const std::map<TypeKind, std::string> thrift_names = {{TypeKind::kBoolean, "bool"},
                                                        {TypeKind::kTinyInt, "byte"},
                                                        {TypeKind::kSmallInt, "i16"},
                                                        {TypeKind::kInt, "i32"},
                                                        {TypeKind::kBigInt, "i64"}};
  std::vector<std::string> fields;
  for (const Column& column : columns) {
    const auto thrift = thrift_names.find(column.type.kind);
    fields.push_back((thrift == thrift_names.end() ? column.type.ToString() : thrift->second) +
                     ' ' + column.name);
  }
  return columns.empty() ? "" : fmt::format("struct {} {{ {}}}", name, Join(fields, ", "));
}

struct FileSizes {
  FolderContents total;
  std::string largest = "0";
  std::string smallest = "0";
};

FileSizes MeasureFiles(const SessionState& session, const Table& table,
                       const std::vector<Partition>& partitions) {
  if (IsIceberg(table)) return {InspectTable(session.warehouse, table).total, "unknown", "unknown"};
  FolderContents total;
  std::vector<std::int64_t> sizes;
  const auto measure = [&](const Path& folder) {
    for (const FileInfo& file : session.files.ListDataFiles(folder)) {
      ++total.files;
      total.bytes += sizes.emplace_back(file.size_bytes);
      total.modified_seconds = std::max(total.modified_seconds, file.modified_seconds);
    }
  };
  for (const Partition& partition : partitions) measure(partition.location);
  if (table.partition_columns.empty() && IsNativeTable(table)) measure(table.location);
  if (sizes.empty()) return {};
  return {total, std::to_string(std::ranges::max(sizes)), std::to_string(std::ranges::min(sizes))};
}

std::string ExtendedTableText(const SessionState& session, const Table& table,
                              const hiveql::TablePart& target) {
  const std::vector<Partition> partitions = GetPartitions(session.catalog, table, target);
  const auto [total, largest, smallest] = MeasureFiles(session, table, partitions);
  const bool is_view = table.kind == TableKind::kView;
  const Path& location =
      target.partition.empty() || partitions.empty() ? table.location : partitions.front().location;
  return fmt::format(
      "tableName:{}\nowner:{}\nlocation:{}\ninputformat:{}\noutputformat:{}\ncolumns:{}\n"
      "partitioned:{}\npartitionColumns:{}\ntotalNumberFiles:{}\ntotalFileSize:{}\n"
      "maxFileSize:{}\nminFileSize:{}\nlastAccessTime:0\nlastUpdateTime:{}000\n\n",
      table.name.table, CurrentUserName(), is_view ? "null" : location.ToString(),
      table.format.input_format, table.format.output_format,
      ThriftStructText("columns", table.columns), !table.partition_columns.empty(),
      ThriftStructText("partition_columns", table.partition_columns), total.files, total.bytes,
      largest, smallest, std::max(table.created_seconds, total.modified_seconds));
}

Listing ExtendedTablesListing(const SessionState& session, const hiveql::Show& show) {
  const std::string database = ShownDatabase(session, show);
  std::string text;
  for (const std::string& name : NamesLike(session.TableNames(database), show.pattern)) {
    const Table table = session.GetTableOrView({.database = database, .table = name});
    text += ExtendedTableText(session, table, show.target);
  }
  return DocumentListing("tab_name", text);
}

// ALTER TABLE … COMPACT has finished when it returns, so none is ever waiting.
Listing CompactionsListing(const SessionState& session) {
  if (session.catalog.IsShared()) {
    throw Error({.cause = "SHOW COMPACTIONS is not supported in a shared catalog",
                 .fix = "ask Hive, which runs the compactions that are queued there"});
  }
  return PlainListing({"compactionid", "dbname", "tabname", "partname", "type", "state"}, {});
}

Listing ShowListing(const SessionState& session, const hiveql::Show& show) {
  using enum hiveql::Show::Kind;
  const hiveql::TableReference& name = show.target.table;
  switch (show.kind) {
    case kDatabases:
      return NameListing("database_name", NamesLike(session.DatabaseNames(), show.pattern));
    case kTables:
    case kViews:
      return TablesListing(session, show);
    case kFunctions:
      return NameListing("tab_name", NamesLike(FunctionNamesOf(session), show.pattern));
    case kColumns:
      return ColumnNamesListing(session.GetTableOrView(name), show.pattern);
    case kPartitions:
      return PartitionsListing(session, show.target);
    case kProperties:
      return PropertiesListing(session, show);
    case kCreateTable:
      return DocumentListing(
          "createtab_stmt",
          CreateTableText(session.GetTableOrView(name),
                          name.database.empty() ? name.table : name.database + '.' + name.table));
    case kCreateDatabase:
      return DocumentListing("createdb_stmt",
                             CreateDatabaseText(session.GetDatabase(*show.database)));
    case kCompactions:
      return CompactionsListing(session);
    case kTableExtended:
      break;
  }
  return ExtendedTablesListing(session, show);
}

}  // namespace

void Execute(SessionState& session, const hiveql::Show& show) {
  session.List(ShowListing(session, show));
}

}  // namespace forage
