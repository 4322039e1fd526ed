#include "storage/remote/outbox.h"

#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "base/parallel.h"
#include "support/temporary_folder.h"

namespace forage::remote {
namespace {

// Takes uploads, and nothing else.
class UploadRecorder : public FileServer {
 public:
  struct Received {
    std::string bytes;
    std::vector<std::size_t> piece_sizes;
    bool is_whole = false;
    bool is_abandoned = false;
  };
  static constexpr std::size_t kPieceBytes = 1000;
  static constexpr std::size_t kPieceBytesMin = 10;

  std::mutex mutex;
  std::map<Path, Received> files;
  std::atomic<std::size_t> bytes_received = 0;
  std::atomic<bool> refuses = false;

  std::size_t PieceBytes() const override { return kPieceBytes; }
  std::size_t PieceBytesMin() const override { return kPieceBytesMin; }
  std::unique_ptr<Upload> BeginUpload(const Path& file) override {
    const std::lock_guard lock(mutex);
    return std::make_unique<Recording>(*this, files[file]);
  }

  std::optional<FileInfo> Stat(const Path&) override { return {}; }
  std::vector<FileInfo> List(const Path&) override { return {}; }
  std::string Read(const Path&, std::int64_t, std::size_t) override { return {}; }
  void MakeFolders(const Path&) override {}
  void MakeMark(const Path&) override {}
  void RemoveMark(const Path&) override {}
  void Rename(const Path&, const Path&) override {}
  void ResumeRename(const Path&, const Path&) override {}
  void Replace(const Path&, const Path&) override {}
  void Remove(const Path&) override {}
  void SetModified(const Path&, std::int64_t) override {}
  FileAttributes AttributesOf(const Path&) override { return {}; }
  bool ChangeAttributes(const Path&, const FileAttributes&) override { return false; }
  std::string Url(const Path&) const override { return {}; }
  std::string Uri(const Path&) override { return {}; }

 private:
  class Recording : public Upload {
   public:
    Recording(UploadRecorder& server, Received& file) : server_(server), file_(file) {}

    void Send(const InputFile& piece, bool is_last) override {
      if (server_.refuses) throw Error({.cause = "refused"});
      std::string bytes(piece.size_bytes(), '\0');
      const std::size_t half = bytes.size() / 2;
      piece.ReadAt(static_cast<std::int64_t>(half), std::span(bytes).subspan(half));
      piece.ReadAt(0, std::span(bytes).first(half));
      file_.bytes += bytes;
      if (!is_last) file_.piece_sizes.push_back(bytes.size());
      file_.is_whole = is_last;
      server_.bytes_received += bytes.size();
    }
    void Abandon() override { file_.is_abandoned = true; }

   private:
    UploadRecorder& server_;
    Received& file_;
  };
};

class OutboxTest : public testing::Test {
 protected:
  static constexpr std::size_t kDiskBytes = 8000;

  static Path File(std::size_t number) { return Path() / "t" / std::to_string(number); }

  TemporaryFolder home_;
  UploadRecorder server_;
  Outbox outbox_{server_, home_.path(), kDiskBytes};
};

TEST_F(OutboxTest, FilesThatGrowAtOnceArriveWhole) {
  constexpr std::size_t kThreads = 4;
  constexpr std::size_t kFilesEach = 30;
  std::vector<std::string> written(kThreads * kFilesEach);
  ParallelFor(kThreads, kThreads, [&](std::size_t thread) {
    std::mt19937 random(thread);
    for (int round = 0; round < 1000; ++round) {
      const std::size_t number = thread * kFilesEach + random() % kFilesEach;
      std::string bytes(random() % (round % 50 == 0 ? 3000 : 100), '\0');
      for (char& byte : bytes) byte = static_cast<char>(random());
      outbox_.Append(File(number), bytes);
      written[number] += bytes;
      if (round % 97 == 0) outbox_.Flush(File(number), 0);
    }
  });
  outbox_.Flush(Path(), Outbox::kAnyDepth);
  for (std::size_t number = 0; number < written.size(); ++number) {
    const UploadRecorder::Received& file = server_.files[File(number)];
    EXPECT_TRUE(file.is_whole && file.bytes == written[number]) << number;
    EXPECT_THAT(file.piece_sizes,
                testing::Each(testing::AllOf(testing::Ge(UploadRecorder::kPieceBytesMin),
                                             testing::Le(UploadRecorder::kPieceBytes))));
  }
}

// As when rows come in the order of their partitions.
TEST_F(OutboxTest, FilesThatHaveStoppedGrowingDoNotFillTheDisk) {
  const std::string bytes(600, 'x');
  for (std::size_t number = 1; number <= 200; ++number) {
    outbox_.Append(File(number), bytes);
    ASSERT_LE(number * bytes.size() - server_.bytes_received, kDiskBytes);
  }
}

TEST_F(OutboxTest, PiecesAreWholeWhileTheDiskHasRoom) {
  for (int i = 0; i < 5; ++i) outbox_.Append(File(0), std::string(700, 'x'));
  outbox_.Flush(File(0), 0);
  EXPECT_THAT(server_.files[File(0)].piece_sizes, testing::ElementsAre(1000, 1000, 1000));
}

TEST_F(OutboxTest, AFileThatLostAPieceFailsUntilItIsDiscarded) {
  server_.refuses = true;
  outbox_.Append(File(0), std::string(kDiskBytes + 1, 'x'));
  server_.refuses = false;
  EXPECT_THROW(outbox_.Append(File(0), "more"), Error);
  EXPECT_THROW(outbox_.Flush(File(0), 0), Error);
  outbox_.Discard(File(0));
  EXPECT_TRUE(server_.files[File(0)].is_abandoned);
  outbox_.Append(File(0), "anew");
  EXPECT_EQ(outbox_.Unsent(File(0)), "anew");
}

}  // namespace
}  // namespace forage::remote
