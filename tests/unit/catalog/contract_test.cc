// What every catalog promises. It runs on SQLite, or on the Metastore that CONTRACT_CATALOG names.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "base/environment.h"
#include "catalog/metastore/metastore_catalog.h"
#include "catalog/sqlite_catalog.h"
#include "storage/local_file_system.h"
#include "support/errors.h"
#include "support/shown_rows.h"
#include "support/temporary_folder.h"

namespace forage {

class CatalogContract : public testing::Test {
 protected:
  using Values = std::vector<std::vector<std::string>>;

  CatalogContract() { catalog->Apply({PutDatabase{database}}); }

  std::unique_ptr<Catalog> Open() {
    const Settings settings = {.catalog = VariableOrEmpty("CONTRACT_CATALOG")};
    if (!settings.catalog.empty()) return OpenMetastoreCatalog(settings, files);
    return OpenSqliteCatalog(folder.path() / "catalog.db", Path(), files);
  }

  Table NewTable(const std::string& name, const std::string& keys = "") const {
    return {.name = {database.name, name},
            .columns = SchemaOf("id:bigint,tags:map<string,array<decimal(10,2)>>"),
            .partition_columns = keys.empty() ? Schema() : SchemaOf(keys),
            .format = StorageFormat::Of(FileFormat::kText),
            .location = database.location / name};
  }

  static PutPartition Put(const Table& table, const std::vector<std::string>& values) {
    return {table.name,
            {values, table.columns, table.format,
             table.location / PartitionName(table.partition_columns, values)}};
  }

  // All that the test's database holds, but for the properties that a server adds.
  std::string Contents() {
    const auto counted = [](const std::optional<Statistics>& statistics) {
      return statistics ? statistics->rows : -1;
    };
    std::string text;
    for (const SurveyedTable& entry : catalog->SurveyTables(database.name)) {
      const Table& table = entry.table;
      text +=
          fmt::format("{} {} {} {}\n", table.name.table, table.columns.size(),
                      FindProperty(table.properties, "a").value_or(""), counted(table.statistics));
      for (const Partition& partition : catalog->ListPartitions(table.name)) {
        text += fmt::format(" {} {}\n", partition.location.Name(), counted(partition.statistics));
      }
    }
    return text;
  }

  const TemporaryFolder folder;
  LocalFileSystem files{folder.path()};
  const std::unique_ptr<Catalog> catalog = Open();
  Database database = {.name = fmt::format("db{}", std::random_device()()),
                       .location = Path::Parse("/a db")};
};

TEST_F(CatalogContract, KeepsDatabases) {
  EXPECT_THAT(catalog->ListDatabases(), testing::IsSupersetOf({database.name, {"default"}}));
  database.properties = {{"owner", "数据"}};
  catalog->Apply({PutDatabase{database}});
  EXPECT_EQ(Open()->GetDatabase(database.name).properties, database.properties);
  EXPECT_EQ(Open()->GetDatabase(database.name).location, database.location);
  EXPECT_EQ(Open()->ControlFolder(), catalog->ControlFolder());

  catalog->Apply({DropDatabase{database.name}});
  EXPECT_FALSE(catalog->FindDatabase(database.name));
  EXPECT_FALSE(catalog->FindTable({database.name, "t"}));
  EXPECT_TRUE(catalog->ListTables(database.name).empty());
  EXPECT_TRUE(catalog->ListPartitions({database.name, "t"}).empty());
}

TEST_F(CatalogContract, KeepsEveryPartOfATableThroughEachKind) {
  Table table = NewTable("t");
  table.columns[0].comment = "编号";
  table.format.serde_properties = {{"field.delim", "\x01"}};
  for (const TableKind kind : {TableKind::kManaged, TableKind::kExternal, TableKind::kManaged}) {
    table.kind = kind;
    table.properties = {{"comment", "of kind " + std::to_string(static_cast<int>(kind))}};
    table.statistics =
        kind == TableKind::kManaged ? std::optional(Statistics{5, 1, 9}) : std::nullopt;
    table.columns.push_back({fmt::format("c{}", table.columns.size()), {TypeKind::kDate}});
    catalog->Apply({PutTable{table}});

    const Table found = Open()->GetTable(table.name);
    EXPECT_EQ(found.kind, kind);
    EXPECT_EQ(found.columns, table.columns);
    EXPECT_EQ(found.format, table.format);
    EXPECT_EQ(found.location, table.location);
    EXPECT_EQ(found.properties, table.properties);
    EXPECT_EQ(found.statistics.value_or(Statistics{-1}).rows, table.statistics ? 5 : -1);
  }
}

TEST_F(CatalogContract, KeepsFunctionsUntilTheirDatabaseGoes) {
  FunctionDefinition function = {database.name,
                                 "f",
                                 "a.B",
                                 {{ResourceKind::kJar, "hdfs:///a.jar"},
                                  {ResourceKind::kArchive, "file:///b.zip"},
                                  {ResourceKind::kFile, "file:///c"}}};
  EXPECT_FALSE(catalog->FindFunction(database.name, "f"));
  for (const char* class_name : {"a.B", "a.B", "a.C"}) {
    function.class_name = class_name;
    catalog->Apply({PutFunction{function}, PutFunction{{database.name, "e", "a.E"}}});
    EXPECT_EQ(Open()->FindFunction(database.name, "f"), function);
  }
  EXPECT_THAT(catalog->ListFunctions(database.name), testing::ElementsAre("e", "f"));
  catalog->Apply({DropFunction{database.name, "e"}, DropFunction{database.name, "none"}});
  EXPECT_THAT(catalog->ListFunctions(database.name), testing::ElementsAre("f"));
  catalog->Apply({DropDatabase{database.name}});
  EXPECT_TRUE(catalog->ListFunctions(database.name).empty());
}

TEST_F(CatalogContract, KeepsViews) {
  Table view = {
      .name = {database.name, "v"}, .kind = TableKind::kView, .columns = SchemaOf("a:int")};
  for (const char* text : {"SELECT 1 a", "SELECT 2 a"}) {
    view.view_text = text;
    catalog->Apply({PutTable{view}});
    EXPECT_EQ(catalog->GetTable(view.name).view_text, text);
  }
  EXPECT_EQ(catalog->GetTable(view.name).kind, TableKind::kView);
  EXPECT_FALSE(catalog->SurveyTables(database.name).at(0).has_folder);
}

TEST_F(CatalogContract, KeepsAnyPartitionValue) {
  const Table table = NewTable("t", "a:string,b:string");
  const Values values = {{"10", "A"},
                         {"10", "a"},
                         {"9", "%2F +#"},
                         {"a/b", "="},
                         {"x", "2020-01-01 00:00:00"},
                         {"湖北", "__HIVE_DEFAULT_PARTITION__"}};
  std::vector<CatalogChange> changes = {PutTable{table}};
  for (const auto& one : values) changes.emplace_back(Put(table, one));
  catalog->Apply(changes);

  EXPECT_EQ(catalog->ListPartitionValues(table.name), values);
  for (const auto& one : values) {
    const Partition found = catalog->FindPartition(table.name, one).value();
    EXPECT_EQ(found.location, Put(table, one).partition.location);
    EXPECT_EQ(*found.columns.get(), table.columns);
  }
  const auto some =
      catalog->FindPartitions(table.name, {values[3], {"no", "no"}, values[1], values[3]});
  ASSERT_EQ(some.size(), 2U);
  EXPECT_EQ(some[0].values, values[1]);
  catalog->Apply({DropPartition{table.name, values[2]}, DropPartition{table.name, values[3]}});
  EXPECT_EQ(catalog->ListPartitions(table.name).size(), 4U);
}

TEST_F(CatalogContract, ChangesCanBeRepeatedFromAnyPoint) {
  const Table old = NewTable("old", "p:int");
  const Table again = NewTable("again", "p:int");
  const Table remade = NewTable("again", "q:string");
  const Table renamed = NewTable("renamed", "p:int");
  const std::vector<CatalogChange> changes = {
      PutTable{renamed},   Put(renamed, {"1"}),   DropPartition{old.name, {"1"}},
      DropTable{old.name}, DropTable{again.name}, PutTable{remade},
      Put(remade, {"x"})};
  for (auto stop = changes.begin();; ++stop) {
    catalog->Apply({DropTable{renamed.name}, DropTable{again.name}, PutTable{old}, Put(old, {"1"}),
                    PutTable{again}, Put(again, {"2"})});
    catalog->Apply({changes.begin(), stop});
    Open()->Apply(changes);
    ASSERT_EQ(Contents(), "again 2  -1\n q=x -1\nrenamed 2  -1\n p=1 -1\n");
    if (stop == changes.end()) break;
  }
}

TEST_F(CatalogContract, ARefusedChangeUndoesThoseBeforeIt) {
  Table kept = NewTable("kept", "p:int");
  const Table remade = NewTable("remade", "p:int");
  PutPartition counted = Put(kept, {"1"});
  counted.partition.statistics = {7, 1, 1};
  catalog->Apply({PutTable{kept}, counted, Put(kept, {"2"}), PutTable{remade}, Put(remade, {"1"})});
  const std::string before = Contents();

  kept.properties["a"] = "changed";
  Table homeless = NewTable("t");
  homeless.name.database = "zz_missing";
  const std::vector<CatalogChange> changes = {PutTable{kept},
                                              Put(kept, {"1"}),
                                              DropPartition{kept.name, {"2"}},
                                              Put(kept, {"3"}),
                                              PutTable{NewTable("new")},
                                              DropTable{remade.name},
                                              PutTable{NewTable("remade")},
                                              PutTable{homeless}};
  EXPECT_THAT([&] { catalog->Apply(changes); }, FailsWith("zz_missing"));
  EXPECT_EQ(Contents(), before);
}

TEST_F(CatalogContract, NeverTouchesFiles) {
  const Table table = NewTable("t", "p:int");
  const Path file = table.location / "p=1/data";
  files.MakeFolders(file.Parent());
  files.Append(file, "rows");
  const std::vector<CatalogChange> create = {PutTable{table}, Put(table, {"1"})};
  catalog->Apply(create);
  catalog->Apply({DropPartition{table.name, {"1"}}});
  catalog->Apply(create);
  catalog->Apply({DropTable{table.name}, DropDatabase{database.name}});
  EXPECT_EQ(files.ReadAll(file), "rows");
}

}  // namespace forage
