#include "iceberg/table/checkpoints/checkpoints.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "catalog/documents.h"
#include "warehouse/table_bookmark.h"

namespace forage::iceberg {
namespace {

constexpr std::string_view kSummaryPrefix = "forage.checkpoint.";

using Checkpoints = std::map<std::string, SnapshotCheckpoint>;

std::string SummaryKey(const std::string& name) { return std::string(kSummaryPrefix) + name; }

nlohmann::json DocumentOf(const SnapshotCheckpoint& checkpoint) {
  nlohmann::json document = {{"header", checkpoint.header}};
  if (!checkpoint.file.empty()) document["file"] = checkpoint.file;
  if (checkpoint.has_other_writes) document["other_writes"] = true;
  if (checkpoint.was_edited) document["edited"] = true;
  return document;
}

Error DamagedCheckpoint(const Metadata& metadata) {
  return Error({.place = metadata.location,
                .cause = "a checkpoint in the table's metadata is damaged",
                .fix = "go back to an earlier snapshot with 'forage restore'"});
}

SnapshotCheckpoint CheckpointFrom(const nlohmann::json& document, const Metadata& metadata) {
  try {
    SnapshotCheckpoint checkpoint{.header = document.at("header"),
                                  .file = document.value("file", ""),
                                  .has_other_writes = document.value("other_writes", false),
                                  .was_edited = document.value("edited", false)};
    if (checkpoint.file.empty() || (checkpoint.file.starts_with(kCheckpointsFolder) &&
                                    checkpoint.file.find("..") == std::string::npos))
      return checkpoint;
  } catch (const nlohmann::json::exception&) {
    throw DamagedCheckpoint(metadata);
  }
  throw DamagedCheckpoint(metadata);
}

Checkpoints CheckpointsIn(const Snapshot& snapshot, const Metadata& metadata) {
  Checkpoints checkpoints;
  for (const auto& [key, text] : snapshot.summary) {
    if (!key.starts_with(kSummaryPrefix)) continue;
    checkpoints[key.substr(kSummaryPrefix.size())] =
        CheckpointFrom(nlohmann::json::parse(text, nullptr, false), metadata);
  }
  return checkpoints;
}

// What the table's property holds.
struct NewestCheckpoints {
  std::int64_t snapshot_id = 0;
  std::int64_t sequence_number = 0;
  Checkpoints checkpoints;
};

std::optional<NewestCheckpoints> NewestIn(const Metadata& metadata) {
  const std::optional<std::string> text = FindProperty(metadata.properties, kCheckpointsProperty);
  if (!text) return std::nullopt;
  try {
    const nlohmann::json document = nlohmann::json::parse(*text);
    if (document.at("table") != metadata.uuid) return std::nullopt;  // Copied by LIKE.
    NewestCheckpoints newest{document.at("snapshot"), document.at("sequence")};
    for (const auto& [name, checkpoint] : document.at("checkpoints").items())
      newest.checkpoints[name] = CheckpointFrom(checkpoint, metadata);
    return newest;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;  // Anyone can set a property.
  }
}

bool ChangesRows(const Snapshot& snapshot) {
  return FindProperty(snapshot.summary, "operation") != "replace";
}

// Walks from the current snapshot back to the nearest of forage's.
class CheckpointSearch {
 public:
  CheckpointSearch(const FileIo& io, const Metadata& metadata) : io_(io), metadata_(metadata) {}

  Checkpoints Run() {
    Checkpoints found = Find();
    for (auto& [name, checkpoint] : found) checkpoint.has_other_writes |= has_other_writes_;
    return found;
  }

 private:
  Checkpoints Find() {
    for (const Snapshot* snapshot = metadata_.CurrentSnapshot(); snapshot != nullptr;) {
      if (snapshot->summary.contains(kCommitIdProperty)) return CheckpointsIn(*snapshot, metadata_);
      has_other_writes_ |= ChangesRows(*snapshot);
      if (!snapshot->parent_id) break;
      const std::int64_t parent_id = *snapshot->parent_id;
      const std::int64_t sequence_number = snapshot->sequence_number;
      snapshot = metadata_.FindSnapshot(parent_id);
      if (snapshot != nullptr) continue;

      const std::optional<NewestCheckpoints> newest = NewestIn(metadata_);
      if (!newest) break;
      if (newest->snapshot_id == parent_id) return newest->checkpoints;
      snapshot = FindExpired(parent_id);
      // With no room for a snapshot between the two, a rollback has passed ours.
      if (snapshot != nullptr || sequence_number <= newest->sequence_number + 1) continue;
      has_other_writes_ = true;
      return newest->checkpoints;
    }
    return {};
  }

  // Earlier metadata files still list the snapshots that have expired, as long as they are kept.
  const Snapshot* FindExpired(std::int64_t id) {
    const std::vector<MetadataLogEntry>& log = metadata_.metadata_log;
    while (!earlier_ || earlier_->FindSnapshot(id) == nullptr) {
      if (files_read_ == log.size()) return nullptr;
      const std::string& uri = log[log.size() - ++files_read_].file;
      if (io_.files().Exists(io_.Resolve(uri))) earlier_ = io_.ReadMetadata(uri);
    }
    return earlier_->FindSnapshot(id);
  }

  const FileIo& io_;
  const Metadata& metadata_;
  std::shared_ptr<const Metadata> earlier_;
  std::size_t files_read_ = 0;
  bool has_other_writes_ = false;
};

Checkpoints FindCheckpoints(const FileIo& io, const Metadata& metadata) {
  return CheckpointSearch(io, metadata).Run();
}

std::int64_t CurrentId(const Metadata& metadata) {
  const Snapshot* current = metadata.CurrentSnapshot();
  return current == nullptr ? -1 : current->id;
}

bool HasRowsChangedSince(const Metadata& metadata, std::int64_t snapshot_id) {
  if (CurrentId(metadata) == snapshot_id) return false;
  for (const Snapshot* snapshot : metadata.Ancestry(metadata.CurrentSnapshot())) {
    if (snapshot->id == snapshot_id) return false;
    if (ChangesRows(*snapshot)) return true;
  }
  return true;
}

bool RemovesRows(const SnapshotChange& change) {
  return !change.is_rewrite &&
         (change.removes_all || change.removes_partition || !change.removed.empty() ||
          std::ranges::any_of(change.added,
                              [](const DataFile& file) { return file.content != Content::kData; }));
}

void SetNewest(const Checkpoints& checkpoints, const Snapshot& snapshot, Metadata& metadata) {
  if (checkpoints.empty()) {
    metadata.properties.erase(kCheckpointsProperty);
    return;
  }
  nlohmann::json document = {
      {"table", metadata.uuid}, {"snapshot", snapshot.id}, {"sequence", snapshot.sequence_number}};
  for (const auto& [name, checkpoint] : checkpoints)
    document["checkpoints"][name] = DocumentOf(checkpoint);
  metadata.properties[kCheckpointsProperty] = DocumentText(document);
}

}  // namespace

std::optional<SnapshotCheckpoint> FindCheckpoint(const FileIo& io, const Metadata& metadata,
                                                 const std::string& name) {
  Checkpoints all = FindCheckpoints(io, metadata);
  const auto found = all.find(name);
  return found == all.end() ? std::nullopt : std::optional(std::move(found->second));
}

void PutCheckpoint(TableUpdate& update, const std::string& name,
                   const SnapshotCheckpoint& checkpoint) {
  const auto position_in = [&io = update.io(), name](const Metadata& metadata) {
    const std::optional<SnapshotCheckpoint> found = FindCheckpoint(io, metadata, name);
    return found ? DocumentText(DocumentOf({.header = found->header, .file = found->file})) : "";
  };
  update.Edit([position_in, name, began_at = position_in(update.metadata())](Metadata& newest) {
    if (position_in(newest) == began_at) return;
    throw CommitConflict(
        {.place = newest.location,
         .cause = fmt::format("another commit has changed the table's checkpoint ({})", name),
         .fix = "run the command again"});
  });
  nlohmann::json document = DocumentOf(checkpoint);
  document["read"] = CurrentId(update.metadata());
  update.change().summary[SummaryKey(name)] = DocumentText(document);
}

void ClearCheckpoint(TableUpdate& update, const std::string& name) {
  if (FindCheckpoint(update.io(), update.metadata(), name))
    update.change().summary[SummaryKey(name)] = "";
}

void ClearCheckpoints(TableUpdate& update) {
  for (const auto& [name, checkpoint] : FindCheckpoints(update.io(), update.metadata()))
    update.change().summary[SummaryKey(name)] = "";
}

std::string NewCheckpointFile(TableUpdate& update) {
  const Path folder = update.transaction().NewSwapFolder(
      CheckpointPath(update.io(), update.metadata(), kCheckpointsFolder));
  static std::atomic<int> files_named = 0;
  return fmt::format("{}/{}/{}", kCheckpointsFolder, folder.Name(), ++files_named);
}

Path CheckpointPath(const FileIo& io, const Metadata& metadata, const std::string& file) {
  return io.Resolve(metadata.location) / file;
}

std::set<Path> CheckpointFiles(const FileIo& io, const Metadata& metadata) {
  std::set<Path> files;
  const auto add = [&](const Checkpoints& checkpoints) {
    for (const auto& [name, checkpoint] : checkpoints) {
      if (!checkpoint.file.empty()) files.insert(CheckpointPath(io, metadata, checkpoint.file));
    }
  };
  for (const Snapshot& snapshot : metadata.snapshots) add(CheckpointsIn(snapshot, metadata));
  if (const auto newest = NewestIn(metadata)) add(newest->checkpoints);
  add(FindCheckpoints(io, metadata));
  return files;
}

void AdoptCheckpoints(const Store& store, TableUpdate& update, const TableName& name) {
  const std::map<std::string, Path> stored = {{kBookmarkCheckpoint, BookmarkFile(store, name)},
                                              {kOffsetsCheckpoint, OffsetsFile(store, name)},
                                              {kFilesCheckpoint, TakenFilesFile(store, name)}};
  for (const auto& [checkpoint, old_file] : stored) {
    if (!store.files.Exists(old_file)) continue;
    const std::string file = NewCheckpointFile(update);
    const Path path = CheckpointPath(update.io(), update.metadata(), file);
    update.io().WriteFile(path, store.files.ReadAll(old_file));
    store.files.Sync(path.Parent());
    PutCheckpoint(update, checkpoint,
                  {.file = file, .has_other_writes = true, .was_edited = WasEdited(store, name)});
  }
  ClearBookmark(store, update.transaction(), name);
  ClearOffsets(store, update.transaction(), name);
}

void CarryCheckpoints(const FileIo& io, const SnapshotChange& change, Snapshot& next,
                      Metadata& metadata) {
  Checkpoints checkpoints = FindCheckpoints(io, metadata);
  const bool removes_rows = RemovesRows(change);
  for (auto& [name, checkpoint] : checkpoints) {
    checkpoint.has_other_writes |= removes_rows || (!change.is_rewrite && !change.added.empty());
    checkpoint.was_edited |= removes_rows;
  }
  for (const auto& [key, text] : change.summary) {
    if (!key.starts_with(kSummaryPrefix)) continue;
    const std::string name = key.substr(kSummaryPrefix.size());
    next.summary.erase(key);
    checkpoints.erase(name);
    if (text.empty()) continue;
    const nlohmann::json document = nlohmann::json::parse(text);
    SnapshotCheckpoint& put = checkpoints[name] = CheckpointFrom(document, metadata);
    put.has_other_writes |= HasRowsChangedSince(metadata, document.at("read"));
  }
  for (const auto& [name, checkpoint] : checkpoints)
    next.summary[SummaryKey(name)] = DocumentText(DocumentOf(checkpoint));
  SetNewest(checkpoints, next, metadata);
}

}  // namespace forage::iceberg
