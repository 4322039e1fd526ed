#include "hiveql/analysis/translator.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/text.h"
#include "fake_resolver.h"
#include "support/errors.h"

namespace forage::hiveql {
namespace {

using testing::ElementsAre;

// For each scan, the partition columns that its predicate tests.
std::string PrunedBy(const std::string& query) {
  FakeResolver resolver;
  resolver.AddView("v", "select dt as day, count(*) as n from t group by dt");
  std::vector<std::string> scans;
  for (const QueryScan& scan : resolver.Translate(query).scans) {
    std::string& text = scans.emplace_back(scan.table.name.table + ':');
    if (scan.partition_predicate.find("c3") != std::string::npos) text += "dt";
    if (scan.partition_predicate.find("c4") != std::string::npos) text += "hour";
  }
  return Join(scans, " ");
}

TEST(Qualify, TakesTheShortcutForFirstRows) {
  const auto has_shortcut = [](std::string_view items, std::string_view test) {
    const std::string query = fmt::format(
        "select {} from t window w as (partition by id order by name) qualify {}", items, test);
    const std::vector<FasterSql> faster = FakeResolver().Translate(query).faster;
    return !faster.empty() && faster.front().shortcuts.first_rows;
  };
  EXPECT_TRUE(has_shortcut("*", "row_number() over w = 1"));
  EXPECT_TRUE(has_shortcut("id + 1, row_number() over w as n", "n = 1 and hour > 2"));
  EXPECT_TRUE(has_shortcut("row_number() over w", "row_number() over w <= 1"));
  EXPECT_FALSE(has_shortcut("*", "row_number() over w = 1 or id = 2"));
  EXPECT_FALSE(has_shortcut("count(*) over w", "row_number() over w = 1"));
}

TEST(Pruning, ReachesScansWhereThatIsSafe) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"select 1 from t where substr(dt, 1, 4) = '1' and id = 1", "t:dt"},
      {"select 1 from t where dt = '1' and id = 1 or hour = 2 and id = 2", "t:dthour"},
      {"select 1 from t where dt = '1' or id = 1", "t:"},
      {"select 1 from t where hour > rand()", "t:"},
      {"select 1 from t where name = 'c3 \"@3\"'", "t:"},
      {"select 1 from (select hour + 1 as h from t) x where h = 1", "t:hour"},
      {"select 1 from (select * from t limit 1) x where hour = 1", "t:"},
      {"select 1 from v where day = '1' and n = 1", "t:dt"},
      {"select 1 from t qualify rank() over (partition by dt) = 1 and dt = '1' and hour = 1",
       "t:dt"},
      {"select 1 from t where hour = 1 qualify rank() over (order by id) = 1 and dt = '1'",
       "t:hour"},
      {"select 1 from t group by dt with rollup having dt is null", "t:"},
      {"select 1 from (select *, rank() over (partition by dt) r from t) x "
       "where dt = '1' and hour = 1",
       "t:dt"},
      {"select 1 from t lateral view explode(tags) e where dt = '1' and col = dt", "t:dt"},
      {"select 1 from (select dt from t union select dt from u) x where dt = '1'", "t:dt u:dt"},
      {"select 1 from t, u where t.dt = u.dt and u.dt = '1'", "t:dt u:dt"},
      {"select 1 from t left join u on t.dt = u.dt where t.dt = '1'", "t:dt u:dt"},
      {"select 1 from t left join u on t.hour = 1 and u.dt = '1'", "t: u:dt"},
      {"select 1 from t full join u on t.hour = 1 and u.dt = '1'", "t: u:"},
      {"with w as (select * from t) select 1 from w a, w b where a.dt = '1' and b.hour = 2",
       "t:dthour"},
      {"with w as (select * from t) select 1 from w a, w b where a.dt = '1'", "t:"},
      {"select 1 from t where exists (select 1 from u where u.dt = t.dt and hour = 1)",
       "u:hour t:"},
  };
  for (const auto& [query, expected] : cases) EXPECT_EQ(PrunedBy(query), expected) << query;
}

TEST(Translator, ReadsOnlyTheColumnsThatMatter) {
  FakeResolver resolver;
  const auto scan = [&](const std::string& query) { return resolver.Translate(query).scans[0]; };
  EXPECT_THAT(scan("select name from (select * from t) x where hour = 1").used_columns,
              ElementsAre(1, 4));
  EXPECT_THAT(
      scan("select count(*) from (select * from t union all select * from u) x").used_columns,
      ElementsAre());
  EXPECT_THAT(scan("select id from (select distinct id, name from t) x").used_columns,
              ElementsAre(0, 1));
  EXPECT_FALSE(scan("select * from t").uses_file_name);
  EXPECT_TRUE(scan("select input__file__name from t").uses_file_name);
}

TEST(Translator, NamesColumnsAsHiveDoes) {
  const TranslatedQuery query = FakeResolver().Translate(
      "select x.*, 1, X.Id, id, 2 Two, sum(id) over (), rank() over () "
      "from (select id, id, 3 from t) x");
  EXPECT_THAT(query.headings, ElementsAre("x.id", "x._col1", "x._c2", "_c3", "x.id", "id", "two",
                                          "_c7", "rank_window_1"));
  EXPECT_EQ(query.schema.front().name, "id");
}

TEST(Translator, KnowsWhenRowsAreSorted) {
  FakeResolver resolver;
  EXPECT_TRUE(resolver.Translate("select name from (select * from t sort by id) x").ordered);
  EXPECT_FALSE(resolver.Translate("select max(name) from (select * from t sort by id) x").ordered);
  EXPECT_FALSE(resolver.Translate("select name from t distribute by id").ordered);
}

TEST(Translator, ConvertsToATarget) {
  FakeResolver resolver;
  const Schema target = {{"a", ParseHiveType("string")}, {"b", ParseHiveType("int")}};
  const auto translate = [&](const std::string& text) {
    return TranslateQuery(ParseQueryText({text}), resolver, {target});
  };
  EXPECT_EQ(translate("select id, name from t").schema, target);
  EXPECT_THAT([&] { translate("select 1"); }, FailsWith("takes 2 columns, but this gives 1"));
  EXPECT_THAT([&] { translate("select id, tags from t"); }, FailsWith("column 'b'"));
}

TEST(Translator, ExpandsAViewsText) {
  FakeResolver resolver;
  const Query query = ParseQueryText(
      {"with w as (select id from t) select*, count(*) from w, (select 1 `a``b` from db.u) x "
       "group by 1, 2 -- end"});
  EXPECT_EQ(ExpandViewText(query, resolver),
            "with w as (select id from `db`.t) select `w`.`id`, `x`.`a``b`, count(*) from w, "
            "(select 1 `a``b` from db.u) x group by 1, 2");
}

TEST(Translator, TranslatesALoneExpression) {
  const Schema input = {{"a", ParseHiveType("int")}, {"B", ParseHiveType("string")}};
  const auto translate = [&](const std::string& text) {
    return TranslateExpression(ParseExpressionText({text}), input);
  };
  EXPECT_EQ(translate("b").sql, "c1");
  EXPECT_THAT(translate("concat(b, '\"@0\"')").used_columns, ElementsAre(1));
  EXPECT_THAT([&] { translate("max(a)"); }, FailsWith("not allowed"));
  EXPECT_THAT([&] { translate("(select 1)"); }, FailsWith("not allowed"));
}

TEST(Translator, RefusesAViewWhoseAliasReadsAsAnInterval) {
  FakeResolver resolver;
  resolver.AddView("v", "select 7 days", {{"days", {TypeKind::kInt}}});
  EXPECT_THAT([&] { resolver.Translate("select * from v"); }, FailsWith("reads as an interval"));
}

TEST(Translator, PlansEachViewOnce) {
  FakeResolver resolver;
  resolver.AddView("v0", "select hour from t");
  for (int i = 1; i <= 30; ++i) {
    resolver.AddView(fmt::format("v{}", i),
                     fmt::format("select a.hour from v{0} a join v{0} b using (hour)", i - 1));
  }
  const TranslatedQuery query = resolver.Translate("select * from v30 where hour = 1");
  ASSERT_EQ(query.scans.size(), 1);
  EXPECT_THAT(query.scans[0].partition_predicate.size(),
              testing::AllOf(testing::Gt(0), testing::Lt(100)));
  EXPECT_LT(query.sql.size(), 20'000);
}

TEST(Translator, RefusesWhatHasNoEnd) {
  FakeResolver resolver;
  resolver.AddView("a", "select 1 from b");
  resolver.AddView("b", "select 1 from a");
  EXPECT_THAT([&] { resolver.Translate("select 1 from a"); }, FailsWith("view db.a uses itself"));

  std::string chain = "with w0 as (select 1)";
  for (int i = 1; i <= 1000; ++i) chain += fmt::format(", w{} as (select * from w{})", i, i - 1);
  EXPECT_THAT([&] { resolver.Translate(chain + " select * from w1000"); },
              FailsWith("nested more than"));
  EXPECT_THAT(
      [&] { resolver.Translate("select " + Repeated("(select ", 17) + "1" + Repeated(")", 17)); },
      FailsWith("nested more than 16"));
  EXPECT_THAT([&] { resolver.Translate("select 1 from t" + Repeated(", (select 1)", 1000)); },
              FailsWith("stacks more than"));
}

}  // namespace
}  // namespace forage::hiveql
