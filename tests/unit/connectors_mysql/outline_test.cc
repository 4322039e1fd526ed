#include "connectors/mysql/query/outline.h"

#include <gmock/gmock.h>

#include <random>

#include "support/errors.h"

namespace forage::mysql {
namespace {

using testing::ElementsAre;

TEST(MysqlOutline, FindsTheOutermostSortAndLimit) {
  const MysqlOutline nested =
      OutlineMysqlQuery("SELECT rank() OVER (ORDER BY a) FROM (SELECT 1 LIMIT 1) t");
  EXPECT_FALSE(nested.is_sorted);
  EXPECT_EQ(nested.limit, "");
  const MysqlOutline outer =
      OutlineMysqlQuery("select t.limit from t order/**/by :a limit :n # end");
  EXPECT_TRUE(outer.is_sorted);
  EXPECT_EQ(outer.body, "select t.limit from t order by ? ");
  EXPECT_EQ(outer.limit, "limit ?  ");
  EXPECT_THAT(outer.parameters, ElementsAre("a", "n"));
}

TEST(MysqlOutline, NamesTheTables) {
  EXPECT_THAT(OutlineMysqlQuery(
                  "SELECT a, b FROM`Shop`.`a b` x, c JOIN (SELECT d, e FROM f) g ORDER BY h, i")
                  .tables,
              ElementsAre("shop.a b", "c", "f"));
}

TEST(MysqlOutline, RefusesAllButOneSelect) {
  for (const char* sql : {"CALL p()", "SELECT 1; DROP TABLE t", "SELECT 1 INTO @a"}) {
    EXPECT_THAT([&] { OutlineMysqlQuery(sql); }, FailsWith("only reads"));
  }
  EXPECT_THAT([] { OutlineMysqlQuery("SELECT 1 /*! INTO @a */"); }, FailsWith("MySQL would run"));
  EXPECT_THAT([] { OutlineMysqlQuery("SELECT 'a\\'"); }, FailsWith("never closed"));
}

TEST(MysqlOutline, TextAndCommentsHoldNoParameters) {
  const std::vector<std::string> decoys = {"':a;'",   "'\\':a'",   "'it''s :a'", "\":a?\"",
                                           "`:a\\`",  "/* :a' */", "-- :a'\n",   "# :a`\n",
                                           "@v := 1", "1--1"};
  std::mt19937 random(7);
  for (int round = 0; round < 500; ++round) {
    std::string sql = "SELECT";
    std::vector<std::string> wanted;
    for (int piece = 0; piece < 12; ++piece) {
      const std::size_t pick = random() % (decoys.size() + 3);
      if (pick >= decoys.size()) wanted.push_back("p" + std::to_string(piece));
      sql += ' ' + (pick < decoys.size() ? decoys[pick] : ':' + wanted.back());
    }
    EXPECT_EQ(OutlineMysqlQuery(sql).parameters, wanted) << sql;
  }
}

}  // namespace
}  // namespace forage::mysql
