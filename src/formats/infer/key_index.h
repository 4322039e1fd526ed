#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/byte_buffer.h"

namespace forage {

// ==, with no call for short keys.
[[gnu::always_inline]] inline bool IsSameKey(std::string_view left, std::string_view right) {
  const std::size_t size = left.size();
  if (size != right.size()) return false;
  const auto ends_match = [&](auto word) {  // The two words may overlap.
    using Word = decltype(word);
    const auto at = [&](std::size_t offset) {
      return LoadUnaligned<Word>(left.data() + offset) ==
             LoadUnaligned<Word>(right.data() + offset);
    };
    return at(0) && at(size - sizeof word);
  };
  if (size >= 8) return size > 16 ? left == right : ends_match(std::uint64_t{});
  if (size >= 4) return ends_match(std::uint32_t{});
  return size >= 2 ? ends_match(std::uint16_t{}) : size == 0 || left[0] == right[0];
}

// Numbers an object's keys from 0, in the order in which they were added.
class KeyIndex {
 public:
  // Records mostly repeat their keys in one order, so it tries the next key before it hashes.
  [[gnu::always_inline]] std::optional<std::size_t> Find(std::string_view key) {
    if (next_ >= keys_.size()) next_ = 0;
    if ((keys_.empty() || !IsSameKey(keys_[next_], key)) && !MoveTo(key)) return std::nullopt;
    return next_++;
  }

  // The key must be new.
  std::size_t Add(std::string_view key) {
    numbers_.emplace(key, keys_.size());
    keys_.emplace_back(key);
    return keys_.size() - 1;
  }

  const std::vector<std::string>& keys() const { return keys_; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  [[gnu::noinline]] bool MoveTo(std::string_view key) {
    const auto found = numbers_.find(key);
    if (found != numbers_.end()) next_ = found->second;
    return found != numbers_.end();
  }

  std::vector<std::string> keys_;
  std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>> numbers_;
  std::size_t next_ = 0;
};

}  // namespace forage
