#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

namespace forage {

// A java.util.regex pattern with its last match. One per thread; a copy shares the compiled form.
// The text must be valid UTF-8 and outlive the match.
class JavaRegex {
 public:
  struct Options {
    bool ignores_case = false;
    bool dot_matches_line_breaks = false;
  };

  // Throws an Error that quotes a malformed pattern.
  explicit JavaRegex(std::string_view pattern) : JavaRegex(pattern, Options()) {}
  JavaRegex(std::string_view pattern, Options options);
  JavaRegex(const JavaRegex& other);
  JavaRegex& operator=(const JavaRegex&) = delete;
  ~JavaRegex();

  // Not counting group 0.
  int GroupCount() const;
  std::optional<int> FindGroup(std::string_view name) const;

  // These throw when a pattern backtracks without end.
  bool Find(std::string_view text, std::size_t from_byte = 0);
  // The next match in the same text, as Matcher.find() steps past an empty one.
  bool FindNext();
  bool MatchesWhole(std::string_view text);

  // A part of the text. Nothing if the group took no part in the match.
  std::optional<std::string_view> Group(int number) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace forage
