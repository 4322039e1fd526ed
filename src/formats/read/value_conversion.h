#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "formats/read/local_clock.h"
#include "types/column_builder.h"
#include "types/column_view.h"

namespace forage {

// Hive has several sets of rules for a stored value whose column has another type today.
enum class Conversions {
  kSerDe,    // A SerDe gives the partition's type, and Hive converts that much as CAST would.
  kOrc,      // ORC's reader converts by rules of its own.
  kParquet,  // Numbers become numbers, times become times, and anything becomes text.
};

// Converts values that are not nested. One per thread.
class ValueConverter {
 public:
  // A number stands for an instant, which `timezone` turns into a wall-clock time.
  ValueConverter(Conversions rules, std::string timezone)
      : rules_(rules), clock_(std::move(timezone)) {}

  Conversions rules() const { return rules_; }
  bool CanConvert(const HiveType& from, const HiveType& to) const;

  // These append nothing, and return false, if the column cannot hold the value. The first takes
  // any value but text and binary.
  bool AppendValue(const ColumnView& from, std::int64_t row, ColumnBuilder& to);
  bool AppendText(const HiveType& from, std::string_view text, ColumnBuilder& to) const;

 private:
  bool AppendAsText(const ColumnView& from, std::int64_t row, ColumnBuilder& to) const;
  bool AppendInteger(std::int64_t value, ColumnBuilder& to);
  bool AppendFloating(const ColumnView& from, std::int64_t row, ColumnBuilder& to);
  bool AppendDecimal(const ColumnView& from, std::int64_t row, ColumnBuilder& to);
  bool AppendTimestamp(Timestamp time, ColumnBuilder& to);
  bool AppendInstant(std::optional<Int128> nanos, ColumnBuilder& to);

  Conversions rules_;
  LocalClock clock_;
};

}  // namespace forage
