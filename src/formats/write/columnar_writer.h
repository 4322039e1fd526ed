#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string_view>

#include "base/byte_buffer.h"
#include "formats/storage_format.h"
#include "storage/file_system.h"
#include "types/column_view.h"

namespace forage {

// Writes one columnar file. It holds no file handle, and no rows between calls.
class ColumnarWriter {
 public:
  virtual ~ColumnarWriter() = default;

  // The batch becomes one row group or stripe.
  virtual void Write(const arrow::RecordBatch& batch) = 0;
  // After at least one Write().
  virtual void Close() = 0;

  // The memory that it keeps while it is open.
  virtual std::int64_t RetainedBytes() const = 0;
  // Whether further rows had better go into another file.
  virtual bool IsFull() const { return false; }
  // Whether threads may call all but Close() at once. Their groups are then stored in any order.
  virtual bool AllowsConcurrentWrites() const { return false; }
};

// Gathers small writes into large appends.
class AppendingFile {
 public:
  AppendingFile(FileSystem& files, Path path) : files_(files), path_(std::move(path)) {}

  void Write(std::string_view bytes);
  // Also frees the buffer.
  void Flush();
  std::int64_t size_bytes() const { return size_bytes_; }
  std::size_t held_bytes() const { return pending_.capacity(); }
  FileSystem& files() const { return files_; }
  const Path& path() const { return path_; }

 private:
  FileSystem& files_;
  Path path_;
  ByteBuffer pending_;
  std::int64_t size_bytes_ = 0;
};

// Judges by a sample whether a text or number column repeats enough for a dictionary to pay.
bool RepeatsOften(const ColumnView& column, std::int64_t rows);

}  // namespace forage
