#include "connectors/interface/checkpoint.h"

#include <array>

#include "catalog/documents.h"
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
  nlohmann::json header = checkpoint.header;
  header["version"] = kCheckpointVersion;
  files.Append(file, DocumentText(header) + '\n');
  if (checkpoint.write_body)
    checkpoint.write_body([&](std::string_view bytes) { files.Append(file, bytes); });
}

}  // namespace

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
  if (!stored.header.is_object() || stored.header["version"] != kCheckpointVersion)
    throw stored.Damaged();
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
