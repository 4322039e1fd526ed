#include "formats/bounds/bounds_filter.h"

#include <algorithm>

#include "base/text.h"
#include "formats/read/text_repair.h"

namespace forage {
namespace {

// A string between two bounds may be invalid from where they leave ASCII, and then be read as one
// that lies outside them.
ValueRange WithRepairedText(ValueRange range) {
  const auto ascii_size = [](const std::string& text) -> std::size_t {
    return std::ranges::find_if(text, [](char byte) { return (byte & 0x80) != 0; }) - text.begin();
  };
  range.begin.bytes.resize(ascii_size(range.begin.bytes));
  if (const std::size_t size = ascii_size(range.end.bytes); size < range.end.bytes.size()) {
    range.end = Point::AfterPrefix(range.end.bytes.substr(0, size));
  }
  return range;
}

}  // namespace

std::optional<ValueRange> TextRange(std::string_view least, std::string_view greatest) {
  // Java's writers put the replacement character into a bound that was not UTF-8.
  for (const std::string_view bound : {least, greatest}) {
    if (!IsValidUtf8(bound) || bound.find(kReplacementCharacter) != std::string_view::npos) {
      return std::nullopt;
    }
  }
  return ValueRange{{0, std::string(least)}, Point{0, std::string(greatest)}.NextBytes()};
}

bool KeepsBounds(const HiveType& stored, const HiveType& wanted) {
  if (stored.IsInteger() && wanted.IsInteger()) return stored.kind <= wanted.kind;
  if (stored.kind == TypeKind::kDecimal && wanted.kind == TypeKind::kDecimal) {
    return stored.scale == wanted.scale && stored.precision <= wanted.precision;
  }
  return stored == wanted && !stored.IsNested();
}

bool BoundsFilter::MayMatch(
    const std::function<ColumnBounds(std::size_t column)>& bounds_of) const {
  const auto part_may_match = [&](const BoundsFilter& part) { return part.MayMatch(bounds_of); };
  if (kind == Kind::kAll) return std::ranges::all_of(parts, part_may_match);
  if (kind == Kind::kAny) return std::ranges::any_of(parts, part_may_match);
  const ColumnBounds bounds = bounds_of(column);
  if (includes_null && bounds.may_hold_null) return true;
  if (!bounds.may_hold_values) return !bounds.may_hold_null;
  // Statistics that contradict themselves tell nothing, here and above.
  if (bounds.range.IsEmpty()) return true;
  return values.Overlaps(orders_text ? WithRepairedText(bounds.range) : bounds.range);
}

}  // namespace forage
