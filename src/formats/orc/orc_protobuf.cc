#include "formats/orc/orc_protobuf.h"

namespace forage {
namespace {

enum WireType { kVarintWire, kFixed64Wire, kBytesWire, kFixed32Wire = 5 };

ProtobufField TakeProtobufField(std::string_view& message) {
  const char* const start = message.data();
  const std::uint64_t tag = TakeVarint(message);
  ProtobufField field = {.id = static_cast<int>(tag >> 3)};
  const std::uint64_t wire = tag & 7;
  if (wire == kFixed64Wire || wire == kFixed32Wire) {
    message.remove_prefix(
        message.copy(reinterpret_cast<char*>(&field.number), wire == kFixed64Wire ? 8 : 4));
  } else {
    field.number = TakeVarint(message);
  }
  if (wire == kBytesWire) field.bytes = message.substr(0, field.number);
  message.remove_prefix(field.bytes.size());
  field.whole = {start, message.data()};
  return field;
}

}  // namespace

std::uint64_t TakeVarint(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (int shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const char byte = bytes[0];
    bytes.remove_prefix(1);
    number |= static_cast<std::uint64_t>(byte & 0x7F) << shift;
    if ((byte & 0x80) == 0) break;
  }
  return number;
}

std::vector<ProtobufField> ProtobufFields(std::string_view message) {
  std::vector<ProtobufField> fields;
  while (!message.empty()) fields.push_back(TakeProtobufField(message));
  return fields;
}

std::optional<ProtobufField> FindProtobufField(std::string_view message, int id) {
  while (!message.empty()) {
    if (const ProtobufField field = TakeProtobufField(message); field.id == id) return field;
  }
  return std::nullopt;
}

std::string Varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

std::string NumberField(int id, std::uint64_t number) {
  return Varint(id << 3 | kVarintWire) + Varint(number);
}

std::string SignedField(int id, std::int64_t number) {
  return NumberField(id, static_cast<std::uint64_t>(number) << 1 ^ (number >> 63));
}

std::string RealField(int id, double real) {
  return Varint(id << 3 | kFixed64Wire).append(reinterpret_cast<const char*>(&real), sizeof real);
}

std::string BytesField(int id, std::string_view bytes) {
  return (Varint(id << 3 | kBytesWire) + Varint(bytes.size())).append(bytes);
}

}  // namespace forage
