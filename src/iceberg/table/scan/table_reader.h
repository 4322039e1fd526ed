#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "iceberg/table/scan/scan_plan.h"
#include "types/row_set.h"
#include "types/stream.h"

namespace forage::iceberg {

struct RowRead {
  // Of top-level fields. They become the batches' columns, in this order and as ToHiveType() says.
  std::vector<int> field_ids;
  // Adds a last BIGINT column with each row's position in the file.
  bool adds_positions = false;
  // If not null, only these rows are read. It must outlive the reader.
  const RowSet* only_positions = nullptr;
  // Ranges that cover a file's bytes once give each of its rows once.
  std::int64_t begin_byte = 0;
  std::int64_t end_byte = std::numeric_limits<std::int64_t>::max();
};

// The ids of all the top-level fields.
std::vector<int> FieldIdsOf(const TableSchema& schema);

// Of a position delete file or a deletion vector. `take` gets each data file's path once.
void ReadPositionDeletes(const FileIo& io, const DataFile& deletes,
                         const std::function<void(std::string_view, RowSet&&)>& take);

// Reads one snapshot's data files in one schema. It reads each delete file once, and remembers it.
// Safe from any thread.
class TableReader {
 public:
  // The metadata must outlive it. Instants become wall-clock times in `timezone`, which is as
  // Settings::timezone. Only "UTC" keeps all instants apart.
  TableReader(FileIo io, const Metadata& metadata, TableSchema schema, std::string timezone);
  ~TableReader();

  // By position deletes and deletion vectors. Equality deletes may remove more rows.
  RowSet DeletedPositions(const FileTask& task) const;
  // By deletes of every kind. With equality deletes it reads their columns of the data file.
  RowSet AllDeletedPositions(const FileTask& task) const;

  // The file's live rows, in their order. No batch is empty. The task and this object must outlive
  // the reader.
  std::unique_ptr<BatchReader> Open(const FileTask& task, RowRead read) const;

  // Whether a string so far was not UTF-8, and was read with U+FFFD in it.
  bool MetInvalidText() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace forage::iceberg
