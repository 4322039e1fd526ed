#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "net/thrift/value.h"

// Thrift's binary protocol.
namespace forage::thrift {

inline constexpr std::int64_t kMessageBytesMax = 1 << 30;

struct Message {
  enum class Kind { kCall = 1, kReply = 2, kException = 3 };
  Kind kind = Kind::kCall;
  std::string method;
  std::int32_t sequence = 0;
  Value body;  // A struct.
};

std::string Encode(const Message& message);

// `fill` gives the next bytes, or throws. What is not a message, or is past the limits of size and
// nesting, is an Error.
Message Decode(const std::function<void(std::span<char>)>& fill);

// A struct in a tenth of its tree's memory, and back.
std::string Pack(Value value);
Value Unpack(std::string_view bytes);

}  // namespace forage::thrift
