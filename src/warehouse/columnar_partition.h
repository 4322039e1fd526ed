#pragma once

#include <memory>
#include <mutex>

#include "warehouse/staged_partition.h"

namespace forage {

// Makes row groups of packed rows. Rows too few for one, or with no memory left for one more open
// file, wait in the scratch file as records of a length and packed rows.
class ColumnarPartition : public StagedPartition {
 public:
  ColumnarPartition(StagingContext& context, Path folder, Path scratch, OpenWriter open_next = {})
      : StagedPartition(context, std::move(folder), std::move(scratch)),
        open_next_(std::move(open_next)) {}

  // The packed bytes of a full row group. With many cores it is smaller, so that all can encode.
  static std::size_t RowGroupBytes(const StagingContext& context);

  void Add(RowBlocks blocks) override;

 private:
  struct OpenFile {
    std::unique_ptr<ColumnarWriter> writer;
    std::mutex turn;  // For a writer that takes one thread at a time.
    int writing_threads = 0;
    std::size_t packed_bytes = 0;
    std::int64_t retained_bytes = 0;
    std::int64_t first_retained_bytes = 0;  // After its first row group.
  };

  void Complete(RowBlocks last_blocks) override;

  bool MayWrite();
  void Spill(const RowBlocks& blocks);
  void ReadSpilled(const std::function<void(std::string_view)>& take);
  // With `takes_spilled`, the caller holds `spill_mutex_` or is the only thread.
  void WriteRows(bool takes_spilled, RowBlocks blocks);
  void WriteRowGroup(const arrow::RecordBatch& batch, std::size_t packed_bytes);
  void Close(OpenFile& file);

  OpenWriter open_next_;

  std::mutex spill_mutex_;  // Guards the scratch file and the two below.
  std::size_t spilled_bytes_ = 0;
  std::size_t spilled_record_bytes_max_ = 0;

  std::mutex file_mutex_;  // Guards the pointer, and each file's counts.
  // A file that has ended is closed by the last thread that writes to it.
  std::shared_ptr<OpenFile> file_;
};

}  // namespace forage
