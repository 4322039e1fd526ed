#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/text.h"

namespace forage {

// FindColumn() in constant time, for a caller that looks up every column of a wide table.
class ColumnLookup {
 public:
  ColumnLookup() = default;
  // Of anything with a `name`.
  template <typename Named>
  explicit ColumnLookup(const std::vector<Named>& columns) {
    positions_.reserve(columns.size());
    for (const Named& column : columns) Add(column.name);
  }

  // It takes the next position. False if an earlier column has the name, and so keeps it.
  bool Add(std::string_view name) { return positions_.try_emplace(ToLower(name), count_++).second; }

  std::optional<std::size_t> Find(std::string_view name) const {
    const auto found = positions_.find(ToLower(name));
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::unordered_map<std::string, std::size_t> positions_;
  std::size_t count_ = 0;
};

}  // namespace forage
