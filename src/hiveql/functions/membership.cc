#include "hiveql/functions/membership.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>

#include "base/text.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/literals.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/operators.h"
#include "types/timestamp_cast.h"
#include "types/value_parse.h"

namespace forage::hiveql {
namespace {

// The integer, date or timestamp that prints as exactly the constant's text.
std::optional<Typed> LiteralPrintedAs(const Typed& item, const HiveType& type) {
  if (!item.constant || item.type.IsFloating()) return std::nullopt;
  if (item.constant->is_null) return NullLiteral();
  const std::string& text = item.constant->text;
  std::optional<Typed> literal;
  if (type.IsInteger() && ParseInteger(text)) literal = NumberLiteral(text);
  if (type.kind == TypeKind::kDate && ParseDate(text)) literal = DateLiteral(text);
  if (type.kind == TypeKind::kTimestamp && ParseTimestamp(text)) literal = TimestampLiteral(text);
  return literal && literal->constant->text == text ? literal : std::nullopt;
}

// As FittedTo(), but the result is still a constant.
Typed FittedToChar(const Typed& value, const Typed& item) {
  Typed fitted = FittedTo(value, item);
  if (!item.constant || item.constant->is_null || fitted.type != value.type) return fitted;
  const std::string& text = item.constant->text;
  if (std::cmp_greater(CountCharacters(text), value.type.length)) return fitted;
  fitted = StringLiteral(text.substr(0, text.find_last_not_of(' ') + 1));
  fitted.type = value.type;
  return fitted;
}

// The candidates and then the value, each still in a type of its own.
struct InOperands {
  InOperands(const Typed& value, std::span<const Typed> candidates) {
    constexpr std::string_view kRole = "the values of IN";
    all.reserve(candidates.size() + 1);
    for (const Typed& item : candidates) {
      all.push_back(value.type.kind == TypeKind::kChar ? FittedToChar(value, item) : item);
    }
    all.push_back(value);
    type = CommonTypeOf(all, kRole);
    if (type.kind != TypeKind::kString || value.type.IsText()) return;

    // Hive compares these as text. If each text is some value's, comparing the values is the same.
    std::vector<Typed> literals;
    for (const Typed& item : candidates) {
      auto literal = LiteralPrintedAs(item, value.type);
      if (!literal) return;
      literals.push_back(*std::move(literal));
    }
    all = std::move(literals);
    all.push_back(value);
    type = CommonTypeOf(all, kRole);
  }

  std::vector<Typed> all;
  HiveType type;
};

std::optional<Int128> StoredInteger(const Typed& item, const HiveType& type) {
  const std::string& text = item.constant->text;
  if (type.kind == TypeKind::kDate) return ParseDate(text);
  if (type.kind == TypeKind::kTimestamp) {
    const auto time = CastTextToTimestamp(text);
    return time ? std::optional(time->ToNanos()) : std::nullopt;
  }
  if (type.IsInteger()) return ParseInteger(text);
  if (type.kind == TypeKind::kDecimal) return ParseDecimal(text, type.precision, type.scale);
  return std::nullopt;
}

// Appends a constant as the kernel reads it in `type`. False if only a cast can tell its value.
bool PackValue(const Typed& item, const HiveType& type, std::string& packed) {
  if (!item.constant) return false;
  const std::string& text = item.constant->text;
  const auto out = std::back_inserter(packed);
  if (item.constant->is_null) {
    packed += kInNullField;
  } else if (type.IsText()) {
    if (item.type.IsFloating() || !IsValidUtf8(text)) return false;
    for (const unsigned char byte : text) {
      if (byte < 0x80 && std::isalnum(byte) != 0) {
        packed += static_cast<char>(byte);
      } else {
        fmt::format_to(out, "%{:02X}", byte);
      }
    }
  } else if (type.IsFloating()) {
    const auto number = ParseDouble(text);
    const bool is_float = type.kind == TypeKind::kFloat;
    // A larger integer would be rounded twice on its way to a float.
    if (!number || (is_float && std::abs(*number) >= 0x1p53)) return false;
    fmt::format_to(out, "{}", is_float ? double{static_cast<float>(*number)} : *number);
  } else if (const auto stored = StoredInteger(item, type)) {
    fmt::format_to(out, "{}", *stored);
  } else {
    return false;
  }
  return true;
}

bool PackItem(const Typed& item, std::span<const Typed> fields, const HiveType& type,
              std::string& packed) {
  if (!type.IsNested()) {
    return item.constant && !item.constant->is_null && PackValue(item, type, packed);
  }
  if (fields.empty() || std::ranges::any_of(type.children, &HiveType::IsNested)) return false;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (i > 0) packed += kInFieldSeparator;
    if (!PackValue(fields[i], type.children[i], packed)) return false;
  }
  return true;
}

Typed PlainIn(const Typed& value, std::vector<Typed> items) {
  std::vector<std::string_view> list;
  list.reserve(items.size());
  for (Typed& item : items) list.emplace_back((item = Cast(item, value.type)).sql);
  Typed test = Composed(PlainInSql(value.sql, list), {TypeKind::kBoolean}, items);
  test.deterministic &= value.deterministic;
  return test;
}

}  // namespace

std::string PlainInSql(std::string_view value, std::span<const std::string_view> candidates) {
  std::string sql = fmt::format("({} IN (", value);
  for (const std::string_view& candidate : candidates) {
    sql.append(&candidate == candidates.data() ? "" : ", ").append(UntypedSql(candidate));
  }
  return sql + "))";
}

std::vector<Typed> InValues(const Typed& value, std::span<const Typed> candidates) {
  InOperands operands(value, candidates);
  for (Typed& operand : operands.all) operand = Cast(operand, operands.type);
  return std::move(operands.all);
}

Typed In(const Typed& value, std::span<const Typed> candidates,
         std::span<const std::vector<Typed>> rows) {
  InOperands operands(value, candidates);
  std::vector<Typed>& items = operands.all;
  items.pop_back();
  const Typed sought = Cast(value, operands.type);
  std::string packed;
  std::vector<Typed> others;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const std::size_t packed_size = packed.size();
    const auto fields = rows.empty() ? std::span<const Typed>() : rows[i];
    if (items.size() > kPlainInItemsMax && PackItem(items[i], fields, operands.type, packed)) {
      packed += kInItemEnd;
    } else {
      packed.resize(packed_size);
      others.push_back(items[i]);
    }
  }
  if (packed.empty()) return PlainIn(sought, std::move(others));
  Typed is_in_set = CallNativeWithConstants("in", packed, {sought}, {TypeKind::kBoolean});
  if (others.empty()) return is_in_set;
  const auto is_null = [](const Typed& item) { return item.constant && item.constant->is_null; };
  if (std::ranges::all_of(others, is_null)) return Or({is_in_set, NullLiteral()});
  if (!MayBeRepeated(sought, 2)) return PlainIn(sought, std::move(items));
  return Or({is_in_set, PlainIn(sought, std::move(others))});
}

}  // namespace forage::hiveql
