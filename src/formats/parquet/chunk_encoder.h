#pragma once

#include <parquet/column_writer.h>

#include <memory>
#include <vector>

#include "formats/parquet/parquet_footer.h"
#include "formats/parquet/plain_values.h"
#include "formats/parquet/value_dictionary.h"

namespace forage {

// Turns columns into the contents of pages, which libparquet compresses and frames. They are of the
// format's first version, which every reader of Hive's tables understands. One per thread.
class ChunkEncoder {
 public:
  struct Leaf {
    std::span<const ColumnView* const> path;  // From a top column down.
    const parquet::ColumnDescriptor& stored;
    std::int64_t rows;  // Of the top column. At least one.
    bool is_compressed = true;
    bool has_statistics = true;
  };

  ChunkEncoder(parquet::Compression::type codec, PlainEncoder& plain);
  ChunkEncoder(const ChunkEncoder&) = delete;
  ChunkEncoder& operator=(const ChunkEncoder&) = delete;

  // Appends the leaf's pages.
  ChunkSummary Encode(const Leaf& leaf, ByteBuffer& out);

  // Snappy is slowest on numbers such as times, in which it finds many matches that save nearly
  // nothing. A sample from the column's middle tells.
  bool IsWorthCompressing(const Leaf& leaf);

 private:
  // Each is about one chunk. The first gives up if the dictionary grows too large.
  bool EncodeWithDictionary(std::int64_t rows, std::int64_t page_rows, ByteBuffer& out);
  void EncodePlain(std::int64_t rows, std::int64_t page_rows, ByteBuffer& out);

  // Fills `page_` with the rows' levels and then their plain values, which it returns.
  std::string_view StartPage(std::int64_t begin, std::int64_t end);
  void AppendLevels(std::span<const std::int16_t> levels, int level_max);
  void EndPage(parquet::Encoding::type encoding, ByteBuffer& out);
  std::unique_ptr<parquet::PageWriter> NewPageWriter(parquet::Compression::type codec);

  PlainEncoder& plain_;
  const std::unique_ptr<parquet::PageWriter> compressing_writer_;
  const std::unique_ptr<parquet::PageWriter> storing_writer_;
  parquet::PageWriter* writer_ = nullptr;  // One of those two.
  ByteBuffer* output_ = nullptr;           // Where they write.
  const std::shared_ptr<arrow::ResizableBuffer> compressed_ = parquet::AllocateBuffer();
  LeafShredder shredder_;
  ValueDictionary dictionary_;
  ChunkSummary summary_;
  std::vector<std::uint32_t> numbers_;
  ByteBuffer page_;
  ByteBuffer scratch_;
};

}  // namespace forage
