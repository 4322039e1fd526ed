#include "warehouse/table_scan.h"

#include <gmock/gmock.h>

#include <fstream>

#include "storage/local_file_system.h"
#include "support/errors.h"
#include "support/shown_rows.h"
#include "support/temporary_folder.h"

namespace forage {
namespace {

class Scan : public testing::Test {
 protected:
  Scan() {
    read.table = {.name = {"default", "t"},
                  .columns = SchemaOf("id:int,name:string"),
                  .format = StorageFormat::Of(FileFormat::kText),
                  .location = Path::Parse("/no-such-folder/t")};
    read.table.format.serde_properties["field.delim"] = ",";
  }

  void Put(const std::string& name, std::string_view bytes) {
    files.MakeFolders((read.table.location / name).Parent());
    files.Append(read.table.location / name, bytes);
  }

  Partition& AddPartition(const std::string& name, std::vector<std::string> values) {
    return read.partitions.emplace_back(std::move(values), read.table.columns, read.table.format,
                                        read.table.location / name);
  }

  static Rows RowsOf(TableScan& scan) {
    Rows rows;
    for (std::size_t split = 0; split < scan.SplitCount(); ++split) {
      const auto reader = scan.OpenSplit(split);
      while (const Batch batch = reader->Next()) AddShownRows(scan.schema(), *batch, rows);
    }
    return rows;
  }

  Rows Read(std::vector<std::string> columns) {
    read.columns = std::move(columns);
    TableScan scan(files, read);
    return RowsOf(scan);
  }

  static Path WrittenByHive(const std::string& name) {
    return Path::OnMachine(FORAGE_TESTS_FOLDER) / "hive-cases/written-by-hive" / name;
  }

  TemporaryFolder folder;
  LocalFileSystem files{folder.path() / "fs"};
  TableRead read;
};

TEST_F(Scan, ReadsFoldersRecursivelyAndSkipsWhatIsNoData) {
  EXPECT_EQ(Read({"id"}), Rows{});
  Put("2012/01/b", "2,two\n");
  Put("2011", "1,one\n");
  for (const char* name : {"_SUCCESS", ".a.crc", "_tmp/x", "a.lzo.index"}) Put(name, "9,no\n");
  Put("empty.gz", "");
  EXPECT_EQ(Read({"NAME", "id", "INPUT__FILE__NAME", "id"}),
            (Rows{"one|1|/no-such-folder/t/2011|1", "two|2|/no-such-folder/t/2012/01/b|2"}));
  EXPECT_EQ(Read({}).size(), 2U);
  EXPECT_THAT([&] { Read({"nam"}); }, FailsWith("did you mean 'name'"));
}

TEST_F(Scan, ALocationMayBeAFileOrAPattern) {
  Put("a1", "1\n");
  Put("a2/x", "2\n");
  Put("b", "3\n");
  const Path table = read.table.location;
  read.table.location = table / "b";
  EXPECT_EQ(Read({"id"}), Rows{"3"});
  read.table.location = table / "a*";
  EXPECT_EQ(Read({"id"}), (Rows{"1", "2"}));
}

TEST_F(Scan, SaysWhenTheFilesAreOnTheMachine) {
  std::ofstream(folder.path() / "rows") << "1,one\n";
  read.table.location = Path::Parse((folder.path() / "rows").string());
  EXPECT_THAT([&] { Read({"id"}); }, FailsWith("set the location to 'file://"));
}

TEST_F(Scan, OldPartitionsKeepTheirOwnColumnsAndFormats) {
  read.table.partition_columns = SchemaOf("day:date,city:string");
  AddPartition("old", {"2021-03-01", "a/b"});
  Put("old/x", "007,one,unseen\n3000000000,big\n");
  AddPartition("hive", {"2021-03-02", "x"}) = {{"2021-03-02", "x"},
                                               SchemaOf("id:int,s:string"),
                                               StorageFormat::Of(FileFormat::kParquet),
                                               WrittenByHive("parquet_primitives")};
  read.table.columns = SchemaOf("id:bigint,label:string,added:int");
  AddPartition("new", {std::string(kDefaultPartitionValue), std::string(kDefaultPartitionValue)});
  Put("new/x", "3000000000,big,5\n");
  EXPECT_EQ(
      Read(AllColumnNames(read.table)),
      (Rows{"7|one|NULL|2021-03-01|a/b", "NULL|big|NULL|2021-03-01|a/b",
            "1|plain|NULL|2021-03-02|x", "2|数据仓库|NULL|2021-03-02|x", "3|NULL|NULL|2021-03-02|x",
            "4||NULL|2021-03-02|x", "3000000000|big|5|NULL|__HIVE_DEFAULT_PARTITION__"}));
}

TEST_F(Scan, HivesThreeFormatsGiveTheSameRows) {
  const auto rows = [&](FileFormat format, const std::string& sample) {
    read.table.format = StorageFormat::Of(format);
    read.table.location = WrittenByHive(std::string(FormatName(format)) + sample);
    read.timezone = "UTC";
    EXPECT_EQ(Read({}).size(), Read({"id"}).size());
    return Read(AllColumnNames(read.table));
  };
  for (const auto& [sample, columns, first_row] : std::vector<std::array<std::string, 3>>{
           {"_primitives",
            "id:int,ti:tinyint,si:smallint,bi:bigint,f:float,d:double,m:decimal(9,2),"
            "wide:decimal(38,10),b:boolean,s:string,v:varchar(6),c:char(4),bin:binary,dt:date,"
            "ts:timestamp",
            "|2021-03-15|2021-03-15 01:02:03.123456789"},
           {"_complex",
            "id:int,tags:array<string>,counts:map<string,int>,home:struct<city:string,zip:int>,"
            "lines:array<struct<sku:string,price:decimal(6,2)>>,grid:map<int,array<double>>",
            "1|[a,b]|{a:5,b:1}|(Oslo,5)|[(Oslo,1.25),(last,1.25)]|{1:[0.5,2.5]}"}}) {
    read.table.columns = SchemaOf(columns);
    const Rows text = rows(FileFormat::kText, sample);
    EXPECT_THAT(text, testing::Contains(testing::EndsWith(first_row)));
    EXPECT_EQ(rows(FileFormat::kParquet, sample), text);
    EXPECT_EQ(rows(FileFormat::kOrc, sample), text);
  }
}

TEST_F(Scan, ALargeFileIsSplitAndEstimated) {
  std::string text;
  for (int id = 10'000; id < 30'000; ++id)
    text += std::to_string(id) + ',' + std::string(993, 'x') + '\n';
  Put("large", text);
  read.columns = {"id"};
  TableScan scan(files, read);
  EXPECT_EQ(scan.SplitCount(), 2U);
  EXPECT_EQ(scan.EstimatedRows(), 20'000);
  const Rows rows = RowsOf(scan);
  ASSERT_EQ(rows.size(), 20'000U);
  EXPECT_EQ(std::ranges::adjacent_find(rows, std::greater_equal()), rows.end());
}

TEST_F(Scan, NotesTextThatIsNotUtf8) {
  Put("gbk", "1,\xD6\xD0\n");
  read.columns = {"name"};
  TableScan scan(files, read);
  EXPECT_EQ(RowsOf(scan), Rows{"��"});
  EXPECT_THAT(scan.Notes(),
              testing::ElementsAre(testing::HasSubstr("/t/gbk holds text that is not")));
}

TEST_F(Scan, RefusesACopyOfATransactionalTablesFolders) {
  Put("base_2021/000000_0", "1,a\n");
  EXPECT_EQ(Read({"id"}), Rows{"1"});
  Put("delta_0000001_0000001_0000/000000_0", "2,b\n");
  EXPECT_THAT([&] { Read({}); }, FailsWith("(ACID)"));
}

}  // namespace
}  // namespace forage
