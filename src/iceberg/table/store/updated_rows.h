#pragma once

#include <map>
#include <string>
#include <vector>

#include "iceberg/table/scan/table_reader.h"
#include "iceberg/table/write/data_writer.h"
#include "types/writer_pool.h"
#include "warehouse/table_store.h"

namespace forage::iceberg {

// The positions of the columns whose instants a query sees as the times of a zone other than UTC.
// When its clocks go back, two instants show as one time.
std::vector<std::size_t> LocalInstants(const TableSchema& schema, const std::string& timezone);

// Writes the new versions of rows. A column that shows what it did before keeps its very instants.
// Safe from any thread.
class UpdatedRows : private Sink {
 public:
  // The metadata and the output must outlive it. The current snapshot is read.
  UpdatedRows(const FileIo& io, const Metadata& metadata, std::string timezone, DataWriter& output);

  // As StoreWrite::UpdateRows().
  void Write(const std::string& file, const RowSet& positions,
             const std::vector<std::size_t>& kept_columns,
             const StoreWrite::CompleteRows& complete);

 private:
  std::unique_ptr<BatchWriter> NewWriter() override { return output_.NewStoredWriter(); }

  const TableSchema schema_;
  const std::string timezone_;
  const std::vector<std::size_t> instants_;
  const TableReader reader_;
  const TableReader utc_reader_;
  std::map<std::string, FileTask> tasks_;  // By path.
  DataWriter& output_;
  WriterPool writers_{*this};
};

}  // namespace forage::iceberg
