#include "connectors/mysql/write/new_table.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/write/target_table.h"

namespace forage::mysql {
namespace {

[[noreturn]] void FailToCreate(Connection& connection) {
  const unsigned int number = mysql_errno(connection.handle());
  throw Error(
      {.cause = "the table is missing, and cannot be created: " +
                Printable(mysql_error(connection.handle())),
       .fix =
           number == ER_TABLEACCESS_DENIED_ERROR || number == ER_DBACCESS_DENIED_ERROR
               ? "check the name, create the table in MySQL, or grant the user CREATE, ALTER and "
                 "DROP on the database"
               : "create the table in MySQL, or export other columns with --columns or --query"});
}

}  // namespace

std::string ScratchPrefix(const std::string& table) {
  return fmt::format("_forage_{:016x}_", StableHash(table));
}

NewTable::NewTable(Connection& connection, const TableDesign& design) : connection_(connection) {
  const std::string prefix = ScratchPrefix(connection.address().table);
  scratch_name_ = prefix + connection.Query("SELECT CONNECTION_ID()").at(0).at(0);
  std::vector<std::string> stale = {scratch_name_};  // So that a missing right to drop shows now.
  for (const auto& row : connection.Query(fmt::format("SHOW TABLES LIKE '{}%'", prefix))) {
    if (row[0].starts_with(prefix) && row[0] != scratch_name_) stale.push_back(row[0]);
  }
  if (!connection.Try("DROP TABLE IF EXISTS " + QuoteNames(stale))) FailToCreate(connection);
  try {
    Create(design);
  } catch (const Error&) {
    Drop();
    throw;
  }
}

NewTable::~NewTable() {
  if (!is_published_) Drop();
}

bool NewTable::TryCreate(const TableDesign& design) {
  const std::string create = fmt::format("CREATE TABLE {} {}", QuoteName(scratch_name_),
                                         DefinitionSql(connection_, design, notes_));
  if (connection_.Try(create)) return true;
  // InnoDB refuses some 200 text columns, since a row could fill them so as not to fit its page.
  // Allowed, such a row is refused when it comes.
  if (mysql_errno(connection_.handle()) != ER_TOO_BIG_ROWSIZE) return false;
  connection_.Try("SET SESSION innodb_strict_mode = 0");
  return connection_.Try(create);
}

void NewTable::Create(const TableDesign& design) {
  const std::string name = QuoteName(scratch_name_);
  is_native_ = !design.native.columns.empty();
  // Otherwise an old server would have a TIMESTAMP follow the clock.
  if (is_native_) connection_.Try("SET SESSION explicit_defaults_for_timestamp = 1");
  if (!TryCreate(design)) {
    if (!std::exchange(is_native_, false)) FailToCreate(connection_);
    notes_ = {fmt::format("The new table has plain types, as the server refuses the source's: {}",
                          Printable(mysql_error(connection_.handle())))};
    if (!TryCreate({design.columns, design.key, {}, design.comment})) FailToCreate(connection_);
  }
  // This changes nothing, and needs the right that the renaming will need.
  if (!connection_.Try("ALTER TABLE " + name)) FailToCreate(connection_);
}

void NewTable::Publish() {
  connection_.Execute(fmt::format("RENAME TABLE {} TO {}", QuoteName(scratch_name_),
                                  QuoteName(connection_.address().table)));
  is_published_ = true;
}

void NewTable::Drop() {
  const std::string drop = "DROP TABLE IF EXISTS " + QuoteName(scratch_name_);
  connection_.IgnoreCancel();
  for (const bool reconnects : {false, true}) {
    try {
      reconnects ? Connection(connection_.address(), Access::kWrite, true).Execute(drop)
                 : connection_.Execute(drop);
      return;
    } catch (const Error&) {  // If the server is gone, the next export to the table drops it.
      connection_.Abort();
    }
  }
}

}  // namespace forage::mysql
