#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace forage {

// A name in which * stands for any characters, and %2A for a star.
class NamePattern {
 public:
  explicit NamePattern(std::string_view text);
  // Empty for text with no wildcard.
  static std::optional<NamePattern> IfWild(std::string_view text);

  bool Matches(std::string_view name, bool ignores_case = false) const;
  // A LIKE pattern that matches at least these names. It escapes nothing, as Doris has no ESCAPE.
  std::string LikeText() const;

 private:
  std::vector<std::string> literals_;  // What lies around the wildcards.
};

}  // namespace forage
