#pragma once

#include <cstring>
#include <string_view>

namespace forage {

constexpr bool IsDigitSymbol(char symbol) { return symbol >= '0' && symbol <= '9'; }
constexpr bool IsLetterSymbol(char symbol) {
  return (symbol | 0x20) >= 'a' && (symbol | 0x20) <= 'z';
}

// Text that is taken from the front, piece by piece. A piece that is not there takes nothing.
class Symbols {
 public:
  explicit Symbols(std::string_view text) : text_(text) {}

  std::string_view text() const { return text_; }
  bool IsEmpty() const { return text_.empty(); }

  void Skip(std::size_t count) { text_.remove_prefix(count); }

  [[gnu::always_inline]] bool Take(std::string_view piece) {
    if (text_.size() < piece.size() || std::memcmp(text_.data(), piece.data(), piece.size()) != 0)
      return false;
    text_.remove_prefix(piece.size());
    return true;
  }

  // The symbol taken, or 0.
  [[gnu::always_inline]] char TakeOneOf(std::string_view symbols) {
    for (const char symbol : symbols) {
      if (!text_.starts_with(symbol)) continue;
      text_.remove_prefix(1);
      return symbol;
    }
    return 0;
  }

  std::string_view TakeDigits() { return TakeWhile<IsDigitSymbol>(); }
  std::string_view TakeLetters() { return TakeWhile<IsLetterSymbol>(); }

 private:
  template <bool (*Fits)(char)>
  std::string_view TakeWhile() {
    std::size_t size = 0;
    while (size < text_.size() && Fits(text_[size])) ++size;
    const std::string_view taken(text_.data(), size);
    text_.remove_prefix(size);
    return taken;
  }

  std::string_view text_;
};

}  // namespace forage
