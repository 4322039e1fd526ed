#include "formats/records/text_window.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "formats/read/byte_finder.h"

namespace forage {

TextWindow::TextWindow(const RecordInput& input) : stream_(StreamInput(input)) {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  Grow();
  if (rest().starts_with(kByteOrderMark)) Skip(kByteOrderMark.size());
}

bool TextWindow::Grow(std::string_view fix) {
  constexpr std::size_t kReadBytes = 256 << 10;
  if (holds_the_end_) return false;
  const std::size_t kept = rest().size();
  if (kept > kRecordBytesMax) {
    throw Error({.cause = fmt::format("a record is larger than {} MB", kRecordBytesMax >> 20),
                 .fix = std::string(fix)});
  }
  if (kept > 0) std::memmove(buffer_.data(), rest().data(), kept);
  buffer_.Truncate(kept);
  begin_ = 0;
  const std::size_t wanted = std::max(kReadBytes, std::min(kept, kRecordBytesMax - kept));
  char* room = buffer_.Room(wanted + kMaskBytes);
  const std::size_t count = stream_->Read({room, wanted});
  buffer_.Keep(room + count);
  Pad(buffer_);
  holds_the_end_ = count < wanted;
  return true;
}

std::int64_t LineCounter::LineAt(std::int64_t offset) {
  do {
    const std::string_view text =
        window_.rest().substr(0, std::max<std::int64_t>(offset - window_.offset(), 0));
    for (const char symbol : text) {
      if (symbol == '\r' || (symbol == '\n' && previous_ != '\r')) ++line_;
      previous_ = symbol;
    }
    window_.Skip(text.size());
  } while (window_.offset() < offset && window_.Grow());
  return line_;
}

}  // namespace forage
