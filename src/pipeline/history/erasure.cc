#include "pipeline/history/erasure.h"

#include <sqlite3.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "base/text.h"
#include "pipeline/history/database.h"
#include "pipeline/history/run_files.h"

namespace forage::pipeline {
namespace {

bool HasWord(std::string_view text, const std::string& word) {
  const std::string lower = ' ' + ToLower(text) + ' ';
  const auto is_in_name = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80;
  };
  for (std::size_t at = lower.find(word); at != std::string::npos; at = lower.find(word, at + 1)) {
    // A line break may be written as an escape.
    const bool follows_escape = at >= 2 && lower[at - 2] == '\\';
    if ((!is_in_name(lower[at - 1]) || follows_escape) && !is_in_name(lower[at + word.size()]))
      return true;
  }
  return false;
}

// Defines mentions(text) for the statements below.
void DefineMentions(SQLite::Database& connection, std::string& word) {
  const auto mentions = [](sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
    const auto& wanted = *static_cast<const std::string*>(sqlite3_user_data(call));
    sqlite3_result_int(call, text != nullptr && HasWord(text, wanted) ? 1 : 0);
  };
  connection.createFunction("mentions", 1, true, &word, mentions);
}

void EraseFromRuns(const std::filesystem::path& home, std::string word) {
  if (!exists(HistoryDatabase::FileIn(home))) return;
  HistoryDatabase(home, /*is_durable=*/true).Use([&](SQLite::Database& connection) {
    DefineMentions(connection, word);
    SQLite::Statement steps(
        connection, "SELECT run, name FROM steps WHERE mentions(writes) OR mentions(error)");
    while (steps.executeStep()) {
      std::filesystem::remove(
          StepFile(home, steps.getColumn(0).getInt64(), steps.getColumn(1).getString(), ".log"));
    }
    // VACUUM and the checkpoint leave no earlier copy of a row in the file or in its log.
    connection.exec(R"(
      UPDATE runs SET error = '(erased)' WHERE error != '' AND (mentions(command) OR mentions(error)
        OR id IN (SELECT run FROM steps WHERE mentions(writes) OR mentions(error)));
      UPDATE steps SET error = '(erased)' WHERE error != '' AND (mentions(writes) OR mentions(error));
      UPDATE runs SET command = name || ' (erased)'
        WHERE pipeline = '' AND mentions(command) AND command GLOB '*[''"=<>]*';
      VACUUM)");
    if (connection.execAndGet("PRAGMA wal_checkpoint(TRUNCATE)").getInt() != 0)
      throw SQLite::Exception("another command keeps its old pages", SQLITE_BUSY);
  });
}

// libedit keeps an entry on each line, after a header, and spells its blanks in octal.
void EraseFromShell(const std::filesystem::path& file, const std::string& word) {
  std::ifstream input(file);
  std::string kept;
  bool has_changed = false;
  for (std::string line; std::getline(input, line);) {
    std::string plain = line;
    for (const char* blank : {"\\040", "\\011", "\\012", "\\^I", "\\^J"})
      plain = ReplaceAll(plain, blank, " ");
    const bool goes = HasWord(plain, word);
    has_changed |= goes;
    if (!goes) kept += line + '\n';
  }
  if (!has_changed) return;
  std::ofstream output(file, std::ios::trunc);
  if (!(output << kept << std::flush)) throw SystemError(file.string(), "cannot write", errno);
}

}  // namespace

void EraseFromHistories(const std::filesystem::path& home, const TableName& table) {
  EraseFromRuns(home, table.table);
  EraseFromShell(home / "sql_history", table.table);
}

}  // namespace forage::pipeline
