#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "base/text.h"
#include "formats/infer/record_builder.h"
#include "formats/json/json_line.h"
#include "support/errors.h"
#include "support/shown_rows.h"

namespace forage {
namespace {

// Gives "types = rows". Each record is inferred apart and then merged, as threads do it.
class Inference : public testing::Test {
 protected:
  std::string Json(const std::vector<std::string>& records) {
    return Run(records.size(), [&](std::size_t i) { return parser_.Parse(records[i]).data(); });
  }

  std::string Cells(const std::vector<std::string>& cells) {
    std::array<TextValue, 2> record = {{{TextValue::Kind::kObject, 2}}};
    return Run(cells.size(),
               [&](std::size_t i) {
                 record[1] = {TextValue::Kind::kCell, 1, "a", cells[i]};
                 return record.data();
               })
        .substr(2);
  }

  std::string Values(std::vector<std::string> values) {
    for (std::string& value : values) value = fmt::format("{{\"a\":{}}}", value);
    return Json(values).substr(2);
  }

  ColumnChoice choice;
  Spelling spelling;
  std::string notes;

 private:
  std::string Run(std::size_t count, const std::function<const TextValue*(std::size_t)>& record) {
    ValueShape all;
    for (std::size_t i = 0; i < count; ++i) {
      ValueShape one;
      one.AddRecord(*record(i), spelling);
      all.MergeRecords(one);
    }
    const RecordPlan plan = PlanRecords(all, choice, spelling);
    notes = Join(plan.notes, " ");
    RecordBuilder builder(plan, spelling);
    for (std::size_t i = 0; i < count; ++i) builder.Add(*record(i));
    Rows rows;
    AddShownRows(plan.schema, *builder.Finish(), rows);
    const std::string type = plan.record.type.ToString();
    return type.substr(7, type.size() - 8) + " = " + Join(rows, "; ");
  }

  JsonParser parser_;
};

TEST_F(Inference, NumbersStayExact) {
  EXPECT_EQ(Values({"-9223372036854775808", "null"}), "bigint = -9223372036854775808; NULL");
  EXPECT_EQ(Values({"9223372036854775808"}), "decimal(38,0) = 9223372036854775808");
  EXPECT_EQ(Values({"19.99", "1", "1.5e2"}), "decimal(18,2) = 19.99; 1.00; 150.00");
  EXPECT_EQ(Values({"0.12345678901234567891"}), "decimal(38,20) = 0.12345678901234567891");
  EXPECT_EQ(Values({"0.30000000000000004", "1e300"}), "double = 0.30000000000000004; 1.0E300");
  EXPECT_EQ(Values({"1.5", "NaN", "\"-Infinity\""}), "double = 1.5; NaN; -Infinity");
  EXPECT_EQ(Values({"1e400", "1"}), "string = 1e400; 1");
  EXPECT_EQ(Values({"1e-400"}), "string = 1e-400");
  EXPECT_EQ(Values({"1e99999999999"}), "string = 1e99999999999");
  EXPECT_EQ(Values({"9007199254740993", "1e300"}), "string = 9007199254740993; 1e300");
  EXPECT_EQ(Values({std::string(39, '7')}), "string = " + std::string(39, '7'));
}

TEST(NumberText, QuickTestOfDoublesAgreesWithPrinting) {
  std::mt19937_64 chance(1);
  int sure_count = 0;
  for (int i = 0; i < 100'000; ++i) {
    const std::uint64_t significand = i % 8 == 0 ? (1ULL << 53) + chance() % 9 - 4 : chance() >> 11;
    const double value = std::ldexp(significand, -static_cast<int>(chance() % 75));
    std::string text = i % 3 == 0 ? fmt::format("{:.17}", value) : fmt::format("{}", value);
    if (i % 5 == 0) text.back() = static_cast<char>('0' + chance() % 10);
    if (!ScanNumber(text).value().IsSurelyShortFormOfDouble()) continue;
    ++sure_count;
    ASSERT_EQ(fmt::format("{}", std::stod(text)), text);
  }
  EXPECT_GT(sure_count, 40'000);
}

TEST_F(Inference, CodesStayText) {
  for (const char* code : {"007", "110101199003071234", "13800138000", "+8613800138000",
                           "2310009E13", "0x1F", "Nan", "1_000", "2020.1.2", "2020-02-30"}) {
    EXPECT_EQ(Cells({code}), fmt::format("string = {}", code));
  }
  EXPECT_EQ(Cells({"12", "012"}), "string = 12; 012");
  EXPECT_EQ(Cells({" 0", "+5", "", "9007199254740993"}), "bigint = 0; 5; NULL; 9007199254740993");
  EXPECT_EQ(Values({"\"12\"", "\"true\""}), "string = 12; true");
  EXPECT_EQ(Cells({"1", "n/a", "2"}), "string = 1; n/a; 2");
  EXPECT_THAT(notes, testing::HasSubstr("'n/a'"));
}

TEST_F(Inference, GroupedDigitsNeedTheirMark) {
  EXPECT_EQ(Cells({"1,234"}), "string = 1,234");
  EXPECT_THAT(notes, testing::HasSubstr("--decimal-mark"));
  spelling.decimal_mark = ',';
  EXPECT_EQ(Cells({"1,234", "-1.000.000,5"}), "decimal(18,3) = 1.234; -1000000.500");
  EXPECT_EQ(Cells({"1.5"}), "string = 1.5");
  EXPECT_EQ(Cells({".5"}), "string = .5");
}

TEST_F(Inference, DatesAreNeverGuessed) {
  for (const char* day : {"2024/1/31", "2024.01.31", "2024年1月31日", "31/01/2024", "1/31/2024",
                          "31.01.2024", "31-Jan-2024", "January 31, 2024"}) {
    EXPECT_EQ(Cells({day}), "date = 2024-01-31") << day;
  }
  EXPECT_EQ(Cells({"2024-01-31", "2024-01-31T01:02:03.5", "1/31/2024 12:30 AM"}),
            "timestamp = 2024-01-31 00:00:00; 2024-01-31 01:02:03.5; 2024-01-31 00:30:00");
  EXPECT_EQ(Cells({"1/2/2024", "13/2/2024"}), "date = 2024-02-01; 2024-02-13");
  EXPECT_EQ(Cells({"13/2/2024", "2/13/2024"}), "string = 13/2/2024; 2/13/2024");
  EXPECT_EQ(Cells({"1/2/2024"}), "string = 1/2/2024");
  EXPECT_THAT(notes, testing::HasSubstr("--date-order"));
  EXPECT_EQ(Cells({"2024-01-31T23:00:00Z"}), "string = 2024-01-31T23:00:00Z");
  spelling = {.date_order = DateOrder::kMonthFirst, .zone = "Asia/Shanghai"};
  EXPECT_EQ(Cells({"1/2/2024"}), "date = 2024-01-02");
  EXPECT_EQ(Cells({"2024-01-31T23:00:00-01:30"}), "timestamp = 2024-02-01 08:30:00");
}

TEST_F(Inference, NestedValues) {
  EXPECT_EQ(Values({R"([{"x":1},null])", R"([{"Y":[true]}])", "[]"}),
            "array<struct<x:bigint,y:array<boolean>>> = [(1,NULL),NULL]; [(NULL,[true])]; []");
  EXPECT_EQ(Values({"{}"}), "map<string,string> = {}");
  EXPECT_EQ(Values({"1.50", R"({"b": [1e400, "\n"]})"}), R"(string = 1.50; {"b":[1e400,"\n"]})");
  EXPECT_EQ(Values({R"([1,"x"])"}), "array<string> = [1,x]");
  const std::string deep = std::string(900, '[') + std::string(900, ']');
  EXPECT_THAT(Values({deep}), testing::EndsWith("> = " + deep));
  for (const int count : {60, 3000}) {
    std::vector<std::string> keyed(count);
    for (int i = 0; i < count; ++i) keyed[i] = fmt::format("{{\"K{}\":{}}}", i, i);
    EXPECT_THAT(Values(keyed), testing::StartsWith("map<string,bigint> = {K0:0}; {K1:1}"));
  }
}

TEST_F(Inference, KeysBecomeNamesWithoutLoss) {
  EXPECT_EQ(Json({R"({"Name":1})", R"({"NAME":2})"}), "name:bigint = 1; 2");
  EXPECT_EQ(Json({R"({"E":1,"e":2,"e_2":3})"}), "e_3:bigint,e:bigint,e_2:bigint = 1|2|3");
  EXPECT_EQ(Json({R"x({"a.b":1,"":2,"价格 ($)":3})x"}),
            "a_b:bigint,unnamed:bigint,价格:bigint = 1|2|3");
  EXPECT_THAT(notes, testing::HasSubstr("'a.b' is a_b"));
}

TEST_F(Inference, ADeclaredTypeTakesOnlyWhatItHoldsExactly) {
  const auto into = [&](const std::string& type, const std::string& value) {
    choice.table = SchemaOf("a:" + type);
    return Values({value}).substr(type.size() + 3);
  };
  EXPECT_EQ(into("int", "\"12.0\""), "12");
  EXPECT_EQ(into("double", "0.10000000000000001"), "0.1");
  EXPECT_EQ(into("date", "\"2024-01-31 00:00:00\""), "2024-01-31");
  EXPECT_EQ(into("struct<b:int,c:int>", R"({"C":1,"d":null})"), "(NULL,1)");
  EXPECT_EQ(into("string", "1.10"), "1.10");
  for (const auto& [type, value] :
       std::vector<std::pair<std::string, std::string>>{{"int", "2147483648"},
                                                        {"int", "1.5"},
                                                        {"int", "\"007\""},
                                                        {"int", "\"\""},
                                                        {"int", "[1]"},
                                                        {"decimal(4,2)", "100"},
                                                        {"decimal(4,2)", "0.001"},
                                                        {"double", "9007199254740993"},
                                                        {"double", "1e400"},
                                                        {"float", "16777217"},
                                                        {"boolean", "2"},
                                                        {"varchar(2)", "\"abc\""},
                                                        {"binary", "\"abc\""},
                                                        {"date", "\"2024-01-31 00:00:01\""},
                                                        {"date", "\"1/2/2024\""},
                                                        {"timestamp", "\"2024-01-31T00:00:00Z\""},
                                                        {"array<int>", "1"},
                                                        {"struct<b:int>", R"({"c":1})"},
                                                        {"map<int,int>", R"({"1":1,"1.0":2})"}}) {
    EXPECT_THAT([&] { into(type, value); }, FailsWith("column a")) << type << ' ' << value;
  }
}

TEST_F(Inference, RandomDoublesKeepTheirValue) {
  std::mt19937_64 chance(1);
  for (int round = 0; round < 500; ++round) {
    const double value = round % 2 == 0 ? std::bit_cast<double>(chance())
                                        : std::ldexp(chance() >> chance() % 64, -round % 70);
    if (!std::isfinite(value)) continue;
    const std::string shown = Values({fmt::format("{}", value)});
    EXPECT_THAT(shown, testing::Not(testing::StartsWith("string")));
    EXPECT_EQ(std::strtod(shown.c_str() + shown.find('=') + 1, nullptr), value) << shown;
  }
}

// The parser of Hive's strict JSON is the judge of what is well formed.
TEST_F(Inference, DamagedJsonIsRefused) {
  std::mt19937 chance(2);
  const std::string whole = R"({"a":[1,25,{"b":"x\"y"}],"c":null,"d":{"e":true}})";
  const std::string symbols = "{}[]\",: 1";
  JsonLineParser judge({});
  for (int round = 0; round < 3000; ++round) {
    std::string text = whole;
    text.replace(1 + chance() % (text.size() - 1), chance() % 2, chance() % 2,
                 symbols[chance() % symbols.size()]);
    const JsonValue* judged = judge.Parse(text);
    if (judged != nullptr && judged->text.size() == Trim(text).size()) {
      EXPECT_NO_THROW(Json({text})) << text;
    } else {
      EXPECT_THAT([&] { Json({text}); }, FailsWith("malformed")) << text;
    }
  }
}

}  // namespace
}  // namespace forage
