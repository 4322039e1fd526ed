#pragma once

#include <arrow/io/interfaces.h>
#include <parquet/properties.h>

#include "formats/parquet/parquet_times.h"
#include "formats/write/columnar_writer.h"

namespace forage {

class ParquetOutput : public arrow::io::OutputStream {
 public:
  explicit ParquetOutput(AppendingFile file) : file(std::move(file)) {}

  // libparquet passes an Error through, which keeps the cause and the fix of a full disk.
  arrow::Status Write(const void* data, std::int64_t size) override {
    if (!is_abandoned) file.Write({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return file.size_bytes(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  AppendingFile file;
  bool is_abandoned = false;
};

// What every reader of Hive's tables understands.
inline void ChoosePortableParquet(parquet::WriterProperties::Builder& properties) {
  properties.version(parquet::ParquetVersion::PARQUET_1_0)
      ->data_pagesize(64 << 10)  // A page is copied three times, and this fits the cache.
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->enable_page_checksum()
      ->disable_write_page_index();
}

}  // namespace forage
