#include "net/thrift/codec.h"

#include <gtest/gtest.h>

#include <random>

#include "net/sasl.h"
#include "support/errors.h"

namespace forage::thrift {
namespace {

using net::Address;
using net::ParseProtection;
using net::Protection;

Value RandomValue(std::mt19937_64& random, int kind, int depth) {
  const auto some_kind = [&] { return static_cast<int>(random() % (depth < 4 ? 8 : 5)); };
  switch (kind) {
    case 0:
      return Bool(random() % 2 == 0);
    case 1:
      return I16(static_cast<std::int16_t>(random()));
    case 2:
      return I64(static_cast<std::int64_t>(random()));
    case 3:
      return {.type = Type::kDouble, .number = static_cast<std::int64_t>(random())};
    case 4:
      return String(std::string(random() % 5, static_cast<char>(random())));
    case 5:
      return Map({{"", "a"}, {std::to_string(random()), ""}});
    case 6: {
      const int item_kind = some_kind();
      Value list = List(RandomValue(random, item_kind, 9).type, {});
      while (random() % 3 != 0) list.items.push_back(RandomValue(random, item_kind, depth + 1));
      return list;
    }
    default:
      Value object = Struct({});
      while (random() % 4 != 0) {
        object.Set(static_cast<int>(random() % 30), RandomValue(random, some_kind(), depth + 1));
      }
      return object;
  }
}

TEST(Codec, AnyTreeReadsBack) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    const Value object = RandomValue(random, 7, 0);
    ASSERT_EQ(Unpack(Pack(object)), object);
  }
}

TEST(Codec, WritesTheBinaryProtocol) {
  using namespace std::string_literals;
  EXPECT_EQ(
      Encode({.method = "m", .sequence = 7, .body = Struct({{2, I32(-2)}, {1, String("a")}})}),
      "\x80\1\0\1\0\0\0\1m\0\0\0\7"
      "\x0B\0\1\0\0\0\1a"
      "\x08\0\2\xFF\xFF\xFF\xFE\0"s);
}

TEST(Codec, RefusesWhatIsCutOffTooDeepOrTooLarge) {
  const std::string bytes = Pack(Struct({{1, Strings({"a", "b"})}}));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THAT([&] { Unpack(bytes.substr(0, size)); }, FailsWith("cut off"));
  }
  Value deep = Struct({});
  for (int i = 0; i < 100; ++i) deep = Struct({{1, deep}});
  EXPECT_THAT([&] { Unpack(Pack(deep)); }, FailsWith("nested too deep"));
  std::string huge = Pack(Struct({{1, String("")}}));
  huge[huge.size() - 5] = '\x7F';
  EXPECT_THAT([&] { Unpack(huge); }, FailsWith("not Thrift"));
  EXPECT_THAT([] { Unpack("HTTP/1.1 400 Bad Request"); }, FailsWith("not Thrift"));
}

TEST(Address, TakesAHostWithOrWithoutAPort) {
  EXPECT_EQ(Address::Parse("a", 1).ToString(), "a:1");
  EXPECT_EQ(Address::Parse("[::1]", 1).ToString(), "[::1]:1");
  EXPECT_EQ(Address::Parse("[::1]:2", 1).host, "::1");
  for (const char* wrong : {"", "a:", "a:70000", ":1", "u:p@a:1", "a:1/x"}) {
    EXPECT_THAT([&] { Address::Parse(wrong, 1); }, FailsWith("HOST:PORT"));
  }
}

TEST(Protection, OfAListTheWeakestIsEnough) {
  EXPECT_EQ(ParseProtection("privacy, Integrity"), Protection::kIntegrity);
  EXPECT_THAT([] { ParseProtection("conf"); }, FailsWith("auth-conf"));
}

}  // namespace
}  // namespace forage::thrift
