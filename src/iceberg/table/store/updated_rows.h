#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "iceberg/table/scan/table_reader.h"

namespace forage::iceberg {

// Reads the old values of rows that are about to be written again. Safe from any thread.
class UpdatedRows {
 public:
  // The metadata must outlive it. Its current snapshot is read.
  UpdatedRows(const FileIo& io, const Metadata& metadata, std::string timezone);

  // As StoreWrite::ReadUpdatedRows(), with the columns by name.
  void Read(const std::string& file, const RowSet& positions, const Schema& columns,
            const std::function<void(const Batch&)>& take) const;

 private:
  void CheckInstants(const FileTask& task, const RowSet& positions, const Field& field) const;

  const TableSchema schema_;
  const std::string timezone_;
  const TableReader reader_;
  const TableReader utc_reader_;
  std::map<std::string, FileTask> tasks_;  // By path.
};

}  // namespace forage::iceberg
