#pragma once

#include <parquet/metadata.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/storage_format.h"

namespace forage {

// What the footer says of one column of a row group.
struct ChunkSummary {
  std::int64_t stored_bytes = 0;
  std::int64_t uncompressed_bytes = 0;
  std::int64_t dictionary_bytes = 0;  // As stored, at the chunk's start. 0 if it has none.
  std::int64_t entries = 0;           // Values and NULLs.
  std::int32_t data_pages = 0;
  std::optional<std::int64_t> nulls;  // Empty for no statistics.
  std::optional<std::pair<std::string, std::string>> range;
};

// Gathers a growing file's footer. libparquet's form is ten times as large, so it is made last.
class ParquetFooter {
 public:
  // The chunks lie one after another from `offset` on.
  void AddRowGroup(std::int64_t rows, std::int64_t offset, std::vector<ChunkSummary> chunks);

  std::unique_ptr<parquet::FileMetaData> Finish(
      const parquet::SchemaDescriptor& schema,
      std::shared_ptr<parquet::WriterProperties> properties, const Properties& notes) const;

  std::size_t chunk_count() const { return chunk_count_; }
  std::size_t held_bytes() const { return chunk_count_ * sizeof(ChunkSummary) + range_bytes_; }

 private:
  struct RowGroup {
    std::int64_t rows;
    std::int64_t offset;
    std::vector<ChunkSummary> chunks;
  };

  std::vector<RowGroup> groups_;
  std::size_t chunk_count_ = 0;
  std::size_t range_bytes_ = 0;
};

}  // namespace forage
