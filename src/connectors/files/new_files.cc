#include "connectors/files/new_files.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <map>
#include <memory>
#include <set>

#include "base/cancellation.h"
#include "base/text.h"

namespace forage::files {
namespace {

// A second write within one tick of a file system's clock leaves the stamp as it was. So a young
// file's stamp is not kept, and the next run reads the file to compare it.
std::string TrustedStamp(const FileVersion& version) {
  constexpr std::int64_t kYoungSeconds = 60;  // It allows for a server whose clock is behind.
  return std::time(nullptr) - version.changed_seconds > kYoungSeconds ? version.stamp : "";
}

TakenFile ReadState(const InputFile& file, const FileVersion& version) {
  constexpr std::int64_t kPieceBytesMax = 4 << 20;
  TakenFile state{0, "", version.modified, TrustedStamp(version)};
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(),
                                                                      XXH3_freeState);
  XXH3_128bits_reset(hash.get());
  std::string piece(std::min(file.size_bytes(), kPieceBytesMax), '\0');
  while (state.size_bytes < file.size_bytes()) {
    ThrowIfCancelled();
    const std::size_t size = file.ReadAt(state.size_bytes, piece);
    if (size == 0) break;
    XXH3_128bits_update(hash.get(), piece.data(), size);
    state.size_bytes += static_cast<std::int64_t>(size);
  }
  const XXH128_hash_t digest = XXH3_128bits_digest(hash.get());
  state.digest = fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
  return state;
}

// A file keeps these when it is renamed. Its bytes alone may be those of another day's file.
std::string IdentityOf(const TakenFile& file) { return file.digest + file.modified; }

// Such a file grows and is then renamed, so its first rows would be taken twice.
void LeaveOutUnfinished(std::vector<RecordFile>& files, std::vector<std::string>& notes) {
  static constexpr auto kSuffixes = std::to_array<std::string_view>(
      {".tmp", ".part", ".partial", ".filepart", ".crdownload", ".inprogress"});
  const auto is_unfinished = [](const RecordFile& file) {
    return std::ranges::any_of(kSuffixes, [&](auto suffix) { return file.path.ends_with(suffix); });
  };
  const auto first = std::ranges::find_if(files, is_unfinished);
  if (first == files.end()) return;
  const std::string example = Printable(first->path);
  const auto count = static_cast<std::int64_t>(std::erase_if(files, is_unfinished));
  notes.push_back(
      fmt::format("Left out {} named as unfinished, such as {}.", Counted(count, "file"), example));
}

// A file that is new, or that has other bytes than when it was taken.
struct Candidate {
  RecordFile file;
  std::string whole_path;
  TakenFile state;
};

}  // namespace

NewFiles::NewFiles(const RecordFiles& finder, const ReadPlan& plan, ChangedFiles changed)
    : finder_(finder),
      target_(plan.target.name),
      changed_(changed),
      taken_(FilesIn(plan.checkpoint)),
      has_moved_(plan.target.is_reloaded) {
  if (plan.force || plan.target.is_reloaded) return;
  if (!taken_.empty() && plan.target.has_lost_rows) {
    throw Error(
        {target_, "the table has taken files, but another program has emptied it",
         "take them all again with --mode overwrite, or add --force to take only new ones"});
  }
  if (!plan.checkpoint && plan.target.holds_rows && !plan.takes_changes) {
    throw Error({target_, "the table holds rows, and has no list of the files that it has taken",
                 "reload it once with --mode overwrite, or add --force if none of its rows is from "
                 "these files"});
  }
}

std::vector<RecordFile> NewFiles::Choose(std::vector<RecordFile> found, ScratchFile& scratch,
                                         std::vector<std::string>& notes) {
  LeaveOutUnfinished(found, notes);
  std::vector<Candidate> candidates;
  std::set<std::string> unchanged;
  for (RecordFile& file : found) {
    ThrowIfCancelled();
    std::string path = finder_.WholePath(file);
    const FileVersion version = finder_.VersionOf(file);
    const auto old = taken_.find(path);
    if (old == taken_.end() || old->second.stamp != version.stamp) {
      TakenFile state = ReadState(*finder_.Open(file.path, scratch).open(), version);
      if (old == taken_.end() || old->second.digest != state.digest) {
        candidates.push_back({std::move(file), std::move(path), std::move(state)});
        continue;
      }
      Remember(path, state);
    }
    unchanged.insert(std::move(path));
  }
  std::map<std::string, std::string> gone;  // Their paths, by their identities.
  for (const auto& [path, file] : taken_) {
    if (!unchanged.contains(path)) gone.emplace(IdentityOf(file), path);
  }

  std::vector<RecordFile> chosen;
  for (auto& [file, path, state] : candidates) {
    const auto former = gone.find(IdentityOf(state));
    if (taken_.contains(path) || former != gone.end()) {
      Doubt(path, taken_.contains(path)
                      ? "it has changed"
                      : fmt::format("it seems to be {}, moved", Printable(former->second)));
      Remember(path, state);
      if (changed_ == ChangedFiles::kSkip) continue;
    }
    chosen_.emplace_back(std::move(path), std::move(state));
    chosen.push_back(std::move(file));
  }
  if (!doubted_.empty()) {
    notes.push_back(fmt::format("{} {} that changed or moved after being taken: {}{}.",
                                changed_ == ChangedFiles::kSkip ? "Skipped" : "Took again",
                                Counted(std::ssize(doubted_), "file"), doubted_[0],
                                doubted_.size() > 1 ? " and more" : ""));
  }
  return chosen;
}

void NewFiles::Doubt(const std::string& path, const std::string& reason) {
  if (changed_ == ChangedFiles::kStop) {
    throw Error(
        {Printable(path), fmt::format("{} since {} took it", reason, target_),
         "add --changed-files skip to keep the rows as they are, or --changed-files take "
         "to add all of its rows again, which --key merges; or reload with --mode overwrite"});
  }
  doubted_.push_back(Printable(path));
}

void NewFiles::Remember(const std::string& path, const TakenFile& file) {
  TakenFile& entry = taken_[path];
  has_moved_ |= entry != file;
  entry = file;
}

void NewFiles::Add(std::size_t chosen) {
  Remember(chosen_[chosen].first, chosen_[chosen].second);
  ++added_;
}

std::optional<Checkpoint> NewFiles::Reached() const {
  return has_moved_ ? std::optional(CheckpointOf(taken_)) : std::nullopt;
}

}  // namespace forage::files
