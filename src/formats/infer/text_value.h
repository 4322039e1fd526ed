#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"

namespace forage {

// A record, or a part of one, whose scalars are still the text that the source spelled. A container
// is followed in memory by all that it holds.
struct TextValue {
  enum class Kind : std::uint8_t {
    kNull,
    kBoolean,
    kNumber,
    kString,
    kCell,  // Of a format that has no types, such as CSV.
    kArray,
    kObject,
  };

  Kind kind = Kind::kNull;
  std::uint32_t span = 1;  // Itself and all that it holds.
  std::string_view key;    // Of an object's member.
  std::string_view text;

  bool IsContainer() const { return kind >= Kind::kArray; }

  template <typename Visit>
  void ForEachItem(const Visit& visit) const {
    for (const TextValue* item = this + 1; item != this + span; item += item->span) visit(*item);
  }

  // An object's member by its key, or an array's item by its number, which counts from the end if
  // negative. Null if there is none.
  const TextValue* Find(std::string_view step) const;
  void AppendJson(ByteBuffer& out) const;
};

enum class DateOrder { kUnknown, kDayFirst, kMonthFirst };

// What the user has said of how the source writes its values.
struct Spelling {
  DateOrder date_order = DateOrder::kUnknown;
  char decimal_mark = 0;       // Once it is known, digits may be grouped too.
  std::string zone;            // Times that carry an offset become its wall-clock times.
  bool has_raw_bytes = false;  // Binary values are not base64, so text is checked cell by cell.
};

}  // namespace forage
