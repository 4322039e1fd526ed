#include <algorithm>

#include "catalog/catalog.h"
#include "iceberg/table/write/snapshot_change.h"

namespace forage::iceberg {
namespace {

[[noreturn]] void ThrowConflict(const std::string& what) {
  throw CommitConflict(
      {.cause = "another program has " + what + " meanwhile", .fix = "run it again"});
}

// The snapshots that follow the one that was read, the newest first.
std::vector<const Snapshot*> SnapshotsSince(const Snapshot* read, const Metadata& newest) {
  std::vector<const Snapshot*> since;
  for (const Snapshot* snapshot : newest.Ancestry(newest.CurrentSnapshot())) {
    since.push_back(snapshot);
    if (read != nullptr ? snapshot->parent_id == read->id : !snapshot->parent_id) return since;
  }
  ThrowConflict("rolled the table back, or expired its history,");
}

bool IsReadableAs(const Field& written, const Field& now) {
  if (!now.type.IsNested()) return CanPromote(written.type, now.type);
  return written.type.kind == now.type.kind &&
         std::ranges::all_of(written.type.fields, [&](const Field& part) {
           const auto same = std::ranges::find(now.type.fields, part.id, &Field::id);
           return same == now.type.fields.end() || IsReadableAs(part, *same);
         });
}

bool MayDeleteFrom(const Metadata& metadata, const DataFile& deletes, const DataFile& data) {
  if (!deletes.OnlyDataFile().empty()) return deletes.OnlyDataFile() == data.path;
  if (deletes.content == Content::kEqualityDeletes &&
      metadata.SpecWithId(deletes.spec_id).IsUnpartitioned())
    return true;
  return deletes.spec_id == data.spec_id && !TupleLess()(deletes.partition, data.partition) &&
         !TupleLess()(data.partition, deletes.partition);
}

// A rewrite keeps its sequence number, so a later equality delete applies to its files, unless they
// have left that delete's partitioning.
bool AppliesToRewrittenRows(const Metadata& metadata, const SnapshotChange& change,
                            const DataFile& deletes) {
  if (!change.is_rewrite || deletes.content != Content::kEqualityDeletes) return false;
  return metadata.SpecWithId(deletes.spec_id).IsUnpartitioned() ||
         std::ranges::all_of(change.added, [&](const DataFile& file) {
           return file.content != Content::kData || file.spec_id == deletes.spec_id;
         });
}

void CheckFilesAreUntouched(const FileIo& io, const SnapshotChange& change,
                            std::int64_t read_sequence_number, const Metadata& newest) {
  std::set<std::string> unfound = change.removed;
  unfound.insert(change.referenced.begin(), change.referenced.end());
  if (unfound.empty()) return;
  const std::vector<int> no_metrics;
  std::vector<DataFile> replaced;
  std::vector<DataFile> new_deletes;
  for (ManifestEntry& entry :
       io.ReadLiveFiles(newest, newest.CurrentSnapshot(), {.metric_field_ids = &no_metrics})) {
    DataFile& file = entry.file;
    unfound.erase(file.path);
    if (file.content == Content::kData) {
      if (change.removed.contains(file.path)) replaced.push_back(std::move(file));
    } else if (entry.file_sequence_number > read_sequence_number &&
               !AppliesToRewrittenRows(newest, change, file)) {
      new_deletes.push_back(std::move(file));
    }
  }
  if (!unfound.empty()) ThrowConflict("rewritten or removed files of the table");
  for (const DataFile& deletes : new_deletes) {
    if (std::ranges::any_of(
            replaced, [&](const DataFile& data) { return MayDeleteFrom(newest, deletes, data); }))
      ThrowConflict("deleted rows of the same files");
  }
}

}  // namespace

void CheckMayFollow(const FileIo& io, const SnapshotChange& change, const Metadata& read,
                    const Metadata& newest) {
  if (newest.format_version != read.format_version) ThrowConflict("changed the table's format");
  for (const Field& field : newest.schema().fields) {
    const Field* known = read.schema().FindField(field.id);
    if (field.is_required && (known == nullptr || !known->is_required))
      ThrowConflict("made the column " + field.name + " required");
    // Spark's REPLACE TABLE gives a column its old id, whatever its new type.
    if (known != nullptr && !IsReadableAs(*known, field))
      ThrowConflict("changed the type of the column " + field.name);
  }
  const Snapshot* from = read.CurrentSnapshot();
  const Snapshot* to = newest.CurrentSnapshot();
  if (from == nullptr ? to == nullptr : to != nullptr && to->id == from->id) return;
  if (change.basis != SnapshotChange::Basis::kNothing) {
    for (const Snapshot* snapshot : SnapshotsSince(from, newest)) {
      if (change.basis == SnapshotChange::Basis::kRows &&
          FindProperty(snapshot->summary, "operation") != "replace")
        ThrowConflict("changed the table's rows");
    }
  }
  CheckFilesAreUntouched(io, change, from != nullptr ? from->sequence_number : 0, newest);
}

}  // namespace forage::iceberg
