#include "base/quoting.h"

#include "base/text.h"

namespace forage {

std::string QuoteName(std::string_view name) { return '`' + ReplaceAll(name, "`", "``") + '`'; }

std::string HiveLiteral(std::string_view text) {
  return '\'' + ReplaceAll(ReplaceAll(text, "\\", "\\\\"), "'", "\\'") + '\'';
}

}  // namespace forage
