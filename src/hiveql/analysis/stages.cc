#include "hiveql/analysis/stages.h"

#include <charconv>

#include "base/text.h"

namespace forage::hiveql {

std::size_t ScanNumber(std::string_view relation) {
  return ParseInteger(relation.substr(kScanPrefix.size())).value();
}

// Users' text is only ever in string literals, which this steps over.
std::map<std::size_t, int> CountMentions(std::string_view sql, std::string_view prefix) {
  std::map<std::size_t, int> counts;
  bool in_string = false;
  for (std::size_t at = 0; at < sql.size(); ++at) {
    if (sql[at] == '\'') in_string = !in_string;
    if (in_string || sql[at] != ' ' || !sql.substr(at + 1).starts_with(prefix)) continue;
    const std::string_view digits = sql.substr(at + 1 + prefix.size());
    std::size_t number = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc())
      ++counts[number];
  }
  return counts;
}

}  // namespace forage::hiveql
