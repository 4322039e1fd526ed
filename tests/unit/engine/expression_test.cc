#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>

#include "hiveql/functions/functions.h"
#include "rendering.h"
#include "support/errors.h"

namespace forage {
namespace {

// Each line is an expression, then the type and the value that Hive 2.3.9's own evaluator gave.
TEST(Expressions, GiveTheTypeAndValueThatHiveDoes) {
  constexpr std::size_t kPerQuery = 100;
  std::ifstream file(FORAGE_TESTS_FOLDER "/unit/engine/recorded_expressions.tsv");
  std::vector<std::vector<std::string>> cases;
  for (std::string line; std::getline(file, line);) cases.push_back(Split(line, '\t'));
  ASSERT_GT(cases.size(), 1000);
  for (std::size_t first = 0; first < cases.size(); first += kPerQuery) {
    std::vector<std::string> expressions;
    for (std::size_t i = first; i < std::min(first + kPerQuery, cases.size()); ++i) {
      expressions.push_back(cases[i][0]);
    }
    const std::vector<Evaluated> results = EvaluateAll(expressions);
    for (std::size_t i = 0; i < results.size(); ++i) {
      EXPECT_EQ(results[i].type, cases[first + i][1]) << expressions[i];
      EXPECT_EQ(Escaped(results[i].value), cases[first + i][2]) << expressions[i];
    }
  }
}

TEST(Expressions, InstantsFollowTheTimezoneSetting) {
  EXPECT_EQ(ValueOf("from_unixtime(0, 'yyyy-MM-dd HH:mm z XXX')", "Asia/Shanghai"),
            "1970-01-01 08:00 CST +08:00");
  EXPECT_EQ(ValueOf("from_unixtime(1625140800, 'HH z')", "Europe/Berlin"), "14 CEST");
  EXPECT_EQ(ValueOf("unix_timestamp('1970-01-01 08:00:00')", "Asia/Shanghai"), "0");
  EXPECT_EQ(ValueOf("unix_timestamp('1970 08 CST', 'yyyy HH z')", "Asia/Shanghai"), "0");
  EXPECT_EQ(ValueOf("cast(cast(0 as timestamp) as string)", "GMT+8"), "1970-01-01 08:00:00");
  EXPECT_EQ(ValueOf("cast(timestamp '1970-01-01 08:00:01' as bigint)", "PRC"), "1");
  EXPECT_EQ(ValueOf("cast('2021-03-14 02:30:00' as timestamp)", "America/New_York"),
            "2021-03-14 02:30:00");
  EXPECT_EQ(ValueOf("array(current_date = to_date(current_timestamp), "
                    "unix_timestamp() = unix_timestamp(current_timestamp))",
                    "Pacific/Kiritimati"),
            "[true,true]");
  EXPECT_THAT([] { ValueOf("1", "Asia/Atlantis"); }, FailsWith("no time zone 'Asia/Atlantis'"));
}

TEST(Expressions, TextStaysText) {
  EXPECT_EQ(ValueOf(R"(concat('\'); DROP', '"hive:cast;int;nonsense"(1)'))"),
            R"('); DROP"hive:cast;int;nonsense"(1))");
  EXPECT_EQ(ValueOf(R"(hex('a\000\u00a0\u3000'))"), "6100C2A0E38080");
  EXPECT_EQ(ValueOf("cast(unhex('61FF62') as string)"), "a\uFFFDb");
}

TEST(Expressions, NestingDoesNotMultiplyTheSql) {
  for (const std::string shape : {"nullif({}, 0)", "case {} when 0 then 0 when 1 then 1 else 2 end",
                                  "if({} between 0 and 5, 1, 0)"}) {
    std::string expression = "1";
    for (int depth = 0; depth < 40; ++depth)
      expression = fmt::format(fmt::runtime(shape), expression);
    EXPECT_LT(Translated(expression).sql.size(), 40'000) << shape;
    EXPECT_EQ(ValueOf(expression), "1") << shape;
  }
}

TEST(Expressions, MistakesAreNamed) {
  for (const auto& [expression, message] : std::vector<std::pair<std::string, std::string>>{
           {"substr('a')", "substr does not take (string)"},
           {"uper('a')", "did you mean 'upper'"},
           {"in_file('a', 'names.txt')", "in_file is not supported"},
           {"reflect('java.lang.Math', 'abs', 1)", "java.lang.Math.abs"},
           {"cast(array(1) as string)", "array<int> cannot be cast to string"},
           {"date '2021-03-15' + 1", "date_add"},
           {"if(true, 1, false)", "no common type"},
           {"named_struct('a', 1).b", "no field 'b'"},
           {"300Y", "not a number that its type can hold"},
           {"regexp_extract('a', 'a')", "no group 1"},
           {"'a' rlike '('", "regular expression '('"},
           {"from_unixtime(0, 'b')", "not a pattern letter"},
           {"repeat('abc', 2000000000)", "longer than"},
           {"assert_true(1 > 2)", "the assertion failed"},
           {"encode('中', 'US-ASCII')", "US-ASCII lacks"},
           {"get_json_object(repeat('[', 5000), '$[0]')", "nests over 1000 deep"},
       }) {
    EXPECT_THAT([&] { ValueOf(expression); }, FailsWith(message)) << expression;
  }
  EXPECT_EQ(ValueOf("if(1 > 2, assert_true(false), 7)"), "7");
}

TEST(Expressions, DifferFromHiveOnlyAsTheManualSays) {
  EXPECT_EQ(ValueOf("substr('a😀b', 2, 1)"), "😀");
  EXPECT_EQ(ValueOf("substring_index('a::b', '::', -1)"), "b");
  EXPECT_EQ(ValueOf(R"('a\nb' like 'a%b')"), "true");
  EXPECT_EQ(ValueOf("7 div 0"), "NULL");
  EXPECT_EQ(ValueOf("datediff('1582-10-15', '1582-10-04')"), "11");
  EXPECT_EQ(ValueOf("reflect('java.net.URLDecoder', 'decode', '100%')"), "100%");
}

TEST(Functions, AreAllInTheManual) {
  std::string manual;
  for (const std::string page : {"functions.md", "later-functions.md"}) {
    std::ifstream file(FORAGE_TESTS_FOLDER "/../docs/" + page);
    manual.append(std::istreambuf_iterator<char>(file), {});
  }
  for (const std::string& name : hiveql::FunctionNames()) {
    EXPECT_THAT(manual, testing::ContainsRegex("`" + name + "[`(]"));
  }
}

}  // namespace
}  // namespace forage
