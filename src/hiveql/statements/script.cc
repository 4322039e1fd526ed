#include "hiveql/statements/script.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "base/text.h"

namespace forage::hiveql {
namespace {

constexpr std::string_view kScriptByteOrderMark = "\xEF\xBB\xBF";

std::string WithUnixLineBreaks(std::string_view text) {
  std::string result = ReplaceAll(text, "\r\n", "\n");
  std::ranges::replace(result, '\r', '\n');
  return result;
}

class ScriptSplitter {
 public:
  ScriptSplitter(std::string_view text, const std::string& name) : rest_(text), name_(name) {}

  Script Run() {
    Script script;
    while (SkipToStatement()) {
      SourceText statement = {.name = name_, .first_line = line_, .first_column = column_};
      const bool is_sql = CommandWord(rest_).empty();
      while (!rest_.empty() && rest_.front() != ';') TakePiece(is_sql, statement.text);
      script.is_complete = !rest_.empty();
      statement.text.erase(statement.text.find_last_not_of(" \t\n") + 1);
      script.statements.push_back(std::move(statement));
    }
    return script;
  }

 private:
  std::string_view Take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    for (const char byte : taken) {
      if (byte == '\n') {
        ++line_;
        column_ = 1;
      } else if ((byte & 0xC0) != 0x80) {
        ++column_;
      }
    }
    return taken;
  }

  std::size_t BlockCommentLength() const {
    const std::size_t end = rest_.find("*/", 2);
    return end == std::string_view::npos ? end : end + 2;
  }

  bool SkipToStatement() {
    while (!rest_.empty()) {
      if (rest_.front() == ';' || std::isspace(static_cast<unsigned char>(rest_.front())) != 0) {
        Take(1);
      } else if (rest_.starts_with(kScriptByteOrderMark)) {  // Joined files have several.
        rest_.remove_prefix(kScriptByteOrderMark.size());
      } else if (rest_.starts_with("--")) {
        Take(rest_.find('\n'));
      } else if (rest_.starts_with("/*") && BlockCommentLength() != std::string_view::npos) {
        Take(BlockCommentLength());
      } else {
        return true;
      }
    }
    return false;
  }

  // In a command, a quote that its line does not close is an apostrophe.
  std::size_t QuotedLength(bool is_sql) const {
    const char quote = rest_.front();
    for (std::size_t i = 1; i < rest_.size() && (is_sql || rest_[i] != '\n'); ++i) {
      if (rest_[i] == quote) return i + 1;
      if (rest_[i] == '\\' && quote != '`') ++i;
    }
    return is_sql ? rest_.size() : 1;
  }

  void TakePiece(bool is_sql, std::string& text) {
    const char first = rest_.front();
    if (first == '\'' || first == '"' || first == '`') {
      const std::string_view quoted = Take(QuotedLength(is_sql));
      text += is_sql ? std::string(quoted) : ReplaceAll(quoted, "\\;", ";");
    } else if (rest_.starts_with("\\;")) {
      text += Take(2).back();
    } else if (rest_.starts_with("--") && (is_sql || column_ == 1)) {
      Take(rest_.find('\n'));
    } else if (rest_.starts_with("/*") && is_sql) {
      text += Take(BlockCommentLength());
    } else {
      text += Take(1);
    }
  }

  std::string_view rest_;
  const std::string& name_;
  int line_ = 1;
  int column_ = 1;
};

// Tells the command DELETE JAR from the statement DELETE FROM.
bool StartsWithResourceKind(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  const std::string start = ToLower(text.substr(0, sizeof "archive"));
  return start.starts_with("jar") || start.starts_with("file") || start.starts_with("archive");
}

}  // namespace

Script SplitScript(std::string_view text, const std::string& name) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw Error({.place = name, .cause = "the script is in UTF-16", .fix = "save it as UTF-8"});
  }
  return ScriptSplitter(WithUnixLineBreaks(text), name).Run();
}

std::string CommandWord(std::string_view statement) {
  constexpr auto kCommands =
      std::to_array<std::string_view>({"set", "reset", "dfs", "source", "add", "list", "delete"});
  if (statement.starts_with('!')) return "!";
  const std::string_view start = statement.substr(0, sizeof "source");
  const std::string word = ToLower(start.substr(0, start.find_first_of(" \t\n;")));
  if (word == "delete" && !StartsWithResourceKind(statement.substr(word.size()))) return "";
  return std::ranges::find(kCommands, word) == kCommands.end() ? "" : word;
}

}  // namespace forage::hiveql
