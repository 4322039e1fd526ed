#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "types/hive_type.h"

namespace forage {

// Columns in the form that hive_type.h lists. A batch should stay within a few megabytes.
using Batch = std::shared_ptr<arrow::RecordBatch>;

class BatchReader {
 public:
  virtual ~BatchReader() = default;

  // Null at the end. A stream that was cut off throws; it never just ends.
  virtual Batch Next() = 0;

  // Of a source that NamesRows(): this row of the last batch cannot be stored. The reader sets the
  // row aside, or throws the error with the row's own place.
  virtual void Reject(std::int64_t /*row*/, const Error& error) { throw Error(error); }
};

// Rows, as a list of splits that different threads may read at once.
class Source {
 public:
  virtual ~Source() = default;

  virtual const Schema& schema() const = 0;
  virtual std::size_t SplitCount() const = 0;
  // Once for each split. The reader must not outlive the source.
  virtual std::unique_ptr<BatchReader> OpenSplit(std::size_t index) = 0;

  // Makes a reader that is waiting for rows throw. Safe from any thread.
  virtual void Abort() {}

  // Whether its readers can tell where a row came from, as by a message's offset.
  virtual bool NamesRows() const { return false; }

  // Only for showing progress.
  virtual std::optional<std::int64_t> EstimatedRows() const { return std::nullopt; }
  // What the user should know about the rows read, once all have been.
  virtual std::vector<std::string> Notes() const { return {}; }
};

class BatchWriter {
 public:
  virtual ~BatchWriter() = default;

  // `first_row` is the number of the batch's first row in the transfer, from 1, for messages.
  virtual void Write(const Batch& batch, std::int64_t first_row) = 0;
};

struct CommitSummary {
  std::int64_t rows = 0;
  std::int64_t partitions = 0;
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::vector<std::string> notes;
};

// Receives rows, which nobody sees until its owner commits them.
class Sink {
 public:
  virtual ~Sink() = default;

  // One per thread. Its Write() blocks while the target is behind, which keeps memory flat.
  // With a single writer, rows keep their order.
  virtual std::unique_ptr<BatchWriter> NewWriter() = 0;
};

// A writer that passes each batch to a function.
class CallbackWriter : public BatchWriter {
 public:
  using Callback = std::function<void(const Batch& batch, std::int64_t first_row)>;

  explicit CallbackWriter(Callback take) : take_(std::move(take)) {}
  void Write(const Batch& batch, std::int64_t first_row) override { take_(batch, first_row); }

 private:
  Callback take_;
};

// The number of a row whose source names it in another way.
inline constexpr std::int64_t kUnnumberedRow = 0;

// "row 7, column name", for messages. The column may be empty.
std::string RowPlace(std::int64_t row_number, std::string_view column = "");

}  // namespace forage
