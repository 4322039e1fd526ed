#include "base/name_pattern.h"

#include <algorithm>

#include "base/text.h"

namespace forage {

NamePattern::NamePattern(std::string_view text) : literals_(Split(text, '*')) {
  for (std::string& literal : literals_) literal = PercentDecode(literal);
}

std::optional<NamePattern> NamePattern::IfWild(std::string_view text) {
  if (text.find('*') == std::string_view::npos) return std::nullopt;
  return NamePattern(text);
}

bool NamePattern::Matches(std::string_view name, bool ignores_case) const {
  const auto folded = [&](std::string_view text) {
    return ignores_case ? ToLower(text) : std::string(text);
  };
  const std::string whole = folded(name);
  if (literals_.size() == 1) return whole == folded(literals_[0]);
  if (!whole.starts_with(folded(literals_.front()))) return false;
  std::size_t end = literals_.front().size();
  for (std::size_t i = 1; i + 1 < literals_.size(); ++i) {
    const std::size_t at = whole.find(folded(literals_[i]), end);
    if (at == std::string::npos) return false;
    end = at + literals_[i].size();
  }
  return std::string_view(whole).substr(end).ends_with(folded(literals_.back()));
}

std::string NamePattern::LikeText() const {
  std::string pattern = Join(literals_, "%");
  std::ranges::replace(pattern, '\\', '_');
  return pattern;
}

}  // namespace forage
