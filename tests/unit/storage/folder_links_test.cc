#include "storage/folder_links.h"

#include <gmock/gmock.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "support/temporary_folder.h"

namespace forage {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Optional;

TEST(LinksIn, SeesANewLinkInAFolderThatItRemembers) {
  const TemporaryFolder temporary;
  const std::filesystem::path& folder = temporary.path();
  std::filesystem::create_directory(folder / "a");
  const auto modified = std::filesystem::last_write_time(folder);
  std::this_thread::sleep_for(std::chrono::milliseconds(3100));  // A newer one is not remembered.
  EXPECT_THAT(LinksIn(folder), Optional(IsEmpty()));

  std::filesystem::remove(folder / "a");
  std::filesystem::create_symlink("elsewhere", folder / "a");
  std::filesystem::last_write_time(folder, modified);
  EXPECT_THAT(LinksIn(folder), Optional(ElementsAre("a")));
  EXPECT_THAT(LinksIn(folder / "missing"), Optional(IsEmpty()));
  std::filesystem::create_symlink("loop", folder / "loop");
  EXPECT_EQ(LinksIn(folder / "loop"), std::nullopt);
}

}  // namespace
}  // namespace forage
