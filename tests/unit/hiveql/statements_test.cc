#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "hiveql/statements/script.h"
#include "hiveql/statements/statement.h"
#include "hiveql/statements/variables.h"
#include "support/errors.h"

namespace forage::hiveql {
namespace {

std::vector<std::string> StatementTexts(std::string_view script) {
  std::vector<std::string> texts;
  for (const SourceText& source : SplitScript(script, "").statements) texts.push_back(source.text);
  return texts;
}

TEST(SplitScript, CutsOnlyAtBareSemicolons) {
  EXPECT_THAT(
      StatementTexts(R"(select ';', "a;\";", `;`; select '\\';; select 1 /* ; ' */)"),
      testing::ElementsAre(R"(select ';', "a;\";", `;`)", R"(select '\\')", "select 1 /* ; ' */"));
}

TEST(SplitScript, DropsCommentsButNotTheirLookalikes) {
  EXPECT_THAT(StatementTexts("-- it's; here\nselect 1 -- and; 'here\n, '--x'; -- end"),
              testing::ElementsAre("select 1 \n, '--x'"));
}

TEST(SplitScript, CommandsAreNotSql) {
  EXPECT_THAT(
      StatementTexts("dfs -ls /a/*; !ls --all; set x=it's;\nset y=a\\;b; set z='c;d';"),
      testing::ElementsAre("dfs -ls /a/*", "!ls --all", "set x=it's", "set y=a;b", "set z='c;d'"));
}

TEST(SplitScript, KnowsWhereEachStatementStarts) {
  const Script script = SplitScript("\xEF\xBB\xBFuse a;\r\n\r\nselect '上海'; use b", "f");
  ASSERT_EQ(script.statements.size(), 3);
  EXPECT_EQ(script.statements[0].text, "use a");
  EXPECT_EQ(script.statements[2].first_line, 3);
  EXPECT_EQ(script.statements[2].first_column, 14);
  EXPECT_FALSE(script.is_complete);
}

TEST(SplitScript, GivesBackWhatWasJoined) {
  const std::vector<std::string> pieces = {"a",      " ",        "';'",    "\"'\"",
                                           "'\\''",  "`;--`",    "'\\\\'", "/*;*/",
                                           "'--\n'", "'/*上海'", "1",      "\n"};
  const std::vector<std::string> separators = {";", " ;\r\n", "; -- x;'\n", "-- \"\n;;", ";/*;*/"};
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  for (int round = 0; round < 500; ++round) {
    std::vector<std::string> statements(1 + random() % 4, "select ");
    std::string script;
    for (std::string& statement : statements) {
      for (auto count = random() % 8; count > 0; --count) {
        statement += pieces[random() % pieces.size()];
      }
      script += (statement += "z") + separators[random() % separators.size()];
    }
    ASSERT_EQ(StatementTexts(script), statements) << script;
  }
}

const Variables kSomeVariables = {.hivevar = {{"a", "1"},
                                              {"name", "a"},
                                              {"later", "${a}${a}"},
                                              {"self", "${self}"},
                                              {"lines", "x int,\ny int,\nz int"}},
                                  .hiveconf = {{"c", "2"}},
                                  .system = {{"s", "3"}},
                                  .env = {{"E", "4"}}};

TEST(Substitute, ReplacesEachNamespace) {
  const Substitution result = Substitute(
      {"${a} '${hivevar:a}' ${hiveconf:c} ${system:s} ${env:E} ${${name}} ${later} ${c} ${a b} $a"},
      kSomeVariables);
  EXPECT_EQ(result.source.text, "1 '1' 2 3 4 1 11 ${c} ${a b} $a");
  EXPECT_THAT(result.undefined, testing::ElementsAre("c"));
}

TEST(Substitute, RefusesEndlessValues) {
  EXPECT_THAT([] { Substitute({"${self}"}, kSomeVariables); }, FailsWith("refers to itself"));
  Variables doubling;
  for (int i = 0; i < 35; ++i) {
    const std::string next = "${v" + std::to_string(i + 1) + "}";
    doubling.hivevar["v" + std::to_string(i)] = next + next + std::string(1000, 'x');
  }
  EXPECT_THAT([&] { Substitute({"${v0}"}, doubling); }, FailsWith("expand to more than"));
}

TEST(Substitute, ErrorsPointIntoTheTextAsWritten) {
  const SourceText source = {"create table t (${lines}, w innt)", "f.hql", 5};
  EXPECT_THAT([&] { ParseStatement(Substitute(source, kSomeVariables).source); },
              FailsWith("f.hql, line 5, column 29"));
}

TEST(ParseStatement, ReadsPartitionValuesAsHiveDoes) {
  const auto add = std::get<AddPartitions>(ParseStatement(
      {"alter table t add partition (a=007, b='007', c=1.50, d=-3L, e=date '2021-01-02', f=0)"}));
  std::vector<std::string> values;
  for (const PartitionTerm& term : add.partitions.front().first) values.push_back(*term.value);
  EXPECT_THAT(values, testing::ElementsAre("7", "007", "1.5", "-3", "2021-01-02", "0"));
}

// Cut, shuffled and spliced statements parse or fail with an Error, and never crash.
TEST(ParseStatement, SurvivesMangledStatements) {
  const std::vector<std::string> samples = {
      "create table d . t ( a int comment 'x' , primary key ( a ) disable novalidate )",
      "create table t ( a int ) partitioned by ( p string ) clustered by ( a ) into 2 buckets",
      "create table t row format delimited fields terminated by ',' escaped by 'x' as select 1",
      "create external table t like u stored as orc location '/x' tblproperties ( 'a' = 'b' )",
      "create or replace view v ( a comment 'x' ) as select 1",
      "alter table t partition ( p = 1 ) change column a b array < int > after c cascade",
      "alter table t drop if exists partition ( p < 'a' ) , partition ( p = - 1 ) purge",
      "alter table t attach partitions like '{p}'",
      "with q as ( select 1 ) from q insert into t partition ( p ) ( a ) select *",
      "from q insert into t select * insert overwrite local directory 'x' stored as orc select 1",
      "with s as ( select 1 ) update t x set x . a = 1 , b = default where a > 0",
      "explain delete from d . t where a in ( select 1 )",
      "merge into t using s on a when matched and b then update set * when matched then delete",
      "merge into t using ( select 1 ) s on a when not matched then insert ( a ) values ( 1 )",
      "explain insert into t values ( 1 , 2 )",
      "load data local inpath 'x' overwrite into table t partition ( p = 'a' )",
      "describe formatted d . t partition ( p = 1 ) a . '$elem$'",
      "show table extended in d like 'a*' partition ( p = 1 )",
      "analyze table t partition ( p ) compute statistics for columns a , b"};
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  for (const std::string& sample : samples) {
    ASSERT_NO_THROW(ParseStatement({sample})) << sample;
    int refused = 0;
    for (int round = 0; round < 200; ++round) {
      std::vector<std::string> words = Split(sample, ' ');
      const std::vector<std::string> others = Split(samples[random() % samples.size()], ' ');
      words[random() % words.size()] = others[random() % others.size()];
      if (round % 2 == 0) words.resize(random() % words.size());
      try {
        ParseStatement({Join(words, " ")});
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("line 1, column"));
        ++refused;
      }
    }
    EXPECT_GT(refused, 0) << sample;
  }
}

}  // namespace
}  // namespace forage::hiveql
