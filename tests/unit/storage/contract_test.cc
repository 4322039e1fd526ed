// What every file system must do. It runs on a local folder, or on FORAGE_TESTED_FILESYSTEM.
#include <gmock/gmock.h>

#include <random>

#include "base/environment.h"
#include "base/error.h"
#include "base/parallel.h"
#include "storage/open_file_system.h"
#include "support/temporary_folder.h"

namespace forage {
namespace {

using testing::ElementsAre;

class FileSystemContract : public testing::Test {
 protected:
  std::unique_ptr<FileSystem> Connect() const {
    Settings settings = DefaultSettings(home_.path());
    settings.filesystem = VariableOrEmpty("FORAGE_TESTED_FILESYSTEM");
    return OpenFileSystem(settings);
  }

  void SetUp() override { files_->MakeFolders(root_); }
  void TearDown() override { files_->Remove(root_); }

  void Write(const Path& file, std::string_view bytes) const {
    files_->Append(file, bytes);
    files_->Sync(file);
  }

  // As another process sees them.
  std::vector<std::string> Names(const Path& folder) const {
    std::vector<std::string> names;
    for (const FileInfo& entry : other_->List(folder))
      names.push_back(entry.path.Name() + (entry.is_folder ? "/" : ""));
    return names;
  }

  TemporaryFolder home_;
  std::unique_ptr<FileSystem> files_ = Connect();
  std::unique_ptr<FileSystem> other_ = Connect();
  Path root_ = Path() / "contract" / std::to_string(std::random_device()());
};

TEST_F(FileSystemContract, MissingPathsAreNoErrorToInspectOrRemove) {
  Write(root_ / "file", "x");
  EXPECT_FALSE(files_->Exists(root_ / "fil"));
  EXPECT_FALSE(files_->Exists(root_ / "file/below"));
  EXPECT_THAT(Names(root_ / "missing"), ElementsAre());
  files_->Remove(root_ / "fil");
  EXPECT_THAT(Names(root_), ElementsAre("file"));
  EXPECT_THROW(files_->Open(root_ / "missing"), Error);
}

TEST_F(FileSystemContract, AnEmptyFolderStaysUntilItIsRemoved) {
  EXPECT_TRUE(files_->MakeFolder(root_ / "a"));
  EXPECT_FALSE(files_->MakeFolder(root_ / "a"));
  Write(root_ / "a/file", "");
  EXPECT_EQ(other_->Stat(root_ / "a/file")->size_bytes, 0);
  files_->Remove(root_ / "a/file");
  EXPECT_THAT(Names(root_), ElementsAre("a/"));
  files_->MakeFolders(root_ / "a/b/c");
  files_->Remove(root_ / "a");
  EXPECT_FALSE(other_->Exists(root_ / "a"));
  EXPECT_THAT(Names(root_), ElementsAre());
}

TEST_F(FileSystemContract, NamesKeepEveryCharacterThatAPartitionMayHave) {
  const std::vector<std::string> names = {" a b ",      "a&b<c>;d",  "a+b",
                                          "t=1%3A2%2F", "x~(y),!@$", "省=湖北"};
  for (const std::string& name : names) {
    files_->MakeFolder(root_ / name);
    Write(root_ / name / "first", name);
    files_->Rename(root_ / name / "first", root_ / name / name);
    EXPECT_THAT(Names(root_ / name), ElementsAre(name));
    EXPECT_EQ(other_->ReadAll(root_ / name / name), name);
  }
  EXPECT_EQ(Names(root_).size(), names.size());
}

TEST_F(FileSystemContract, AFileGrowsAfterASyncToo) {
  Write(root_ / "log", "one");
  Write(root_ / "log", "two");
  files_->Append(root_ / "log", "three");
  EXPECT_EQ(files_->ReadAll(root_ / "log"), "onetwothree");
}

TEST_F(FileSystemContract, ALargeFileReadsBackInAnyRanges) {
  std::mt19937_64 random(1);
  std::string bytes(37 << 20, '\0');
  for (std::size_t i = 0; i < bytes.size(); i += 251) bytes[i] = static_cast<char>(random());
  for (std::size_t at = 0, size = 0; at < bytes.size(); at += size) {
    size = random() % (3 << 20);
    files_->Append(root_ / "large", std::string_view(bytes).substr(at, size));
  }
  files_->Sync(root_ / "large");
  const std::unique_ptr<InputFile> file = other_->Open(root_ / "large");
  ASSERT_EQ(file->size_bytes(), bytes.size());
  for (int round = 0; round < 20; ++round) {
    const std::size_t offset = round == 0 ? bytes.size() - 5 : random() % bytes.size();
    std::string piece(random() % (1 << (4 + round)) + 9, '\0');
    const std::string wanted = bytes.substr(offset, piece.size());
    piece.resize(file->ReadAt(static_cast<std::int64_t>(offset), piece));
    ASSERT_TRUE(piece == wanted) << "round " << round;
  }
}

TEST_F(FileSystemContract, RenameMovesAllOrRefuses) {
  files_->MakeFolders(root_ / "from/empty");
  files_->MakeFolders(root_ / "from/full");
  files_->MakeFolders(root_ / "from2");
  files_->Append(root_ / "from/full/rows", "rows");
  EXPECT_THROW(files_->Rename(root_ / "from", root_ / "from2"), Error);
  EXPECT_THROW(files_->Rename(root_ / "missing", root_ / "to"), Error);
  files_->Rename(root_ / "from", root_ / "to");
  EXPECT_THAT(Names(root_), ElementsAre("from2/", "to/"));
  EXPECT_THAT(Names(root_ / "to"), ElementsAre("empty/", "full/"));
  EXPECT_EQ(other_->ReadAll(root_ / "to/full/rows"), "rows");
}

TEST_F(FileSystemContract, ReplaceTakesAFilesPlace) {
  Write(root_ / "old", "old");
  Write(root_ / "new", "newer");
  files_->Replace(root_ / "new", root_ / "old");
  EXPECT_THAT(Names(root_), ElementsAre("old"));
  EXPECT_EQ(other_->ReadAll(root_ / "old"), "newer");
}

TEST_F(FileSystemContract, AListingIsWholeAndSortedPastOnePage) {
  constexpr int kCount = 1030;
  // A page ends on a name with a blank at its end, as the values of a CHAR column may have.
  ParallelFor(kCount, 8, [&](std::size_t i) {
    files_->MakeFolder(root_ / ((i == 0 ? "省" : std::to_string(i)) + " "));
  });
  const std::vector<FileInfo> entries = other_->List(root_);
  EXPECT_EQ(entries.size(), kCount);
  EXPECT_TRUE(std::ranges::is_sorted(entries, {}, &FileInfo::path));
}

TEST_F(FileSystemContract, LocksAreSharedOrExclusive) {
  const Path file = root_ / "lock";
  auto reader = files_->TryLock(file, LockMode::kShared);
  EXPECT_TRUE(reader && other_->TryLock(file, LockMode::kShared));
  EXPECT_FALSE(other_->TryLock(file, LockMode::kExclusive));
  EXPECT_FALSE(files_->TryLock(file, LockMode::kExclusive));
  reader.reset();
  const auto writer = other_->TryLock(file, LockMode::kExclusive);
  EXPECT_TRUE(writer && files_->Exists(file));
  EXPECT_FALSE(files_->TryLock(file, LockMode::kShared));
  EXPECT_TRUE(files_->TryLock(root_ / "another", LockMode::kExclusive));
}

}  // namespace
}  // namespace forage
