#include "formats/parquet/chunk_encoder.h"

#include <arrow/util/crc32.h>

#include <bit>

#include "base/error.h"
#include "formats/parquet/chunk_range.h"
#include "formats/parquet/run_lengths.h"
#include "formats/write/columnar_writer.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

// It stays in the core's cache from its first value to its checksum.
constexpr std::int64_t kPlainPageBytes = 128 << 10;
constexpr std::int64_t kDictionaryPageRowsMin = 4096;
constexpr std::int64_t kDictionaryValuesMin = 32;
constexpr std::size_t kPageHeaderMaxBytes = 64;

// Snappy's form for bytes that it cannot shorten: their total, and pieces with their lengths.
void AppendSnappyLiterals(std::string_view bytes, ByteBuffer& out) {
  constexpr std::size_t kPieceBytesMax = 64 << 10;
  constexpr std::size_t kShortPieceBytesMax = 60;
  constexpr std::uint8_t kTwoByteLength = 61 << 2;
  AppendVarint(bytes.size(), out);
  for (std::size_t at = 0; at < bytes.size(); at += kPieceBytesMax) {
    const std::string_view piece = bytes.substr(at, kPieceBytesMax);
    if (piece.size() <= kShortPieceBytesMax) {
      out.AppendValue(static_cast<std::uint8_t>((piece.size() - 1) << 2));
    } else {
      out.AppendValue(kTwoByteLength);
      out.AppendValue(static_cast<std::uint16_t>(piece.size() - 1));
    }
    out.Append(piece);
  }
}

}  // namespace

ChunkEncoder::ChunkEncoder(parquet::Compression::type codec, PlainEncoder& plain)
    : codec_(parquet::GetCodec(codec)),
      is_snappy_(codec == parquet::Compression::SNAPPY),
      plain_(plain) {}

ChunkSummary ChunkEncoder::Encode(std::span<const ColumnView* const> path,
                                  const parquet::ColumnDescriptor& stored, std::int64_t rows,
                                  bool has_statistics, ByteBuffer& out) {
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
  summary_ = empty;
  if (end < kDictionaryValuesMin || leaf.kind() == TypeKind::kBoolean || !RepeatsOften(leaf, end) ||
      !EncodeWithDictionary(rows, std::max(page_rows, kDictionaryPageRowsMin), out)) {
    summary_ = empty;
    EncodePlain(rows, page_rows, out);
  }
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
    AppendPage(page_.view(), false, kDictionaryEncoding, shredder_.entry_count(), scratch_);
  }
  if (dictionary_.size() == 0) return false;
  AppendPage(dictionary_.plain(), true, kDictionaryEncoding, std::ssize(dictionary_), out);
  summary_.dictionary_bytes = summary_.stored_bytes - std::ssize(scratch_);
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
    AppendPage(page_.view(), false, kPlainEncoding, shredder_.entry_count(), out);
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

void ChunkEncoder::AppendPage(std::string_view page, bool is_dictionary, ParquetEncoding encoding,
                              std::int64_t entries, ByteBuffer& out) {
  // The header's size depends on the page's, so the page is stored past a gap and then moved up.
  const std::size_t start = out.size();
  out.Keep(out.Room(kPageHeaderMaxBytes) + kPageHeaderMaxBytes);
  if (!codec_) {
    out.Append(page);
  } else if (!is_snappy_ || IsWorthSnappy(page, out)) {
    Compress(page, out);
  } else {
    AppendSnappyLiterals(page, out);
  }
  const std::string_view stored = out.view().substr(start + kPageHeaderMaxBytes);
  if (std::max(page.size(), stored.size()) > INT32_MAX) {
    throw Error({.place = "column " + shredder_.stored().path()->ToDotString(),
                 .cause = "a page of a Parquet file cannot hold over 2 GB",
                 .fix = "use smaller values"});
  }

  header_.Truncate(0);
  ThriftWriter header(header_);
  header.StructItem([&] {
    header.Int32(1, is_dictionary ? 2 : 0);
    header.Int32(2, std::ssize(page));
    header.Int32(3, std::ssize(stored));
    header.Int32(
        4, static_cast<std::int32_t>(arrow::internal::crc32(0, stored.data(), stored.size())));
    header.Struct(is_dictionary ? 7 : 5, [&] {
      header.Int32(1, entries);
      header.Int32(2, encoding);
      if (is_dictionary) return;
      header.Int32(3, kRleEncoding);
      header.Int32(4, kRleEncoding);
    });
  });
  std::memcpy(out.data() + start, header_.data(), header_.size());
  std::memmove(out.data() + start + header_.size(), stored.data(), stored.size());
  out.Truncate(start + header_.size() + stored.size());
  summary_.stored_bytes += std::ssize(header_) + std::ssize(stored);
  summary_.uncompressed_bytes += std::ssize(header_) + std::ssize(page);
}

void ChunkEncoder::Compress(std::string_view bytes, ByteBuffer& out) {
  const auto* input = reinterpret_cast<const std::uint8_t*>(bytes.data());
  const std::int64_t room_bytes = codec_->MaxCompressedLen(std::ssize(bytes), input);
  char* const room = out.Room(room_bytes);
  out.Keep(room + Unwrap(codec_->Compress(std::ssize(bytes), input, room_bytes,
                                          reinterpret_cast<std::uint8_t*>(room))));
}

// Snappy is slowest on numbers such as times, in which it finds many matches that save nearly
// nothing. A sample from the page's middle tells.
bool ChunkEncoder::IsWorthSnappy(std::string_view page, ByteBuffer& out) {
  constexpr std::size_t kShortPageBytes = 48;
  constexpr std::size_t kSampleBytes = 8 << 10;
  if (page.size() < kShortPageBytes) return false;
  if (page.size() < 4 * kSampleBytes || PlainWidth(shredder_.stored()) == 0) return true;
  const std::size_t start = out.size();
  Compress(page.substr(page.size() / 2, kSampleBytes), out);
  const std::size_t compressed_bytes = out.size() - start;
  out.Truncate(start);
  return compressed_bytes < kSampleBytes / 10 * 9;
}

}  // namespace forage
