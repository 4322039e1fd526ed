#include <SQLiteCpp/Database.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/text.h"
#include "catalog/partition_values.h"
#include "catalog/sqlite_catalog.h"
#include "storage/local_file_system.h"
#include "support/errors.h"
#include "support/temporary_folder.h"

namespace forage {

TEST(Catalog, AppliesAllChangesOrNone) {
  const TemporaryFolder folder;
  LocalFileSystem files(folder.path() / "fs");
  const auto catalog = OpenSqliteCatalog(folder.path() / "catalog.db", Path(), files);
  const PutTable orders{{.name = {"default", "orders"}, .location = Path::Parse("/\xB2\xE2")}};
  const PutTable homeless{{.name = {"missing", "t"}}};
  EXPECT_THAT(([&] { catalog->Apply({orders, homeless}); }), FailsWith("no database"));
  EXPECT_TRUE(catalog->ListTables("default").empty());

  catalog->Apply({orders});
  EXPECT_EQ(catalog->GetTable(orders.table.name).location, orders.table.location);
  EXPECT_THAT([&] { catalog->GetTable(TableName::Parse("ordres")); },
              FailsWith("did you mean 'orders'?"));
}

TEST(Catalog, RefusesANewerFormat) {
  const TemporaryFolder folder;
  LocalFileSystem files(folder.path() / "fs");
  const std::string file = folder.path() / "catalog.db";
  OpenSqliteCatalog(file, Path(), files);
  SQLite::Database(file, SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 99");
  EXPECT_THAT([&] { OpenSqliteCatalog(file, Path(), files); }, FailsWith("upgrade forage"));
}

TEST(Catalog, ItsIndexMissesNoPartitionThatAListingFinds) {
  const TemporaryFolder folder;
  LocalFileSystem files(folder.path() / "fs");
  const auto catalog = OpenSqliteCatalog(":memory:", Path(), files);
  Table table{.name = {"default", "t"},
              .partition_columns = {{"p", {TypeKind::kInt}}, {"q", {TypeKind::kString}}},
              .location = Path::Parse("/t")};
  catalog->Apply({PutTable{table}});
  std::mt19937 random(5);
  const auto pick = [&](const std::vector<std::string>& texts) {
    return texts[random() % texts.size()];
  };
  const auto some_values = [&]() -> PartitionValues {
    return {pick({"1", "01", "+1", "10", "11", "2", "x", "1.0"}),
            pick({"a", "a\"", "a,", "a/b", "%41", "ab", "", "湖"})};
  };
  const auto some_folder = [&] {
    PartitionValues values = some_values();
    values.resize(random() % 3);
    return Path::Parse(pick({"/t", "/t", "/u"})) / PartitionName(table.partition_columns, values);
  };
  int narrowed = 0;
  for (int round = 0; round < 300; ++round) {
    const PartitionValues values = some_values();
    const Path usual = table.location / PartitionName(table.partition_columns, values);
    if (round % 40 == 39) {
      table.partition_columns[0].type = ParseHiveType(pick({"int", "char(3)", "decimal(4,1)"}));
      table.location = Path::Parse(pick({"/t", "/u"}));
      catalog->Apply({PutTable{table}});
    } else if (random() % 4 == 0) {
      catalog->Apply({DropPartition{table.name, values}});
    } else {
      catalog->Apply({PutPartition{
          table.name, {.values = values, .location = random() % 8 == 0 ? some_folder() : usual}}});
    }

    const Schema& columns = table.partition_columns;
    PartitionValues leading = some_values();
    leading.resize(1 + random() % 2);
    const Path place = some_folder();
    const auto under = catalog->PartitionValuesUnder(table, leading);
    const auto odd = catalog->OddlySpelledPartitions(table);
    const std::vector<Partition> within = catalog->PartitionsWithin(table, {place});
    const std::vector<Partition> all = catalog->ListPartitions(table.name);
    for (const Partition& partition : all) {
      const PartitionValues normal = NormalPartitionValues(columns, partition.values);
      const PartitionValues wanted = NormalPartitionValues(columns, leading);
      ASSERT_GE(std::ranges::count(under, partition.values),
                std::equal(wanted.begin(), wanted.end(), normal.begin()) ? 1 : 0);
      ASSERT_EQ(std::ranges::count(odd, partition.values),
                UsualSpelling(columns, partition.values) != partition.values ? 1 : 0);
      ASSERT_GE(std::ranges::count(within, partition.values, &Partition::values),
                place.Contains(partition.location) ? 1 : 0);
    }
    std::size_t visited = 0;
    catalog->AnyPartition(table.name, [&](const Partition&) { return ++visited == 0; });
    ASSERT_EQ(visited, all.size());
    narrowed += under.size() < all.size() && within.size() < all.size() ? 1 : 0;
  }
  EXPECT_GT(narrowed, 100);
}

TEST(PartitionName, AnyBytesGiveOneFolderNameThatReadsBack) {
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    std::string value(1 + random() % 6, '\0');
    for (char& byte : value)
      byte = random() % 2 == 0 ? "%2F/="[random() % 5] : static_cast<char>(random());
    const std::string name = EscapePathName(value);
    ASSERT_EQ(name.find_first_of(std::string("/=\0", 3)), std::string::npos);
    ASSERT_EQ(PercentDecode(name), value);
  }
}

}  // namespace forage
