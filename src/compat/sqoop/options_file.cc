#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"
#include "compat/sqoop/arguments.h"

namespace forage::sqoop {
namespace {

bool IsQuote(char letter) { return letter == '"' || letter == '\''; }

// An argument is named by its number, since it may be a password.
void AppendOptionsOf(const std::string& file, std::vector<std::string>& words) {
  const std::size_t words_before = words.size();
  const auto malformed = [&](std::string cause, std::string fix) {
    return UsageError({fmt::format("{}, argument {}", file, words.size() - words_before + 1),
                       std::move(cause), std::move(fix)});
  };
  std::string word;
  for (const std::string& line : ReadSettingLines(file)) {
    word += line;
    if (word.ends_with('\\')) {
      if (IsQuote(word[0]))
        throw malformed("a quoted argument cannot go on in the next line", "remove the quotes");
      word.pop_back();
      continue;
    }
    if (IsQuote(word[0])) {
      if (word.size() == 1 || word.back() != word[0])
        throw malformed("its quote is not closed", "end the line with the same quote");
      word = word.substr(1, word.size() - 2);
    }
    words.push_back(std::exchange(word, ""));
  }
  if (!word.empty()) throw malformed("the file ends after a backslash", "remove it");
}

}  // namespace

std::vector<std::string> ReadSettingLines(const std::string& file) {
  std::vector<std::string> lines;
  for (const std::string& line : Split(ReplaceAll(ReadSmallTextFile(file), "\r", "\n"), '\n')) {
    if (!Trim(line).empty() && !Trim(line).starts_with('#')) lines.emplace_back(Trim(line));
  }
  return lines;
}

std::vector<std::string> ExpandOptionsFiles(const std::vector<std::string>& words) {
  constexpr std::string_view kFlag = "--options-file";
  std::vector<std::string> expanded;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (word->starts_with(std::string(kFlag) + '=')) {
      AppendOptionsOf(word->substr(kFlag.size() + 1), expanded);
    } else if (*word != kFlag) {
      expanded.push_back(*word);
    } else if (++word != words.end()) {
      AppendOptionsOf(*word, expanded);
    } else {
      throw UsageError({.cause = "--options-file has no value", .fix = "name the file"});
    }
  }
  return expanded;
}

}  // namespace forage::sqoop
