#include "formats/reading.h"

namespace forage {
namespace {

TestFile OpenX(const std::string& columns, Properties properties = {}) {
  return {FileFormat::kOpenXJson, columns, std::move(properties)};
}

TestFile HCatalog(const std::string& columns) { return {FileFormat::kHCatalogJson, columns}; }

TEST(Json, KeysMatchInAnyCaseAndNumbersStayExact) {
  for (const FileFormat format : {FileFormat::kOpenXJson, FileFormat::kHCatalogJson}) {
    TestFile file(format, "curesnum:bigint,s:string,m:decimal(38,2),home:struct<zip:int>");
    EXPECT_EQ(
        file.Read(R"({"curesNum":9007199254740993,"S":12345678901234567890.10,)"
                  R"("m":123456789012345678901234567890.125,"x":[{}],"Home":{"ZIP":5}}})"
                  "\n{}\n"
                  R"({"s":"\u4e2d\ud83d\ude00\ud83d\n\/","home":null})"),
        (Rows{"9007199254740993|12345678901234567890.10|123456789012345678901234567890.13|(5)",
              "NULL|NULL|NULL|NULL", "NULL|中😀?\n/|NULL|NULL"}));
  }
}

TEST(OpenXJson, TakesLenientSyntax) {
  EXPECT_EQ(OpenX("a:int,b:string,c:array<int>")
                .Read("{a=>0x1F; 'b' = two words ,c:[1,,3,],} trailing\n\nnot json\n[1,TRUE,5]"),
            (Rows{"31|two words|[1,NULL,3]", "NULL|NULL|NULL", "NULL|NULL|NULL", "1|true|[5]"}));
}

TEST(OpenXJson, ShowsContainersAndMapsAsTheSerDeDoes) {
  EXPECT_EQ(OpenX("s:string,m:map<string,int>,t:struct<a:int>")
                .Read(R"({"s": {"K": [1, true, null, "x\""]}, "m": {"Ä": 1}, "t": ""})"),
            Rows{R"({"k":["1",true,null,"x\""]}|{ä:1}|NULL)"});
}

TEST(OpenXJson, FollowsItsProperties) {
  EXPECT_EQ(OpenX("ts:int,a_b:int", {{"mapping.ts", "TimeStamp"}, {"dots.in.keys", "true"}})
                .Read(R"({"timestamp":1,"ts":2,"a.b":3})"),
            Rows{"1|3"});
  EXPECT_EQ(OpenX("a:int,b:int", {{"case.insensitive", "false"}, {"mapping.b", "A"}})
                .Read(R"({"a":1,"A":2})"),
            Rows{"1|2"});
  EXPECT_EQ(OpenX("a:int,b:int", {{"ignore.malformed.json", "true"}})
                .Read("{\"a\":1,\"b\"\n{\"a\":1.5,\"b\":2}"),
            (Rows{"NULL|NULL", "NULL|2"}));
}

TEST(OpenXJson, ReadsTimestampsOfEveryForm) {
  TestFile file = OpenX("t:timestamp");
  file.layout.timezone = "Asia/Shanghai";
  EXPECT_EQ(
      file.Read("{t:'2021-03-05 01:02:03.5'}\n{t:'2021-03-05T01:02:03.250Z'}\n"
                "{t:'2021-03-05T01:02:03-05:00'}\n{t:1614906123}\n{t:1614906123456}\n{t:1.5}"),
      (Rows{"2021-03-05 01:02:03.5", "2021-03-05 01:02:03.25", "2021-03-05 06:02:03",
            "2021-03-05 09:02:03", "2021-03-05 09:02:03.456", "1970-01-01 08:00:01.5"}));
}

TEST(OpenXJson, InstantsFollowAChangeOfTheClocks) {
  TestFile file = OpenX("t:timestamp");
  file.layout.timezone = "Europe/Berlin";
  EXPECT_EQ(file.Read("{t:1616893199}\n{t:1616893200}"),
            (Rows{"2021-03-28 01:59:59", "2021-03-28 03:00:00"}));
}

TEST(OpenXJson, AFaultNamesItsFileAndLine) {
  TestFile file = OpenX("a:int");
  EXPECT_THAT([&] { file.Read("{a:1}\n{a:2,A:3}"); }, FailsWith("same key twice"));
  EXPECT_THAT([&] { file.Read("{a:" + std::string(100'000, '[')); }, FailsWith("1,000 levels"));
  const auto names_the_place = testing::AllOf(FailsWith("/rows"), FailsWith("line 3"),
                                              FailsWith("column a: 'x' cannot be read as int"));
  EXPECT_THAT([&] { file.Read("{a:1}\r\n{a:2}\r\n{a:x}\r\n"); }, names_the_place);
  EXPECT_THAT([&] { file.ReadRange(8, 100); }, names_the_place);
}

TEST(HCatalogJson, IsStrict) {
  TestFile file = HCatalog("a:int,m:map<string,int>");
  EXPECT_EQ(file.Read(R"({"_col0":1.9e1,"m":{"K":1,"k":2,"K":3}})"), Rows{"19|{k:2,K:3}"});
  for (const char* line : {"{a:1}", R"({"a":1,})", R"({"a":TRUE})", R"({"a":1)", R"({"a":"\'"})"}) {
    EXPECT_THAT([&] { file.Read(line); }, FailsWith("line 1: malformed JSON")) << line;
  }
  EXPECT_THAT([&] { file.Read("{}\n\nx\n"); }, FailsWith("line 3: it starts no JSON object"));
  EXPECT_THAT([&] { file.Read(R"({"m":[1]})"); }, FailsWith("cannot be read as map"));
}

TEST(HCatalogJson, TakesWhatOtherProgramsWrite) {
  EXPECT_EQ(HCatalog("d:double,t:timestamp")
                .Read("\n{\"d\":-Infinity,\"t\":\"2021-03-05T01:02:03\"}\n \n\n"),
            Rows{"-Infinity|2021-03-05 01:02:03"});
}

// The expected rows are those of Hive 2.3.9.
TEST(OpenCsv, SplitsLinesAsHive) {
  TestFile file(FileFormat::kOpenCsv, "a:string,b:string,c:string");
  for (const auto& [line, row] :
       std::vector<std::pair<std::string, std::string>>{{"", "NULL|NULL|NULL"},
                                                        {"a,", "a||NULL"},
                                                        {R"(a,"b)", "a|NULL|NULL"},
                                                        {R"("a" ,  "b", c )", "a |b| c "},
                                                        {R"(a"b"c,d)", R"(ab"c|d|NULL)"},
                                                        {R"(ab"c,d"e,f)", R"(abc,d"e|f|NULL)"},
                                                        {R"(a\b,"c\d","e\\f")", R"(ab|cd|e\f)"},
                                                        {R"(a\"b,c)", R"(a"b|c|NULL)"},
                                                        {R"("a""","""","")", R"(a"|"|)"},
                                                        {R"( "a",b)", " a|b|NULL"},
                                                        {R"(   "a",b)", "a|b|NULL"},
                                                        {R"(x,a"b",c)", R"(x|a"b|c)"},
                                                        {R"(a,b,c,d,"e)", "a|b|c"}}) {
    EXPECT_EQ(file.Read(line + '\n'), Rows{row}) << line;
  }
}

TEST(OpenCsv, TakesOtherCharacters) {
  TestFile file(FileFormat::kOpenCsv, "a:string,b:string",
                {{"separatorChar", "，"}, {"escapeChar", "#"}});
  EXPECT_EQ(file.Read(R"(甲！\，"c#"，d")"), Rows{R"(甲！\|c"，d)"});
  file.layout.properties["quoteChar"] = "#";
  EXPECT_THAT([&] { file.Read("a"); }, FailsWith("must all differ"));
}

TEST(RegexSerDe, ReadsEachGroupAsAColumn) {
  TestFile file(
      FileFormat::kRegex, "a:int,b:boolean,c:string",
      {{"input.regex", R"((\S+) (\w+)(?: x(.*))?)"}, {"input.regex.case.insensitive", "true"}});
  EXPECT_EQ(file.Read("1 TRUE X中\n1.5 no\n1 true tail"),
            (Rows{"1|true|中", "NULL|false|NULL", "NULL|NULL|NULL"}));
  file.layout.properties["input.regex"] = "(a)";
  EXPECT_THAT([&] { file.Read("a"); }, FailsWith("has 1 group, but the table has 3 columns"));
  file.layout.format.serde = "org.apache.hadoop.hive.contrib.serde2.RegexSerDe";
  file.layout.properties["input.regex"] = "(.)";
  EXPECT_EQ(file.Read("7"), Rows{"7|NULL|NULL"});
}

}  // namespace
}  // namespace forage
