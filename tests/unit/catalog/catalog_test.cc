#include <SQLiteCpp/Database.h>
#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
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
