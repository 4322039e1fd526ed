#include "formats/avro/avro_default.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "formats/avro/avro_coding.h"
#include "types/value_parse.h"

namespace forage::avro {
namespace {

// Records whose fields all have defaults can describe a huge value in a few lines.
constexpr std::size_t kDefaultMaxBytes = 1 << 20;

// JSON spells each byte as the character of that number.
std::optional<std::string> BytesOfDefault(const nlohmann::json& value) {
  if (!value.is_string()) return std::nullopt;
  const auto& text = value.get_ref<const std::string&>();
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<unsigned char>(text[i]);
    if (lead > 0xC3) return std::nullopt;
    bytes += static_cast<char>(lead < 0x80 ? lead : lead << 6 | (text[++i] & 0x3F));
  }
  return bytes;
}

bool PutDefault(const nlohmann::json& value, const Node& type, Encoder& out);

bool PutDefaultRecord(const nlohmann::json& value, const Node& type, Encoder& out) {
  return value.is_object() && std::ranges::all_of(type.fields, [&](const Field& field) {
           if (value.contains(field.name)) return PutDefault(value[field.name], *field.type, out);
           out.Fixed(field.default_value.value_or(""));
           return field.default_value && out.bytes().size() <= kDefaultMaxBytes;
         });
}

bool PutDefaultItems(const nlohmann::json& value, const Node& type, Encoder& out) {
  if (!(type.kind == Kind::kMap ? value.is_object() : value.is_array())) return false;
  if (!value.empty()) out.Long(std::ssize(value));
  for (const auto& item : value.items()) {
    if (type.kind == Kind::kMap) out.Bytes(item.key());
    if (!PutDefault(item.value(), *type.children[0], out)) return false;
  }
  out.Long(0);
  return true;
}

// The first branch that can hold it.
bool PutDefaultBranch(const nlohmann::json& value, const Node& type, Encoder& out) {
  const std::size_t size = out.bytes().size();
  for (std::int64_t i = 0; i < std::ssize(type.children); ++i) {
    out.Long(i);
    if (PutDefault(value, *type.children[i], out)) return true;
    out.bytes().resize(size);
  }
  return false;
}

bool PutDefault(const nlohmann::json& value, const Node& type, Encoder& out) {
  switch (type.kind) {
    case Kind::kNull:
      return value.is_null();
    case Kind::kBoolean:
      out.Boolean(value == true);
      return value.is_boolean();
    case Kind::kInt:
    case Kind::kLong: {
      const auto number = value.is_number() ? ParseBigInt(value.dump()) : std::nullopt;
      out.Long(number.value_or(0));
      return number && (type.kind == Kind::kLong || std::in_range<std::int32_t>(*number));
    }
    case Kind::kFloat:
    case Kind::kDouble: {
      // Only a string can spell NaN.
      const auto number = value.is_string()   ? ParseDouble(value.get<std::string>())
                          : value.is_number() ? std::optional(value.get<double>())
                                              : std::nullopt;
      if (!number) return false;
      type.kind == Kind::kFloat ? out.Float(static_cast<float>(*number)) : out.Double(*number);
      return true;
    }
    case Kind::kString:
      if (value.is_string()) out.Bytes(value.get<std::string>());
      return value.is_string();
    case Kind::kBytes:
    case Kind::kFixed: {
      const std::optional<std::string> bytes = BytesOfDefault(value);
      if (!bytes) return false;
      type.kind == Kind::kBytes ? out.Bytes(*bytes) : out.Fixed(*bytes);
      return type.kind == Kind::kBytes || bytes->size() == type.size;
    }
    case Kind::kEnum: {
      if (!value.is_string()) return false;
      const auto symbol = std::ranges::find(type.symbols, value.get<std::string>());
      out.Long(symbol - type.symbols.begin());
      return symbol != type.symbols.end();
    }
    case Kind::kRecord:
      return PutDefaultRecord(value, type, out);
    case Kind::kArray:
    case Kind::kMap:
      return PutDefaultItems(value, type, out);
    case Kind::kUnion:
      return PutDefaultBranch(value, type, out);
  }
  return false;
}

}  // namespace

std::optional<std::string> EncodeDefault(const nlohmann::json& value, const Node& type) {
  Encoder out;
  return PutDefault(value, type, out) ? std::optional(std::move(out.bytes())) : std::nullopt;
}

}  // namespace forage::avro
