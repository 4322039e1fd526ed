#include <algorithm>
#include <array>
#include <bit>

#include "base/text.h"
#include "engine/kernels/registry.h"
#include "hiveql/functions/membership.h"
#include "types/value_parse.h"

// IN with a long list of constants.
namespace forage::engine {
namespace {

std::uint64_t HashOfKey(std::string_view key) { return std::hash<std::string_view>()(key); }
std::uint64_t HashOfKey(Int128 key) {
  constexpr std::uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  const std::uint64_t low = static_cast<std::uint64_t>(key) * kOddMultiplier;
  return (low ^ low >> 32 ^ static_cast<std::uint64_t>(key >> 64)) * kOddMultiplier;
}

// Open addressing. Most slots are empty, so that the processor predicts a miss.
template <typename Key>
class KeySet {
 public:
  explicit KeySet(std::size_t count_max)
      : slots_(std::bit_ceil(std::max<std::size_t>(count_max * 4, 1024))),
        shift_(std::countl_zero(slots_.size()) + 1) {}

  void Add(Key key) {
    std::uint32_t& slot = slots_[FindSlot(key)];
    if (slot != 0) return;
    keys_.push_back(std::move(key));
    slot = keys_.size();
  }

  bool Contains(const auto& key) const { return slots_[FindSlot(key)] != 0; }

 private:
  std::size_t FindSlot(const auto& key) const {
    std::size_t at = HashOfKey(key) >> shift_;
    while (slots_[at] != 0 && keys_[slots_[at] - 1] != key) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  std::vector<std::uint32_t> slots_;  // A key's number from 1, or 0.
  int shift_;
  std::vector<Key> keys_;
};

// No constant is NaN, so only the two zeros need one key.
Int128 KeyOfReal(double value) { return std::bit_cast<std::int64_t>(value + 0.0); }

Int128 UnpackedNumber(std::string_view text, const HiveType& type) {
  return type.IsFloating() ? KeyOfReal(ParseDouble(text).value())
                           : ParseDecimal(text, kDecimalPrecisionMax, 0).value();
}

// A struct's key has a part for each field. As in Hive, a NULL field equals a NULL.
class StructKey {
 public:
  void Clear() { bytes_.Truncate(0); }
  void AddNull() { bytes_.AppendValue(false); }
  void AddNumber(Int128 number) {
    bytes_.AppendValue(true);
    bytes_.AppendValue(number);
  }
  void AddText(std::string_view text) {
    AddNumber(text.size());
    bytes_.Append(text);
  }
  std::string_view view() const { return bytes_.view(); }

 private:
  ByteBuffer bytes_;
};

std::string UnpackedBytes(std::string_view item, const HiveType& type) {
  if (type.IsText()) return PercentDecode(item);
  StructKey key;
  const std::vector<std::string> fields = Split(item, hiveql::kInFieldSeparator);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] == hiveql::kInNullField) {
      key.AddNull();
    } else if (type.children[i].IsText()) {
      key.AddText(PercentDecode(fields[i]));
    } else {
      key.AddNumber(UnpackedNumber(fields[i], type.children[i]));
    }
  }
  return std::string(key.view());
}

template <typename Key>
std::shared_ptr<const void> SetOfItems(std::string_view packed, const HiveType& type,
                                       Key (*unpack)(std::string_view, const HiveType&)) {
  auto set = std::make_shared<KeySet<Key>>(std::ranges::count(packed, hiveql::kInItemEnd));
  while (!packed.empty()) {
    const std::size_t end = packed.find(hiveql::kInItemEnd);
    set->Add(unpack(packed.substr(0, end), type));
    packed.remove_prefix(end + 1);
  }
  return set;
}

std::shared_ptr<const void> PrepareSet(const hiveql::NativeSignature& signature) {
  const HiveType& type = signature.parameters[0];
  return type.IsText() || type.IsNested() ? SetOfItems(signature.constants, type, UnpackedBytes)
                                          : SetOfItems(signature.constants, type, UnpackedNumber);
}

void StructIsInSet(KernelCall& call, const KeySet<std::string>& set) {
  StructKey key;
  SetRows(call, 1, [&](Row row) {
    key.Clear();
    for (const VectorReader& field : call.in[0].children()) {
      if (field.IsNull(row)) {
        key.AddNull();
      } else if (field.type().IsText()) {
        key.AddText(field.Text(row));
      } else {
        key.AddNumber(field.type().IsFloating() ? KeyOfReal(field.Real(row)) : field.Wide(row));
      }
    }
    call.out.Set(row, set.Contains(key.view()));
  });
}

void IsInSet(KernelCall& call) {
  const HiveType& type = call.in[0].type();
  if (type.IsText() || type.IsNested()) {
    const auto& set = *static_cast<const KeySet<std::string>*>(call.prepared);
    if (type.IsNested()) return StructIsInSet(call, set);
    return MapRows(call, [&](std::string_view text) { return set.Contains(text); });
  }
  const auto& set = *static_cast<const KeySet<Int128>*>(call.prepared);
  if (type.IsFloating()) return MapRows(call, [&](double x) { return set.Contains(KeyOfReal(x)); });
  MapRows(call, [&](Int128 value) { return set.Contains(value); });
}

constexpr auto kMembershipKernels = std::to_array<Kernel>({
    {.name = "in", .run = IsInSet, .prepare = PrepareSet},
});

}  // namespace

std::span<const Kernel> MembershipKernels() { return kMembershipKernels; }

}  // namespace forage::engine
