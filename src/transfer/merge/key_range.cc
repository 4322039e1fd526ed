#include "transfer/merge/key_range.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "base/quoting.h"
#include "base/text.h"
#include "types/column_view.h"
#include "types/whole_number.h"

namespace forage {
namespace {

constexpr std::size_t kListedKeysMax = 500;

}  // namespace

KeyRange::KeyRange(Schema key) : key_(std::move(key)) {
  for (std::size_t i = 0; i < key_.size(); ++i) {
    if (key_[i].type.IsInteger()) columns_[i] = {};
  }
}

void KeyRange::Add(const Batch& keys) {
  for (auto& [index, values] : columns_) {
    const ColumnView column(key_[index].type, *keys->column_data(static_cast<int>(index)));
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    std::int64_t greatest = std::numeric_limits<std::int64_t>::min();
    for (std::int64_t row = 0; row < keys->num_rows(); ++row) {
      values.has_null |= column.IsNull(row);
      if (values.has_null) break;
      const std::int64_t value = IntegerAt(column, row);
      least = std::min(least, value);
      greatest = std::max(greatest, value);
      if (!values.is_complete) continue;
      values.kept.insert(value);
      values.is_complete = values.kept.size() <= kListedKeysMax;
    }
    if (values.is_complete || least > greatest) continue;
    values.kept = {std::min(least, *values.kept.begin()),
                   std::max(greatest, *values.kept.rbegin())};
  }
}

std::string KeyRange::Condition() const {
  std::vector<std::string> tests;
  for (const auto& [index, values] : columns_) {
    const std::set<std::int64_t>& kept = values.kept;
    // HiveQL reads the least BIGINT as the negation of a number of another type.
    if (values.has_null || kept.empty() || kept.contains(std::numeric_limits<std::int64_t>::min()))
      continue;
    const std::string name = QuoteName(key_[index].name);
    tests.push_back(values.is_complete
                        ? fmt::format("{} IN ({})", name, fmt::join(kept, ", "))
                        : fmt::format("{} BETWEEN {} AND {}", name, *kept.begin(), *kept.rbegin()));
  }
  return Join(tests, " AND ");
}

}  // namespace forage
