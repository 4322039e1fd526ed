#include "connectors/mysql/query/outline.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace forage::mysql {
namespace {

bool IsNameByte(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return std::isalnum(code) != 0 || byte == '_' || byte == '$' || code >= 0x80;
}

std::size_t ClosedLength(std::string_view rest, std::string_view opening,
                         std::string_view closing) {
  const bool has_escapes = opening == "'" || opening == "\"";
  for (std::size_t at = opening.size(); at < rest.size(); ++at) {
    if (rest.substr(at).starts_with(closing)) return at + closing.size();
    if (has_escapes && rest[at] == '\\') ++at;
  }
  throw Error({.cause = "the SQL has a " + std::string(opening) + " that is never closed"});
}

// Of a name with its dots and backticks, or of a word or number. 0 for anything else.
std::size_t NameLength(std::string_view rest) {
  std::size_t length = 0;
  while (length < rest.size()) {
    const bool starts_part = length == 0 || rest[length - 1] == '.' || rest[length - 1] == '`';
    if (rest[length] == '`' && starts_part) {
      length += ClosedLength(rest.substr(length), "`", "`");
    } else if (rest[length] == '.'
                   ? length > 0
                   : IsNameByte(rest[length]) && (length == 0 || rest[length - 1] != '`')) {
      ++length;
    } else {
      break;
    }
  }
  return length;
}

bool StartsLineComment(std::string_view rest) {
  return rest[0] == '#' || (rest.starts_with("--") &&
                            (rest.size() == 2 || static_cast<unsigned char>(rest[2]) <= ' '));
}

std::string_view NextMysqlToken(std::string_view rest) {
  if (StartsLineComment(rest)) return rest.substr(0, rest.find('\n'));
  if (rest.starts_with("/*")) return rest.substr(0, ClosedLength(rest, "/*", "*/"));
  if (rest[0] == '\'' || rest[0] == '"') {
    return rest.substr(0, ClosedLength(rest, rest.substr(0, 1), rest.substr(0, 1)));
  }
  if (rest[0] == ':')
    return {rest.begin(), std::find_if_not(rest.begin() + 1, rest.end(), IsNameByte)};
  return rest.substr(0, std::max<std::size_t>(NameLength(rest), 1));
}

// Follows the tokens that mean something: no comment and no space.
class Outliner {
 public:
  void Take(std::string_view token) {
    const std::string word = ToLower(token);
    CheckOnlyReads(word);
    const bool is_outermost = is_in_from_.size() == 1;
    outline_.is_sorted |= is_outermost && previous_ == "order" && word == "by";
    is_in_limit_ |= is_outermost && word == "limit";
    NoteTable(word);
    previous_ = word;
    if (token.size() > 1 && token[0] == ':') {
      outline_.parameters.emplace_back(token.substr(1));
      token = "?";
    }
    Copy(token);
  }

  void Copy(std::string_view text) { (is_in_limit_ ? outline_.limit : outline_.body) += text; }

  MysqlOutline Finish() && { return std::move(outline_); }

 private:
  void CheckOnlyReads(const std::string& word) const {
    const bool starts_badly =
        previous_.empty() && word != "select" && word != "with" && word != "(";
    if (starts_badly || word == ";" || word == "into") {
      throw Error({.cause = "a panel only reads, so its SQL cannot have " + Quoted(ToUpper(word)),
                   .fix = "write one SELECT"});
    }
    if (word == "?") throw Error({.cause = "the SQL has a '?'", .fix = "write :name for a filter"});
  }

  void NoteTable(const std::string& word) {
    static const std::set<std::string> ends_from = {"select", "where", "group",  "having",
                                                    "order",  "limit", "window", "union"};
    const bool names_table =
        is_in_from_.back() && (previous_ == "from" || previous_ == "join" || previous_ == ",");
    if (word == "(") {
      is_in_from_.push_back(false);
    } else if (word == ")") {
      if (is_in_from_.size() > 1) is_in_from_.pop_back();
    } else if (word == "from" || word == "join" || ends_from.contains(word)) {
      is_in_from_.back() = !ends_from.contains(word);
    } else if (names_table) {
      outline_.tables.push_back(ReplaceAll(word, "`", ""));
    }
  }

  MysqlOutline outline_;
  std::string previous_;
  std::vector<bool> is_in_from_ = {false};  // For each open parenthesis, and the outside.
  bool is_in_limit_ = false;
};

}  // namespace

MysqlOutline OutlineMysqlQuery(std::string_view sql) {
  Outliner outliner;
  while (!sql.empty()) {
    const std::string_view token = NextMysqlToken(sql);
    if (token.starts_with("/*+") || Trim(token).empty()) {
      outliner.Copy(token);
    } else if (token.starts_with("/*!") || token.starts_with("/*M!")) {
      throw Error(
          {.cause = "the SQL has a comment that MySQL would run", .fix = "write it plainly"});
    } else if (StartsLineComment(sql) || token.starts_with("/*")) {
      outliner.Copy(" ");
    } else {
      outliner.Take(token);
    }
    sql.remove_prefix(token.size());
  }
  return std::move(outliner).Finish();
}

}  // namespace forage::mysql
