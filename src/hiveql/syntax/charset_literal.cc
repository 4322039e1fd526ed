#include "hiveql/syntax/charset_literal.h"

#include <array>
#include <charconv>
#include <memory>

#include "formats/read/byte_stream.h"

namespace forage::hiveql {

std::optional<std::string> BytesOfHexDigits(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* pair = digits.data(); pair != digits.data() + digits.size(); pair += 2) {
    unsigned char byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::optional<std::string> DecodeLiteral(const std::string& charset, std::string_view bytes) {
  std::unique_ptr<ByteStream> decoded;
  try {
    decoded =
        TranscodeToUtf8(StreamBytes(bytes), IsUtf8Name(charset) ? "UTF-8" : charset, "\uFFFD");
  } catch (const Error&) {
    return std::nullopt;
  }
  std::string text;
  std::array<char, 4096> piece{};
  while (const std::size_t count = decoded->Read(piece)) text.append(piece.data(), count);
  return text;
}

}  // namespace forage::hiveql
