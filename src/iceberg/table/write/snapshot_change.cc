#include "iceberg/table/write/snapshot_change.h"

#include <algorithm>
#include <map>
#include <random>

#include "base/text.h"
#include "catalog/catalog.h"
#include "iceberg/table/checkpoints/checkpoints.h"
#include "iceberg/table/write/snapshot_summary.h"

namespace forage::iceberg {
namespace {

using Status = ManifestEntry::Status;

// A query opens only the manifests whose range of partitions it needs, so they are kept short.
constexpr std::int64_t kManifestEntriesMax = 2000;
// Each manifest costs every query a read, and Java's limit of 100 would show in a short one.
constexpr std::int64_t kSmallManifestsMax = 16;

std::int64_t NewSnapshotId() {
  std::random_device random;
  return std::uniform_int_distribution<std::int64_t>(1, INT64_MAX)(random);
}

// Makes one snapshot's manifests from those of its parent.
class ManifestRewriter {
 public:
  ManifestRewriter(const FileIo& io, const Metadata& metadata, const SnapshotChange& change,
                   const Snapshot& snapshot, SnapshotSummary& summary,
                   const WriteMetadataFile& write)
      : io_(io),
        metadata_(metadata),
        change_(change),
        snapshot_(snapshot),
        summary_(summary),
        write_(write) {}

  std::vector<ManifestFile> Run(std::int64_t read_sequence_number) {
    if (const Snapshot* parent = metadata_.CurrentSnapshot()) old_ = io_.ReadManifestList(*parent);
    std::erase_if(old_, [](const ManifestFile& each) { return !each.MayHaveLiveFiles(); });
    for (const DataFile& file : change_.added) {
      summary_.Add(file);
      if (change_.is_rewrite && file.content == Content::kData)
        NoteData(file, read_sequence_number);
      Queue({.snapshot_id = snapshot_.id,
             .sequence_number = change_.is_rewrite ? read_sequence_number : kInherited,
             .file = file});
    }
    FindRemovals();
    std::vector<ManifestFile> kept;
    const std::set<Group> crowded = CrowdedGroups();
    for (const ManifestFile& manifest : old_) {
      const bool is_merged = IsSmall(manifest) && crowded.contains(GroupOf(manifest));
      if (is_merged || change_.rewrites_manifests || losing_.contains(manifest.path) ||
          manifest.existing_rows < 0 || manifest.added_rows < 0) {
        CarryOver(manifest);
      } else {
        kept.push_back(manifest);
      }
    }
    for (auto& group : queued_) Flush(group.second);
    written_.insert(written_.end(), kept.begin(), kept.end());
    return std::move(written_);
  }

 private:
  using Group = std::pair<bool, int>;  // Whether it has deletes, and its spec.
  using PartitionKey = std::pair<int, PartitionTuple>;
  struct PartitionLess {
    bool operator()(const PartitionKey& left, const PartitionKey& right) const {
      return left.first != right.first ? left.first < right.first
                                       : TupleLess()(left.second, right.second);
    }
  };

  static Group GroupOf(const ManifestFile& manifest) {
    return {manifest.has_deletes, manifest.spec_id};
  }
  static bool IsSmall(const ManifestFile& manifest) {
    return manifest.added_files + manifest.existing_files < kManifestEntriesMax / 2;
  }

  std::set<Group> CrowdedGroups() const {
    std::set<Group> crowded;
    if (EqualsIgnoreCase(
            FindProperty(metadata_.properties, "commit.manifest-merge.enabled").value_or(""),
            "false"))
      return crowded;
    const std::int64_t most =
        metadata_.NumberProperty("commit.manifest.min-count-to-merge", kSmallManifestsMax);
    std::map<Group, std::int64_t> counts;
    for (const ManifestFile& manifest : old_) {
      if (IsSmall(manifest) && ++counts[GroupOf(manifest)] >= most)
        crowded.insert(GroupOf(manifest));
    }
    return crowded;
  }

  bool IsAskedToGo(const DataFile& file) const {
    return change_.removes_all || change_.removed.contains(file.path) ||
           (change_.removes_partition && file.content == Content::kData &&
            change_.removes_partition(metadata_.SpecWithId(file.spec_id), file.partition));
  }

  // Whether no data file is left to which a delete file could apply.
  bool IsDangling(const ManifestEntry& entry) const {
    const DataFile& file = entry.file;
    if (removed_.contains(file.OnlyDataFile())) return true;
    if (file.content == Content::kEqualityDeletes) {
      const auto applies = [&](const auto& oldest) {
        return oldest.second < entry.sequence_number;
      };
      if (metadata_.SpecWithId(file.spec_id).IsUnpartitioned())
        return std::ranges::none_of(oldest_data_, applies);
      const auto oldest = oldest_data_.find({file.spec_id, file.partition});
      return oldest == oldest_data_.end() || !applies(*oldest);
    }
    const auto oldest = oldest_data_.find({file.spec_id, file.partition});
    return oldest == oldest_data_.end() || oldest->second > entry.sequence_number;
  }

  void NoteData(const DataFile& file, std::int64_t sequence_number) {
    const auto oldest =
        oldest_data_.try_emplace({file.spec_id, file.partition}, sequence_number).first;
    oldest->second = std::min(oldest->second, sequence_number);
  }

  void FindRemovals() {
    if (!change_.removes_all && !change_.removes_partition && change_.removed.empty()) return;
    const std::vector<int> no_metrics;
    std::set<std::string> unfound = change_.removed;
    for (const bool has_deletes : {false, true}) {
      for (const ManifestFile& manifest : old_) {
        if (manifest.has_deletes != has_deletes) continue;
        io_.ReadManifest(manifest, metadata_, {.metric_field_ids = &no_metrics},
                         [&](ManifestEntry&& entry) {
                           unfound.erase(entry.file.path);
                           if (IsAskedToGo(entry.file) || (has_deletes && IsDangling(entry))) {
                             losing_.insert(manifest.path);
                             removed_.insert(std::move(entry.file.path));
                           } else if (!has_deletes) {
                             NoteData(entry.file, entry.sequence_number);
                           }
                         });
      }
    }
    if (!unfound.empty())
      throw CommitConflict({.cause = "another program has removed the file " + *unfound.begin()});
  }

  // A removed file stays as an entry for one snapshot, by which other writers find conflicts.
  void CarryOver(const ManifestFile& manifest) {
    // DuckDB cannot open a snapshot with any manifest whose partition columns are gone.
    const bool keeps_removed = std::ranges::all_of(
        metadata_.SpecWithId(manifest.spec_id).fields, [&](const PartitionField& field) {
          return metadata_.schema().FindField(field.source_id) != nullptr;
        });
    io_.ReadManifest(manifest, metadata_, {}, [&](ManifestEntry&& entry) {
      entry.status = Status::kExisting;
      if (removed_.contains(entry.file.path)) {
        entry.status = Status::kDeleted;
        entry.snapshot_id = snapshot_.id;
        summary_.Remove(entry.file);
        if (!keeps_removed) return;
      }
      Queue(std::move(entry));
    });
  }

  void Queue(ManifestEntry entry) {
    std::vector<ManifestEntry>& entries =
        queued_[{entry.file.content != Content::kData, entry.file.spec_id}];
    entries.push_back(std::move(entry));
    if (std::ssize(entries) == kManifestEntriesMax) Flush(entries);
  }

  void Flush(std::vector<ManifestEntry>& entries) {
    if (entries.empty()) return;
    EncodedManifest manifest = EncodeManifest(entries, metadata_, snapshot_);
    manifest.file.path = write_(RandomUuid() + "-m0.avro", manifest.bytes);
    written_.push_back(std::move(manifest.file));
    entries.clear();
  }

  const FileIo& io_;
  const Metadata& metadata_;
  const SnapshotChange& change_;
  const Snapshot& snapshot_;
  SnapshotSummary& summary_;
  const WriteMetadataFile& write_;

  std::vector<ManifestFile> old_;
  std::set<std::string> losing_;  // The manifests that have removed files.
  std::set<std::string, std::less<>> removed_;
  // The least sequence number of each partition's data files that stay.
  std::map<PartitionKey, std::int64_t, PartitionLess> oldest_data_;
  std::map<Group, std::vector<ManifestEntry>> queued_;
  std::vector<ManifestFile> written_;
};

}  // namespace

void AddSnapshot(const FileIo& io, const SnapshotChange& change, std::int64_t read_sequence_number,
                 const WriteMetadataFile& write, Metadata& metadata) {
  const Snapshot* parent = metadata.CurrentSnapshot();
  Snapshot snapshot{.id = NewSnapshotId(),
                    .sequence_number = metadata.last_sequence_number + 1,
                    .timestamp_ms = metadata.last_updated_ms,
                    .schema_id = metadata.current_schema_id};
  if (parent != nullptr) snapshot.parent_id = parent->id;
  SnapshotSummary summary;
  const std::vector<ManifestFile> manifests =
      ManifestRewriter(io, metadata, change, snapshot, summary, write).Run(read_sequence_number);
  snapshot.manifest_list =
      write("snap-" + std::to_string(snapshot.id) + "-1-" + RandomUuid() + ".avro",
            EncodeManifestList(manifests, snapshot));
  snapshot.summary = summary.Finish(parent, change.is_rewrite);
  snapshot.summary.insert(change.summary.begin(), change.summary.end());
  snapshot.summary[kCommitIdProperty] = metadata.properties[kCommitIdProperty];
  CarryCheckpoints(io, change, snapshot, metadata);
  metadata.last_sequence_number = snapshot.sequence_number;
  metadata.MakeCurrent(snapshot.id, snapshot.timestamp_ms);
  metadata.snapshots.push_back(std::move(snapshot));
}

}  // namespace forage::iceberg
