#include "iceberg/format/value.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>

#include "base/byte_buffer.h"
#include "base/error.h"
#include "types/value_format.h"

namespace forage::iceberg {
namespace {

template <typename Number>
std::string LittleEndian(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

Error WrongSize(std::string_view bytes, std::string_view type) {
  return Error({.cause = fmt::format("a stored {} has {} bytes", type, bytes.size())});
}

std::string Hex(std::string_view bytes) {
  std::string hex;
  for (const unsigned char byte : bytes) hex += fmt::format("{:02x}", byte);
  return hex;
}

}  // namespace

std::strong_ordering Compare(const Value& left, const Value& right) {
  if (left.index() != right.index()) return left.index() <=> right.index();
  return std::visit(
      [&]<typename Held>(const Held& value) -> std::strong_ordering {
        const Held& other = std::get<Held>(right);
        if constexpr (std::is_same_v<Held, double>) {
          if (std::isnan(value) || std::isnan(other))
            return std::isnan(value) <=> std::isnan(other);
          return std::strong_order(value, other);
        } else {
          return value <=> other;
        }
      },
      left);
}

std::string EncodeUnscaled(Int128 value, std::size_t width) {
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  if (width == 0) {
    const Int128 magnitude = value < 0 ? ~value : value;
    width = 1;
    while (width < bytes.size() && magnitude >> (8 * width - 1) != 0) ++width;
  }
  return {bytes.rend() - static_cast<std::ptrdiff_t>(width), bytes.rend()};
}

Int128 DecodeUnscaled(std::string_view bytes) {
  if (bytes.empty() || bytes.size() > sizeof(Int128)) throw WrongSize(bytes, "decimal");
  Int128 value = (bytes[0] & 0x80) != 0 ? -1 : 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

std::string EncodeValue(const Value& value, const Type& type) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    const std::size_t size = type.kind == Kind::kBoolean                           ? 1
                             : type.kind == Kind::kInt || type.kind == Kind::kDate ? 4
                                                                                   : 8;
    return LittleEndian(*number).substr(0, size);
  }
  if (const auto* number = std::get_if<double>(&value)) {
    return type.kind == Kind::kFloat ? LittleEndian(static_cast<float>(*number))
                                     : LittleEndian(*number);
  }
  if (const auto* unscaled = std::get_if<Int128>(&value)) return EncodeUnscaled(*unscaled);
  return std::get<std::string>(value);
}

Value DecodeValue(std::string_view bytes, const Type& type) {
  if (type.kind == Kind::kDecimal) return DecodeUnscaled(bytes);
  if (type.kind >= Kind::kString) return std::string(bytes);
  if (type.kind == Kind::kBoolean && bytes.size() == 1) return std::int64_t{bytes[0] != 0 ? 1 : 0};
  if (bytes.size() == 8) {
    if (type.IsFloating()) return LoadUnaligned<double>(bytes.data());
    return LoadUnaligned<std::int64_t>(bytes.data());
  }
  if (bytes.size() != 4) throw WrongSize(bytes, type.ToString());
  if (type.IsFloating()) return double{LoadUnaligned<float>(bytes.data())};
  const std::int64_t number = LoadUnaligned<std::int32_t>(bytes.data());
  if (!type.IsTimestamp()) return number;
  std::int64_t time = 0;  // It was a date.
  if (__builtin_mul_overflow(number, kSecondsPerDay * UnitsPerSecond(type), &time))
    return number < 0 ? INT64_MIN : INT64_MAX;
  return time;
}

std::int64_t UnitsPerSecond(const Type& type) {
  return type.HasNanos() ? kNanosPerSecond : 1'000'000;
}

std::string ValueText(const Value& value, const Type& type) {
  if (IsNull(value)) return "null";
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    if (type.kind == Kind::kString) return *bytes;
    std::string hex = Hex(*bytes);
    if (type.kind != Kind::kUuid || bytes->size() != 16) return hex;
    for (const int at : {8, 13, 18, 23}) hex.insert(at, 1, '-');
    return hex;
  }
  std::array<char, kScalarTextMaxBytes> room{};
  char* const text = room.data();
  if (const auto* unscaled = std::get_if<Int128>(&value))
    return {text, WriteDecimal(*unscaled, type.scale, text)};
  if (const auto* real = std::get_if<double>(&value)) {
    return {text, type.kind == Kind::kFloat ? WriteFloat(static_cast<float>(*real), text)
                                            : WriteDouble(*real, text)};
  }
  const std::int64_t number = std::get<std::int64_t>(value);
  if (type.kind == Kind::kBoolean) return number != 0 ? "true" : "false";
  if (type.kind == Kind::kDate) return {text, WriteDate(static_cast<std::int32_t>(number), text)};
  if (type.kind != Kind::kTime && !type.IsTimestamp()) return std::to_string(number);
  const Int128 nanos = Int128{number} * (kNanosPerSecond / UnitsPerSecond(type));
  const std::string time(text, WriteTimestamp(Timestamp::FromNanos(nanos), text));
  return type.kind == Kind::kTime ? time.substr(time.find(' ') + 1) : time;
}

}  // namespace forage::iceberg
