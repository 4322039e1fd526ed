#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "formats/records/record_input.h"

namespace forage {

inline constexpr std::size_t kRecordBytesMax = 64 << 20;

// The unread part of an input's text, as far as it has been fetched. A byte order mark is dropped.
class TextWindow {
 public:
  explicit TextWindow(const RecordInput& input);

  // It is padded for a ByteFinder. Valid until Grow().
  std::string_view rest() const {
    return {buffer_.view().data() + begin_, buffer_.size() - begin_};
  }
  bool HoldsTheEnd() const { return holds_the_end_; }
  // Of rest() in the whole text.
  std::int64_t offset() const { return offset_; }

  void Skip(std::size_t count) {
    begin_ += count;
    offset_ += static_cast<std::int64_t>(count);
  }

  // At least doubles rest(), so that scanning it anew each time stays linear. False if it held the
  // end already. Throws, with the fix given, if it is larger than a record may be.
  bool Grow(std::string_view fix = "");

 private:
  std::unique_ptr<ByteStream> stream_;
  ByteBuffer buffer_;
  std::size_t begin_ = 0;
  std::int64_t offset_ = 0;
  bool holds_the_end_ = false;
};

// Finds the lines of places in an input's text, which it reads again.
class LineCounter {
 public:
  explicit LineCounter(const RecordInput& input) : window_(input) {}

  // From 1. No offset may be less than the one before.
  std::int64_t LineAt(std::int64_t offset);

 private:
  TextWindow window_;
  std::int64_t line_ = 1;
  char previous_ = 0;
};

}  // namespace forage
