#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "iceberg/format/file_io.h"
#include "iceberg/table/scan/file_filter.h"

namespace forage::iceberg {

struct DeleteFile : DataFile {
  std::int64_t sequence_number = 0;
};

// A data file, with the delete files that may apply to it.
struct FileTask {
  DataFile file;
  std::int64_t sequence_number = 0;
  // Tasks that share a delete file share the pointer.
  std::vector<std::shared_ptr<const DeleteFile>> deletes;
  // Whether the plan's filter is sure to hold for every row. True if there is no filter.
  bool matches_wholly = true;
};

struct ScanPlan {
  std::vector<FileTask> tasks;  // The oldest first.
  std::int64_t skipped_files = 0;
};

struct PlanOptions {
  // If not null, files in which no row can match are left out.
  const FileFilter* filter = nullptr;
  // Otherwise the data files come without their columns' metrics, which saves time and memory.
  bool keeps_metrics = false;
};

// The snapshot may be null, for a table that has none.
ScanPlan PlanScan(const FileIo& io, const Metadata& metadata, const Snapshot* snapshot,
                  const PlanOptions& options = {});

}  // namespace forage::iceberg
