#include "cli/sql/sql_shell.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/secret_mask.h"
#include "base/text.h"
#include "cli/sql/sql_line_editor.h"
#include "commit/receipts.h"
#include "hiveql/functions/functions.h"
#include "hiveql/statements/script.h"

namespace forage {
namespace {

constexpr std::string_view kCompletedKeywords =
    "add all alter analyze and array as asc attach between bigint binary boolean by cascade case "
    "cast change cluster collection column columns comment compute create cross cube data database "
    "databases date decimal delete delimited desc describe dfs directory distinct distribute "
    "double drop "
    "else end escaped except exists exit explain extended external false fields float following "
    "format formatted from full function functions group grouping having if in inner inpath insert "
    "int intersect interval into is items join keys lateral left like limit lines load local "
    "location map matched merge msck not null nulls on or orc order outer over overwrite parquet "
    "partition "
    "partitioned partitions preceding quit rename repair replace reset right rlike rollup row rows "
    "select semi serde serdeproperties set sets show smallint sort source statistics stored string "
    "struct table tables tblproperties temporary terminated textfile then timestamp tinyint true "
    "truncate unbounded union update use using values varchar view views when where window with";

// `word` ends at the cursor, and `statement` is all that has been typed.
std::vector<std::string> SqlCompletions(const Session& session, std::string_view statement,
                                        std::string_view word) {
  const std::string start = ToLower(word);
  std::set<std::string> matches;
  const auto offer = [&](const std::vector<std::string>& candidates, bool in_capitals) {
    for (const std::string& candidate : candidates) {
      if (!ToLower(candidate).starts_with(start)) continue;
      matches.insert(in_capitals ? ToUpper(candidate) : candidate);
    }
  };
  const bool in_capitals = word != start && word == ToUpper(word);
  offer(Split(kCompletedKeywords, ' '), in_capitals);
  offer(hiveql::FunctionNames(), in_capitals);
  offer(session.NamesFor(statement), false);
  return {matches.begin(), matches.end()};
}

bool MayHoldSecret(std::string_view text) {
  const std::string lower = ToLower(text);
  return SecretMask().HideCredentials(text) != text ||
         std::ranges::any_of(
             std::array{"password", "passwd", "secret", "access.key", "aes_encrypt", "aes_decrypt",
                        "jdbc:"},
             [&](const char* word) { return lower.find(word) != std::string::npos; });
}

// People leave the semicolon off these.
bool NeedsNoSemicolon(std::string_view text) {
  return EqualsIgnoreCase(text, "quit") || EqualsIgnoreCase(text, "exit") || text.starts_with('!');
}

void RunTyped(const std::function<void(const std::string&)>& run, const std::string& text) {
  try {
    run(text);
  } catch (const Cancelled&) {
    PrintMessage("\nInterrupted; that statement changed nothing.");
  } catch (const std::exception& error) {
    PrintMessage(fmt::format("Error: {}", error.what()));
  }
}

}  // namespace

void RunSqlShell(const Session& session, const std::filesystem::path& history_file,
                 const std::function<void(const std::string&)>& run) {
  KeepNoReceipts();
  std::string typed;
  LineEditor editor(history_file, [&](std::string_view line, std::string_view word) {
    return SqlCompletions(session, typed + std::string(line), word);
  });
  PrintMessage("End a statement with a semicolon. Tab completes, Ctrl-C cancels, Ctrl-D leaves.");
  while (!session.has_ended()) {
    ResetCancel();
    if (IsAskedToEnd()) throw Cancelled({.cause = "the shell was asked to end"});
    const std::string prompt = fmt::format("forage ({})> ", session.database());
    const std::optional<std::string> line =
        editor.ReadLine(typed.empty() ? prompt : std::string(DisplayWidth(prompt) - 2, ' ') + "> ");
    if (IsCancelled()) {
      typed.clear();
      continue;
    }
    if (!line) return;
    typed += *line;
    if (!hiveql::SplitScript(typed, "").is_complete && !NeedsNoSemicolon(Trim(typed))) continue;
    const std::string text = std::exchange(typed, "");
    if (!Trim(text).empty()) editor.Remember(std::string(Trim(text)), !MayHoldSecret(text));
    RunTyped(run, text);
  }
}

}  // namespace forage
