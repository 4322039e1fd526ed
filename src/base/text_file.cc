#include "base/text_file.h"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "base/error.h"
#include "base/text.h"

namespace forage {

std::string ReadSmallTextFile(const std::filesystem::path& file) {
  constexpr std::size_t kSizeMaxBytes = 1 << 20;
  std::ifstream input(file, std::ios::binary);
  std::string text(kSizeMaxBytes, '\0');
  input.read(text.data(), kSizeMaxBytes);
  if (!input.eof()) throw SystemError(file.string(), "cannot read", input ? EFBIG : errno);
  text.resize(input.gcount());
  if (text.find('\0') != std::string::npos) {
    throw Error({.place = file, .cause = "this is not UTF-8 text", .fix = "save it as UTF-8"});
  }
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::string ReadPasswordFile(const std::filesystem::path& file) {
  std::string text = ReadSmallTextFile(file);
  const std::size_t line_end = std::min(text.find_first_of("\r\n"), text.size());
  if (line_end == 0 || !Trim(std::string_view(text).substr(line_end)).empty()) {
    throw Error({.place = file,
                 .cause = Trim(text).empty() ? "the file is empty" : "the file has several lines",
                 .fix = "keep only the password in it"});
  }
  return text.substr(0, line_end);
}

}  // namespace forage
