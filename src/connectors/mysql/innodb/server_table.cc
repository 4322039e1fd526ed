#include "connectors/mysql/innodb/server_table.h"

#include <fmt/format.h>
#include <mysql.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.h"
#include "base/text_file.h"
#include "connectors/mysql/innodb/table_files.h"
#include "connectors/mysql/select_statement.h"
#include "connectors/mysql/table_facts.h"

namespace forage::innodb {
namespace {

constexpr const char* kFindFilesFix =
    "run forage on the server's machine as a user who may read its files, with --data-dir if they "
    "lie elsewhere from here; or leave --physical out";

void CheckServer(mysql::Connection& connection) {
  const std::string place = connection.address().ServerName();
  if (mariadb_connection(connection.handle()) != 0) FailUnsupported("the tables of MariaDB", place);
  if (mysql_get_server_version(connection.handle()) < 80000)
    FailUnsupported("the tables of MySQL 5.7 and older", place);
}

void CheckStorage(mysql::NamedRow table, const std::string& definition, const std::string& place) {
  const std::string options = ToLower(table["CREATE_OPTIONS"]);
  const auto has = [&](std::string_view option) {
    return options.find(option) != std::string::npos;
  };
  if (table["ENGINE"].empty()) FailUnsupported("views", place);
  if (table["ENGINE"] != "InnoDB") FailUnsupported(table["ENGINE"] + " tables", place);
  if (table["ROW_FORMAT"] == "Redundant")
    FailUnsupported("tables with ROW_FORMAT=REDUNDANT", place);
  if (table["ROW_FORMAT"] == "Compressed") FailUnsupported("compressed tables", place);
  if (has("compression=\"zlib\"") || has("compression=\"lz4\""))
    FailUnsupported("compressed pages", place);
  if (has("encryption='y'")) FailUnsupported("encrypted tables", place);
  const std::string_view clause = "\n) /*!50100 TABLESPACE ";
  const std::size_t at = definition.find(clause);
  if (at != std::string::npos &&
      !definition.substr(at + clause.size() + 1).starts_with("innodb_file_per_table"))
    FailUnsupported("tables in a shared tablespace", place);
}

// In a file's name, all but ASCII letters, digits and _ are @ and four hex digits. The letters of
// some alphabets are @ and two characters instead, which are not told apart here.
bool MayBeFileNameOf(std::string_view name, std::string_view file) {
  while (!name.empty()) {
    const auto lead = static_cast<std::uint8_t>(name[0]);
    const std::size_t size = std::max(1, std::countl_one(lead));
    std::uint32_t code = size == 1 ? lead : lead & (0x7FU >> size);
    for (const char byte : name.substr(1, size - 1)) code = code << 6 | (byte & 0x3FU);
    const std::string spelled = lead < 0x80 && (std::isalnum(lead) != 0 || lead == '_')
                                    ? std::string(1, name[0])
                                    : fmt::format("@{:04x}", code);
    const bool may_be_letter = code >= 0xC0 && (code < 0x2500 || code >= 0xFF20);
    if (file.starts_with(spelled)) {
      file.remove_prefix(spelled.size());
    } else if (may_be_letter && file.size() >= 3 && file[0] == '@') {
      file.remove_prefix(3);
    } else {
      return false;
    }
    name.remove_prefix(std::min(size, name.size()));
  }
  return file.empty() || file == "@@@";  // Which follows the names of Windows's devices.
}

// FOR EXPORT can crash MySQL 8.0.33 on a table with row versions, which came in 8.0.29. Release 8.4
// takes the same table.
void CheckExportIsSafe(mysql::Connection& connection, const ServerTable& table) {
  const auto version = mysql_get_server_version(connection.handle());
  if (version < 80029 || version >= 80400) return;
  const auto is_named = [](std::string_view name, std::string_view listed) {
    return EqualsIgnoreCase(name, listed) || MayBeFileNameOf(name, listed);
  };
  for (const auto& row :
       connection.Query("SELECT SUBSTRING_INDEX(NAME, '/', 1), "
                        "SUBSTRING_INDEX(SUBSTRING(NAME, LOCATE('/', NAME) + 1), '#p#', 1) "
                        "FROM information_schema.INNODB_TABLES WHERE TOTAL_ROW_VERSIONS > 0")) {
    if (!is_named(table.database, row[0]) || !is_named(table.name, row[1])) continue;
    throw Error({connection.address().ToString(),
                 "it has instantly added or dropped columns, and exporting such a table can crash "
                 "a server older than MySQL 8.4",
                 "leave --physical out, or first rebuild it with ALTER TABLE ... FORCE"});
  }
}

// Those that the table or its partitions were given with DATA DIRECTORY.
std::set<std::filesystem::path> OwnFolders(const std::string& definition) {
  std::set<std::filesystem::path> folders;
  for (const std::string_view clause : {" DATA DIRECTORY='", " DATA DIRECTORY = '"}) {
    for (std::size_t at = 0; (at = definition.find(clause, at)) != std::string::npos;) {
      at += clause.size();
      folders.insert(std::filesystem::path(definition.substr(at, definition.find('\'', at) - at)) /
                     "");
    }
  }
  return folders;
}

// The folder may be that of another server, on this machine, with a table of the same name.
std::filesystem::path DataFolder(mysql::Connection& connection, const PhysicalRequest& request) {
  const std::vector<std::string> server = connection.Query("SELECT @@datadir, @@server_uuid").at(0);
  const std::filesystem::path folder = request.location.empty() ? server[0] : request.location;
  const std::filesystem::path identity = folder / "auto.cnf";
  if (access(identity.c_str(), R_OK) == 0 &&
      ReadSmallTextFile(identity).find(server[1]) == std::string::npos) {
    throw Error({folder.string(), "this is the data folder of another server", kFindFilesFix});
  }
  return folder / "";
}

std::vector<std::filesystem::path> FindServerFiles(const ServerTable& table,
                                                   const std::filesystem::path& data_folder,
                                                   std::set<std::filesystem::path> roots) try {
  roots.insert(data_folder);
  std::vector<std::filesystem::path> files;
  bool has_database = false;
  for (const auto& root : roots) {
    for (const auto& folder : ListFolder(root)) {
      if (!MayBeFileNameOf(table.database, folder.filename().string())) continue;
      has_database = true;
      for (const auto& file : ListFolder(folder)) {
        if (!MayBeFileNameOf(table.name, TableOfFile(file))) continue;
        OpenMachineFile(file);
        files.push_back(file);
      }
    }
  }
  if (!files.empty()) return files;
  throw Error(
      {data_folder.string(),
       fmt::format("there is no .ibd file of {} here{}", Quoted(table.name),
                   has_database ? ", so it seems to be in a shared tablespace, which forage "
                                  "cannot read"
                                : "")});
} catch (const Error& error) {
  throw Error({error.text().place, error.text().cause, kFindFilesFix});
}

}  // namespace

void FailVirtualColumn(const std::string& place, const std::string& column) {
  throw Error(
      {place, fmt::format("the column {} is virtual, so its values are in no file", Quoted(column)),
       "leave it out with --columns, or use the plain import, without --physical"});
}

ServerTable DescribeServerTable(mysql::Connection& connection, const PhysicalRequest& request) {
  CheckServer(connection);
  const mysql::Address& address = connection.address();
  const std::string place = address.ToString();
  const mysql::ColumnPlan plan = mysql::PlanColumns(connection, address, request.columns);
  const auto listed =
      mysql::QueryNamedRows(connection, "SELECT * FROM information_schema.TABLES WHERE " +
                                            mysql::DescribesTable(address));
  if (listed.empty()) FailUnsupported("tables that information_schema does not list", place);
  mysql::NamedRow row = listed[0];
  const std::string definition =
      row["ENGINE"].empty()
          ? ""
          : connection.Query("SHOW CREATE TABLE " + mysql::QuoteTable(address)).at(0).at(1);
  CheckStorage(row, definition, place);
  for (const auto& column : connection.Query(
           "SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE EXTRA LIKE 'VIRTUAL%' AND " +
           mysql::DescribesTable(address))) {
    if (FindColumn(plan.columns, column[0])) FailVirtualColumn(place, column[0]);
  }
  ServerTable table{row["TABLE_SCHEMA"], row["TABLE_NAME"],
                    mysql::ReadTableFacts(connection, address).comment, plan.columns,
                    std::ranges::any_of(plan.stored, &mysql::ResultColumn::is_instant)};
  CheckExportIsSafe(connection, table);
  table.files = FindServerFiles(table, DataFolder(connection, request), OwnFolders(definition));
  return table;
}

}  // namespace forage::innodb
