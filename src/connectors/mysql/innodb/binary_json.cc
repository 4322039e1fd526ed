#include "connectors/mysql/innodb/binary_json.h"

#include <fmt/format.h>
#include <mysql.h>

#include <array>
#include <charconv>
#include <cmath>

#include "connectors/mysql/innodb/packed_values.h"
#include "types/value_format.h"

namespace forage::innodb {
namespace {

enum class JsonTag : std::uint8_t {
  kSmallObject,
  kLargeObject,
  kSmallArray,
  kLargeArray,
  kLiteral,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kDouble,
  kString,
  kOpaque = 15,  // A value of one of SQL's types.
};

constexpr int kJsonDepthMax = 128;  // The server allows 100.

[[noreturn]] void FailJson() { FailDamaged("a JSON value is malformed"); }

// Unlike the rest of the file, JSON is little-endian.
template <typename Number>
Number JsonNumber(std::string_view bytes, std::size_t offset = 0) {
  return LoadUnaligned<Number>(Slice(bytes, offset, sizeof(Number)).data());
}

// After their count, which has seven bits in each byte.
std::string_view CountedBytes(std::string_view bytes) {
  std::size_t size = 0;
  for (std::size_t i = 0; i < 5; ++i) {
    const auto byte = JsonNumber<std::uint8_t>(bytes, i);
    size |= std::size_t{byte & 0x7FU} << (7 * i);
    if (byte < 0x80) return Slice(bytes, i + 1, size);
  }
  FailJson();
}

class JsonPrinter {
 public:
  // Members that overlap could make a small value print without end.
  JsonPrinter(ByteBuffer& out, std::size_t stored_bytes)
      : out_(out), size_max_(out.size() + 8 * stored_bytes + 64) {}

  // `bytes` starts with the value, and runs to the end of what contains it.
  void Print(JsonTag tag, std::string_view bytes, int depth) {
    if (depth > kJsonDepthMax || out_.size() > size_max_) FailJson();
    switch (tag) {
      case JsonTag::kSmallObject:
      case JsonTag::kSmallArray:
        return PrintMembers<std::uint16_t>(tag == JsonTag::kSmallObject, bytes, depth);
      case JsonTag::kLargeObject:
      case JsonTag::kLargeArray:
        return PrintMembers<std::uint32_t>(tag == JsonTag::kLargeObject, bytes, depth);
      case JsonTag::kLiteral:
        return PrintLiteral(JsonNumber<std::uint8_t>(bytes));
      case JsonTag::kInt16:
        return PrintInteger(JsonNumber<std::int16_t>(bytes));
      case JsonTag::kUint16:
        return PrintInteger(JsonNumber<std::uint16_t>(bytes));
      case JsonTag::kInt32:
        return PrintInteger(JsonNumber<std::int32_t>(bytes));
      case JsonTag::kUint32:
        return PrintInteger(JsonNumber<std::uint32_t>(bytes));
      case JsonTag::kInt64:
        return PrintInteger(JsonNumber<std::int64_t>(bytes));
      case JsonTag::kUint64:
        return PrintInteger(JsonNumber<std::uint64_t>(bytes));
      case JsonTag::kDouble:
        return PrintDouble(JsonNumber<double>(bytes));
      case JsonTag::kString:
        return PrintString(CountedBytes(bytes));
      case JsonTag::kOpaque: {
        const auto type = JsonNumber<std::uint8_t>(bytes);
        return PrintOpaque(type, CountedBytes(bytes.substr(1)));
      }
    }
    FailJson();
  }

 private:
  // A count and a size; for an object, each key's offset and length; then each value's tag with its
  // offset, or with the value itself where that fits.
  template <typename Offset>
  void PrintMembers(bool is_object, std::string_view bytes, int depth) {
    constexpr std::size_t kWidth = sizeof(Offset);
    const std::size_t count = JsonNumber<Offset>(bytes);
    bytes = Slice(bytes, 0, JsonNumber<Offset>(bytes, kWidth));
    const std::size_t values_at = 2 * kWidth + (is_object ? count * (kWidth + 2) : 0);
    const JsonTag last_inlined = kWidth == 2 ? JsonTag::kUint16 : JsonTag::kUint32;
    out_.Append(is_object ? "{" : "[");
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) out_.Append(", ");
      if (is_object) {
        const std::size_t key_at = 2 * kWidth + i * (kWidth + 2);
        PrintString(Slice(bytes, JsonNumber<Offset>(bytes, key_at),
                          JsonNumber<std::uint16_t>(bytes, key_at + kWidth)));
        out_.Append(": ");
      }
      const std::size_t entry_at = values_at + i * (kWidth + 1);
      const auto tag = JsonNumber<JsonTag>(bytes, entry_at);
      const std::size_t offset = tag >= JsonTag::kLiteral && tag <= last_inlined
                                     ? entry_at + 1
                                     : JsonNumber<Offset>(bytes, entry_at + 1);
      Print(tag, Slice(bytes, offset, bytes.size() - offset), depth + 1);
    }
    out_.Append(is_object ? "}" : "]");
  }

  void PrintLiteral(std::size_t code) {
    constexpr std::array<std::string_view, 3> kLiterals = {"null", "true", "false"};
    if (code >= kLiterals.size()) FailJson();
    out_.Append(kLiterals[code]);
  }

  template <typename Integer>
  void PrintInteger(Integer value) {
    char* start = out_.Room(24);
    out_.Keep(std::to_chars(start, start + 24, value).ptr);
  }

  // The fewest digits that give the value back: plain from 1e-15 to below 1e15, and above that
  // while there is a fraction.
  void PrintDouble(double value) {
    if (!std::isfinite(value)) FailJson();
    const double size = std::abs(value);
    const bool is_plain = size == 0 || (size >= 1e-15 && (size < 1e15 || size != std::floor(size)));
    std::array<char, 48> room = {};
    const std::string_view text(room.data(), std::to_chars(room.begin(), room.end(), value,
                                                           is_plain ? std::chars_format::fixed
                                                                    : std::chars_format::scientific)
                                                 .ptr);
    const std::size_t plus = text.find('+');
    out_.Append(text.substr(0, plus));
    if (plus != std::string_view::npos) out_.Append(text.substr(plus + 1));
    if (is_plain && text.find('.') == std::string_view::npos) out_.Append(".0");
  }

  void PrintString(std::string_view text) {
    constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
    constexpr std::string_view kEscapes = "\"\\bfnrt";
    out_.Append("\"");
    std::size_t done = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const std::uint32_t byte = Read8(&text[i]);
      if (byte >= ' ' && byte != '"' && byte != '\\') continue;
      out_.Append(text.substr(done, i - done));
      done = i + 1;
      const std::size_t known = kEscaped.find(text[i]);
      out_.Keep(known == std::string_view::npos
                    ? fmt::format_to(out_.Room(6), "\\u{:04x}", byte)
                    : fmt::format_to(out_.Room(2), "\\{}", kEscapes[known]));
    }
    out_.Append(text.substr(done));
    out_.Append("\"");
  }

  void PrintOpaque(int type, std::string_view bytes) {
    switch (type) {
      case MYSQL_TYPE_VAR_STRING:
        return PrintString(bytes);
      case MYSQL_TYPE_NEWDECIMAL: {
        const DecimalShape shape{JsonNumber<std::uint8_t>(bytes),
                                 JsonNumber<std::uint8_t>(bytes, 1)};
        if (!shape.IsValid()) FailJson();
        return AppendDecimalText(Slice(bytes, 2, shape.Bytes()), shape, false, out_);
      }
      case MYSQL_TYPE_DATE:
      case MYSQL_TYPE_TIME:
      case MYSQL_TYPE_DATETIME:
      case MYSQL_TYPE_TIMESTAMP:
        return PrintMoment(type, JsonNumber<std::int64_t>(bytes));
      default:
        return PrintBase64(type, bytes);
    }
  }

  // The seconds are packed as in a row, above 24 bits of microseconds.
  void PrintMoment(int type, std::int64_t packed) {
    const auto bits = static_cast<std::uint64_t>(packed);
    const std::uint64_t size = packed < 0 ? 0 - bits : bits;
    out_.Append("\"");
    if (type != MYSQL_TYPE_TIME) {
      const CivilDate date = UnpackDate(size >> 41);
      out_.Keep(fmt::format_to(out_.Room(24), "{:04}-{:02}-{:02}{}", date.year, date.month,
                               date.day, type == MYSQL_TYPE_DATE ? "" : " "));
    }
    if (type != MYSQL_TYPE_DATE) {
      const std::uint32_t mask = type == MYSQL_TYPE_TIME ? 0x3FFFFF : 0x1FFFF;
      mysql::AppendTimeText(packed < 0, UnpackClock(size >> 24 & mask, size & 0xFFFFFF), 6, out_);
    }
    out_.Append("\"");
  }

  void PrintBase64(int type, std::string_view bytes) {
    constexpr std::size_t kLineBytes = 57;
    out_.Keep(fmt::format_to(out_.Room(24), "\"base64:type{}:", type));
    for (std::size_t at = 0; at < bytes.size(); at += kLineBytes) {
      if (at > 0) out_.Append("\\n");
      AppendBase64(bytes.substr(at, kLineBytes), out_);
    }
    out_.Append("\"");
  }

  ByteBuffer& out_;
  const std::size_t size_max_;
};

}  // namespace

void AppendJsonText(std::string_view stored, ByteBuffer& out) {
  // A NOT NULL column that was given no value holds no bytes.
  if (stored.empty()) return out.Append("null");
  JsonPrinter(out, stored.size()).Print(JsonNumber<JsonTag>(stored), stored.substr(1), 0);
}

}  // namespace forage::innodb
