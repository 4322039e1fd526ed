#include "connectors/interface/taken_files.h"

#include <fmt/format.h>

#include "base/text.h"

// The body has an entry for each file: its size, digest, time, stamp and path, with a tab between
// them and a NUL at the end. JSON could not hold a path that is not UTF-8.

namespace forage {

TakenFiles FilesIn(const std::optional<StoredCheckpoint>& stored) {
  if (!stored) return {};
  std::string body(std::max<std::int64_t>(stored->file->size_bytes() - stored->body_offset, 0), 0);
  body.resize(stored->file->ReadAt(stored->body_offset, body));
  std::string_view rest = body;
  const auto take_until = [&](char end_mark) {
    const std::size_t end = rest.find(end_mark);
    if (end == std::string_view::npos) throw stored->Damaged();
    std::string field(rest.substr(0, end));
    rest.remove_prefix(end + 1);
    return field;
  };
  TakenFiles files;
  while (!rest.empty()) {
    const std::optional<std::int64_t> size_bytes = ParseInteger(take_until('\t'));
    if (!size_bytes) throw stored->Damaged();
    TakenFile file{*size_bytes, take_until('\t'), take_until('\t'), take_until('\t')};
    files.emplace_hint(files.end(), take_until('\0'), std::move(file));
  }
  if (stored->header.value("files", nlohmann::json()) != files.size()) throw stored->Damaged();
  return files;
}

Checkpoint CheckpointOf(const TakenFiles& files) {
  Checkpoint checkpoint;
  checkpoint.header["files"] = files.size();
  checkpoint.write_body = [&files](const Checkpoint::Append& append) {
    constexpr std::size_t kPieceBytes = 1 << 20;
    std::string piece;
    for (const auto& [path, file] : files) {
      piece += fmt::format("{}\t{}\t{}\t{}\t{}{}", file.size_bytes, file.digest, file.modified,
                           file.stamp, path, '\0');
      if (piece.size() > kPieceBytes) append(std::exchange(piece, {}));
    }
    append(piece);
  };
  return checkpoint;
}

const OptionGroup& NewFilesOptions() {
  static const OptionGroup kGroup = {
      "FROM A FOLDER THAT GROWS",
      {OptionSpec::Switch("new-files", "Take only the files that the target has not taken yet"),
       OptionSpec::Choice("changed-files", {"stop", "skip", "take"},
                          "For a taken file that has since changed or moved (stop)")
           .Needs("new-files")}};
  return kGroup;
}

}  // namespace forage
