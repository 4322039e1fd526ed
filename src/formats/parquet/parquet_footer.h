#pragma once

#include <parquet/schema.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/byte_buffer.h"
#include "formats/storage_format.h"

// Field numbers here and in the pages' headers are those of parquet.thrift.
namespace forage {

inline constexpr std::string_view kParquetMagic = "PAR1";

enum ParquetEncoding : std::uint8_t {
  kPlainEncoding = 0,
  kDictionaryEncoding = 2,
  kRleEncoding = 3
};

// A file's schema, with the parts of the footer that follow from it. Many files can share one.
struct ParquetFileSchema {
  explicit ParquetFileSchema(const parquet::schema::NodeVector& fields);

  parquet::SchemaDescriptor leaves;
  std::size_t element_count = 0;
  ByteBuffer elements;
  std::vector<std::vector<std::string>> paths;  // By leaf.
};

// What the footer says of one column of a row group.
struct ChunkSummary {
  std::int64_t stored_bytes = 0;
  std::int64_t uncompressed_bytes = 0;
  std::int64_t dictionary_bytes = 0;  // As stored, at the chunk's start. 0 if it has none.
  std::int64_t entries = 0;           // Values and NULLs.
  std::optional<std::int64_t> nulls;  // Empty for no statistics.
  std::optional<std::pair<std::string, std::string>> range;
};

// Keeps a growing file's footer in its final encoding, which takes a tenth of libparquet's memory.
class ParquetFooter {
 public:
  // The schema must outlive it.
  ParquetFooter(const ParquetFileSchema& schema, parquet::Compression::type codec)
      : schema_(schema), codec_(codec) {}

  // The chunks lie one after another from `offset` on.
  void AddRowGroup(std::int64_t rows, std::int64_t offset, std::span<const ChunkSummary> chunks);

  // Without the length and the magic that end the file.
  ByteBuffer Finish(const Properties& notes, std::string_view created_by) const;

  std::int64_t chunk_count() const { return group_count_ * schema_.leaves.num_columns(); }
  std::size_t held_bytes() const { return groups_.capacity(); }

 private:
  const ParquetFileSchema& schema_;
  parquet::Compression::type codec_;
  ByteBuffer groups_;
  std::int64_t group_count_ = 0;
  std::int64_t rows_ = 0;
};

}  // namespace forage
