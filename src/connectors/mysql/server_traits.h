#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace forage::mysql {

inline constexpr std::string_view kSignedRowLimit = "9223372036854775807";

// Where a server that speaks MySQL's protocol behaves otherwise than MySQL. The defaults are
// MySQL's. docs/mysql-servers.md says what follows from each.
struct ServerTraits {
  std::string_view name = "MySQL";
  // Doris and StarRocks have no transaction that spans statements of every kind.
  bool has_transactions = true;
  // Otherwise rows are read as text.
  bool has_prepared_statements = true;
  // Otherwise all text is stored as UTF-8, whatever character set its column names.
  bool has_character_sets = true;
  // Otherwise text is compared by its bytes.
  bool has_collations = true;
  bool has_read_only_sessions = true;
  bool has_read_uncommitted = true;
  // LOCK TABLES keeps every writer out, so connections can share a snapshot.
  bool has_table_locks = true;
  // Otherwise a named lock outlives its connection by many seconds.
  bool frees_locks_on_close = true;
  // A sum that overflows in the condition of IF() is an error.
  bool reports_overflow = true;
  // LOAD DATA LOCAL is allowed, and does not commit the open transaction.
  bool loads_in_transaction = true;
  // The value of sql_select_limit that means no limit.
  std::string_view no_row_limit = "18446744073709551615";
};

// The values that SHOW VARIABLES gives, by their names in lower case.
using ServerVariables = std::map<std::string, std::string, std::less<>>;

// The variables that TraitsOf() looks at.
std::vector<std::string_view> IdentifyingVariables();

// A version string would not do: OceanBase and Doris announce one of MySQL's, and a proxy its own.
ServerTraits TraitsOf(const ServerVariables& variables);

}  // namespace forage::mysql
