#include "iceberg/format/partitioning.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "support/fuzz_rounds.h"

namespace forage::iceberg {
namespace {

std::string Applied(const char* transform_text, const Value& value, const Type& type) {
  const Transform transform = Transform::Parse(transform_text);
  return transform.Text(transform.Apply(value, type), type);
}

Value Number(std::int64_t number) { return number; }

// The hashes are those of the specification's appendix B, without their sign bit.
TEST(Transform, HashesAsTheSpecificationShows) {
  const auto hash = [](const Value& value, const Type& type) {
    return std::stoll(Applied("bucket[2147483647]", value, type));
  };
  EXPECT_EQ(hash(Number(34), {Kind::kInt}), 2017239379);
  EXPECT_EQ(hash(Number(34), {Kind::kLong}), 2017239379);
  EXPECT_EQ(hash(Int128{1420}, {Kind::kDecimal, 9, 2}), -500754589 & 0x7FFFFFFF);
  EXPECT_EQ(hash(Number(17486), {Kind::kDate}), -653330422 & 0x7FFFFFFF);
  EXPECT_EQ(hash(Number(1510871468000000), {Kind::kTimestamp}), -2047944441 & 0x7FFFFFFF);
  EXPECT_EQ(hash(Number(1510871468000001001), {Kind::kTimestampNs}), -1207196810 & 0x7FFFFFFF);
  EXPECT_EQ(hash("iceberg", {Kind::kString}), 1210000089);
  EXPECT_EQ(hash(std::string("\x00\x01\x02\x03", 4), {Kind::kBinary}), -188683207 & 0x7FFFFFFF);
}

TEST(Transform, RoundsDown) {
  EXPECT_EQ(Applied("truncate[10]", Number(-1), {Kind::kInt}), "-10");
  EXPECT_EQ(Applied("truncate[50]", Int128{1065}, {Kind::kDecimal, 9, 2}), "10.50");
  EXPECT_EQ(Applied("truncate[2]", "湖北省", {Kind::kString}), "湖北");
  EXPECT_EQ(Applied("year", Number(-1), {Kind::kDate}), "1969");
  EXPECT_EQ(Applied("month", Number(-1), {Kind::kTimestamp}), "1969-12");
  EXPECT_EQ(Applied("day", Number(-1), {Kind::kTimestampNs}), "1969-12-31");
  EXPECT_EQ(Applied("hour", Number(-1), {Kind::kTimestamp}), "1969-12-31-23");
  EXPECT_EQ(Applied("void", Number(1), {Kind::kInt}), "null");
}

TEST(Transform, KeepsTheTextOfOneThatItDoesNotKnow) {
  for (const char* text : {"zorder", "bucket", "bucket[0]", "bucket[", "month[2]"}) {
    EXPECT_EQ(Transform::Parse(text).kind, Transform::Kind::kUnknown);
    EXPECT_EQ(Transform::Parse(text).ToString(), text);
  }
}

TEST(Value, DecimalsTakeTheFewestBytes) {
  EXPECT_EQ(EncodeUnscaled(127), "\x7F");
  EXPECT_EQ(EncodeUnscaled(128), std::string("\x00\x80", 2));
  EXPECT_EQ(EncodeUnscaled(-128), "\x80");
  EXPECT_EQ(EncodeUnscaled(-129), "\xFF\x7F");
  std::mt19937_64 random(3);
  for (int round = 0; round < FuzzRounds(1000); ++round) {
    const Int128 value =
        (Int128{static_cast<std::int64_t>(random())} << 64 | random()) >> random() % 128;
    EXPECT_TRUE(DecodeUnscaled(EncodeUnscaled(value)) == value);
    EXPECT_TRUE(DecodeUnscaled(EncodeUnscaled(value, 16)) == value);
  }
}

TEST(Value, OldBoundsAreReadInThePromotedType) {
  EXPECT_EQ(
      ValueText(DecodeValue(EncodeValue(Number(-5), {Kind::kInt}), {Kind::kLong}), {Kind::kLong}),
      "-5");
  EXPECT_EQ(
      ValueText(DecodeValue(EncodeValue(1.5, {Kind::kFloat}), {Kind::kDouble}), {Kind::kDouble}),
      "1.5");
  const Type time = {Kind::kTimestamp};
  EXPECT_EQ(ValueText(DecodeValue(EncodeValue(Number(1), {Kind::kDate}), time), time),
            "1970-01-02 00:00:00");
}

TEST(Value, NullIsFirstAndNanIsLast) {
  const std::vector<Value> ascending = {Value(), -HUGE_VAL, -0.0, 0.0, HUGE_VAL, -std::nan("")};
  for (std::size_t i = 1; i < ascending.size(); ++i)
    EXPECT_TRUE(std::is_lt(Compare(ascending[i - 1], ascending[i]))) << i;
}

}  // namespace
}  // namespace forage::iceberg
