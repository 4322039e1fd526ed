#include "compat/sqoop/hbase_target.h"

#include <fmt/format.h>

#include "base/options.h"
#include "base/text.h"
#include "compat/sqoop/import_flags.h"
#include "connectors/hbase/client.h"
#include "connectors/hbase/load/named_cluster.h"

namespace forage::sqoop {
namespace {

std::size_t RowKeyColumn(const mysql::JdbcColumns& columns, const std::string& name) {
  Schema names;
  for (const mysql::JdbcColumn& column : columns) names.push_back({column.name});
  if (const auto index = FindColumn(names, name)) return *index;
  throw Error({.cause = "the row key's column " + Quoted(name) + " is not among those imported",
               .fix = NearNameHint(name, ColumnNames(names),
                                   "import it, or choose another with --hbase-row-key")});
}

// A load finds the keys that repeat among its own rows, but not those of an earlier one.
void CheckDefaultKeyIsUnique(mysql::JdbcSession& session, const std::string& table,
                             const std::string& column) {
  constexpr std::size_t kIndexName = 2;
  constexpr std::size_t kColumnName = 4;
  std::map<std::string, std::vector<std::string>> indexes;
  for (const auto& row :
       session.Query(fmt::format("SHOW INDEX FROM {} WHERE Non_unique = 0", QuoteName(table)))) {
    indexes[row.at(kIndexName)].push_back(ToLower(row.at(kColumnName)));
  }
  for (const auto& [name, columns] : indexes) {
    if (columns == std::vector{ToLower(column)}) return;
  }
  throw Error({.cause = fmt::format("the row key would be {}, which is not unique, so later rows "
                                    "could overwrite earlier ones",
                                    Quoted(column)),
               .fix = "name the row key in --hbase-row-key"});
}

}  // namespace

void CheckHBaseFlags(const Arguments& arguments) {
  for (const char* flag : {"column-family", "hbase-bulkload"}) {
    arguments.RefuseWithout(flag, "hbase-table");
  }
  if (!TargetsHBase(arguments)) return;
  arguments.RefuseWithout("hbase-table", "column-family");
  arguments.RefuseWith("hbase-table", {"hive-import", "hcatalog-table", "as-parquetfile"});
  NullsDelete(arguments);
  try {
    hbase::TableName::Parse(arguments.Get("hbase-table"));
    hbase::CheckFamilyName(arguments.Get("column-family"));
  } catch (const Error& error) {
    throw UsageError(error.text());
  }
  constexpr const char* kTransformer = "sqoop.hbase.insert.put.transformer.class";
  const auto transformer = SiteProperty(arguments, kTransformer);
  if (transformer && !transformer->ends_with("sqoop.hbase.ToStringPutTransformer")) {
    throw UsageError({.cause = fmt::format("{} is not supported", kTransformer),
                      .fix = "compute the values in --query"});
  }
  if (arguments.Has("query") && GivenRowKey(arguments).empty()) {
    throw UsageError(
        {.cause = "a query has no primary key to name HBase's rows", .fix = "add --hbase-row-key"});
  }
}

void WarnOfIgnoredHBaseFlags(const Arguments& arguments) {
  if (!TargetsHBase(arguments)) {
    return WarnOfNoEffect(arguments,
                          {"hbase-row-key", "hbase-create-table", "hbase-null-incremental-mode"},
                          "without --hbase-table");
  }
  WarnOfNoEffect(
      arguments,
      {"target-dir", "warehouse-dir", "delete-target-dir", "compress", "compression-codec",
       "null-string", "null-non-string", "hive-drop-import-delims", "hive-delims-replacement"},
      "on an import into HBase");
}

std::string HBaseServerOf(const Arguments& arguments) {
  return hbase::HBaseNamedBy({arguments.properties.begin(), arguments.properties.end()},
                             LoadSettings());
}

std::vector<std::string> GivenRowKey(const Arguments& arguments) {
  if (arguments.Has("hbase-row-key")) return ColumnList(arguments.Get("hbase-row-key"));
  if (arguments.Has("split-by")) return {BareColumn(arguments.Get("split-by"))};
  return {};
}

bool NullsDelete(const Arguments& arguments) {
  // Sqoop's own bulk load writes only Puts.
  const std::string mode = arguments.Get("hbase-null-incremental-mode",
                                         arguments.Has("hbase-bulkload") ? "ignore" : "delete");
  if (mode == "delete" || mode == "ignore") return mode == "delete";
  throw UsageError({"--hbase-null-incremental-mode", "there is no mode " + Quoted(mode),
                    "use delete or ignore"});
}

bool StoresKeyColumns(const Arguments& arguments) {
  return EqualsIgnoreCase(Trim(SiteProperty(arguments, "sqoop.hbase.add.row.key").value_or("")),
                          "true");
}

HBaseImport HBaseImportOf(const Arguments& arguments, mysql::JdbcSession& session,
                          const ImportSource& source) {
  HBaseImport request{.target = {.server = HBaseServerOf(arguments),
                                 .table = arguments.Get("hbase-table"),
                                 .may_create = arguments.Has("hbase-create-table")},
                      .family = arguments.Get("column-family"),
                      .stores_key_columns = StoresKeyColumns(arguments),
                      .deletes_null_cells = NullsDelete(arguments),
                      .takes_changes = FollowsChanges(arguments)};
  request.target.may_add_family = request.target.may_create;

  std::vector<std::string> key = GivenRowKey(arguments);
  if (key.empty()) key = {session.FirstKeyColumn(source.read.address)};
  if (key.front().empty()) {
    throw Error({.cause = "Could not determine the row-key column", .fix = "add --hbase-row-key"});
  }
  for (const std::string& name : key) {
    request.key_columns.push_back(RowKeyColumn(source.typing.columns, name));
  }
  if (arguments.Has("incremental") && arguments.Has("table") && !arguments.Has("hbase-row-key")) {
    CheckDefaultKeyIsUnique(session, arguments.Get("table"), key.front());
  }
  if (request.target.may_create) return request;

  const hbase::TableName name = hbase::TableName::Parse(request.target.table);
  const auto found = hbase::Client(LoadSettings(), request.target.server).Describe(name);
  if (found && std::ranges::count(found->families, request.family, &hbase::Family::name) > 0) {
    return request;
  }
  throw Error({.cause = found ? fmt::format("HBase's table {} has no column family {}",
                                            name.ToString(), Quoted(request.family))
                              : "HBase has no table " + name.ToString(),
               .fix = "add --hbase-create-table"});
}

}  // namespace forage::sqoop
