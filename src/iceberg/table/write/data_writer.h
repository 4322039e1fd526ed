#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "iceberg/table/write/table_update.h"
#include "types/stream.h"

namespace forage::iceberg {

struct DataWriterOptions {
  // Where wall-clock times become the instants of a timestamptz column. As Settings::timezone.
  std::string timezone;
  // If not empty, it gets each row group with its file and its first row's position there. Calls
  // come from any thread. The rows have the StoredColumns().
  std::function<void(const std::string& file, std::int64_t first_position,
                     const arrow::RecordBatch& rows)>
      on_rows;
  // Otherwise a partition's file ends only when its footer is full.
  bool cuts_files = true;
};

// Routes rows to the partitions of the update's schema and spec, and writes them as Parquet in flat
// memory. A batch has the columns of ToHiveSchema().
class DataWriter : public Sink {
 public:
  // The update must outlive it, and must have its final definition.
  DataWriter(TableUpdate& update, DataWriterOptions options);
  ~DataWriter() override;

  std::unique_ptr<BatchWriter> NewWriter() override;
  // For batches that a RowStorer has made.
  std::unique_ptr<BatchWriter> NewStoredWriter();
  // Completes and syncs the files. The caller adds them to the update.
  std::vector<DataFile> Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

CommitSummary SummaryOf(const std::vector<DataFile>& files);

// Throws for a value that the table cannot hold, as the writer would. The error names the column.
void CheckStorable(const TableSchema& schema, const arrow::RecordBatch& batch,
                   const std::string& timezone);

}  // namespace forage::iceberg
