#include "connectors/mysql/write/new_table.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/write/target_table.h"

namespace forage::mysql {
namespace {

constexpr int kCharacterBytes = 4;
constexpr int kKeyMaxBytes = 3072;
constexpr int kRowMaxBytes = 65535;
constexpr int kOtherColumnMaxBytes = 20;  // Of a number, a time, or the pointer to a LONGTEXT.
constexpr int kMysqlScaleMax = 30;
constexpr std::size_t kCommentMaxCharacters = 1024;

// With none of MySQL's padding, where the server has such a collation: 'a' is not 'a '.
std::string BinaryCollation(Connection& connection) {
  return connection
      .Query(
          "SELECT COLLATION_NAME FROM information_schema.COLLATIONS WHERE COLLATION_NAME IN "
          "('utf8mb4_0900_bin', 'utf8mb4_nopad_bin', 'utf8mb4_bin') "
          "ORDER BY COLLATION_NAME = 'utf8mb4_bin'")
      .at(0)
      .at(0);
}

// `room_bytes` is what the column may take of a row, or of a key.
std::string MysqlTypeFor(const HiveType& type, int room_bytes, bool is_key) {
  switch (type.kind) {
    case TypeKind::kBoolean:
      return "TINYINT(1)";
    case TypeKind::kTimestamp:
      return "DATETIME(6)";
    case TypeKind::kBinary:
      return is_key ? fmt::format("VARBINARY({})", room_bytes) : "LONGBLOB";
    default:
      break;
  }
  if (type.IsNested()) return "JSON";
  // Text keeps every digit. It needs room for a sign, a point and a leading zero.
  if (type.scale > kMysqlScaleMax) return fmt::format("VARCHAR({})", type.precision + 3);
  if (type.IsNumeric() || type.kind == TypeKind::kDate) return type.ToString();
  const int room = room_bytes / kCharacterBytes;
  if (type.length > 0 && type.length <= room) return fmt::format("VARCHAR({})", type.length);
  return is_key ? fmt::format("VARCHAR({})", room) : "LONGTEXT";
}

// COMMENT takes no hexadecimal literal.
std::string CommentClause(Connection& connection, const std::string& comment) {
  // Old servers refuse what lies beyond Unicode's basic plane.
  const bool is_basic =
      std::ranges::none_of(comment, [](unsigned char byte) { return byte >= 0xF0; });
  if (comment.empty() || !is_basic || CountCharacters(comment) > kCommentMaxCharacters) return "";
  std::string escaped(2 * comment.size() + 1, '\0');
  escaped.resize(mysql_real_escape_string(connection.handle(), escaped.data(), comment.data(),
                                          comment.size()));
  return " COMMENT '" + escaped + "'";
}

std::string Definitions(Connection& connection, const Schema& schema,
                        const std::vector<std::string>& key) {
  std::vector<bool> is_key(schema.size());
  int key_room = kKeyMaxBytes;
  int text_keys = 0;
  for (const std::string& name : key) {
    const auto index = FindColumn(schema, name);
    if (!index) {
      throw Error({.cause = fmt::format("the key's column {} is not exported", Quoted(name)),
                   .fix = NearNameHint(name, ColumnNames(schema), "add it to --columns")});
    }
    is_key[*index] = true;
    const HiveType& type = schema[*index].type;
    type.IsText() || type.kind == TypeKind::kBinary ? ++text_keys
                                                    : key_room -= kOtherColumnMaxBytes;
  }
  int row_room =
      kRowMaxBytes - kKeyMaxBytes - kOtherColumnMaxBytes * static_cast<int>(schema.size());
  std::vector<std::string> definitions;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    const Column& column = schema[i];
    const std::string type = MysqlTypeFor(
        column.type, is_key[i] ? key_room / std::max(text_keys, 1) : row_room, is_key[i]);
    if (!is_key[i] && type.starts_with("VARCHAR")) row_room -= column.type.length * kCharacterBytes;
    definitions.push_back(fmt::format("{} {}{}{}", QuoteName(column.name), type,
                                      is_key[i] ? " NOT NULL" : "",
                                      CommentClause(connection, column.comment)));
  }
  if (!key.empty()) definitions.push_back(fmt::format("PRIMARY KEY ({})", QuoteNames(key)));
  return Join(definitions, ", ");
}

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

NewTable::NewTable(Connection& connection, const Schema& schema,
                   const std::vector<std::string>& key, const std::string& comment)
    : connection_(connection) {
  const std::string prefix = ScratchPrefix(connection.address().table);
  scratch_name_ = prefix + connection.Query("SELECT CONNECTION_ID()").at(0).at(0);
  std::vector<std::string> stale = {scratch_name_};  // So that a missing right to drop shows now.
  for (const auto& row : connection.Query(fmt::format("SHOW TABLES LIKE '{}%'", prefix))) {
    if (row[0].starts_with(prefix) && row[0] != scratch_name_) stale.push_back(row[0]);
  }
  if (!connection.Try("DROP TABLE IF EXISTS " + QuoteNames(stale))) FailToCreate(connection);
  try {
    Create(schema, key, comment);
  } catch (const Error&) {
    Drop();
    throw;
  }
}

NewTable::~NewTable() {
  if (!is_published_) Drop();
}

void NewTable::Create(const Schema& schema, const std::vector<std::string>& key,
                      const std::string& comment) {
  const std::string name = QuoteName(scratch_name_);
  const std::string create = fmt::format(
      "CREATE TABLE {} ({}) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARSET = utf8mb4 COLLATE = {}{}",
      name, Definitions(connection_, schema, key), BinaryCollation(connection_),
      CommentClause(connection_, comment));
  if (!connection_.Try(create)) {
    // InnoDB refuses some 200 text columns, since a row could fill them so as not to fit its page.
    // Allowed, such a row is refused when it comes.
    if (mysql_errno(connection_.handle()) != ER_TOO_BIG_ROWSIZE) FailToCreate(connection_);
    connection_.Try("SET SESSION innodb_strict_mode = 0");
    if (!connection_.Try(create)) FailToCreate(connection_);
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
