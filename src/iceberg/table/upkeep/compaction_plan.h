#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "iceberg/table/scan/scan_plan.h"
#include "warehouse/table_upkeep.h"

// Chooses the files that a compaction rewrites.
namespace forage::iceberg {

// A gradual compaction waits for this many files of about one size in a partition,
inline constexpr std::size_t kGradualFilesMin = 8;
// or for this many deleted rows, which must also be a tenth of the partition's.
inline constexpr std::int64_t kGradualDeletedRowsMin = 1000;

// The work on one partition. It points into a ScanPlan.
struct PartitionRewrite {
  std::vector<const FileTask*> tasks;  // All of its data files, the oldest first.
  std::set<const FileTask*> rewritten;
  // Files of position deletes. What they say of the data files that stay goes into a new one.
  std::set<const DataFile*> merged_deletes;
};

struct CompactionPlan {
  std::vector<PartitionRewrite> partitions;
  bool leaves_work = false;  // A gradual step has put some off.
};

struct FileChoice {
  // Each may be empty. The first narrows the data files that may be rewritten, and the second adds
  // to those that must be.
  std::function<bool(const DataFile&)> allows;
  std::function<bool(const DataFile&)> demands;
};

CompactionPlan PlanCompaction(const FileIo& io, const Metadata& metadata, const ScanPlan& scan,
                              const CompactRequest& request, const FileChoice& choice);

// Whether the table has been partitioned in another way since the file was written.
bool HasOldSpec(const Metadata& metadata, const DataFile& file);

// The request's limit, or the table's target size if that is less.
std::int64_t SmallFileBytes(const Metadata& metadata, const CompactRequest& request);

// Of sizes in ascending order: the longest run from the start whose last is at most the sum of the
// others. Merging those at least doubles the file that holds each row.
std::size_t DoublingRunLength(const std::vector<std::int64_t>& sizes);

}  // namespace forage::iceberg
