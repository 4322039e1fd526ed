#include "connectors/interface/checkpoint.h"

#include <array>

#include "catalog/documents.h"
#include "connectors/interface/checkpoint_header.h"
#include "warehouse/table_bookmark.h"

namespace forage {
namespace {

constexpr int kCheckpointVersion = 1;

std::string ReadFirstLine(const InputFile& file) {
  std::string line;
  std::array<char, 4096> piece;
  while (const std::size_t size = file.ReadAt(std::ssize(line), piece)) {
    const std::string_view text(piece.data(), size);
    line += text.substr(0, text.find('\n'));
    if (text.find('\n') != std::string_view::npos) break;
  }
  return line;
}

void AppendCheckpoint(FileSystem& files, const Path& file, const Checkpoint& checkpoint) {
  files.Append(file, DocumentText(VersionedHeader(checkpoint)) + '\n');
  if (checkpoint.write_body)
    checkpoint.write_body([&](std::string_view bytes) { files.Append(file, bytes); });
}

class EmptyBody : public InputFile {
 public:
  std::int64_t size_bytes() const override { return 0; }
  std::size_t ReadAt(std::int64_t /*offset*/, std::span<char> /*into*/) const override { return 0; }
};

void CheckVersion(StoredCheckpoint& stored) {
  if (!stored.header.is_object() || stored.header["version"] != kCheckpointVersion)
    throw stored.Damaged();
}

}  // namespace

nlohmann::json VersionedHeader(const Checkpoint& checkpoint) {
  nlohmann::json header = checkpoint.header;
  header["version"] = kCheckpointVersion;
  return header;
}

StoredCheckpoint CheckpointOfHeader(nlohmann::json header, std::string place) {
  StoredCheckpoint stored;
  stored.header = std::move(header);
  stored.file = std::make_shared<EmptyBody>();
  stored.place = std::move(place);
  CheckVersion(stored);
  return stored;
}

Error StoredCheckpoint::Damaged() const {
  return Error({.place = place,
                .cause = "this checkpoint is damaged, or a newer forage wrote it",
                .fix = "upgrade forage, or import again with --mode overwrite"});
}

std::optional<StoredCheckpoint> ReadCheckpoint(FileSystem& files, const Path& file) {
  if (!files.Exists(file)) return std::nullopt;
  StoredCheckpoint stored;
  stored.file = files.Open(file);
  stored.place = files.MachinePath(file);
  const std::string line = ReadFirstLine(*stored.file);
  stored.header = nlohmann::json::parse(line, nullptr, false);
  stored.body_offset = std::ssize(line) + 1;
  CheckVersion(stored);
  return stored;
}

void WriteCheckpoint(FileSystem& files, const Path& file, const Checkpoint& checkpoint) {
  AppendCheckpoint(files, file, checkpoint);
  files.Sync(file);
}

void StageCheckpoint(FileSystem& files, Transaction& transaction, const Path& file,
                     const Checkpoint& checkpoint) {
  StageMark(files, transaction, file,
            [&](const Path& staged) { AppendCheckpoint(files, staged, checkpoint); });
}

}  // namespace forage
