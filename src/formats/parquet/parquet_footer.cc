#include "formats/parquet/parquet_footer.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <map>

namespace forage {
namespace {

void DescribeChunk(const ChunkSummary& chunk, std::int64_t offset,
                   parquet::ColumnChunkMetaDataBuilder& out) {
  if (chunk.nulls) {
    parquet::EncodedStatistics statistics;
    statistics.set_null_count(*chunk.nulls);
    statistics.set_is_signed(out.descr()->sort_order() == parquet::SortOrder::SIGNED);
    if (chunk.range) {
      statistics.set_min(chunk.range->first).set_max(chunk.range->second);
      statistics.is_min_value_exact = statistics.is_max_value_exact = true;
    }
    out.SetStatistics(statistics);
  }
  const bool has_dictionary = chunk.dictionary_bytes > 0;
  const auto encoding =
      has_dictionary ? parquet::Encoding::PLAIN_DICTIONARY : parquet::Encoding::PLAIN;
  std::map<parquet::Encoding::type, std::int32_t> dictionary_pages;
  if (has_dictionary) dictionary_pages[encoding] = 1;
  out.Finish(chunk.entries, has_dictionary ? offset : 0, /*index_page_offset=*/-1,
             offset + chunk.dictionary_bytes, chunk.stored_bytes, chunk.uncompressed_bytes,
             has_dictionary, /*dictionary_fallback=*/false, dictionary_pages,
             {{encoding, chunk.data_pages}});
}

}  // namespace

void ParquetFooter::AddRowGroup(std::int64_t rows, std::int64_t offset,
                                std::vector<ChunkSummary> chunks) {
  chunk_count_ += chunks.size();
  for (const ChunkSummary& chunk : chunks) {
    if (chunk.range) range_bytes_ += chunk.range->first.size() + chunk.range->second.size();
  }
  groups_.push_back({rows, offset, std::move(chunks)});
}

std::unique_ptr<parquet::FileMetaData> ParquetFooter::Finish(
    const parquet::SchemaDescriptor& schema, std::shared_ptr<parquet::WriterProperties> properties,
    const Properties& notes) const {
  const auto footer = parquet::FileMetaDataBuilder::Make(&schema, std::move(properties));
  for (const RowGroup& group : groups_) {
    parquet::RowGroupMetaDataBuilder& described = *footer->AppendRowGroup();
    std::int64_t offset = group.offset;
    std::int64_t uncompressed_bytes = 0;
    for (const ChunkSummary& chunk : group.chunks) {
      DescribeChunk(chunk, offset, *described.NextColumnChunk());
      offset += chunk.stored_bytes;
      uncompressed_bytes += chunk.uncompressed_bytes;
    }
    described.set_num_rows(group.rows);
    described.Finish(uncompressed_bytes);
  }
  const auto stored_notes = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [name, text] : notes) stored_notes->Append(name, text);
  return footer->Finish(stored_notes);
}

}  // namespace forage
