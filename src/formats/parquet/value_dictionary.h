#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"

namespace forage {

// Numbers the distinct values of a column chunk. Values have the form of plain_values.h.
class ValueDictionary {
 public:
  // Forgets all values. The width is a PlainWidth().
  void Start(std::size_t width);

  // Replaces `numbers` with each value's. False once the dictionary is too large to pay.
  bool Add(std::string_view plain, std::vector<std::uint32_t>& numbers);

  std::size_t size() const { return values_.size(); }
  // In the order of their numbers.
  std::string_view plain() const { return plain_.view(); }

 private:
  struct Value {
    std::uint32_t offset;
    std::uint32_t size;
  };
  struct Slot {
    std::uint64_t key = 0;
    std::uint32_t number = kEmpty;
  };
  static constexpr std::uint32_t kEmpty = UINT32_MAX;

  // The slot that holds the key and passes `matches`, or else the empty one for it.
  Slot& Find(std::uint64_t key, const auto& matches);
  // Returns the value's number, or kEmpty if there is no room.
  std::uint32_t Insert(Slot& slot, std::uint64_t key, std::string_view value);

  std::size_t width_ = 0;
  int slot_bits_ = 0;
  std::vector<Slot> slots_;
  std::vector<Value> values_;
  ByteBuffer plain_;
};

}  // namespace forage
