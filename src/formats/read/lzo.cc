#include "formats/read/lzo.h"

#include <algorithm>
#include <cstring>

namespace forage {
namespace {

// A block is a series of copies from earlier output, each followed by up to three literal bytes,
// and of longer literal runs. What a code below 16 means depends on the literals just before it.
class LzoDecoder {
 public:
  LzoDecoder(std::string_view block, std::span<char> into) : input_(block), output_(into) {}

  std::optional<std::size_t> Decode() {
    if (!input_.empty() && static_cast<unsigned char>(input_[0]) > 17) CopyLiterals(Byte() - 17);
    while (is_sound_ && Step()) {
    }
    return is_sound_ && input_.empty() ? std::optional(size_) : std::nullopt;
  }

 private:
  static constexpr std::size_t kFarDistance = 16 << 10;

  // False at the end mark.
  bool Step() {
    const std::size_t code = Byte();
    if (code >= 64) {
      CopyMatch((Byte() << 3) + (code >> 2 & 7) + 1, (code >> 5) + 1, code & 3);
    } else if (code >= 32) {
      const std::size_t length = Length(code, 31) + 2;
      const std::size_t word = Word();
      CopyMatch((word >> 2) + 1, length, word & 3);
    } else if (code >= 16) {
      const std::size_t length = Length(code, 7) + 2;
      const std::size_t word = Word();
      const std::size_t beyond = ((code & 8) << 11) + (word >> 2);
      if (beyond == 0) return false;
      CopyMatch(kFarDistance + beyond, length, word & 3);
    } else if (last_literals_ == 0) {
      CopyLiterals(Length(code, 15) + 3);
    } else {
      const bool after_run = last_literals_ > 3;
      CopyMatch((Byte() << 2) + (code >> 2) + (after_run ? 2049 : 1), after_run ? 3 : 2, code & 3);
    }
    return true;
  }

  std::size_t Byte() {
    if (input_.empty()) {
      is_sound_ = false;
      return 1;
    }
    const auto byte = static_cast<unsigned char>(input_[0]);
    input_.remove_prefix(1);
    return byte;
  }

  std::size_t Word() {
    const std::size_t low = Byte();
    return Byte() << 8 | low;
  }

  // The code's own bits, or when those are zero, more in the bytes that follow.
  std::size_t Length(std::size_t code, std::size_t mask) {
    if ((code & mask) != 0) return code & mask;
    std::size_t length = mask;
    std::size_t byte = 0;
    while ((byte = Byte()) == 0) length += 255;
    return length + byte;
  }

  void CopyLiterals(std::size_t count) {
    last_literals_ = count;
    is_sound_ = is_sound_ && count <= input_.size() && count <= output_.size() - size_;
    if (!is_sound_ || count == 0) return;
    std::memcpy(&output_[size_], input_.data(), count);
    input_.remove_prefix(count);
    size_ += count;
  }

  void CopyMatch(std::size_t distance, std::size_t length, std::size_t literals_after) {
    is_sound_ = is_sound_ && distance <= size_ && length <= output_.size() - size_;
    if (!is_sound_) return;
    // A copy that overlaps its source repeats it, and each round doubles what can be copied.
    const std::size_t from = size_ - distance;
    for (const std::size_t end = size_ + length; size_ < end;) {
      const std::size_t count = std::min(end - size_, size_ - from);
      std::memcpy(&output_[size_], &output_[from], count);
      size_ += count;
    }
    CopyLiterals(literals_after);
  }

  std::string_view input_;
  std::span<char> output_;
  std::size_t size_ = 0;
  std::size_t last_literals_ = 0;
  bool is_sound_ = true;
};

}  // namespace

std::optional<std::size_t> DecompressLzo(std::string_view block, std::span<char> into) {
  return LzoDecoder(block, into).Decode();
}

}  // namespace forage
