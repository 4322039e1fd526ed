#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/workspace_pool.h"
#include "formats/encoders.h"
#include "formats/format_table.h"
#include "formats/write/block_writer.h"
#include "formats/write/columnar_writer.h"
#include "formats/write/write_memory.h"
#include "storage/file_system.h"
#include "types/column_builder.h"

namespace forage {

// What all the partitions of one write share.
struct StagingContext {
  FileSystem& files;
  FileFormat format;
  Schema columns;
  Properties properties;
  std::string_view suffix;
  std::unique_ptr<EscapingTrial> escaping_trial;
  std::unique_ptr<BlockWriter> block_writer;  // Only for a BlockFormat.
  std::size_t file_bytes_max = 1 << 30;  // Of the rows before compression, or of blocks after it.
  WriteMemory memory = WriteMemory::Current();
  // Of the open columnar files.
  std::atomic<std::int64_t> retained_bytes = 0;
  // One that has built a row group has room for the next.
  WorkspacePool<BatchBuilder> builders{[this] { return std::make_unique<BatchBuilder>(columns); }};

  bool IsColumnar() const { return SpecOf(format).IsColumnar(); }
  std::unique_ptr<ColumnarWriter> NewColumnarWriter(const Path& file) const;
};

// Each holds whole rows.
using RowBlocks = std::vector<ByteBuffer>;

std::size_t TotalBytes(const RowBlocks& blocks);

// Hive's name for a writer's file: "000000_0".
std::string DataFileName(std::size_t index, std::string_view suffix);
std::string_view DataFileSuffix(const StorageFormat& format, std::string_view codec_suffix);

// Turns one partition's encoded rows into files in a staging folder.
class StagedPartition {
 public:
  static std::unique_ptr<StagedPartition> New(StagingContext& context, Path folder, Path scratch);

  // It writes exactly one file, under the bucket's name, even if it gets no rows.
  static std::unique_ptr<StagedPartition> OfBucket(StagingContext& context, Path folder,
                                                   Path scratch, int bucket);

  // For a columnar format, whose files `open_next` names and opens.
  using OpenWriter = std::function<std::unique_ptr<ColumnarWriter>()>;
  static std::unique_ptr<StagedPartition> WithWriters(StagingContext& context, Path scratch,
                                                      OpenWriter open_next);

  virtual ~StagedPartition() = default;

  // The size at which a buffer is worth adding.
  static std::size_t FullBufferBytes(const StagingContext& context);

  // Safe from any thread.
  virtual void Add(RowBlocks blocks) = 0;
  // Adds the last rows and completes the files. It does not sync them.
  void Finish(RowBlocks last_blocks);

  const Path& folder() const { return folder_; }
  std::size_t file_count() const { return file_count_; }

 protected:
  StagedPartition(StagingContext& context, Path folder, Path scratch)
      : context(context), scratch(std::move(scratch)), folder_(std::move(folder)) {}

  virtual void Complete(RowBlocks last_blocks) = 0;

  Path NextFile();
  Path FileAt(std::size_t index) const;
  bool IsOfBucket() const { return bucket_.has_value(); }

  StagingContext& context;
  const Path scratch;  // A file name outside the folder, for whatever is not yet final.

 private:
  Path folder_;
  std::size_t file_count_ = 0;
  std::optional<int> bucket_;
};

}  // namespace forage
