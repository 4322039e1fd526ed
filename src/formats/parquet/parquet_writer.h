#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "formats/write/columnar_writer.h"

namespace parquet {
class FileMetaData;
namespace schema {
class Node;
}
}  // namespace parquet

namespace forage {

// How a Parquet column stores timestamps.
enum class TimestampLayout { kInt96, kInt64Micros, kInt64Nanos };

// The fewest bytes that hold a decimal of this precision. Hive and Iceberg read no other width.
int ParquetDecimalBytes(int precision);

// The schema must outlive the writer.
std::unique_ptr<ColumnarWriter> NewParquetWriter(AppendingFile file, const Schema& schema,
                                                 const Properties& properties);

// `layouts` has one entry for each column, and each must be able to hold that column's values.
std::unique_ptr<ColumnarWriter> NewFixedParquetWriter(AppendingFile file, const Schema& schema,
                                                      const Properties& properties,
                                                      const std::vector<TimestampLayout>& layouts);

// The caller's own choice of names, ids, repetitions and physical types.
struct ParquetFileLayout {
  // One for each column. Its type must be able to hold that column's values.
  std::vector<std::shared_ptr<parquet::schema::Node>> fields;
  using OnClose = std::function<void(const parquet::FileMetaData& footer, std::int64_t size_bytes)>;
  OnClose on_close;
};

std::unique_ptr<ColumnarWriter> NewParquetWriterWithLayout(AppendingFile file, const Schema& schema,
                                                           const Properties& properties,
                                                           ParquetFileLayout layout);

// Passes the rows of forage's own wall-clock Parquet files to a writer, in large row groups.
class ParquetRowCopier {
 public:
  // The schema is that of the files and the writer. Both arguments must outlive the copier.
  ParquetRowCopier(const Schema& schema, ColumnarWriter& writer)
      : schema_(schema), writer_(writer) {}

  void Add(const InputFile& file);
  // Writes the last row group.
  void Flush();

 private:
  const Schema& schema_;
  ColumnarWriter& writer_;
  std::vector<std::shared_ptr<arrow::RecordBatch>> group_;
  std::int64_t group_bytes_ = 0;
};

}  // namespace forage
