#include "storage/file_mode.h"

#include <regex>

#include "base/text.h"

namespace forage {
namespace {

unsigned BitsOfLetters(std::string_view letters, std::string_view alphabet,
                       std::initializer_list<unsigned> bits) {
  unsigned all = 0;
  for (const char letter : letters) all |= std::data(bits)[alphabet.find(letter)];
  return all;
}

}  // namespace

std::optional<unsigned> ChangedMode(unsigned mode, const std::string& change, bool is_folder) {
  constexpr std::size_t kLengthMax = 200;
  static const std::regex kOctal("[01]?[0-7]{3}");
  static const std::regex kClause("([ugoa]*)([-+=])([rwxXt]*)");
  if (change.empty() || change.size() > kLengthMax) return std::nullopt;
  if (std::regex_match(change, kOctal)) return std::stoi(change, nullptr, 8);
  const unsigned if_executable = is_folder || (mode & 0111) != 0 ? 0111 : 0;
  for (const std::string& clause : Split(change, ',')) {
    std::smatch parts;
    if (!std::regex_match(clause, parts, kClause)) return std::nullopt;
    const unsigned whose = BitsOfLetters(parts.length(1) == 0 ? "a" : parts.str(1), "ugoa",
                                         {0700, 0070, 01007, 01777});
    const unsigned bits =
        whose & BitsOfLetters(parts.str(3), "rwxXt", {0444, 0222, 0111, if_executable, 01000});
    if (parts[2] == "=") mode &= ~whose;
    mode = parts[2] == "-" ? mode & ~bits : mode | bits;
  }
  return mode;
}

}  // namespace forage
