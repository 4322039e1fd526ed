#include "connectors/mysql/write/table_design.h"

#include <fmt/format.h>
#include <mysql.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/text.h"
#include "connectors/mysql/write/target_table.h"
#include "types/projection.h"

namespace forage::mysql {
namespace {

constexpr int kCharacterBytes = 4;
constexpr int kKeyMaxBytes = 3072;
constexpr int kRowMaxBytes = 65535;
constexpr int kOtherColumnMaxBytes = 20;  // Of a number, a time, or the pointer to a LONGTEXT.
constexpr int kMysqlScaleMax = 30;
constexpr std::size_t kCommentMaxCharacters = 1024;

// The character sets of the server's collations.
using Collations = std::map<std::string, std::string>;

Collations ListCollations(Connection& connection) {
  Collations collations;
  for (const auto& row : connection.Query("SHOW COLLATION")) collations[row.at(0)] = row.at(1);
  return collations;
}

// With none of MySQL's padding, where the server has such a collation: 'a' is not 'a '.
std::string BinaryCollation(const Collations& collations) {
  for (const char* name : {"utf8mb4_0900_bin", "utf8mb4_nopad_bin"}) {
    if (collations.contains(name)) return name;
  }
  return "utf8mb4_bin";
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

std::string CommentClause(Connection& connection, const std::string& comment) {
  if (comment.empty() || !IsStorableComment(comment)) return "";
  return " COMMENT " + EscapedLiteral(connection, comment);
}

// The type may come from a table's property, which anyone can set. So it is rebuilt from its parts,
// and is empty unless it is only a type.
std::string CheckedType(Connection& connection, const std::string& type) {
  const std::size_t open = std::min(type.find('('), type.size());
  const std::string name = type.substr(0, std::min(open, type.find(' ')));
  if (name == "enum" || name == "set") {
    TargetColumn column;
    column.type = type;
    ReadColumnType(column);
    for (std::string& member : column.members) member = EscapedLiteral(connection, member);
    return fmt::format("{}({})", name, Join(column.members, ","));
  }
  std::string_view rest = std::string_view(type).substr(name.size());
  if (rest.starts_with('(')) {
    const std::size_t close = rest.find_first_not_of("0123456789,", 1);
    if (close == std::string_view::npos || rest[close] != ')') return "";
    rest.remove_prefix(close + 1);
  }
  const bool is_word =
      std::ranges::all_of(name, [](unsigned char letter) { return std::isalnum(letter) != 0; });
  return is_word && (rest.empty() || rest == " unsigned" || rest == " unsigned zerofill") ? type
                                                                                          : "";
}

class Designer {
 public:
  Designer(Connection& connection, const TableDesign& design, std::vector<std::string>& notes)
      : connection_(connection), design_(design), notes_(notes), native_(design.native) {
    for (NativeColumn& column : native_.columns) {
      column.type = CheckedType(connection, column.type);
      if (column.type.empty()) column.hive_type.clear();
    }
    native_ = native_.For(design.columns);
  }

  std::string Sql() {
    std::vector<std::string> parts = ColumnDefinitions();
    if (!design_.key.empty())
      parts.push_back(fmt::format("PRIMARY KEY ({})", QuoteNames(design_.key)));
    for (const NativeKey& key : native_.keys) {
      if (!IsGivenKey(key)) parts.push_back(KeyDefinition(key));
    }
    if (!unknown_collations_.empty()) {
      notes_.push_back(fmt::format(
          "The server has no collation {}, so the new table compares that text by its bytes.",
          Printable(Join(unknown_collations_, " or "))));
    }
    return fmt::format("({}) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARSET = utf8mb4 COLLATE = {}{}",
                       Join(parts, ", "), BinaryCollation(collations_),
                       CommentClause(connection_, design_.comment));
  }

 private:
  std::vector<std::string> ColumnDefinitions() {
    const Schema& schema = design_.columns;
    int key_room = kKeyMaxBytes;
    int text_keys = 0;
    for (const std::string& name : design_.key) {
      const auto index = FindColumn(schema, name);
      if (!index) {
        throw Error({.cause = fmt::format("the key's column {} is not exported", Quoted(name)),
                     .fix = NearNameHint(name, ColumnNames(schema), "add it to --columns")});
      }
      const HiveType& type = schema[*index].type;
      type.IsText() || type.kind == TypeKind::kBinary ? ++text_keys
                                                      : key_room -= kOtherColumnMaxBytes;
    }
    int row_room =
        kRowMaxBytes - kKeyMaxBytes - kOtherColumnMaxBytes * static_cast<int>(schema.size());
    std::vector<std::string> definitions;
    for (const Column& column : schema) {
      const bool is_key = HasName(design_.key, column.name);
      const NativeColumn* native = native_.Find(column.name);
      const std::string type =
          native != nullptr
              ? native->type + CollateClause(native->collation)
              : MysqlTypeFor(column.type, is_key ? key_room / std::max(text_keys, 1) : row_room,
                             is_key);
      if (!is_key && type.starts_with("VARCHAR")) row_room -= column.type.length * kCharacterBytes;
      const bool is_nullable = !is_key && (native == nullptr || native->is_nullable);
      definitions.push_back(fmt::format(
          "{} {} {}{}", QuoteName(native != nullptr ? native->name : column.name), type,
          is_nullable ? "NULL" : "NOT NULL", CommentClause(connection_, column.comment)));
    }
    return definitions;
  }

  std::string CollateClause(const std::string& collation) {
    if (collation.empty()) return "";
    // Servers differ in what they call the UTF-8 of three bytes.
    for (const std::string& name : {collation, ReplaceAll(collation, "utf8mb3_", "utf8_"),
                                    ReplaceAll(collation, "utf8_", "utf8mb3_")}) {
      if (const auto found = collations_.find(name); found != collations_.end())
        return fmt::format(" CHARACTER SET {} COLLATE {}", found->second, name);
    }
    if (!HasName(unknown_collations_, collation)) unknown_collations_.push_back(collation);
    return "";
  }

  bool IsGivenKey(const NativeKey& key) const {
    return std::ranges::equal(key.columns, design_.key, EqualsIgnoreCase);
  }

  std::string KeyDefinition(const NativeKey& key) const {
    std::vector<std::string> parts;
    bool may_be_primary = key.kind == NativeKey::Kind::kPrimary && design_.key.empty();
    for (std::size_t i = 0; i < key.columns.size(); ++i) {
      const int length = key.prefix_lengths[i];
      parts.push_back(QuoteName(key.columns[i]) + (length > 0 ? fmt::format("({})", length) : ""));
      may_be_primary = may_be_primary && !native_.Find(key.columns[i])->is_nullable;
    }
    if (may_be_primary) return fmt::format("PRIMARY KEY ({})", Join(parts, ", "));
    return fmt::format("{}KEY {} ({})", key.kind == NativeKey::Kind::kIndex ? "" : "UNIQUE ",
                       key.name == "PRIMARY" ? "" : QuoteName(key.name), Join(parts, ", "));
  }

  Connection& connection_;
  const TableDesign& design_;
  std::vector<std::string>& notes_;
  NativeTable native_;
  const Collations collations_ = ListCollations(connection_);
  std::vector<std::string> unknown_collations_;
};

}  // namespace

std::string DefinitionSql(Connection& connection, const TableDesign& design,
                          std::vector<std::string>& notes) {
  return Designer(connection, design, notes).Sql();
}

bool IsStorableComment(const std::string& comment) {
  // Old servers refuse what lies beyond Unicode's basic plane.
  const bool is_basic =
      std::ranges::none_of(comment, [](unsigned char byte) { return byte >= 0xF0; });
  return is_basic && CountCharacters(comment) <= kCommentMaxCharacters;
}

std::string EscapedLiteral(Connection& connection, std::string_view text) {
  std::string escaped(2 * text.size() + 1, '\0');
  escaped.resize(
      mysql_real_escape_string(connection.handle(), escaped.data(), text.data(), text.size()));
  return '\'' + escaped + '\'';
}

}  // namespace forage::mysql
