#pragma once

#include <string>
#include <string_view>

#include "net/thrift/value.h"

// Thrift's JSON protocol, for one struct whose strings are text.
namespace forage::thrift {

// Both throw an Error for text that is not UTF-8.
std::string EncodeJson(const Value& value);
// What is not such a struct, or nests too deep, is an Error too.
Value DecodeJson(std::string_view text);

}  // namespace forage::thrift
