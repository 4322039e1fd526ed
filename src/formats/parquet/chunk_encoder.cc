#include "formats/parquet/chunk_encoder.h"

#include <parquet/column_page.h>

#include <bit>

#include "base/error.h"
#include "formats/parquet/chunk_range.h"
#include "formats/parquet/parquet_output.h"
#include "formats/parquet/run_lengths.h"
#include "formats/write/columnar_writer.h"

namespace forage {
namespace {

// It stays in the core's cache from its first value to its checksum.
constexpr std::int64_t kPlainPageBytes = 128 << 10;
constexpr std::int64_t kLargePageBytes = 16 << 20;
constexpr std::int64_t kDictionaryPageRowsMin = 4096;
constexpr std::int64_t kDictionaryValuesMin = 32;

std::shared_ptr<arrow::Buffer> BorrowedBuffer(std::string_view bytes) {
  return std::make_shared<arrow::Buffer>(bytes);
}

}  // namespace

ChunkEncoder::ChunkEncoder(parquet::Compression::type codec, PlainEncoder& plain)
    : plain_(plain),
      compressing_writer_(NewPageWriter(codec)),
      storing_writer_(NewPageWriter(parquet::Compression::UNCOMPRESSED)) {}

// It needs no metadata, since it is never closed.
std::unique_ptr<parquet::PageWriter> ChunkEncoder::NewPageWriter(parquet::Compression::type codec) {
  return parquet::PageWriter::Open(
      std::make_shared<ParquetOutput>([this](std::string_view bytes) { output_->Append(bytes); }),
      codec, /*metadata=*/nullptr, -1, -1, arrow::default_memory_pool(),
      /*buffered_row_group=*/false, nullptr, nullptr, /*page_write_checksum_enabled=*/true);
}

bool ChunkEncoder::IsWorthCompressing(const Leaf& leaf) {
  constexpr std::size_t kSampleBytes = 8 << 10;
  const std::size_t width = PlainWidth(leaf.stored);
  if (width < sizeof(std::int32_t) || leaf.rows * width < 4 * kSampleBytes ||
      RepeatsOften(*leaf.path.back(), leaf.rows)) {
    return true;
  }
  shredder_.Start(leaf.path, leaf.stored);
  StartPage(leaf.rows / 2, leaf.rows / 2 + static_cast<std::int64_t>(kSampleBytes / width));
  compressing_writer_->Compress(arrow::Buffer(page_.view()), compressed_.get());
  return page_.size() < kSampleBytes / 2 || compressed_->size() < std::ssize(page_) / 10 * 9;
}

ChunkSummary ChunkEncoder::Encode(const Leaf& chunk, ByteBuffer& out) {
  const auto& [path, stored, rows, is_compressed, has_statistics] = chunk;
  writer_ = (is_compressed ? compressing_writer_ : storing_writer_).get();
  shredder_.Start(path, stored);
  const ColumnView& leaf = shredder_.leaf();
  const auto [begin, end] = shredder_.LeafRange(rows);
  const auto width = static_cast<std::int64_t>(PlainWidth(stored));
  std::int64_t bytes = (end - begin) * (width > 0 ? width : 4);
  if (width == 0 && begin < end) bytes += leaf.End(end - 1) - leaf.Begin(begin);
  const std::int64_t pages = bytes / kPlainPageBytes + 1;
  const std::int64_t page_rows = (rows + pages - 1) / pages;

  ChunkSummary empty;
  if (has_statistics && stored.sort_order() != parquet::SortOrder::UNKNOWN) empty.nulls = 0;
  const std::size_t start = out.size();
  summary_ = empty;
  if (end < kDictionaryValuesMin || leaf.kind() == TypeKind::kBoolean || !RepeatsOften(leaf, end) ||
      !EncodeWithDictionary(rows, std::max(page_rows, kDictionaryPageRowsMin), out)) {
    summary_ = empty;
    EncodePlain(rows, page_rows, out);
  }
  summary_.stored_bytes = static_cast<std::int64_t>(out.size() - start);
  return std::move(summary_);
}

bool ChunkEncoder::EncodeWithDictionary(std::int64_t rows, std::int64_t page_rows,
                                        ByteBuffer& out) {
  dictionary_.Start(PlainWidth(shredder_.stored()));
  scratch_.Truncate(0);  // The pages wait here, since the dictionary must come first.
  for (std::int64_t begin = 0; begin < rows; begin += page_rows) {
    const std::string_view values = StartPage(begin, std::min(begin + page_rows, rows));
    if (!dictionary_.Add(values, numbers_)) return false;
    const auto bit_width =
        static_cast<int>(std::bit_width(std::max<std::size_t>(dictionary_.size(), 2) - 1));
    page_.Truncate(page_.size() - values.size());
    page_.AppendValue(static_cast<std::uint8_t>(bit_width));
    AppendRuns<std::uint32_t>(numbers_, bit_width, page_);
    EndPage(parquet::Encoding::PLAIN_DICTIONARY, scratch_);
  }
  if (dictionary_.size() == 0) return false;
  const std::size_t start = out.size();
  output_ = &out;
  summary_.uncompressed_bytes += writer_->WriteDictionaryPage(
      {BorrowedBuffer(dictionary_.plain()), static_cast<std::int32_t>(dictionary_.size()),
       parquet::Encoding::PLAIN_DICTIONARY});
  summary_.dictionary_bytes = static_cast<std::int64_t>(out.size() - start);
  out.Append(scratch_.view());
  if (summary_.nulls) {
    ChunkRange range(shredder_.stored());
    range.Add(dictionary_.plain());
    summary_.range = std::move(range).Finish();
  }
  return true;
}

void ChunkEncoder::EncodePlain(std::int64_t rows, std::int64_t page_rows, ByteBuffer& out) {
  ChunkRange range(shredder_.stored());
  for (std::int64_t begin = 0; begin < rows; begin += page_rows) {
    const std::string_view values = StartPage(begin, std::min(begin + page_rows, rows));
    if (summary_.nulls) range.Add(values);
    if (shredder_.leaf().kind() == TypeKind::kBoolean) {
      scratch_.Truncate(0);
      AppendPackedBits<char>(values, 1, scratch_);
      page_.Truncate(page_.size() - values.size());
      page_.Append(scratch_.view());
    }
    EndPage(parquet::Encoding::PLAIN, out);
  }
  summary_.range = std::move(range).Finish();
}

std::string_view ChunkEncoder::StartPage(std::int64_t begin, std::int64_t end) {
  shredder_.Shred(begin, end);
  summary_.entries += shredder_.entry_count();
  if (summary_.nulls) *summary_.nulls += shredder_.entry_count() - shredder_.value_count();
  page_.Truncate(0);
  AppendLevels(shredder_.repetitions(), shredder_.stored().max_repetition_level());
  AppendLevels(shredder_.definitions(), shredder_.stored().max_definition_level());
  const std::size_t start = page_.size();
  plain_.Append(shredder_, page_);
  page_.Room(kPlainSlackBytes);
  return page_.view().substr(start);
}

void ChunkEncoder::AppendLevels(std::span<const std::int16_t> levels, int level_max) {
  if (level_max == 0) return;
  const auto bit_width = static_cast<int>(std::bit_width(static_cast<unsigned>(level_max)));
  const std::size_t start = page_.size();
  page_.AppendValue<std::uint32_t>(0);
  if (shredder_.is_dense()) {
    AppendRepeatedRun(level_max, shredder_.entry_count(), bit_width, page_);
  } else {
    AppendRuns(levels, bit_width, page_);
  }
  const auto size = static_cast<std::uint32_t>(page_.size() - start - sizeof(std::uint32_t));
  std::memcpy(page_.data() + start, &size, sizeof size);
}

void ChunkEncoder::EndPage(parquet::Encoding::type encoding, ByteBuffer& out) {
  if (page_.size() > INT32_MAX) {
    throw Error({.place = "column " + shredder_.stored().path()->ToDotString(),
                 .cause = "a page of a Parquet file cannot hold over 2 GB",
                 .fix = "use smaller values"});
  }
  std::shared_ptr<arrow::Buffer> stored = BorrowedBuffer(page_.view());
  const std::int64_t page_bytes = stored->size();
  if (writer_->has_compressor()) {
    writer_->Compress(*stored, compressed_.get());
    stored = compressed_;
    if (page_bytes > kLargePageBytes) page_ = {};  // That is one copy less of a huge value.
  }
  output_ = &out;
  summary_.uncompressed_bytes += writer_->WriteDataPage(
      parquet::DataPageV1(stored, static_cast<std::int32_t>(shredder_.entry_count()), encoding,
                          parquet::Encoding::RLE, parquet::Encoding::RLE, page_bytes));
  ++summary_.data_pages;
}

}  // namespace forage
