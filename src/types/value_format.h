#pragma once

#include <cstdint>
#include <string>

#include "base/byte_buffer.h"
#include "types/calendar.h"
#include "types/column_view.h"

// Values as Hive prints them, in results and in text files.
namespace forage {

// The Write functions need this much room at `out`, and return the end of what they wrote.
inline constexpr std::size_t kScalarTextMaxBytes = 64;

// As Java's toString(): 100.0, 1.0E7, NaN, Infinity.
char* WriteDouble(double value, char* out);
char* WriteFloat(float value, char* out);
// With all `scale` digits.
char* WriteDecimal(Int128 unscaled, int scale, char* out);
char* WriteDate(std::int32_t days, char* out);
// With no trailing zeros in the fraction.
char* WriteTimestamp(Timestamp value, char* out);
char* WriteIntervalYearMonth(std::int32_t months, char* out);
char* WriteIntervalDayTime(Int128 nanos, char* out);

// Any value that is not NULL, text, binary or nested.
char* WriteScalar(const ColumnView& column, std::int64_t row, char* out);

// Any value that is not NULL or nested. Text and binary are their own bytes.
std::string ScalarText(const ColumnView& column, std::int64_t row);

void AppendBase64(std::string_view bytes, ByteBuffer& out);

}  // namespace forage
