#include "formats/parquet/merge_survey.h"

#include <arrow/util/key_value_metadata.h>

#include <algorithm>

namespace forage {

std::int64_t MergeSurvey::FooterBytes(const parquet::FileMetaData& footer) {
  constexpr std::int64_t kChunkInFooterBytes = 1 << 10;
  return kChunkInFooterBytes * footer.num_columns() * footer.num_row_groups();
}

void MergeSurvey::Add(const parquet::FileMetaData& footer) {
  if (!schema_) {
    schema_ = std::static_pointer_cast<parquet::schema::GroupNode>(footer.schema()->schema_root());
    created_by_ = footer.created_by();
    for (int i = 0; i < footer.num_columns(); ++i)
      leaves_.push_back({footer.schema()->Column(i)->path()->ToDotString()});
  }
  // They are equal, but for the one digit of kTimestampDigitsNote and of kOtherOffsetsNote.
  if (const auto& notes = footer.key_value_metadata()) {
    for (const auto& [name, text] : notes->sorted_pairs())
      notes_[name] = std::max(notes_[name], text);
  }
  footer_bytes_max_ = std::max(footer_bytes_max_, FooterBytes(footer));
  for (int index = 0; index < footer.num_row_groups(); ++index) {
    const auto group = footer.RowGroup(index);
    for (int i = 0; i < std::ssize(leaves_); ++i) {
      const auto chunk = group->ColumnChunk(i);
      Leaf& leaf = leaves_[i];
      if (leaf.codec == parquet::Compression::UNCOMPRESSED) leaf.codec = chunk->compression();
      if (chunk->type() != parquet::Type::BYTE_ARRAY) continue;
      if (index == 0 && !chunk->is_stats_set()) leaf.lacks_statistics = true;
      // A footer does not give the longest value, so a large chunk of long ones stands for it.
      const std::int64_t bytes = chunk->total_uncompressed_size();
      if (bytes < 16 << 20 || bytes / 512 < chunk->num_values()) continue;
      leaf.has_huge_values = true;
      huge_chunk_bytes_max_ = std::max(huge_chunk_bytes_max_, bytes);
    }
  }
}

std::shared_ptr<parquet::WriterProperties> MergeSurvey::WriterProperties() const {
  parquet::WriterProperties::Builder properties;
  // What every reader of Hive's tables understands.
  properties.version(parquet::ParquetVersion::PARQUET_1_0)
      ->data_pagesize(64 << 10)  // A page is copied three times, and this fits the cache.
      ->dictionary_pagesize_limit(512 << 10)
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->enable_page_checksum()
      ->disable_write_page_index()
      ->created_by(created_by_);
  for (const Leaf& leaf : leaves_) {
    properties.compression(leaf.path, leaf.codec);
    // Text that has no statistics may be for a Hive that would fail on them. For a huge value they
    // would take six more copies, and then be left out.
    if (leaf.lacks_statistics || leaf.has_huge_values) properties.disable_statistics(leaf.path);
    if (leaf.has_huge_values) properties.disable_dictionary(leaf.path);
  }
  return properties.build();
}

std::shared_ptr<const arrow::KeyValueMetadata> MergeSurvey::Notes() const {
  const auto notes = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [name, text] : notes_) notes->Append(name, text);
  return notes;
}

std::size_t MergeSurvey::memory_bytes() const {
  constexpr std::int64_t kUsualBytes = 16 << 20;
  // Two sources' footers and the new one. A page is read, expanded, encoded, joined and compressed.
  return kUsualBytes + 3 * footer_bytes_max_ +
         5 * std::min<std::int64_t>(huge_chunk_bytes_max_, INT32_MAX);
}

}  // namespace forage
