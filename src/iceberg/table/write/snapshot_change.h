#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "iceberg/format/file_io.h"
#include "types/row_set.h"

namespace forage::iceberg {

// In the summary of a snapshot of forage's whose commit changed the table's columns too.
inline constexpr const char* kChangesSchemaProperty = "forage.changes-schema";

// How a new snapshot differs from its parent.
struct SnapshotChange {
  // What the writer relied on, which decides the commits of others that it can follow.
  enum class Basis {
    kNothing,  // It did not read the table.
    kFiles,    // It only rewrites files, as a compaction does. Others may add and delete elsewhere.
    kRows,     // It read the rows, so others may only have rewritten files that it does not touch.
  };

  Basis basis = Basis::kNothing;
  std::vector<DataFile> added;  // Of rows and of deletes.
  // Paths of data and delete files, as the manifests spell them. Position deletes that are left
  // with no data file go by themselves.
  std::set<std::string> removed;
  // Every file goes whose partition it accepts. It may be empty.
  std::function<bool(const PartitionSpec& spec, const PartitionTuple& partition)> removes_partition;
  bool removes_all = false;
  // The data files that the added position deletes name.
  std::set<std::string> referenced;
  // The rows stay the same. The added files then keep the sequence number of the snapshot that was
  // read, so that later equality deletes still apply to them.
  bool is_rewrite = false;
  // No manifest stays, since the entries of files that were removed earlier hold their bounds.
  bool rewrites_manifests = false;
  // For the snapshot's summary, such as a checkpoint. With these it is made even if no file
  // changes.
  Properties summary;

  bool IsEmpty() const {
    return added.empty() && removed.empty() && !removes_partition && !removes_all &&
           !rewrites_manifests && summary.empty();
  }
};

// Writes a new file among the table's metadata, and returns its URI.
using WriteMetadataFile =
    std::function<std::string(const std::string& name, std::string_view bytes)>;

// Writes the manifests and their list, and makes the snapshot current as of `last_updated_ms`.
// `read_sequence_number` is that of the snapshot that the writer read.
void AddSnapshot(const FileIo& io, const SnapshotChange& change, std::int64_t read_sequence_number,
                 const WriteMetadataFile& write, Metadata& metadata);

// Throws CommitConflict unless a change that was made for `read` is right for `newest` too.
void CheckMayFollow(const FileIo& io, const SnapshotChange& change, const Metadata& read,
                    const Metadata& newest);

}  // namespace forage::iceberg
