#include "connectors/mysql/write/hidden_children.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/text.h"

namespace forage::mysql {
namespace {

constexpr int kKeysInTrial = 500;
constexpr int kTrialsMax = 10;

// Nothing if the server has no such counters.
std::optional<std::int64_t> CounterSum(Connection& connection, std::string_view names) {
  std::optional<std::int64_t> sum;
  for (const auto& row :
       connection.Query(fmt::format("SHOW SESSION STATUS WHERE Variable_name IN ({})", names))) {
    sum = sum.value_or(0) + ParseInteger(row.at(1)).value_or(0);
  }
  return sum;
}

std::int64_t AskedChanges(Connection& connection) {
  return CounterSum(connection, "'Handler_delete', 'Handler_update'").value_or(0);
}

// Rows that InnoDB has changed, but not for a statement of ours: by cascades, or for other
// sessions.
std::optional<std::int64_t> UnaskedChanges(Connection& connection) {
  const auto all = CounterSum(connection, "'Innodb_rows_deleted', 'Innodb_rows_updated'");
  if (!all) return std::nullopt;
  return *all - AskedChanges(connection);
}

// From MySQL 9.6 on, the server cascades above InnoDB, and counts those rows among our own.
bool CountsCascadesAsAsked(Connection& connection) {
  const auto rows = connection.Query("SHOW VARIABLES LIKE 'innodb_native_foreign_keys'");
  return !rows.empty() && rows[0].at(1) == "OFF";
}

// The next part of a streamed result that holds no NULL. Empty at its end.
Connection::Rows NextTrialKeys(Connection& connection, MYSQL_RES* result) {
  Connection::Rows rows;
  connection.NoteActivity();
  while (std::ssize(rows) < kKeysInTrial) {
    MYSQL_ROW row = mysql_fetch_row(result);
    if (row == nullptr) break;
    const unsigned long* lengths = mysql_fetch_lengths(result);
    std::vector<std::string>& values = rows.emplace_back();
    for (unsigned int i = 0; i < mysql_num_fields(result); ++i) {
      values.emplace_back(row[i], lengths[i]);
    }
  }
  if (mysql_errno(connection.handle()) != 0) connection.Fail();
  return rows;
}

// Each row as "(1, X'FF')".
std::vector<std::string> KeyLiterals(const Connection::Rows& rows, const TargetTable& table,
                                     const std::vector<std::string>& key) {
  std::vector<std::string> literals;
  for (const auto& row : rows) {
    std::vector<std::string> values;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const TargetColumn& column = table.columns[*FindTargetColumn(table.columns, key[i])];
      const std::string text = QuoteText(row[i]);
      values.push_back(column.HoldsBytes() || column.kind == StoredKind::kBit
                           ? text.substr(text.find('X'))
                       : column.HoldsNumbers() ? row[i]
                                               : text);
    }
    literals.push_back('(' + Join(values, ", ") + ')');
  }
  return literals;
}

enum class Verdict { kUnreferred, kReferred, kUnknown };

struct Trial {
  Verdict verdict = Verdict::kUnknown;
  std::int64_t keys_tried = 0;  // The first so many.
};

// Puts the keys back, and deletes them with the checks on. One trial that the server allows and
// that changes no other row proves that nothing refers to them. Other sessions' changes are counted
// too, but only a cascade changes the same number of rows each time.
Trial TryDeleting(Connection& connection, const std::string& key, std::span<const std::string> gone,
                  bool needs_proof) {
  const std::string name = QuoteName(connection.address().table);
  const std::string list = fmt::format("{}", fmt::join(gone, ", "));
  std::set<std::int64_t> changes;
  for (int trial = 0; trial < kTrialsMax && (needs_proof || changes.size() < 2); ++trial) {
    connection.Execute("SAVEPOINT forage_trial");
    const std::int64_t back =
        connection.Try(fmt::format("INSERT IGNORE INTO {} ({}) VALUES {}", name, key, list))
            ? static_cast<std::int64_t>(mysql_affected_rows(connection.handle()))
            : 0;
    if (back != std::ssize(gone)) {
      connection.Execute("ROLLBACK TO forage_trial");
      // The rows have collided on another unique key, in which they all have its default.
      if (back > 0) return TryDeleting(connection, key, gone.first(1), needs_proof);
      return {Verdict::kUnknown, std::ssize(gone)};
    }
    connection.Execute("SET SESSION foreign_key_checks = 1");
    const auto before = UnaskedChanges(connection);
    const std::int64_t asked_before = AskedChanges(connection);
    connection.Try(fmt::format("DELETE FROM {} WHERE ({}) IN ({})", name, key, list));
    const unsigned int refusal = mysql_errno(connection.handle());
    const auto deleted = static_cast<std::int64_t>(mysql_affected_rows(connection.handle()));
    std::int64_t changed = UnaskedChanges(connection).value_or(0) - before.value_or(0);
    if (CountsCascadesAsAsked(connection))
      changed += AskedChanges(connection) - asked_before - deleted;
    connection.Execute("SET SESSION foreign_key_checks = 0");
    connection.Execute("ROLLBACK TO forage_trial");
    if (refusal == ER_ROW_IS_REFERENCED || refusal == ER_ROW_IS_REFERENCED_2)
      return {Verdict::kReferred, back};
    if (refusal != 0 || !before) return {Verdict::kUnknown, back};
    if (changed == 0) return {Verdict::kUnreferred, back};
    changes.insert(changed);
  }
  return {changes.size() == 1 ? Verdict::kReferred : Verdict::kUnknown, std::ssize(gone)};
}

void CheckGoneKeys(Connection& connection, const std::string& key,
                   std::span<const std::string> gone, bool needs_proof) {
  for (std::size_t count = gone.size(); !gone.empty();) {
    const Trial trial =
        TryDeleting(connection, key, gone.first(std::min(count, gone.size())), needs_proof);
    const bool is_certain = trial.verdict == Verdict::kReferred;
    if (is_certain || (needs_proof && trial.verdict == Verdict::kUnknown)) {
      throw HiddenChildError(
          {.place = connection.address().ToString(),
           .cause = fmt::format("the export {} orphan rows of a table that this user cannot read, "
                                "whose foreign key refers to values of {} that would be gone",
                                is_certain ? "would" : "may", Printable(key)),
           .fix = is_certain ? "export those values too, or use --mode upsert"
                             : "export as a user who has SELECT on *.*, or use --mode upsert; if "
                               "there is no such table, add --force"});
    }
    count = trial.keys_tried;
    gone = gone.subspan(count);
  }
}

void CheckIndex(Connection& connection, Connection& as_it_was, const TargetTable& table,
                const std::vector<std::string>& columns, const std::string& condition,
                bool needs_proof) {
  const std::string key = QuoteNames(columns);
  const std::string select =
      fmt::format("SELECT DISTINCT {} FROM {} WHERE ", key, QuoteName(connection.address().table));
  // One scan, since pages of a key with several columns would each read the table from its start.
  std::string old_keys = select + condition;
  for (const std::string& column : columns)
    old_keys += " AND " + QuoteName(column) + " IS NOT NULL";
  const ResultHandle result = as_it_was.Stream(old_keys);
  while (true) {
    std::vector<std::string> keys =
        KeyLiterals(NextTrialKeys(as_it_was, result.get()), table, columns);
    if (keys.empty()) return;
    const std::vector<std::string> found =
        KeyLiterals(connection.Query(fmt::format("{}({}) IN ({})", select, key, Join(keys, ", "))),
                    table, columns);
    const std::set<std::string> kept(found.begin(), found.end());
    std::erase_if(keys, [&](const std::string& literal) { return kept.contains(literal); });
    CheckGoneKeys(connection, key, keys, needs_proof);
  }
}

// REPLACE updates a row in place only if it collides on the table's last unique key alone, and no
// foreign key or trigger has to see it deleted. So this takes one row out, and puts it back with
// the values that another row has in `key`.
bool ReplacesInPlace(Connection& connection, const TargetTable& table, const UniqueKey& key) {
  const std::string name = QuoteName(connection.address().table);
  std::vector<std::string> columns;
  for (const TargetColumn& column : table.columns) {
    if (!column.is_generated) columns.push_back(column.name);
  }
  const auto variable = [](std::size_t i) { return fmt::format("@forage_{}", i); };
  std::vector<std::string> variables;
  std::vector<std::string> values;
  std::string has_key = "TRUE";
  for (const std::string& column : columns) {
    const bool is_in_key = std::ranges::count(key.columns, column) > 0;
    variables.push_back(variable(variables.size()));
    values.push_back(is_in_key || table.unique_keys.size() == 1 ? QuoteName(column)
                                                                : variables.back());
    if (is_in_key) has_key += " AND " + QuoteName(column) + " IS NOT NULL";
  }
  connection.Execute("SAVEPOINT forage_trial");
  if (table.unique_keys.size() > 1) {
    const std::string first =
        fmt::format("FROM {} ORDER BY {} LIMIT 1", name, QuoteName(table.indexed_columns[0][0]));
    connection.Try(
        fmt::format("SELECT {} {} INTO {}", QuoteNames(columns), first, Join(variables, ", ")));
    connection.Try("DELETE " + first);
  }
  const auto deletes = CounterSum(connection, "'Handler_delete'");
  const auto updates = CounterSum(connection, "'Handler_update'");
  connection.Try(fmt::format("REPLACE INTO {0} ({1}) SELECT {2} FROM {0} WHERE {3} LIMIT 1", name,
                             QuoteNames(columns), Join(values, ", "), has_key));
  const bool is_in_place = mysql_errno(connection.handle()) == 0 &&
                           CounterSum(connection, "'Handler_delete'") == deletes &&
                           CounterSum(connection, "'Handler_update'") != updates;
  connection.Execute("ROLLBACK TO forage_trial");
  return is_in_place;
}

}  // namespace

bool MayHaveHiddenChildren(Connection& connection, const TargetTable& table) {
  if (table.indexed_columns.empty()) return false;
  const auto sees_every_table = connection.Query(
      "SELECT 1 FROM information_schema.USER_PRIVILEGES WHERE PRIVILEGE_TYPE = 'SELECT' "
      "AND REPLACE(GRANTEE, CHAR(39 USING utf8mb4), '') = CURRENT_USER()");
  return sees_every_table.empty() &&
         (table.unique_keys.empty() ||
          !ReplacesInPlace(connection, table, table.unique_keys.back()));
}

// A foreign key onto an index that is not unique is rare, and MySQL 8.4 refuses to make one. So
// such an index stops the export only if a child shows itself.
void CheckHiddenChildren(Connection& connection, const TargetTable& table,
                         const std::string& condition, bool needs_proof) {
  Connection as_it_was(connection.address(), Access::kWrite);
  as_it_was.SetTimeZone(connection.Query("SELECT @@time_zone").at(0).at(0));
  connection.Execute("SET SESSION foreign_key_checks = 0");
  for (const std::vector<std::string>& columns : table.indexed_columns) {
    const bool is_unique = std::ranges::count(table.unique_keys, columns, &UniqueKey::columns) > 0;
    CheckIndex(connection, as_it_was, table, columns, condition, needs_proof && is_unique);
  }
}

}  // namespace forage::mysql
