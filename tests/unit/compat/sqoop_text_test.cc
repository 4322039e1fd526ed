#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <random>

#include "compat/sqoop/text/sqoop_encoder.h"
#include "compat/sqoop/text/sqoop_reader.h"
#include "formats/reading.h"
#include "types/column_builder.h"

namespace forage {
namespace {

using TextRow = std::vector<std::string>;

std::string SqoopLine(const SqoopDialect& dialect, const TextRow& row) {
  const Schema schema(row.size(), Column{"c", {TypeKind::kString}});
  BatchBuilder builder(schema);
  for (std::size_t i = 0; i < row.size(); ++i) builder.columns()[i].AppendBytes(row[i]);
  const Batch batch = builder.Finish(1);
  ByteBuffer out;
  SqoopEncoder(dialect, std::vector<SqoopEncoder::Field>(row.size(), {"c", true}))
      .Encode(ViewColumns(schema, *batch), 0, out);
  return std::string(out.view());
}

std::vector<TextRow> SqoopRecords(const SqoopDialect& dialect, std::string_view bytes) {
  TestFile file(FileFormat::kText, "c:string");
  file.Store(bytes);
  std::vector<TextRow> rows;
  for (SqoopReader reader(file.files, file.path, dialect); reader.Next();) {
    rows.emplace_back();
    for (const SqoopReader::Field& field : reader.fields()) rows.back().emplace_back(field.text);
  }
  return rows;
}

TEST(SqoopText, WhatIsWrittenReadsBack) {
  const std::vector<std::string> pieces = {"a", ",", "\n", "\r", "\\", "\"",
                                           "'", "þ", "ÿ",  "|",  "n"};
  std::mt19937 random(5);
  const auto pick = [&](const std::vector<std::string>& all) { return all[random() % all.size()]; };
  for (int round = 0; round < FuzzRounds(100); ++round) {
    SqoopDialect dialect{pick({",", "þ"}), pick({"\n", "\n", "\r", "|"}), pick({"", "\\", "\""}),
                         pick({"", "\"", "'", "ÿ"})};
    dialect.quotes_all = !dialect.quote.empty() && random() % 2 == 0;
    std::string bytes;
    std::vector<TextRow> written;
    while (written.size() < 30) {
      TextRow row(2);
      for (std::size_t count = random() % 6; count > 0; --count) row[random() % 2] += pick(pieces);
      try {
        bytes += SqoopLine(dialect, row);
        written.push_back(row);
      } catch (const Error&) {
        ASSERT_FALSE(dialect.quotes_all && !dialect.escape.empty()) << "this holds any value";
      }
    }
    // The reader's first buffer then ends somewhere among the rows.
    written.insert(written.begin(), {std::string((256 << 10) - random() % 100, 'x'), ""});
    bytes.insert(0, SqoopLine(dialect, written[0]));
    ASSERT_TRUE(SqoopRecords(dialect, bytes) == written) << "round " << round;
  }
}

TEST(SqoopText, EscapesAndEnclosesAsSqoopDoes) {
  const TextRow row = {"a,b", "c\\\"d", "e\nf"};
  EXPECT_EQ(SqoopLine({.escape = "\\"}, row), "a\\,b,c\\\\\"d,e\\\nf\n");
  EXPECT_EQ(SqoopLine({.escape = "\\", .quote = "\""}, row), "\"a,b\",c\\\\\\\"d,\"e\nf\"\n");
  EXPECT_EQ(SqoopLine({.quote = "'", .quotes_all = true}, row), "'a,b','c\\\"d','e\nf'\n");
}

TEST(SqoopText, ReadsFilesAsWindowsSavesThem) {
  const std::vector<TextRow> rows = {{"a", "b"}, {"c", "d"}};
  for (const SqoopDialect& dialect : {SqoopDialect{}, {.escape = "\\"}, {.quote = "\""}}) {
    EXPECT_EQ(SqoopRecords(dialect,
                           "\xEF\xBB\xBF"
                           "a,b\r\nc,d"),
              rows);
  }
}

TEST(SqoopText, RefusesBrokenQuotes) {
  EXPECT_THAT([] { SqoopRecords({.quote = "'"}, "a\n'b\n"); }, FailsWith("record 2"));
  EXPECT_THAT([] { SqoopRecords({.quote = "'"}, "'b'c\n"); }, FailsWith("not followed by"));
}

}  // namespace
}  // namespace forage
