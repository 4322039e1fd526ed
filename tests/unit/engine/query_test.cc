#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>
#include <thread>

#include "base/cancellation.h"
#include "engine/spill_folder.h"
#include "queries.h"
#include "random_rows.h"
#include "rendering.h"
#include "support/errors.h"

namespace forage {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kDirectly = "with DuckDB's Parquet reader";

TEST_F(Queries, DuckDbsParquetReaderAndOursAgree) {
  const Schema schema = SchemaOf(kScalarColumns);
  for (const int digits : {0, 6, 9}) {
    const std::string name = fmt::format("digits_{}", digits);
    const Batch batch = RandomRows(digits, digits).Make(schema, 2100);
    const Table table = Store(name, FileFormat::kParquet, schema, batch);
    EXPECT_EQ(Explained("select * from " + name).ends_with(kDirectly), digits <= 6);
    EXPECT_THAT(Explained("select s, dt from " + name), HasSubstr(kDirectly));
    EXPECT_EQ(Select("select * from " + name), RenderedRows(schema, batch));
    EXPECT_EQ(ReadWithOurReader(table), RenderedRows(schema, batch));
  }
}

TEST_F(Queries, BothParquetReadersShowPartitionValuesAlike) {
  const Schema schema = SchemaOf(
      "n int; s string; bi bigint; dt date; ts timestamp; d double; bo boolean; m decimal(9,2)");
  const Table table = Store("t", FileFormat::kParquet, schema, RandomRows(3).Make(schema, 20), 7);
  EXPECT_THAT(Explained("select * from t"), HasSubstr(kDirectly));
  EXPECT_EQ(Select("select * from t"), ReadWithOurReader(table));
  EXPECT_THAT(Select("select count(distinct input__file__name) from t"), ElementsAre("20"));
}

TEST_F(Queries, ChangedParquetColumnsGoThroughOurReader) {
  Table table = StoreQuery("t", FileFormat::kParquet, "select 1 as id, 'abcdef' as name");
  table.columns = SchemaOf("id bigint; NAME varchar(3); added int");
  Tables().Apply({PutTable{table}});
  EXPECT_THAT(Explained("select name from t"), HasSubstr(kDirectly));
  EXPECT_THAT(Select("select name from t"), ElementsAre("abc"));
  EXPECT_THAT(Explained("select id from t"), testing::Not(HasSubstr(kDirectly)));
  EXPECT_THAT(Select("select * from t"), ElementsAre("1|abc|NULL"));
}

TEST_F(Queries, TextThatIsNotUtf8IsMendedAndReported) {
  const Schema schema = SchemaOf("s string");
  for (const FileFormat format : {FileFormat::kText, FileFormat::kParquet}) {
    BatchBuilder builder(schema);
    builder.columns()[0].AppendBytes("caf\xE9");
    const std::string name = fmt::format("in_{}", FormatName(format));
    Store(name, format, schema, builder.Finish(1));
    const auto source = NewEngine().RunForDisplay(Translate("select s from " + name));
    EXPECT_THAT(ReadRows(*source), ElementsAre("caf\uFFFD"));
    EXPECT_THAT(source->Notes(), ElementsAre(HasSubstr("not UTF-8")));
  }
}

TEST_F(Queries, AFilterOpensOnlyItsPartition) {
  const Table table =
      StoreQuery("t", FileFormat::kParquet,
                 "select n, date_add('2021-01-01', n) as day from " + Numbers(40), 1);
  for (const Partition& partition : Tables().ListPartitions(table.name)) {
    if (partition.values[0] != "2021-02-01")
      std::ofstream(FirstFileIn(partition.location)) << "broken";
  }
  EXPECT_THAT(Select("select n from t where date_format(day, 'MMdd') = '0201'"), ElementsAre("31"));
  EXPECT_THAT(Explained("select n from t where day = '2021-02-01'"),
              HasSubstr("1 partition, 1 file"));
  EXPECT_THAT(Select("select count(*), max(n) from t where day < '2000-01-01'"),
              ElementsAre("0|NULL"));
  EXPECT_THAT([&] { Select("select n from t"); }, FailsWith("day=2021-01-01"));
}

TEST_F(Queries, AFailureMidwayIsNeverTakenForTheEnd) {
  const std::string sql =
      "select repeat('x', 100), assert_true(n < 99000) from " + Numbers(100'000);
  const auto source = NewEngine().Run(Translate(sql), RowOrder::kKept);
  const auto reader = source->OpenSplit(0);
  ASSERT_NE(reader->Next(), nullptr);
  EXPECT_THAT(
      [&] {
        while (reader->Next()) continue;
      },
      FailsWith("the assertion failed"));
  EXPECT_THAT([&] { reader->Next(); }, FailsWith("the assertion failed"));
}

TEST_F(Queries, ManyThreadsGiveEachRowOnce) {
  const Schema schema = SchemaOf("bi bigint; s string; a array<int>");
  const Batch batch = RandomRows(4).Make(schema, 20'000);
  for (int i = 0; i < 3; ++i) Store("t", FileFormat::kText, schema, batch);
  Rows in_order = Select("select * from t");
  EXPECT_EQ(in_order, ReadWithOurReader(Tables().GetTable({"default", "t"})));
  Rows in_any_order = Select("select * from t", RowOrder::kAny);
  std::ranges::sort(in_order);
  std::ranges::sort(in_any_order);
  EXPECT_EQ(in_any_order, in_order);
}

TEST_F(Queries, ASortLargerThanTheMemoryLimitSpills) {
  settings().memory_limit_bytes = 256 << 20;
  const std::filesystem::path spill = settings().home / "spill";
  auto source = NewEngine().Run(
      Translate("select n, repeat('x', 400 + n % 9) from " + Numbers(400'000) + " order by n desc"),
      RowOrder::kAny);
  EXPECT_GT(std::ranges::distance(std::filesystem::recursive_directory_iterator(spill)), 1);
  std::int32_t expected = 400'000;
  const auto reader = source->OpenSplit(0);
  while (const Batch batch = reader->Next()) {
    const ColumnView numbers = ViewColumns(source->schema(), *batch)[0];
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      ASSERT_EQ(numbers.Value<std::int32_t>(row), --expected);
    }
  }
  EXPECT_EQ(expected, 0);
  source = nullptr;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(spill))
    EXPECT_TRUE(entry.is_directory()) << entry;
}

TEST_F(Queries, WhatAKilledQuerySpilledIsRemovedButNotALiveOnes) {
  const std::filesystem::path spill = settings().home / "spill";
  const engine::SpillFolder live(spill);
  std::filesystem::create_directories(spill / "query-killed" / "blocks");
  EXPECT_THAT(Select("select 1"), ElementsAre("1"));
  EXPECT_FALSE(std::filesystem::exists(spill / "query-killed"));
  EXPECT_TRUE(std::filesystem::exists(live.path()));
}

TEST_F(Queries, CancellingEndsAQueryThatWouldRunForDays) {
  const std::string numbers = "(select n from " + Numbers(100'000) + ")";
  std::thread canceller([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    RequestCancel();
  });
  EXPECT_THROW(Select(fmt::format("select max(a.n ^ b.n ^ c.n) from {0} a, {0} b, {0} c", numbers)),
               Cancelled);
  canceller.join();
  ResetCancel();
}

TEST_F(Queries, MinAndMaxOfNestedValuesPassOverNull) {
  const Schema schema = SchemaOf(std::string(kScalarColumns) + "; a array<string>");
  Store("t", FileFormat::kParquet, schema, RandomRows(5).Make(schema, 300));
  for (const char* value :
       {"struct(bo, ti)", "struct(d, s)", "struct(s, d38)", "array(ts, null)", "a"}) {
    EXPECT_THAT(Select(fmt::format("select max({0}) = array_max(collect_list({0})) "
                                   "from t group by pmod(i, 20)",
                                   value)),
                testing::Each("true"))
        << value;
  }
  for (const char* column : {"bo", "ti", "d", "s", "d38", "ts"}) {
    EXPECT_THAT(
        Select(fmt::format("select min(struct({0})).col1 <=> min({0}), "
                           "min(array({0}))[0] <=> min({0}), max(struct({0})).col1 <=> max({0}) "
                           "from t group by pmod(i, 20)",
                           column)),
        testing::Each("true|true|true"))
        << column;
  }
}

// DuckDB would rewrite these shapes, but not their twins.
TEST_F(Queries, ShortcutsGiveTheRowsOfAFullSort) {
  for (const FileFormat format : {FileFormat::kParquet, FileFormat::kText}) {
    const std::string table = fmt::format("in_{}", FormatName(format));
    StoreQuery(
        table, format,
        "select n, nullif(n % 7, 0) k, if(n < 7, null, n) v, if(n < 7, null, concat('s', n)) s, "
        "cast(n * 1000 as timestamp) ts, nullif(n % 5, 0) * 1.5 d, n % 3 as p from " +
            Numbers(60),
        1);
    for (const char* window : {"partition by k order by v", "partition by k order by s desc",
                               "partition by p, d order by ts desc", "partition by k order by d, n",
                               "order by ts", "partition by k order by v desc nulls first"}) {
      for (const char* test : {"= 1", "<= 3", "= 2"}) {
        const auto top = [&](const char* rank) {
          return Select(fmt::format(
              "select * from (select *, row_number() over ({}) r from {}) where {} {} order by n",
              window, table, rank, test));
        };
        EXPECT_EQ(top("r"), top("abs(r)")) << table << ": " << window << ' ' << test;
      }
    }
    const auto totals = [&](const char* frame) {
      return Select(
          fmt::format("select * from (select n, p, count(*) over w c, sum(d) over w, max(s) over w "
                      "from {} window w as (partition by k, p {})) where c > 2 order by n",
                      table, frame));
    };
    EXPECT_EQ(totals(""), totals("order by n rows between 99 preceding and 99 following"));
    EXPECT_THAT(Select("select n, s, p from " + table + " order by v desc limit 2"),
                ElementsAre("59|s59|2", "58|s58|1"));
  }
}

TEST_F(Queries, PartitionValuesSurviveDuckDbsParquetShortcuts) {
  const std::string rows =
      "select n, concat('s', n) s, n * 7 % 10 v, concat('p', n % 4) p, n % 3 q from " + Numbers(60);
  StoreQuery("direct", FileFormat::kParquet, rows, 2);
  StoreQuery("scanned", FileFormat::kText, rows, 2);
  for (const char* query : {
           "select * from {0} order by n desc limit 5",
           "select * from {0} order by q desc, n limit 3, 5",
           "select s, p from {0} where q = 2 and v > 3 order by v, n limit 4",
           "select n, s, input__file__name like '%q=1%' from {0} limit 7, 9",
           "select * from {0} where p = 'p2' or v = 1 order by n",
           "select p, count(*), min(n), max(q) from {0} where if(rand() < 2, q, 0) = 1 group by p "
           "order by p",
           "select max(p), min(q), count(*), min(n) from {0}",
           "select a.n, b.p from {0} a join (select * from {0} where n = 5) b on a.p = b.p and a.q "
           "= b.q order by a.n",
           "with w as (select * from {0}) select n from w where q = 1 union all select v from w "
           "where p = 'p3' order by n",
       }) {
    const Rows expected = Select(fmt::format(fmt::runtime(query), "scanned"));
    EXPECT_FALSE(expected.empty()) << query;
    EXPECT_EQ(Select(fmt::format(fmt::runtime(query), "direct")), expected) << query;
  }
}

TEST_F(Queries, AggregatesKeepHivesRules) {
  StoreQuery("t", FileFormat::kText,
             "select stack(5, 3, 'z', 1, 'b', 3, null, 10, 'z', null, 'a') as (n, s)");
  for (const auto& [items, expected] : std::vector<std::pair<std::string, std::string>>{
           {"collect_list(s), collect_set(s), collect_set(n)",
            R"(["z","b","z","a"]|["z","b","a"]|[3,1,10])"},
           {"count(n), count(distinct n), count(distinct n, s)", "4|3|3"},
           {"sum(9223372036854775807), sum(distinct n), sum(s), avg(n)",
            "9223372036854775803|14|0.0|4.25"},
           {"sum(n * 0.1), avg(cast(n as decimal(5,1)) / 3)", "1.7|1.4166665"},
           {"percentile(n, array(0, 0.5, 0.9)), percentile_approx(n, 0.5)",
            "[1.0,3.0,7.900000000000001]|2.0"},
           {"histogram_numeric(n, 2).y, round(histogram_numeric(n, 2)[0].x, 3)", "[3.0,1.0]|2.333"},
           {"var_samp(if(n = 1, n, null)), corr(n, 1), regr_count(n, n), regr_slope(2 * n, n)",
            "0.0|NULL|4|2.0"},
       }) {
    EXPECT_THAT(Select("select " + items + " from t"), ElementsAre(expected)) << items;
  }
  EXPECT_THAT(Select("select collect_set(s) over w, last_value(s, true) over w, lag(n, 1, '0') "
                     "over w, ntile(2) over (order by n, s) "
                     "from t window w as (order by n, s rows 1 preceding) order by n, s"),
              ElementsAre(R"(["a"]|a|0|1)", R"(["a","b"]|b|NULL|1)", R"(["b"]|b|1|1)",
                          R"(["z"]|z|3|2)", R"(["z"]|z|3|2)"));
}

}  // namespace
}  // namespace forage
