#include "warehouse/native/row_changes.h"

#include <gmock/gmock.h>

#include "support/errors.h"
#include "support/temporary_folder.h"

namespace forage {
namespace {

// The table t has one file of two rows when its write opens.
class RowChangesOfAFolder : public testing::Test {
 protected:
  RowChangesOfAFolder() {
    files.MakeFolders(table.location);
    files.Append(file, "1\n2\n");
    write = OpenRowChanges(context, transaction, {.table = table, .changes_rows = true});
  }

  TemporaryFolder home;
  Warehouse warehouse{DefaultSettings(home.path())};
  FileSystem& files = warehouse.files();
  Table table = {.name = {"default", "t"},
                 .columns = {{"id", {TypeKind::kInt}}},
                 .format = StorageFormat::Of(FileFormat::kText),
                 .location = Path::Parse("/tables/t")};
  Path file = table.location / "a";
  Properties script_settings;
  StoreContext context = {warehouse, warehouse.settings(), script_settings};
  Transaction transaction{warehouse.store(), {TableResource(table.name)}, {}};
  std::unique_ptr<StoreWrite> write;
};

TEST_F(RowChangesOfAFolder, StopAtAFileThatHasChanged) {
  files.Append(file, "3\n");
  write->RemoveRows(file.ToString(), {0});
  EXPECT_THAT([&] { write->Stage(); }, FailsWith("another program changed this file"));
}

TEST_F(RowChangesOfAFolder, StopAtAFileThatCameLater) {
  const Path later = table.location / "b";
  files.Append(later, "3\n");
  EXPECT_THAT([&] { write->RemoveRows(later.ToString(), {0}); }, FailsWith("another program"));
}

}  // namespace
}  // namespace forage
