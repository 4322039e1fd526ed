#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/read/file_reader.h"
#include "formats/read/text_repair.h"
#include "formats/read/value_conversion.h"
#include "types/column_builder.h"

namespace forage {

// How the columns of a file, and the fields of its structs, find those that the table declares.
enum class FieldMatch { kByPosition, kByName };

// Whether they are all like _col0. Hive before 2.0 named each column of a file by its position.
bool AreUnnamed(const std::vector<std::string>& names);

// The place of a wanted column among a file's own.
std::optional<std::size_t> FindStoredColumn(const std::vector<std::string>& stored_names,
                                            const WantedColumn& wanted, FieldMatch match);
// The same for all of a read's columns, in time that grows only with their number.
std::vector<std::optional<std::size_t>> FindStoredColumns(
    const std::vector<std::string>& stored_names, const FileRead& read, FieldMatch match);

// Collects columns in the types that a file holds, and hands them over in the table's types.
// A value that the table's type cannot hold becomes NULL, as in Hive. A stored binary may become
// any type that text can, so readers store text that they have not validated as binary.
class StoredColumns {
 public:
  using Array = std::shared_ptr<arrow::ArrayData>;

  // `read` must outlive it.
  StoredColumns(const FileRead& read, FieldMatch match, Conversions rules = Conversions::kSerDe);

  // Gives the wanted column of this index the next builder. Those without one are NULL.
  void Add(std::size_t wanted_index, const HiveType& stored_type);

  std::span<ColumnBuilder> builders() { return builders_; }
  // Fewer for wide rows, so that a batch of nothing but NULLs stays small too.
  std::int64_t BatchRowsMax() const;
  // For files whose size says little about their values': it starts small, and then follows the
  // size of the last batch's rows.
  std::int64_t NextBatchRows() const;

  Batch Finish(std::int64_t row_count);
  // For a reader that makes whole arrays: one in place of each builder's.
  Batch Finish(std::int64_t row_count, std::span<const Array> stored);

 private:
  Array Convert(const HiveType& from, Array array, const HiveType& to);
  Array ConvertNested(const HiveType& from, const Array& array, const HiveType& to);
  Array ConvertScalars(const HiveType& from, const Array& array, const HiveType& to);

  const FileRead& read_;
  FieldMatch match_;
  ValueConverter converter_;
  TextRepair repair_;
  std::shared_ptr<arrow::Schema> schema_;
  std::int64_t next_batch_rows_ = 64;
  std::vector<ColumnBuilder> builders_;
  std::vector<std::optional<std::size_t>> builder_of_wanted_;
};

}  // namespace forage
