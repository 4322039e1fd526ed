#include "base/quoting.h"

#include "base/text.h"

namespace forage {

std::string QuoteName(std::string_view name) { return '`' + ReplaceAll(name, "`", "``") + '`'; }

std::string HiveLiteral(std::string_view text) {
  return '\'' + BackslashEscaped(text, "';") + '\'';
}

std::string BackslashEscaped(std::string_view text, std::string_view also) {
  constexpr std::string_view kControls = "\b\n\t\f\r\\";
  constexpr std::string_view kLetters = "bntfr\\";
  std::string escaped;
  for (const char byte : text) {
    const std::size_t control = kControls.find(byte);
    if (control != std::string_view::npos || also.find(byte) != std::string_view::npos) {
      escaped += '\\';
    }
    escaped += control == std::string_view::npos ? byte : kLetters[control];
  }
  return escaped;
}

}  // namespace forage
