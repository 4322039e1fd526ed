#include <fmt/format.h>

#include <random>

#include "base/text.h"
#include "formats/reading.h"

namespace forage {
namespace {

TestFile Delimited(const std::string& columns, Properties properties = {}) {
  properties.insert({{"field.delim", "|"}, {"colelction.delim", ","}, {"mapkey.delim", ":"}});
  return {FileFormat::kText, columns, std::move(properties)};
}

void ExpectFields(const std::string& type,
                  const std::vector<std::pair<std::string, std::string>>& cases,
                  const Properties& properties = {}) {
  TestFile file = Delimited("v:" + type, properties);
  for (const auto& [field, shown] : cases) {
    EXPECT_EQ(file.Read(field + '\n'), Rows{shown}) << type << " from '" << field << "'";
  }
}

// The expected values of the next four tests are those of Hive 2.3.9's LazySimpleSerDe.
TEST(DelimitedText, ReadsNumbersAsHive) {
  // clang-format off
  ExpectFields("int", {{".", "NULL"}, {"-", "NULL"}, {"+5", "5"}, {"5.", "5"}, {"5.x", "NULL"},
      {"-.5", "0"}, {" 5", "NULL"}, {"5 ", "NULL"}, {"1e2", "NULL"}, {"007", "7"}, {"", "NULL"},
      {"0x10", "NULL"}, {"1:", "NULL"}, {"2147483647", "2147483647"}, {"2147483648", "NULL"},
      {"-2147483648", "-2147483648"}, {"-123456789", "-123456789"}});
  ExpectFields("bigint", {{"5.9", "5"}, {"1234567890123456", "1234567890123456"},
      {"-9223372036854775808", "-9223372036854775808"}, {"9223372036854775808", "NULL"}});
  ExpectFields("double", {{"-NaN", "NaN"}, {"nan", "NULL"}, {"+Infinity", "Infinity"},
      {"inf", "NULL"}, {" 1.5 ", "1.5"}, {"1.5d", "1.5"}, {"0x1p3", "8.0"}, {"0x10", "NULL"},
      {"1e", "NULL"}, {".", "NULL"}, {"1e400", "Infinity"}, {"-0", "-0.0"}, {"--1", "NULL"}});
  ExpectFields("decimal(7,2)", {{" 1.5 ", "NULL"}, {"1.", "1.00"}, {"+.5", "0.50"}, {".", "NULL"},
      {"1e2", "100.00"}, {"1e-100", "NULL"}, {"1e-99", "0.00"}, {"99999.995", "NULL"},
      {"-12345.67", "-12345.67"}, {"123456", "NULL"}, {"1.2.3", "NULL"}, {"1,000", "NULL"}});
  ExpectFields("boolean", {{"TRUE", "true"}, {"False", "false"}, {"1", "NULL"}, {" true", "NULL"}});
  // clang-format on
}

TEST(DelimitedText, ReadsTimesAsHive) {
  // clang-format off
  ExpectFields("date", {{"2021-3-5", "2021-03-05"}, {" 2021-03-05", "NULL"}, {"2021/03/05", "NULL"},
      {"2021-03-05 10:00:00", "NULL"}, {"2021-02-30", "2021-03-02"}, {"2021-13-01", "NULL"},
      {"2021,03,05", "NULL"}, {"2021-03-00", "NULL"}, {"2021-03-0:", "NULL"}});
  ExpectFields("timestamp", {{"2021-03-05", "NULL"}, {"2021-3-5 1:2:3", "2021-03-05 01:02:03"},
      {" 2021-03-05 01:02:03 ", "2021-03-05 01:02:03"}, {"2021-03-05T01:02:03", "NULL"},
      {"2021-03-05 25:61:61", "2021-03-06 02:02:01"}, {"2021-03-05 01:02:03.", "NULL"},
      {"2021-03-05 01;02;03", "NULL"}, {"2021-03-05 01:02:03.1234567891", "NULL"},
      {"0000-00-00 00:00:00", "NULL"}});
  ExpectFields("timestamp", {{"2021-03-05T01:02:03.4", "2021-03-05 01:02:03.4"},
      {"2021-03-05T01:02:03.4567", "NULL"}, {"05/mar/21 01:02 PM", "2021-03-05 13:02:00"},
      {"5/March/99 12:02 am", "1999-03-05 00:02:00"}, {"2021-02-30T01:02:03.4", "NULL"},
      {"2021-03-05T01:02:03+08:00", "2021-03-04 17:02:03"}, {"20210305", "2021-03-05 00:00:00"},
      {"2021-03-05 01:02:03", "2021-03-05 01:02:03"}},
      {{"timestamp.formats",
        "yyyy-MM-dd'T'HH:mm:ss.SSS,dd/MMM/yy hh:mm a,yyyyMMdd,yyyy-MM-dd'T'HH:mm:ssZ"}});
  ExpectFields("timestamp", {{"1614906123456", "2021-03-05 01:02:03.456"}, {"1000", "NULL"}},
      {{"timestamp.formats", "millis"}});
  // clang-format on
}

TEST(DelimitedText, ReadsBytesAsHive) {
  // clang-format off
  ExpectFields("binary", {{"aGk=", "hi"}, {"aGk", "hi"}, {"a", "a"}, {"a b", "i"}, {"a!b", "a!b"},
      {"", ""}, {"aGk=aGk=", "hi"}, {"=", "="}, {"\\N", "NULL"}});
  ExpectFields("string", {{"a\xFFz\xE4\xB8", "a�z�"}, {"\xED\xA0\x80", "�"}, {"\xC0\x80", "��"},
      {"\xF0\x9F\x98", "�"}, {"\xE0\x80\x80", "���"}});
  ExpectFields("string", {{R"(a\|b)", "a|b"}, {R"(a\nb\r)", "a\nb\r"}, {R"(a\)", R"(a\)"},
      {R"(\\N)", R"(\N)"}, {R"(\N)", "NULL"}, {R"(a\\|b)", R"(a\)"}}, {{"escape.delim", "\\"}});
  ExpectFields("string", {{"\xD6\xD0", "中"}, {"\x81|x", "亅x"}, {"\xD6,", "�,"}},
      {{"serialization.encoding", "GBK"}});
  // clang-format on
}

TEST(DelimitedText, ReadsNestedValuesAsHive) {
  // clang-format off
  ExpectFields("array<string>", {{"", "[]"}, {",", "[,]"}, {"\\N", "NULL"}, {"\\N,a", "[NULL,a]"}});
  ExpectFields("map<string,string>", {{"", "{}"}, {"a", "{a:NULL}"}, {"a:1,a:2,b:3", "{a:1,b:3}"},
      {"\\N:1,b:\\N", "{b:NULL}"}, {"a:1:2,:x,c:", "{a:1:2,:x,c:}"}});
  ExpectFields("map<int,int>", {{"1:1,01:2,x:3,2", "{1:1,2:NULL}"}});
  ExpectFields("struct<a:string,b:string>", {{"", "(,NULL)"}, {"a,b,c", "(a,b)"}});
  ExpectFields("struct<a:string,b:string>", {{"a,b,c|d", "(a,b,c|d)"}},
      {{"serialization.last.column.takes.rest", "true"}});
  ExpectFields("array<array<string>>", {{"a:b,,\\N", "[[a,b],[],NULL]"}});
  // clang-format on
}

TEST(DelimitedText, ALargeMapKeepsEachKeyOnce) {
  std::vector<std::string> entries;
  for (int i = 0; entries.size() < 40; ++i) entries.push_back(fmt::format("{0}:{0}", i));
  const std::string once = Join(entries, ",");
  ExpectFields("map<int,int>", {{once + ",39:0,0:1,20:2", '{' + once + '}'}});
}

TEST(DelimitedText, ASeparatorAboveAsciiLeavesValidStrings) {
  EXPECT_EQ(Delimited("a:string,b:string", {{"field.delim", "-2"}}).Read("中\xFE文"),
            Rows{"中|文"});
  EXPECT_EQ(Delimited("a:string,b:string", {{"field.delim", "-72"}}).Read("中"), Rows{"�|�"});
}

TEST(Lines, EndAtAnyLineBreakAndLoseTheByteOrderMark) {
  EXPECT_EQ(Delimited("a:int,b:string")
                .Read("\xEF\xBB\xBF"
                      "1|a\r\n2|b\r3\n\n4|d|extra"),
            (Rows{"1|a", "2|b", "3|NULL", "NULL|NULL", "4|d"}));
}

TEST(Lines, AnyRangesTogetherGiveEachRowOnce) {
  for (int round = 0; round < FuzzRounds(20); ++round) {
    std::mt19937 random(round);
    std::string text;
    while (text.size() < 40) text += "ab|\r\n\n"[random() % 6];
    TestFile file =
        Delimited("a:string,b:string", {{"skip.header.line.count", std::to_string(random() % 4)}});
    const Rows whole = file.Read(text);
    for (const int step : {1, 2, 7}) EXPECT_EQ(file.ReadInSteps(step), whole) << Printable(text);
  }
}

TEST(Lines, HeaderAndFooterAreSkippedAcrossBlocks) {
  Rows rows;
  for (int i = 0; rows.size() < 3000; ++i) rows.push_back(std::string(i % 500, 'x') + '.');
  rows[1500] = std::string(700'000, 'y');
  TestFile file =
      Delimited("a:string", {{"skip.header.line.count", "1200"}, {"skip.footer.line.count", "99"}});
  EXPECT_EQ(file.Read(Join(rows, "\r\n")), Rows(rows.begin() + 1200, rows.end() - 99));
  EXPECT_EQ(file.Read("too\nshort\n"), Rows{});
}

TEST(Lines, CharactersSurviveBlockBoundariesInOtherEncodings) {
  std::string gbk = "x";
  std::string utf8 = "x";
  for (int i = 0; i < 100'000; ++i) {
    gbk += "\xD6\xD0";
    utf8 += "中";
  }
  EXPECT_EQ(Delimited("a:string", {{"serialization.encoding", "gbk"}}).Read(gbk), Rows{utf8});
  EXPECT_EQ(Delimited("a:string", {{"serialization.encoding", "UTF-16"}})
                .Read({"\xFF\xFE\x0A\x4E\n\0z\0", 8}),
            (Rows{"上", "z"}));
}

TEST(Lines, WhatCannotBeReadIsRefusedByName) {
  const auto read = [](Properties properties, std::string_view bytes) {
    return [properties = std::move(properties), bytes] {
      Delimited("a:timestamp", properties).Read(bytes);
    };
  };
  EXPECT_THAT(read({}, "\xFF\xFEz"),
              FailsWith("/rows: the table holds text, but this file is UTF-16"));
  EXPECT_THAT(read({}, "\x1F\x8B\x08"), FailsWith("ends in .gz"));
  EXPECT_THAT(read({{"serialization.encoding", "klingon"}}, "a"), FailsWith("klingon"));
  EXPECT_THAT(read({{"timestamp.formats", "xxxx-ww"}}, "a"), FailsWith("the letter x"));
  EXPECT_THAT(read({{"skip.header.line.count", "one"}}, "a"), FailsWith("not a number"));
  EXPECT_THAT(read({{"textinputformat.record.delimiter", ";"}}, "a"), FailsWith("not supported"));
}

}  // namespace
}  // namespace forage
