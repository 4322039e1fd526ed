#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <random>

#include "base/text.h"
#include "iceberg/format/manifest.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"

namespace forage::iceberg {
namespace {

using nlohmann::json;

constexpr const char* kFormatTwo = R"json({
  "format-version": 2, "table-uuid": "u", "location": "file:///t", "last-sequence-number": 4,
  "last-updated-ms": 9, "last-column-id": 8, "current-schema-id": 0, "default-spec-id": 0,
  "last-partition-id": 1002, "properties": {"owner": "ops"},
  "schemas": [{"type": "struct", "schema-id": 0, "identifier-field-ids": [1], "fields": [
    {"id": 1, "name": "id", "required": true, "type": "long", "doc": "key"},
    {"id": 2, "name": "price", "required": false, "type": "decimal(20, 2)"},
    {"id": 3, "name": "城市", "required": false, "type": "string"},
    {"id": 4, "name": "shape", "required": false, "type": "geometry(srid:4326)"},
    {"id": 5, "name": "m", "required": false, "type": {"type": "map", "key-id": 6, "key": "uuid",
      "value-id": 7, "value-required": false,
      "value": {"type": "list", "element-id": 8, "element": "fixed[3]", "element-required": true}}}]}],
  "partition-specs": [{"spec-id": 0, "fields": [
    {"source-id": 1, "field-id": 1000, "name": "id_bucket", "transform": "bucket[4]"},
    {"source-id": 2, "field-id": 1001, "name": "price", "transform": "identity"},
    {"source-id": 3, "field-id": 1002, "name": "城市", "transform": "identity"}]}],
  "sort-orders": [{"order-id": 1, "fields": []}], "default-sort-order-id": 1,
  "statistics": [{"snapshot-id": 9223372036854775807}], "current-snapshot-id": 9223372036854775807,
  "snapshots": [{"snapshot-id": 9223372036854775807, "sequence-number": 4, "timestamp-ms": 9,
    "manifest-list": "l", "summary": {"operation": "append"}, "later-field": 1}],
  "refs": {"main": {"snapshot-id": 9223372036854775807, "type": "branch"},
           "q1": {"snapshot-id": 9223372036854775807, "type": "tag", "max-ref-age-ms": 5}},
  "snapshot-log": [{"timestamp-ms": 9, "snapshot-id": 9223372036854775807}],
  "metadata-log": [{"timestamp-ms": 1, "metadata-file": "old"}]})json";

TEST(Metadata, WritesBackWhatItDoesNotUse) {
  EXPECT_EQ(json::parse(ToJsonText(ParseMetadata(kFormatTwo))), json::parse(kFormatTwo));
}

TEST(Metadata, ReadsTheShortestFormatOne) {
  const Metadata metadata =
      ParseMetadata(R"({"format-version": 1, "location": "/t", "last-updated-ms": 1,
    "last-column-id": 1, "current-snapshot-id": -1,
    "schema": {"type": "struct", "fields": [{"id": 1, "name": "Day", "required": false, "type": "date"}]},
    "partition-spec": [{"source-id": 1, "name": "y", "transform": "year"}]})");
  EXPECT_EQ(metadata.CurrentSnapshot(), nullptr);
  EXPECT_EQ(metadata.spec().fields.at(0).id, 1000);
  EXPECT_EQ(metadata.last_partition_id, 1000);
  EXPECT_EQ(ToHiveSchema(metadata.schema()), (Schema{{"day", {TypeKind::kDate}}}));
}

TEST(Metadata, RefusesWhatItWouldMisread) {
  const auto with = [](const char* from, const char* to) {
    return [=] { ParseMetadata(ReplaceAll(kFormatTwo, from, to)); };
  };
  EXPECT_THAT(with(R"("format-version": 2)", R"("format-version": 4)"), FailsWith("format 4"));
  EXPECT_THAT(with("owner", "encryption.key-id"), FailsWith("encrypted"));
  EXPECT_THAT(with(R"("current-snapshot-id": 9)", R"("current-snapshot-id": 1)"),
              FailsWith("current snapshot"));
  EXPECT_THAT(with("last-column-id", "x"), FailsWith("not an Iceberg table's metadata"));
}

std::vector<ManifestEntry> RandomEntries(std::mt19937& random) {
  std::vector<ManifestEntry> entries(1 + random() % 5);
  for (ManifestEntry& entry : entries) {
    const bool is_added = random() % 2 == 0;
    entry.status = is_added ? ManifestEntry::Status::kAdded : ManifestEntry::Status::kExisting;
    if (!is_added) entry.sequence_number = entry.file_sequence_number = 2;
    entry.file.path = std::to_string(random());
    entry.file.rows = static_cast<std::int64_t>(random());
    entry.file.partition = {std::int64_t{entry.file.rows % 4}, Int128{entry.file.rows} * -7, ""};
    if (random() % 2 == 0) entry.file.partition[2] = {};
    entry.file.metrics = {{.field_id = 1, .null_count = 0, .lower_bound = entry.file.path},
                          {.field_id = 3, .value_count = 5, .upper_bound = ""}};
  }
  return entries;
}

std::vector<ManifestEntry> Decoded(const EncodedManifest& manifest, const Metadata& metadata) {
  std::vector<ManifestEntry> entries;
  DecodeManifest(manifest.bytes, manifest.file, metadata, {},
                 [&](ManifestEntry&& entry) { entries.push_back(std::move(entry)); });
  return entries;
}

TEST(Manifest, ReadsBackWithInheritedNumbers) {
  const Metadata metadata = ParseMetadata(kFormatTwo);
  const Snapshot& snapshot = metadata.snapshots[0];
  std::mt19937 random(4);
  for (int round = 0; round < FuzzRounds(30); ++round) {
    const std::vector<ManifestEntry> written = RandomEntries(random);
    EncodedManifest manifest = EncodeManifest(written, metadata, snapshot);
    manifest.file.path = "m";
    manifest.file = DecodeManifestList(EncodeManifestList({manifest.file}, snapshot)).at(0);
    const std::vector<ManifestEntry> read = Decoded(manifest, metadata);
    ASSERT_EQ(read.size(), written.size());
    for (std::size_t i = 0; i < read.size(); ++i) {
      const DataFile& file = read[i].file;
      EXPECT_EQ(read[i].sequence_number, written[i].sequence_number == kInherited ? 4 : 2);
      EXPECT_LE(manifest.file.min_sequence_number, read[i].sequence_number);
      EXPECT_TRUE(file.partition == written[i].file.partition);
      EXPECT_TRUE(manifest.file.partitions[2].contains_null || !IsNull(file.partition[2]));
      EXPECT_EQ(file.MetricsOf(1)->lower_bound, written[i].file.path);
      EXPECT_EQ(file.MetricsOf(1)->upper_bound, std::nullopt);
      EXPECT_EQ(file.MetricsOf(3)->upper_bound, "");
    }
  }
}

TEST(Manifest, ADamagedOneGivesAnErrorOrEntries) {
  const Metadata metadata = ParseMetadata(kFormatTwo);
  std::mt19937 random(5);
  const EncodedManifest whole =
      EncodeManifest(RandomEntries(random), metadata, metadata.snapshots[0]);
  EncodedManifest cut = whole;
  cut.bytes.resize(whole.bytes.find(whole.bytes.substr(whole.bytes.size() - 16)) + 16);
  EXPECT_THAT([&] { Decoded(cut, metadata); }, FailsWith("cut off"));
  for (int round = 0; round < FuzzRounds(200); ++round) {
    EncodedManifest damaged = whole;
    damaged.bytes[random() % whole.bytes.size()] = static_cast<char>(random());
    try {
      EXPECT_LE(Decoded(damaged, metadata).size(), 5);
    } catch (const Error& error) {
      EXPECT_NE(error.text().cause, "");
    }
  }
}

}  // namespace
}  // namespace forage::iceberg
