#include "net/thrift/codec.h"

#include <fmt/format.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TTransport.h>

#include <memory>

#include "base/error.h"

namespace forage::thrift {
namespace {

namespace wire = apache::thrift::protocol;
namespace transport = apache::thrift::transport;

constexpr std::int64_t kMessageValuesMax = 20'000'000;
constexpr int kMessageNestingMax = 64;

class FilledTransport : public transport::TTransport {
 public:
  explicit FilledTransport(const std::function<void(std::span<char>)>& fill)
      : TTransport(std::make_shared<apache::thrift::TConfiguration>(kMessageBytesMax)),
        fill_(fill) {}

  std::uint32_t readAll_virt(std::uint8_t* into, std::uint32_t size) override {
    countConsumedMessageBytes(size);
    fill_({reinterpret_cast<char*>(into), size});
    return size;
  }

 private:
  const std::function<void(std::span<char>)>& fill_;
};

class TreeReader {
 public:
  explicit TreeReader(wire::TProtocol& input) : input_(input) {}

  Value Read(wire::TType type, int depth) {
    if (depth > kMessageNestingMax || ++value_count_ > kMessageValuesMax) {
      throw wire::TProtocolException("too many values, or nested too deep");
    }
    Value value = {.type = static_cast<Type>(type)};
    switch (type) {
      case wire::T_BOOL:
        value.number = Number<std::int8_t>(&wire::TProtocol::readByte) != 0 ? 1 : 0;
        break;
      case wire::T_BYTE:
        value.number = std::int64_t{Number<std::int8_t>(&wire::TProtocol::readByte)};
        break;
      case wire::T_I16:
        value.number = Number<std::int16_t>(&wire::TProtocol::readI16);
        break;
      case wire::T_I32:
        value.number = Number<std::int32_t>(&wire::TProtocol::readI32);
        break;
      case wire::T_I64:
      case wire::T_DOUBLE:
        input_.readI64(value.number);
        break;
      case wire::T_STRING:
        input_.readBinary(value.text);
        break;
      case wire::T_STRUCT:
        ReadFields(value, depth + 1);
        break;
      case wire::T_MAP:
      case wire::T_SET:
      case wire::T_LIST:
        ReadItems(value, depth + 1);
        break;
      default:
        throw wire::TProtocolException("a value of no known type");
    }
    return value;
  }

 private:
  template <typename Integer>
  Integer Number(std::uint32_t (wire::TProtocol::*read)(Integer&)) {
    Integer number = 0;
    (input_.*read)(number);
    return number;
  }

  void ReadFields(Value& value, int depth) {
    for (std::string name;;) {
      wire::TType type = wire::T_STOP;
      std::int16_t id = 0;
      input_.readFieldBegin(name, type, id);
      if (type == wire::T_STOP) return;
      value.items.emplace_back(Read(type, depth)).id = id;
    }
  }

  // The binary protocol writes a set as it does a list.
  void ReadItems(Value& value, int depth) {
    wire::TType key_type = wire::T_STOP;
    wire::TType item_type = wire::T_STOP;
    std::uint32_t count = 0;
    if (value.type == Type::kMap) {
      input_.readMapBegin(key_type, item_type, count);
    } else {
      input_.readListBegin(item_type, count);
    }
    value.key_type = static_cast<Type>(key_type);
    value.item_type = static_cast<Type>(item_type);
    for (std::uint32_t i = 0; i < count; ++i) {
      if (value.type == Type::kMap) value.items.push_back(Read(key_type, depth));
      value.items.push_back(Read(item_type, depth));
    }
  }

  wire::TProtocol& input_;
  std::int64_t value_count_ = 0;
};

void WriteTree(wire::TProtocol& output, const Value& value) {
  const auto item_type = static_cast<wire::TType>(value.item_type);
  switch (value.type) {
    case Type::kNone:
      break;
    case Type::kBool:
    case Type::kByte:
      output.writeByte(static_cast<std::int8_t>(value.number));
      break;
    case Type::kI16:
      output.writeI16(static_cast<std::int16_t>(value.number));
      break;
    case Type::kI32:
      output.writeI32(static_cast<std::int32_t>(value.number));
      break;
    case Type::kI64:
    case Type::kDouble:
      output.writeI64(value.number);
      break;
    case Type::kString:
      output.writeBinary(value.text);
      break;
    case Type::kStruct:
      for (const Value& field : value.items) {
        output.writeFieldBegin("", static_cast<wire::TType>(field.type), field.id);
        WriteTree(output, field);
      }
      output.writeFieldStop();
      return;
    case Type::kMap:
      output.writeMapBegin(static_cast<wire::TType>(value.key_type), item_type,
                           value.items.size() / 2);
      break;
    case Type::kSet:
    case Type::kList:
      output.writeListBegin(item_type, value.items.size());
      break;
  }
  for (const Value& item : value.items) WriteTree(output, item);
}

}  // namespace

std::string Encode(const Message& message) {
  const auto buffer = std::make_shared<transport::TMemoryBuffer>();
  wire::TBinaryProtocol output(buffer);
  output.writeMessageBegin(message.method, static_cast<wire::TMessageType>(message.kind),
                           message.sequence);
  WriteTree(output, message.body);
  return buffer->getBufferAsString();
}

Message Decode(const std::function<void(std::span<char>)>& fill) {
  wire::TBinaryProtocol input(std::make_shared<FilledTransport>(fill));
  input.setStrict(true, true);
  input.setStringSizeLimit(kMessageBytesMax);
  try {
    Message message;
    wire::TMessageType kind = wire::T_CALL;
    input.readMessageBegin(message.method, kind, message.sequence);
    message.kind = static_cast<Message::Kind>(kind);
    message.body = TreeReader(input).Read(wire::T_STRUCT, 0);
    return message;
  } catch (const apache::thrift::TException& error) {
    throw Error(
        {.cause = fmt::format("the answer is not Thrift that forage can read ({})", error.what())});
  }
}

std::string Pack(Value value) { return Encode({.body = std::move(value)}); }

Value Unpack(std::string_view bytes) {
  return Decode([&](std::span<char> into) {
           if (into.size() > bytes.size()) throw Error({.cause = "a Thrift message is cut off"});
           bytes.remove_prefix(bytes.copy(into.data(), into.size()));
         })
      .body;
}

}  // namespace forage::thrift
