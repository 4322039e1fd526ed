#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <set>
#include <string>

#include "iceberg/table/write/table_update.h"

// A checkpoint says how far a source has been copied into a table. It lies in the summary of a
// snapshot, so it commits and rolls back with the rows. Each of forage's snapshots has all of the
// table's checkpoints, and a table property repeats the newest in case that snapshot expires.
namespace forage::iceberg {

inline constexpr const char* kCheckpointsProperty = "forage.checkpoints";
// Under the table's location. Spark's removal of orphans passes over names that start with '_'.
inline constexpr const char* kCheckpointsFolder = "metadata/_checkpoints";

// The names of the imports' checkpoints.
inline constexpr const char* kBookmarkCheckpoint = "bookmark";
inline constexpr const char* kOffsetsCheckpoint = "offsets";
inline constexpr const char* kFilesCheckpoint = "files";

struct SnapshotCheckpoint {
  nlohmann::json header;  // Keep it to a few kilobytes, since every later snapshot repeats it.
  std::string file;       // For the rest, from NewCheckpointFile(). May be empty.

  // What has become of the table's rows since. Compaction does not count.
  bool has_other_writes = false;  // Any other commit has added or removed rows.
  bool was_edited = false;        // Among those, one of forage's own has removed rows.
};

// As of the current snapshot.
std::optional<SnapshotCheckpoint> FindCheckpoint(const FileIo& io, const Metadata& metadata,
                                                 const std::string& name);

// The commit fails with CommitConflict if the checkpoint of that name changes meanwhile, as by a
// rollback.
void PutCheckpoint(TableUpdate& update, const std::string& name,
                   const SnapshotCheckpoint& checkpoint);
// These two do nothing if there is none.
void ClearCheckpoint(TableUpdate& update, const std::string& name);
void ClearCheckpoints(TableUpdate& update);

// A name, relative to the table, for a file that goes away unless the update commits. The caller
// writes the file, and syncs it and its folder.
std::string NewCheckpointFile(TableUpdate& update);
Path CheckpointPath(const FileIo& io, const Metadata& metadata, const std::string& file);
// The files that any kept snapshot, or the property, names. Others in kCheckpointsFolder are
// orphans.
std::set<Path> CheckpointFiles(const FileIo& io, const Metadata& metadata);

// For a Hive table that becomes this one: moves its bookmark, offsets and list of taken files from
// the home into the new snapshot.
void AdoptCheckpoints(const Store& store, TableUpdate& update, const TableName& name);

// AddSnapshot() calls this just before it adds `next`, whose summary has that of the change. It
// completes the summary, and sets the property.
void CarryCheckpoints(const FileIo& io, const SnapshotChange& change, Snapshot& next,
                      Metadata& metadata);

}  // namespace forage::iceberg
