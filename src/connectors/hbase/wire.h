#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "net/big_endian.h"

// Protocol Buffers by field number, as in HBase's .proto files, and Java's big-endian numbers.
namespace forage::hbase {

class MessageWriter {
 public:
  MessageWriter& Number(int field, std::uint64_t value);
  MessageWriter& Bytes(int field, std::string_view value);
  MessageWriter& Nested(int field, const MessageWriter& value) {
    return Bytes(field, value.bytes_);
  }

  const std::string& bytes() const { return bytes_; }
  // With its length before it, as a varint.
  std::string Delimited() const;

 private:
  std::string bytes_;
};

// An absent field reads as zero or empty. Malformed bytes throw Error.
class Message {
 public:
  Message() = default;
  explicit Message(std::string_view bytes);
  // Takes one that has its length before it off the front of `bytes`.
  static Message TakeDelimited(std::string_view& bytes);
  // One that follows "PBUF", as HBase stores them in cells and in ZooKeeper.
  static Message AfterMagic(std::string_view bytes);

  bool Has(int field) const { return Find(field) != nullptr; }
  std::uint64_t Number(int field) const { return Has(field) ? Find(field)->number : 0; }
  std::string Bytes(int field) const { return Has(field) ? Find(field)->bytes : ""; }
  Message Nested(int field) const { return Message(Bytes(field)); }
  std::vector<Message> Repeated(int field) const;

 private:
  struct Field {
    int id = 0;
    std::uint64_t number = 0;
    std::string bytes;
  };

  // The last of that number.
  const Field* Find(int field) const;

  std::vector<Field> fields_;
};

using net::TakeBigEndian;
using net::TakeBytes;

}  // namespace forage::hbase
