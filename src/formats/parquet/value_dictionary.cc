#include "formats/parquet/value_dictionary.h"

#include <xxhash.h>

#include <utility>

#include "formats/parquet/plain_values.h"

namespace forage {
namespace {

constexpr std::size_t kDictionaryBytesMax = 2 << 20;
constexpr int kFirstSlotBits = 6;

}  // namespace

void ValueDictionary::Start(std::size_t width) {
  width_ = width;
  slot_bits_ = kFirstSlotBits;
  slots_.assign(std::size_t{1} << slot_bits_, {});
  values_.clear();
  plain_.Truncate(0);
}

inline ValueDictionary::Slot& ValueDictionary::Find(std::uint64_t key, const auto& matches) {
  constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
  std::size_t index = (key ^ key >> 32) * kMixer >> (64 - slot_bits_);
  for (;; index = (index + 1) & ((std::size_t{1} << slot_bits_) - 1)) {
    Slot& slot = slots_[index];
    if (slot.number == kEmpty || (slot.key == key && matches(slot.number))) return slot;
  }
}

bool ValueDictionary::Add(std::string_view plain, std::vector<std::uint32_t>& numbers) {
  numbers.clear();
  bool fits = true;
  ForEachPlainValue(plain, width_, [&](std::string_view value) {
    if (!fits) return;
    // A short value is its own key. Text has its length in the top byte.
    const bool is_short = value.size() < 8 || width_ == 8;
    auto key = LoadUnaligned<std::uint64_t>(value.data());
    if (value.size() < 8) {
      key = (key & ((std::uint64_t{1} << 8 * value.size()) - 1)) | std::uint64_t{value.size()}
                                                                       << 56;
    } else if (!is_short) {
      key = XXH3_64bits(value.data(), value.size()) | std::uint64_t{1} << 63;
    }
    Slot& slot = Find(key, [&](std::uint32_t number) {
      return is_short || value == std::string_view(plain_.data() + values_[number].offset,
                                                   values_[number].size);
    });
    const std::uint32_t number = slot.number == kEmpty ? Insert(slot, key, value) : slot.number;
    fits = number != kEmpty;
    numbers.push_back(number);
  });
  return fits;
}

std::uint32_t ValueDictionary::Insert(Slot& slot, std::uint64_t key, std::string_view value) {
  if (plain_.size() + value.size() > kDictionaryBytesMax) return kEmpty;
  const auto number = static_cast<std::uint32_t>(values_.size());
  const auto size = static_cast<std::uint32_t>(value.size());
  slot = {key, number};
  if (width_ == 0) plain_.AppendValue(size);
  values_.push_back({static_cast<std::uint32_t>(plain_.size()), size});
  plain_.Append(value);
  plain_.Room(kPlainSlackBytes);
  // A sparse table is searched with few wrong guesses of a branch.
  if (values_.size() * (slot_bits_ < 16 ? 8 : 2) > slots_.size()) {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 4));
    slot_bits_ += 2;
    for (const Slot& moved : old) {
      if (moved.number != kEmpty) Find(moved.key, [](std::uint32_t) { return false; }) = moved;
    }
  }
  return number;
}

}  // namespace forage
