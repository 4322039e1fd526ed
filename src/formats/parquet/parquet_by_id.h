#pragma once

#include <memory>
#include <vector>

#include "formats/parquet/parquet_fields.h"
#include "formats/parquet/parquet_reader.h"
#include "types/row_set.h"

// Reading Parquet by Iceberg's rules.
namespace forage {

struct ReadById {
  std::vector<FieldById> fields;  // One for each column of the FileRead.
  bool may_lack_ids = false;
  // If not null, other rows may be left out.
  const RowSet* rows = nullptr;
};

// Each of its batches is a run of a file's rows.
class PositionedReader : public BatchReader {
 public:
  // The position in the file of the last batch's first row, from 0.
  virtual std::int64_t first_row() const = 0;
};

bool HasFieldIds(const parquet::FileMetaData& footer);

// It refuses a value that its column cannot hold. The arguments must outlive the reader.
std::unique_ptr<PositionedReader> OpenParquetById(const InputFile& file, const FileRead& read,
                                                  const ReadById& by_id);

}  // namespace forage
