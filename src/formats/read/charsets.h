#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"
#include "formats/storage_format.h"

namespace forage {

// The character set of a table's text, in upper case and as iconv spells it. Empty for UTF-8.
std::string CharsetOf(const Properties& properties);

// Converts text between two character sets, which may have Java's names, such as ISO8859_1.
class Transcoder {
 public:
  // Refuses an unknown name.
  Transcoder(const std::string& from, const std::string& to);
  ~Transcoder();
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;

  enum class Outcome { kExact, kApproximate, kCutOff, kInvalid };

  // Takes characters off `text`, up to the first that is cut off or invalid.
  Outcome Convert(std::string_view& text, ByteBuffer& out);
  // Each byte that is no character becomes `replacement`. Unless `is_last`, a character that is cut
  // off stays in `text`.
  void ConvertPiece(std::string_view& text, bool is_last, std::string_view replacement,
                    ByteBuffer& out);
  // The same for a text that stands alone. Valid until the next call.
  std::string_view ConvertWhole(std::string_view text, std::string_view replacement);

 private:
  bool ConvertRarePair(std::string_view& text, ByteBuffer& out);

  std::unique_ptr<Transcoder> rare_pairs_;  // Only for text in GBK.
  void* converter_;
  ByteBuffer whole_;
};

}  // namespace forage
