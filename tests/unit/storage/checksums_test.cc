#include <gmock/gmock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>

#include "storage/local_file_system.h"
#include "storage/local_input_file.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"
#include "support/temporary_folder.h"

namespace {
bool disk_refuses_attributes = false;
}

// Takes the C library's place, to stand for a disk with no extended attributes, such as NFS 3.
int SetAttribute(int file, const char* name, const void* value, std::size_t size,
                 int flags) asm("fsetxattr");
int SetAttribute(int file, const char* name, const void* value, std::size_t size, int flags) {
  if (!disk_refuses_attributes) {
    return static_cast<int>(syscall(SYS_fsetxattr, file, name, value, size, flags));
  }
  errno = ENOTSUP;
  return -1;
}

namespace forage {
namespace {

namespace fs = std::filesystem;

class Checksums : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override { disk_refuses_attributes = GetParam(); }
  void TearDown() override { disk_refuses_attributes = false; }

  std::size_t Below(std::size_t limit) { return random_() % limit; }

  // Appends random bytes in pieces of random sizes.
  std::string Write(const Path& file, std::size_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random_());
    for (std::size_t at = 0, piece = 0; at < size; at += piece) {
      piece = 1 + Below(size / 3 + 1);
      files_.Append(file, std::string_view(bytes).substr(at, piece));
    }
    return bytes;
  }

  std::string WriteAndSync(const Path& file, std::size_t size) {
    std::string bytes = Write(file, size);
    files_.Sync(file);
    return bytes;
  }

  static void FlipBit(const fs::path& file, std::size_t bit) {
    const auto modified = fs::last_write_time(file);
    std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
    const auto offset = static_cast<std::streamoff>(bit / 8);
    const int byte = stream.seekg(offset).get();
    stream.seekp(offset).put(static_cast<char>(byte ^ (1 << bit % 8))).flush();
    fs::last_write_time(file, modified);
  }

  void ExpectFlipIsSeen(const Path& file, std::size_t bit) {
    const std::string path = files_.MachinePath(file);
    FlipBit(path, bit);
    EXPECT_THAT([&] { files_.ReadAll(file); }, FailsWith(path + " is damaged")) << bit;
    EXPECT_THAT([&] { LocalInputFile(path).Check(0, 1 << 30); }, FailsWith("is damaged")) << bit;
    FlipBit(path, bit);
  }

  std::vector<fs::path> OnDisk() const { return {fs::directory_iterator(folder_.path()), {}}; }

  std::mt19937_64 random_{17};
  TemporaryFolder folder_;
  LocalFileSystem files_{folder_.path()};
  Path file_ = Path() / "file";
};

TEST_P(Checksums, AnyReadGivesTheWrittenBytesOrFails) {
  // The last size makes the chunks grow twice.
  for (const std::size_t size : {1, 16383, 16384, 16385, 100'000, 30'000'000}) {
    const std::string bytes = WriteAndSync(file_, size);
    for (int round = 0; round < FuzzRounds(size > 1'000'000 ? 2 : 10); ++round) {
      const std::size_t bit = round == 0 ? size * 8 - 1 : Below(size * 8);
      ExpectFlipIsSeen(file_, bit);
      FlipBit(files_.MachinePath(file_), bit);
      const auto input = files_.Open(file_);
      for (int read = 0; read < 50; ++read) {
        const std::size_t offset =
            (bit / 8 + size - Below(std::min<std::size_t>(size, 200'000))) % size;
        std::string got(Below(read % 2 == 0 ? 100 : 150'000), '\0');
        try {
          got.resize(input->ReadAt(static_cast<std::int64_t>(offset), got));
          EXPECT_TRUE(got == bytes.substr(offset, got.size()));
        } catch (const Error&) {
          EXPECT_LT(offset, bit / 8 + 65536);
          EXPECT_GT(offset + got.size() + 65536, bit / 8);
        }
      }
      FlipBit(files_.MachinePath(file_), bit);
    }
    EXPECT_TRUE(files_.ReadAll(file_) == bytes);
    files_.Remove(file_);
  }
  EXPECT_THAT(OnDisk(), testing::IsEmpty());
}

TEST_P(Checksums, FollowAFileAndStayOutOfListings) {
  files_.MakeFolder(Path() / "a");
  Write(Path() / "a/unsynced", 100);
  files_.Rename(Path() / "a", Path() / "b");
  files_.Rename(Path() / "b/unsynced", Path() / "moved");
  EXPECT_TRUE(fs::is_empty(folder_.path() / "b"));
  files_.Remove(Path() / "b");
  WriteAndSync(file_, 100);
  files_.Replace(Path() / "moved", file_);
  ExpectFlipIsSeen(file_, 5);
  EXPECT_EQ(files_.List(Path()).size(), 1);
  EXPECT_EQ(OnDisk().size(), GetParam() ? 2 : 1);
}

TEST_P(Checksums, CoverALaterAppend) {
  std::string bytes = WriteAndSync(file_, 20'000);
  bytes += WriteAndSync(file_, 20'000);
  EXPECT_TRUE(files_.ReadAll(file_) == bytes);
  for (const std::size_t byte : {0, 19'999, 20'000, 39'999}) ExpectFlipIsSeen(file_, byte * 8);
}

TEST_P(Checksums, AnEditIsNoDamage) {
  WriteAndSync(file_, 3);
  const std::string path = files_.MachinePath(file_);
  const auto written = fs::last_write_time(path);
  std::ofstream(path) << "abc";
  fs::last_write_time(path, written + std::chrono::milliseconds(1));
  EXPECT_EQ(files_.ReadAll(file_), "abc");
  std::ofstream(path) << "abcd";
  fs::last_write_time(path, written);
  EXPECT_EQ(files_.ReadAll(file_), "abcd");
  files_.Append(file_, "e");
  files_.Sync(file_);
  EXPECT_EQ(files_.ReadAll(file_), "abcde");
}

TEST_P(Checksums, AnotherWritersBytesAreNoDamage) {
  files_.Append(file_, "a");
  std::ofstream(files_.MachinePath(file_), std::ios::app) << "b";
  files_.Append(file_, "c");
  files_.Sync(file_);
  EXPECT_EQ(files_.ReadAll(file_), "abc");
}

TEST_P(Checksums, LeaveNoSidecarByTheJournalOrTheUsersFiles) {
  files_.MakeFolder(Path() / ".forage");
  WriteAndSync(Path() / ".forage/entry", 10);
  WriteAndSync(Path::OnMachine((folder_.path() / "export.csv").string()), 10);
  EXPECT_EQ(std::distance(fs::recursive_directory_iterator(folder_.path()), {}), 3);
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutAttributes, Checksums, testing::Bool());

TEST(ChecksumRecord, IsIgnoredIfDamagedOrCutShort) {
  ChunkChecksums checksums;
  checksums.Add(std::string(40'000, 'x'));
  const std::string record = checksums.ToRecord(7);
  EXPECT_TRUE(ChunkChecksums::FromRecord(record, 40'000, 7));
  for (std::size_t bit = 0; bit < record.size() * 8; ++bit) {
    std::string damaged = record;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    EXPECT_FALSE(ChunkChecksums::FromRecord(damaged, 40'000, 7));
    EXPECT_FALSE(ChunkChecksums::FromRecord(record.substr(0, bit / 8), 40'000, 7));
  }
}

}  // namespace
}  // namespace forage
