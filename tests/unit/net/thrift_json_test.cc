#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "net/thrift/json.h"

namespace forage::thrift {
namespace {

Value SampleStruct() {
  return Struct({{1, String("湖\"\x01")},
                 {2, Bool(true)},
                 {3, List(Type::kStruct, {Struct({{1, I64(INT64_MIN)}}), Struct({})})},
                 {10, Map({{"a", "b"}, {"c", ""}})}});
}

TEST(ThriftJson, HasTheFormOfThriftsOwnProtocol) {
  const std::string text =
      R"({"1":{"str":"湖\"\u0001"},"10":{"map":["str","str",2,{"a":"b","c":""}]},"2":{"tf":1},)"
      R"("3":{"lst":["rec",2,{"1":{"i64":-9223372036854775808}},{}]}})";
  EXPECT_EQ(EncodeJson(SampleStruct()), text);
  EXPECT_EQ(DecodeJson(text), SampleStruct());
}

TEST(ThriftJson, DamagedTextIsAnErrorOrAnotherStruct) {
  const std::string text = EncodeJson(SampleStruct());
  for (std::size_t size = 0; size < text.size(); ++size)
    EXPECT_THROW(DecodeJson(text.substr(0, size)), Error);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = text;
    damaged[random() % text.size()] = text[random() % text.size()];
    try {
      EXPECT_EQ(DecodeJson(damaged).type, Type::kStruct);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(ThriftJson, DeepNestingIsRefused) {
  std::string text;
  for (int level = 0; level < 10'000; ++level) text += R"({"1":{"rec":)";
  EXPECT_THROW(DecodeJson(text + "{}" + std::string(20'000, '}')), Error);
}

}  // namespace
}  // namespace forage::thrift
