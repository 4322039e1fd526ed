#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>

#include "types/column_builder.h"

namespace forage {

// Keeps the keys of one map distinct by value, so that "1" and "01" are one integer key.
class DistinctKeys {
 public:
  explicit DistinctKeys(ColumnBuilder& keys) : keys_(keys), first_row_(keys.size()) {}

  // Call it after appending a key. If the map has that key already, takes it off and gives false.
  bool KeepLast() {
    const bool is_new = IsLastNew();
    if (!is_new) keys_.RemoveLast();
    return is_new;
  }

 private:
  static constexpr std::int64_t kSearchedKeysMax = 16;

  bool IsLastNew() {
    const std::int64_t last = keys_.size() - 1;
    const std::string_view key = keys_.BytesAt(last);
    for (std::int64_t row = first_row_; row < std::min(last, first_row_ + kSearchedKeysMax);
         ++row) {
      if (keys_.BytesAt(row) == key) return false;
    }
    return last - first_row_ < kSearchedKeysMax || later_keys_.emplace(key).second;
  }

  ColumnBuilder& keys_;
  std::int64_t first_row_;
  std::unordered_set<std::string> later_keys_;
};

}  // namespace forage
