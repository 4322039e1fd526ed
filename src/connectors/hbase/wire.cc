#include "connectors/hbase/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/unknown_field_set.h>

#include <array>
#include <ranges>

#include "base/error.h"

namespace forage::hbase {
namespace {

using google::protobuf::UnknownField;

Error Malformed() { return Error({.cause = "the bytes are not in HBase's format"}); }

std::string VarintOf(std::uint64_t value) {
  std::array<std::uint8_t, 10> bytes{};
  return {bytes.data(),
          google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, bytes.data())};
}

}  // namespace

MessageWriter& MessageWriter::Number(int field, std::uint64_t value) {
  bytes_ += VarintOf(field << 3) + VarintOf(value);
  return *this;
}

MessageWriter& MessageWriter::Bytes(int field, std::string_view value) {
  constexpr int kLengthDelimited = 2;
  bytes_.append(VarintOf(field << 3 | kLengthDelimited) + VarintOf(value.size())).append(value);
  return *this;
}

std::string MessageWriter::Delimited() const { return VarintOf(bytes_.size()) + bytes_; }

Message::Message(std::string_view bytes) {
  google::protobuf::UnknownFieldSet parsed;
  if (!parsed.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) throw Malformed();
  for (int i = 0; i < parsed.field_count(); ++i) {
    const UnknownField& field = parsed.field(i);
    if (field.type() == UnknownField::TYPE_VARINT) {
      fields_.push_back({.id = field.number(), .number = field.varint()});
    } else if (field.type() == UnknownField::TYPE_LENGTH_DELIMITED) {
      fields_.push_back({.id = field.number(), .bytes = std::string(field.length_delimited())});
    }
  }
}

Message Message::TakeDelimited(std::string_view& bytes) {
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                               static_cast<int>(bytes.size()));
  std::uint32_t size = 0;
  if (!input.ReadVarint32(&size)) throw Malformed();
  bytes.remove_prefix(input.CurrentPosition());
  return Message(TakeBytes(bytes, size));
}

Message Message::AfterMagic(std::string_view bytes) {
  if (TakeBytes(bytes, 4) != "PBUF") throw Malformed();
  return Message(bytes);
}

std::vector<Message> Message::Repeated(int field) const {
  std::vector<Message> messages;
  for (const Field& each : fields_) {
    if (each.id == field) messages.emplace_back(each.bytes);
  }
  return messages;
}

const Message::Field* Message::Find(int field) const {
  for (const Field& each : std::views::reverse(fields_)) {
    if (each.id == field) return &each;
  }
  return nullptr;
}

}  // namespace forage::hbase
