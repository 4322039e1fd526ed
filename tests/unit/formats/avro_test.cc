#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "formats/avro/avro_container.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"

namespace forage::avro {
namespace {

constexpr const char* kEventSchema = R"({"type": "record", "name": "a.event", "fields": [
  {"name": "id", "type": "long", "field-id": 7},
  {"name": "tags", "type": ["null", {"type": "map", "values": {"type": "array", "items": "string"}}]},
  {"name": "hash", "type": {"type": "fixed", "name": "md", "size": 2}},
  {"name": "other", "type": "a.md"}]})";

std::string FileOfEvents(const std::vector<std::int64_t>& ids) {
  ContainerWriter file(kEventSchema, {{"note", "x"}});
  for (const std::int64_t id : ids) {
    Encoder& out = file.record();
    out.Long(id);
    if (out.Present(id % 2 == 0)) {
      out.Items(std::vector<std::string>{"k"}, [&](const std::string& key) {
        out.Bytes(key);
        out.Items(std::vector<std::string>{"", "湖北"}, [&](const auto& item) { out.Bytes(item); });
      });
    }
    out.Fixed("abcd");
    file.EndRecord();
  }
  return file.Finish();
}

std::vector<std::int64_t> IdsOfEvents(std::string_view bytes) {
  ContainerReader file(bytes);
  std::vector<std::int64_t> ids;
  file.ReadRecords([&](Decoder& in) {
    for (const Field& field : file.schema().fields)
      field.id == 7 ? ids.push_back(in.Long()) : in.Skip(*field.type);
  });
  return ids;
}

TEST(Avro, EncodesNumbersAsTheSpecificationShows) {
  Encoder out;
  for (const std::int64_t number : {0, -1, 1, -64, 64}) out.Long(number);
  EXPECT_EQ(out.bytes(), std::string("\x00\x01\x02\x7F\x80\x01", 6));
}

TEST(Avro, ReadsBackManyBlocks) {
  std::mt19937_64 random(1);
  std::vector<std::int64_t> ids = {INT64_MIN, INT64_MAX};
  while (ids.size() < 40'000) ids.push_back(static_cast<std::int64_t>(random()) >> random() % 64);
  const std::string bytes = FileOfEvents(ids);
  EXPECT_EQ(IdsOfEvents(bytes), ids);
  EXPECT_EQ(ContainerReader(bytes).header().at("note"), "x");
}

TEST(Avro, SkipsArraysWhoseBlocksStateTheirSize) {
  Decoder in(std::string_view("\x03\x04\x02\x04\x00\x54", 6));
  in.Skip(*ParseSchema(R"({"type": "array", "items": "int"})"));
  EXPECT_EQ(in.Long(), 42);
}

TEST(Avro, RefusesSchemasThatItCannotWalk) {
  EXPECT_THAT(
      [] {
        ParseSchema(R"({"type": "record", "name": "n", "fields": [{"name": "a", "type": "n"}]})");
      },
      FailsWith("contains itself"));
  EXPECT_THAT([] { ParseSchema(std::string(1000, '[') + std::string(1000, ']')); },
              FailsWith("too deeply"));
  EXPECT_THAT([] { ParseSchema(R"({"type": "fixed"})"); }, FailsWith("not valid"));
}

TEST(Avro, ADamagedFileGivesAnErrorOrRecords) {
  const std::string whole = FileOfEvents({1, 2, 3, 4});
  std::mt19937 random(2);
  int refused = 0;
  for (int round = 0; round < FuzzRounds(500); ++round) {
    std::string bytes = whole;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    if (round % 4 == 0) bytes.resize(random() % bytes.size());
    try {
      EXPECT_LE(IdsOfEvents(bytes).size(), 4);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace forage::avro
