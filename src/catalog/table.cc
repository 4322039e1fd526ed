#include "catalog/table.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

bool IsWordOfAnyScript(std::string_view text) {
  while (!text.empty()) {
    utf8proc_int32_t code_point = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         std::ssize(text), &code_point);
    if (length <= 0) return false;
    const utf8proc_category_t category = utf8proc_category(code_point);
    const bool is_letter_or_digit =
        category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
    if (!is_letter_or_digit && code_point != '_') return false;
    text.remove_prefix(length);
  }
  return true;
}

}  // namespace

TableName TableName::Parse(std::string_view text) {
  if (text.find("://") != std::string_view::npos) {  // Not repeated, as it may hold a password.
    throw Error({.cause = "a URL stands where a table's name should",
                 .fix = "write TABLE or DATABASE.TABLE"});
  }
  std::vector<std::string> parts = Split(ToLower(text), '.');
  if (parts.size() > 2) {
    throw Error({.place = Quoted(text),
                 .cause = "this is not a table name",
                 .fix = "write TABLE or DATABASE.TABLE"});
  }
  for (std::string& part : parts) {
    part = WithoutBackticks(part);
    CheckObjectName(part);
  }
  return {parts.size() == 2 ? parts.front() : std::string(kDefaultDatabase), parts.back()};
}

bool IsTemporaryDatabase(const std::string& database) {
  return database.starts_with(kHiddenDatabasePrefix);
}

TableName UsersName(const TableName& name) {
  const std::size_t prefix_length = kHiddenDatabasePrefix.size() + kSessionIdLength + 1;
  if (!IsTemporaryDatabase(name.database) || name.database.size() < prefix_length) return name;
  return {name.database.substr(prefix_length), name.table};
}

void CheckObjectName(std::string_view name) {
  constexpr std::size_t kNameMaxBytes = 250;  // A folder's name, less ".db".
  if (name.empty() || name.size() > kNameMaxBytes || !IsWordOfAnyScript(name)) {
    throw Error({.cause = Quoted(name) + " cannot name a Hive table or database",
                 .fix = fmt::format("use letters, digits and _, up to {} bytes", kNameMaxBytes)});
  }
}

std::string PartitionTransform::ToString() const {
  if (transform == "identity") return column;
  const std::size_t open = transform.find('[');
  if (open == std::string::npos) return fmt::format("{}({})", transform, column);
  return fmt::format("{}({}, {})", transform.substr(0, open),
                     transform.substr(open + 1, transform.size() - open - 2), column);
}

bool HasFlag(const Table& table, std::string_view property) {
  return EqualsIgnoreCase(FindProperty(table.properties, property).value_or(""), "true");
}

Schema AllColumns(const Table& table) {
  Schema columns = table.columns;
  columns.insert(columns.end(), table.partition_columns.begin(), table.partition_columns.end());
  return columns;
}

std::string EscapePathName(std::string_view name) {
  constexpr std::string_view kEscaped = "\"#%'*/:=?\\{[]^\x7F";
  std::string escaped;
  for (const char c : name) {
    if (static_cast<std::uint8_t>(c) < 0x20 || kEscaped.find(c) != std::string_view::npos) {
      escaped += fmt::format("%{:02X}", static_cast<int>(c));
    } else {
      escaped += c;
    }
  }
  return escaped;
}

std::string PartitionName(const Schema& partition_columns, const std::vector<std::string>& values) {
  std::vector<std::string> levels;
  levels.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    levels.push_back(EscapePathName(ToLower(partition_columns[i].name)) + '=' +
                     EscapePathName(values[i].empty() ? kDefaultPartitionValue : values[i]));
  }
  return Join(levels, "/");
}

}  // namespace forage
