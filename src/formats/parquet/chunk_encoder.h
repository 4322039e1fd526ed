#pragma once

#include <arrow/util/compression.h>

#include <memory>
#include <vector>

#include "formats/parquet/parquet_footer.h"
#include "formats/parquet/plain_values.h"
#include "formats/parquet/value_dictionary.h"

namespace forage {

// Turns columns into pages of the format's first version, which every reader of Hive's tables
// understands. One per thread.
class ChunkEncoder {
 public:
  ChunkEncoder(parquet::Compression::type codec, PlainEncoder& plain);

  // Appends the pages of the leaf that the path leads to, from a top column of at least one row.
  ChunkSummary Encode(std::span<const ColumnView* const> path,
                      const parquet::ColumnDescriptor& stored, std::int64_t rows,
                      bool has_statistics, ByteBuffer& out);

 private:
  // Each is about one chunk. The first gives up if the dictionary grows too large.
  bool EncodeWithDictionary(std::int64_t rows, std::int64_t page_rows, ByteBuffer& out);
  void EncodePlain(std::int64_t rows, std::int64_t page_rows, ByteBuffer& out);

  // Fills `page_` with the rows' levels and then their plain values, which it returns.
  std::string_view StartPage(std::int64_t begin, std::int64_t end);
  void AppendLevels(std::span<const std::int16_t> levels, int level_max);
  void AppendPage(std::string_view page, bool is_dictionary, ParquetEncoding encoding,
                  std::int64_t entries, ByteBuffer& out);
  void Compress(std::string_view bytes, ByteBuffer& out);
  // It uses only the spare room of `out`.
  bool IsWorthSnappy(std::string_view page, ByteBuffer& out);

  std::unique_ptr<arrow::util::Codec> codec_;  // Null for no compression.
  bool is_snappy_;
  PlainEncoder& plain_;
  LeafShredder shredder_;
  ValueDictionary dictionary_;
  ChunkSummary summary_;
  std::vector<std::uint32_t> numbers_;
  ByteBuffer page_;
  ByteBuffer header_;
  ByteBuffer scratch_;
};

}  // namespace forage
