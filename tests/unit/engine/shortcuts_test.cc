#include <arrow/io/file.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include "queries.h"
#include "random_rows.h"

namespace forage {
namespace {

class Shortcuts : public Queries {
 protected:
  // Few distinct times, a microsecond apart on both sides of 1970, with the ends of the range.
  void StoreTimes() {
    const auto time = [](const char* index) {
      return fmt::format(
          "cast(array('0001-01-01 00:00:00', '1969-12-31 23:59:59.999998', "
          "'1969-12-31 23:59:59.999999', '1970-01-01 00:00:00', '1970-01-01 00:00:00.000001', "
          "'2019-01-01 00:00:00', '9999-12-31 23:59:59.999999')[{}] as timestamp)",
          index);
    };
    const std::string rows = fmt::format("select n, nullif(n % 3, 0) k, {} ts, {} other from {}",
                                         time("n % 8"), time("n % 9"), Numbers(40));
    StoreQuery("micros", FileFormat::kParquet, rows);
    StoreQuery("in_text", FileFormat::kText, rows);
    StoreQuery(
        "nanos", FileFormat::kParquet,
        "select n, if(n = 3, timestamp '1970-01-01 00:00:00.000000001', ts) ts from in_text");
  }

  Rows Sorted(const hiveql::TranslatedQuery& query) {
    Rows rows = ReadRows(*NewEngine().Run(query, RowOrder::kKept));
    if (!query.ordered) std::ranges::sort(rows);
    return rows;
  }

  // Each faster form must give the rows of the plain one. Returns how many there are.
  std::size_t CheckForms(const std::string& sql) {
    hiveql::TranslatedQuery query = Translate(sql);
    const std::vector<hiveql::FasterSql> forms = std::exchange(query.faster, {});
    const Rows expected = Sorted(query);
    for (const hiveql::FasterSql& form : forms) {
      query.faster = {form};
      // Run() would hide a form that DuckDB refuses.
      EXPECT_NO_THROW(NewEngine().Explain(query)) << sql;
      EXPECT_EQ(Sorted(query), expected) << sql;
    }
    return forms.size();
  }

  bool PlanHas(const std::string& sql, std::string_view word) {
    return Join(NewEngine().Explain(Translate(sql)), "\n").find(word) != std::string::npos;
  }
};

TEST_F(Shortcuts, NarrowTimestampsMeetConstantsExactly) {
  StoreTimes();
  for (const char* constant :
       {"'2019-01-01'", "date '1970-01-01'", "'1969-12-31 23:59:59.999999'",
        "'1969-12-31 23:59:59.999998001'", "timestamp '1970-01-01 00:00:00.000000999'",
        "cast('9999-12-31 23:59:59.999999999' as timestamp)", "'no time'", "null", "0"}) {
    std::string items = "n";
    for (const char* symbol : {"=", "<>", "<", "<=", ">", ">=", "<=>"}) {
      items += fmt::format(", ts {0} {1}, {1} {0} ts", symbol, constant);
    }
    EXPECT_EQ(CheckForms("select " + items + " from micros"), 1);
    EXPECT_EQ(CheckForms(fmt::format("select n from micros where ts >= {}", constant)), 1);
    EXPECT_EQ(CheckForms(fmt::format("select n from micros where ts = {}", constant)), 1);
  }
  EXPECT_THAT(Select("select n from micros where n < 8 and ts between "
                     "'1969-12-31 23:59:59.999998001' and '1970-01-01 00:00:00.000000999'"),
              testing::ElementsAre("2", "3"));
  EXPECT_FALSE(PlanHas("select n from micros where ts >= '2019-01-01'", "epoch_us"));
}

TEST_F(Shortcuts, WhatDuckDbCallsInfinityIsLeftToOurReader) {
  using parquet::schema::GroupNode;
  const Table table = StoreQuery("t", FileFormat::kParquet, "select timestamp '2019-01-01' ts");
  const auto column = parquet::schema::PrimitiveNode::Make(
      "ts", parquet::Repetition::REQUIRED,
      parquet::LogicalType::Timestamp(false, parquet::LogicalType::TimeUnit::MICROS),
      parquet::Type::INT64);
  const auto root = std::static_pointer_cast<GroupNode>(
      GroupNode::Make("schema", parquet::Repetition::REQUIRED, {column}));
  for (const std::int64_t micros : {std::int64_t{5}, INT64_MAX, -INT64_MAX}) {
    const auto writer = parquet::ParquetFileWriter::Open(
        arrow::io::FileOutputStream::Open(FirstFileIn(table.location)).ValueOrDie(), root);
    static_cast<parquet::Int64Writer*>(writer->AppendRowGroup()->NextColumn())
        ->WriteBatch(1, nullptr, nullptr, &micros);
    writer->Close();
    EXPECT_EQ(PlanHas("select ts from t", "DuckDB's Parquet reader"), micros == 5);
  }
}

TEST_F(Shortcuts, NarrowTimestampsPassThroughEveryStep) {
  StoreTimes();
  for (
      const char* query : {
          "select ts, other, ts < other, ts <=> other, ts is null, ts - other from {0}",
          "select year(ts), coalesce(ts, other), array(ts), ts in (other, null) from {0}",
          "select ts, min(other), max(other), count(distinct other), count(*) from {0} group by ts",
          "select ts from {0} group by ts having max(other) > ts order by max(other) desc, ts",
          "select k, ts, grouping__id, max(ts) from {0} group by k, ts with cube",
          "select ts, other from {0} group by ts, other grouping sets (ts)",
          "select distinct ts from {0} order by ts desc limit 5",
          "select n, rank() over (partition by ts order by other desc) from {0}",
          "select n, lag(ts) over (order by n), max(ts) over (partition by k) from {0}",
          "select n, count(*) over (order by ts range 1 preceding) from {0}",
          "select a.n, b.n, a.ts, b.other from {0} a full join {0} b on a.ts = b.other",
          "select a.n, b.ts from {0} a left join in_text b on a.ts = b.ts",
          "select a.n, b.ts from {0} a right join nanos b on a.ts = b.ts",
          "select ts from {0} a full join {0} b using (ts)",
          "select ts from {0} union all select ts from in_text union all select null",
          "select ts from nanos except select ts from {0}",
          "select ts from {0} union select date '2019-01-01'",
          "with w as (select max(ts) t from {0} group by k) select * from w a, w b where a.t > b.t",
          "select n from in_text where ts in (select other from {0} where n < 3)",
          "select n, (select min(ts) from {0}) from {0} where ts = (select max(other) from {0})",
          "select n from {0} a where exists (select 1 from {0} b where b.other > a.ts)",
          "select ts, t from {0} lateral view explode(array(ts, other)) e as t",
      }) {
    const std::string sql = fmt::format(fmt::runtime(query), "micros");
    EXPECT_EQ(CheckForms(sql), 1) << sql;
    EXPECT_EQ(Sorted(Translate(sql)),
              Sorted(Translate(fmt::format(fmt::runtime(query), "in_text"))))
        << sql;
  }
}

TEST_F(Shortcuts, FirstRowsKeepEveryValueAndHivesOrder) {
  const Schema schema =
      SchemaOf(std::string(kScalarColumns) + "; a array<string>; m map<string,struct<x:int>>");
  Store("random", FileFormat::kText, schema, RandomRows(7, 6).Make(schema, 400));
  StoreQuery("t", FileFormat::kParquet,
             "select *, row_number() over () n, array(0.0D, -0.0D, -1.5D, cast('NaN' as double))"
             "[pmod(sm, 5)] zero from random");
  std::vector<std::string> keys = ColumnNames(schema);
  keys.emplace_back("length(s)");
  for (const std::string& key : keys) {
    for (const char* order : {"", "desc"}) {
      EXPECT_GT(CheckForms(fmt::format("select * from (select *, row_number() over (partition by "
                                       "bo, pmod(i, 9) order by {} {}, n) r from t) where r = 1",
                                       key, order)),
                0);
    }
  }
  for (const char* key : {"d", "ts", "ch", "a"}) {
    EXPECT_GT(CheckForms(fmt::format("select n, {0} from (select *, row_number() over (partition "
                                     "by {0} order by bo nulls last, n) r from t) where r < 2",
                                     key)),
              0);
  }
}

TEST_F(Shortcuts, FirstRowsAreGroupedOnlyWhereNoOtherRowMatters) {
  StoreTimes();
  const std::string ranked =
      "select *, row_number() over (partition by k order by ts desc, n) r from in_text";
  for (const auto& [query, groups] : std::vector<std::pair<const char*, bool>>{
           {"select count(*) from ({0}) where 1 = r", true},
           {"select * from ({0} where n < 0) where r = 1", true},
           {"select * from ({0} order by n desc) where r <= 1 and n > 0", true},
           {"select a.n, b.r, b.n from in_text a left join ({0}) b on a.n = b.n and r = 1", true},
           {"with w as ({0}) select n from w where r = 1 union all select k from w where r = 1",
            true},
           {"select n from in_text a where exists (select 1 from ({0} where n < a.n) where r = 1 "
            "and k = 2)",
            true},
           {"with w as ({0}) select n from w where r = 1 union all select k from w", false},
           {"select a.n, b.n from ({0}) a left join in_text b on a.n = b.n and r = 1", false},
           {"select * from ({0} order by n limit 9) where r = 1", false},
           {"select * from ({0}) where r = 1 or n = 5", false},
           {"select * from ({0}) where r <= 2", false},
           {"select * from (select r, count(*) over () c from ({0})) where r = 1", false},
       }) {
    EXPECT_EQ(CheckForms(fmt::format(fmt::runtime(query), ranked)) > 0, groups) << query;
  }
  EXPECT_EQ(CheckForms("select * from (select row_number() over w r, count(*) over w from in_text "
                       "window w as (partition by k order by ts)) where r = 1"),
            0);
}

TEST_F(Shortcuts, TiedFirstRowsAreNotMixed) {
  StoreTimes();
  EXPECT_THAT(Select("select count(*) from (select *, row_number() over (partition by ts order by "
                     "ts) r from micros) a join in_text b on a.n = b.n and a.k <=> b.k "
                     "and a.other <=> b.other where r = 1"),
              testing::ElementsAre("8"));
}

TEST_F(Shortcuts, FirstRowsThatMemoryCannotHoldAreSorted) {
  const auto count_first = [](const std::string& rows) {
    return "select count(*), min(length(s)) from (select s, row_number() over (partition by n "
           "order by n) r from " +
           rows + ") where r = 1";
  };
  StoreQuery("t", FileFormat::kText, "select n, 'x' s from " + Numbers(8000));
  EXPECT_FALSE(PlanHas(count_first("t"), "WINDOW"));
  settings().memory_limit_bytes = 1 << 20;
  EXPECT_TRUE(PlanHas(count_first("t"), "WINDOW"));

  settings().memory_limit_bytes = 128 << 20;
  const std::string grown = "(select n, repeat('x', 400 + n % 9) s from " + Numbers(400'000) + ')';
  EXPECT_THAT(Select(count_first(grown)), testing::ElementsAre("400000|400"));
}

}  // namespace
}  // namespace forage
