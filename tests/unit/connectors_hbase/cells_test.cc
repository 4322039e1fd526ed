#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "base/text.h"
#include "connectors/hbase/cells/row_decoder.h"
#include "connectors/hbase/cells/row_packer.h"
#include "formats/text/delimited_values.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"
#include "support/shown_rows.h"

namespace forage::hbase {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

ColumnMapping Mapped(const std::string& schema, const std::string& mapping, Properties more = {}) {
  more[kMappingProperty] = mapping;
  return ParseMapping(SchemaOf(schema), more);
}

// One row, from fields of delimited text whose nested values are parted by ; and =.
Batch RowOf(const Schema& schema, const std::vector<std::string>& fields) {
  DelimitedValues text({.layout = std::make_shared<FileLayout>(FileLayout{
                            .properties = {{"collection.delim", ";"}, {"mapkey.delim", "="}}})});
  BatchBuilder builder(schema);
  for (std::size_t i = 0; i < schema.size(); ++i) text.Append(fields[i], builder.columns()[i]);
  return builder.Finish(1);
}

struct Stored {
  std::string key;
  Rows cells;  // As "family:qualifier=value".
  std::string decoded;
};

Stored Store(const ColumnMapping& mapping, const std::vector<std::string>& fields) {
  const Batch batch = RowOf(mapping.schema, fields);
  const std::vector<ColumnView> columns = ViewColumns(mapping.schema, *batch);
  RowPacker packer(mapping, 1000, false);
  Stored stored{.key = std::string(packer.Key(columns, 0))};
  std::vector<CellView> cells;
  if (const std::string_view packed = packer.Pack(columns, 0); !packed.empty()) {
    packer.Unpack(stored.key, packed, [&](std::size_t family, const Cell& cell) {
      cells.push_back({mapping.families[family], cell.qualifier, cell.value, cell.timestamp});
      stored.cells.push_back(mapping.families[family] + ':' + std::string(cell.qualifier) + '=' +
                             std::string(cell.value));
    });
  }
  std::vector<std::size_t> all(mapping.schema.size());
  std::iota(all.begin(), all.end(), 0);
  RowDecoder decoder(mapping, all);
  decoder.Append(stored.key, cells);
  Rows rows;
  AddShownRows(mapping.schema, *decoder.Finish(), rows);
  stored.decoded = rows.at(0);
  return stored;
}

TEST(Mapping, ByDefaultNumbersTheColumnsWhichSortAsBytes) {
  const ColumnMapping mapping = ParseMapping(
      SchemaOf("k:int,a:int,b:int,c:int,d:int,e:int,f:int,g:int,h:int,i:int,j:int"), {});
  const Stored stored = Store(mapping, Split("0,1,2,\\N,\\N,\\N,\\N,\\N,\\N,\\N,10", ','));
  EXPECT_THAT(stored.cells, ElementsAre("f:q1=1", "f:q10=10", "f:q2=2"));
  EXPECT_EQ(stored.decoded, "0|1|2|NULL|NULL|NULL|NULL|NULL|NULL|NULL|10");
}

TEST(Mapping, NamesWhatIsWrong) {
  for (const auto& [text, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {":key,f:a", "2 places, counting :key, for 3 columns: k, a, d"},
           {":key,a,f:d", "'a' for column a: it is not a place"},
           {":key,f:a:b,f:d", "is not a place"},
           {":key,:key,f:d", "stands twice"},
           {":key,f:,f:d", "a whole family needs a map"},
           {":key,f:a#x,f:d", "no storage type 'x'"},
           {":key,f:a#s:b,f:d", "one storage type"},
           {":key,f:a,f:d#b", "no binary form of a date"},
           {":key,f:a,:timestamp", "map a bigint or a timestamp"}}) {
    EXPECT_THAT([&] { Mapped("k:int,a:int,d:date", text); }, FailsWith(message)) << text;
  }
  EXPECT_THAT([] { Mapped("k:int", ":key"); }, FailsWith("no column beside the key"));
  EXPECT_THAT([] { Mapped("k:int,a:int", "f:a", {{"hbase.composite.key.class", "X"}}); },
              FailsWith("hbase.composite.key.class"));
}

TEST(Cells, AreTextAsInHive) {
  const Stored stored =
      Store(Mapped("a:boolean,k:bigint,b:double,c:decimal(5,2),d:timestamp,e:binary,f:char(3)",
                   "g:a, :key, f:b, f:c, f:d, f:e, f:f"),
            {"true", "-12", "1e10", "1.5", "2021-03-04 05:06:07.80", "AP8=", "湖"});
  EXPECT_EQ(stored.key, "-12");
  EXPECT_THAT(stored.cells, ElementsAre("f:b=1.0E10", "f:c=1.50", "f:d=2021-03-04 05:06:07.8",
                                        "f:e=AP8=", "f:f=湖  ", "g:a=true"));
  EXPECT_EQ(stored.decoded, "true|-12|1.0E10|1.50|2021-03-04 05:06:07.8|\0\xFF|湖"s);
}

TEST(Cells, AreBigEndianWhenBinary) {
  const Stored stored = Store(
      Mapped("k:int,a:boolean,b:tinyint,c:smallint,d:bigint,e:float,f:double,g:binary,h:date,i:int",
             "f:a,f:b,f:c,f:d,f:e,f:f,f:g,f:h,f:i#s", {{kStorageTypeProperty, "binary"}}),
      {"-2", "true", "-1", "258", "1", "1", "-2", "AP8=", "2021-03-04", "5"});
  EXPECT_EQ(stored.key, "\xFF\xFF\xFF\xFE");
  EXPECT_THAT(stored.cells, ElementsAre("f:a=\1", "f:b=\xFF", "f:c=\1\2", "f:d=\0\0\0\0\0\0\0\1"s,
                                        "f:e=\x3F\x80\0\0"s, "f:f=\xC0\0\0\0\0\0\0\0"s,
                                        "f:g=\0\xFF"s, "f:h=2021-03-04", "f:i=5"));
  EXPECT_EQ(stored.decoded, "-2|true|-1|258|1|1.0|-2.0|\0\xFF|2021-03-04|5"s);
}

TEST(Cells, OfAMapFillAFamily) {
  const std::string schema =
      "k:struct<a:int,b:string>,m:map<string,int>,t:map<string,string>,n:int";
  const Stored stored =
      Store(Mapped(schema, ":key,m:#s:b,t:x_.*,t:n"), {"1;b", "z=1;a=2;c=\\N", "x_2=b;x_1=", "3"});
  EXPECT_EQ(stored.key, "1\2b");
  EXPECT_THAT(stored.cells,
              ElementsAre("m:a=\0\0\0\2"s, "m:z=\0\0\0\1"s, "t:n=3", "t:x_1=", "t:x_2=b"));
  EXPECT_EQ(stored.decoded, "(1,b)|{a:2,z:1}|{x_1:,x_2:b}|3");

  const Stored hidden =
      Store(Mapped(schema, ":key,m:,t:x_.*,t:n", {{"hbase.columns.mapping.prefix.hide", "true"}}),
            {"1;b", "\\N", "1=a", "\\N"});
  EXPECT_THAT(hidden.cells, ElementsAre("t:x_1=a"));
  EXPECT_EQ(hidden.decoded, "(1,b)|{}|{1:a}|NULL");
  EXPECT_THAT([&] { Store(Mapped(schema, "m:,t:x_.*,t:n"), {"1;b", "", "y=1", "3"}); },
              FailsWith("column t: the key 'y' lacks the mapping's prefix 'x_'"));
  EXPECT_THAT([&] { Store(Mapped(schema, "m:,t:,t:n"), {"1;b", "", "n=4", "3"}); },
              FailsWith("column n: column t has another value for the same qualifier"));
}

TEST(Cells, TakeTheirTimestampFromAColumn) {
  const ColumnMapping mapping = Mapped("k:int,t:timestamp,a:int", ":key,:timestamp,f:a");
  EXPECT_EQ(Store(mapping, {"1", "2021-03-04 05:06:07.089", "2"}).decoded,
            "1|2021-03-04 05:06:07.089|2");
  EXPECT_EQ(Store(mapping, {"1", "\\N", "2"}).decoded, "1|1970-01-01 00:00:01|2");
  for (const char* time : {"1969-12-31 23:59:59", "2021-03-04 05:06:07.0891"})
    EXPECT_THAT([&] { Store(mapping, {"1", time, "2"}); },
                FailsWith("cannot be a cell's timestamp"));
}

TEST(Cells, OfAnotherTypeReadAsNull) {
  const ColumnMapping mapping = Mapped("k:int,a:int,b:int,c:string,d:string", "f:a,f:b#b,f:c,f:d");
  std::atomic<bool> met_invalid_text = false;
  RowDecoder decoder(mapping, {4, 3, 2, 1, 0}, &met_invalid_text);
  const std::vector<CellView> cells = {{"e", "a", "1"},
                                       {"f", "a", "x"},
                                       {"f", "b", "12345678"},
                                       {"f", "c", "\xFF"},
                                       {"f", "d", "\\N"}};
  decoder.Append("k", cells);
  Rows rows;
  AddShownRows(SchemaOf("d:string,c:string,b:int,a:int,k:int"), *decoder.Finish(), rows);
  EXPECT_THAT(rows, ElementsAre("\\N|\xEF\xBF\xBD|NULL|NULL|NULL"));
  EXPECT_TRUE(met_invalid_text);
}

TEST(Cells, OfAnyTextComeBackOrAreRefused) {
  const std::string schema = "k:string,s:string,a:array<string>,m:map<string,struct<x:string>>";
  std::mt19937 random(1);
  const auto text = [&] {
    std::string chosen = "t";
    for (int count = random() % 3; count > 0; --count) chosen += "\1\2\3\4\\Nn\n"[random() % 8];
    return chosen;
  };
  int stored = 0;
  for (int round = 0; round < FuzzRounds(500); ++round) {
    const bool escapes = round % 2 == 0;
    const ColumnMapping mapping =
        Mapped(schema, "f:s,f:a,g:", escapes ? Properties{{"escape.delim", "\\"}} : Properties{});
    const std::vector<std::string> fields = {text(), text(), text() + ";\\N;" + text(),
                                             text() + '=' + text()};
    Rows expected;
    AddShownRows(mapping.schema, *RowOf(mapping.schema, fields), expected);
    try {
      ASSERT_EQ(Store(mapping, fields).decoded, expected[0]);
      ++stored;
    } catch (const Error& error) {
      ASSERT_FALSE(escapes) << error.what();
      ASSERT_THAT(error.what(), testing::HasSubstr("holds a separator"));
    }
  }
  EXPECT_GT(stored, 0);
}

}  // namespace
}  // namespace forage::hbase
