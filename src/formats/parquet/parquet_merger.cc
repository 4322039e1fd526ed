#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <array>

#include "formats/merge/file_merger.h"
#include "formats/parquet/parquet_format.h"
#include "formats/parquet/parquet_kinds.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/read/naming_file.h"
#include "formats/write/columnar_writer.h"

namespace forage {
namespace {

// Before compression. A row group waits in memory until it is complete.
constexpr std::int64_t kMergedRowGroupBytes = 32 << 20;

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

// Which rows of a row group to copy. It is empty for all.
using GroupRows = std::vector<std::uint8_t>;

template <typename Physical>
void CopyEntries(parquet::ColumnReader& from, parquet::ColumnWriter& to, const GroupRows& kept) {
  constexpr std::int64_t kEntries = 1024;
  // The library leaves a level unset where it can only be 0.
  std::array<std::int16_t, kEntries> definitions{};
  std::array<std::int16_t, kEntries> repetitions{};
  std::array<typename Physical::c_type, kEntries> values;
  const std::int16_t value_level = from.descr()->max_definition_level();
  std::size_t rows_begun = 0;
  while (from.HasNext()) {
    std::int64_t value_count = 0;
    std::int64_t count = static_cast<parquet::TypedColumnReader<Physical>&>(from).ReadBatch(
        kEntries, definitions.data(), repetitions.data(), values.data(), &value_count);
    if (count == 0) throw parquet::ParquetException("a page lacks values");
    if (!kept.empty()) {
      std::int64_t entries_kept = 0;
      for (std::int64_t entry = 0, value = 0, values_kept = 0; entry < count; ++entry) {
        rows_begun += repetitions[entry] == 0 ? 1 : 0;
        const bool has_value = definitions[entry] == value_level;
        if (kept.at(rows_begun - 1) != 0) {
          definitions[entries_kept] = definitions[entry];
          repetitions[entries_kept++] = repetitions[entry];
          if (has_value) values[values_kept++] = values[value];
        }
        value += has_value ? 1 : 0;
      }
      count = entries_kept;
    }
    if (count == 0) continue;
    static_cast<parquet::TypedColumnWriter<Physical>&>(to).WriteBatch(
        count, definitions.data(), repetitions.data(), values.data());
  }
}

void CopyColumnChunk(parquet::ColumnReader& from, parquet::ColumnWriter& to,
                     const GroupRows& kept) {
  switch (from.type()) {
    case parquet::Type::BOOLEAN:
      return CopyEntries<parquet::BooleanType>(from, to, kept);
    case parquet::Type::INT32:
      return CopyEntries<parquet::Int32Type>(from, to, kept);
    case parquet::Type::INT64:
      return CopyEntries<parquet::Int64Type>(from, to, kept);
    case parquet::Type::INT96:
      return CopyEntries<parquet::Int96Type>(from, to, kept);
    case parquet::Type::FLOAT:
      return CopyEntries<parquet::FloatType>(from, to, kept);
    case parquet::Type::DOUBLE:
      return CopyEntries<parquet::DoubleType>(from, to, kept);
    case parquet::Type::BYTE_ARRAY:
      return CopyEntries<parquet::ByteArrayType>(from, to, kept);
    default:
      return CopyEntries<parquet::FLBAType>(from, to, kept);
  }
}

Properties FooterNotes(const parquet::FileMetaData& footer) {
  const auto& notes = footer.key_value_metadata();
  if (!notes) return {};
  const auto pairs = notes->sorted_pairs();
  return {pairs.begin(), pairs.end()};
}

// One merged file. It takes its schema, codec, writer's name and notes from its sources, since
// readers choose the time zone and the calendar by the last two.
class MergedParquet {
 public:
  explicit MergedParquet(AppendingFile file)
      : output_(std::make_shared<ParquetOutput>(std::move(file))) {}
  // libparquet closes an open file in its destructor.
  ~MergedParquet() { output_->is_abandoned = true; }

  // All of its rows if `kept` is null.
  void Add(parquet::ParquetFileReader& source, const FileRows* kept) {
    const auto footer = source.metadata();
    if (!writer_) Open(*footer);
    // They are equal, but for the one digit of kTimestampDigitsNote and of kOtherOffsetsNote.
    for (const auto& [name, text] : FooterNotes(*footer))
      notes_[name] = std::max(notes_[name], text);
    std::int64_t end_row = 0;
    for (int index = 0; index < footer->num_row_groups(); ++index) {
      const auto group = source.RowGroup(index);
      const std::int64_t rows = group->metadata()->num_rows();
      end_row += rows;
      GroupRows chosen;
      if (kept != nullptr) chosen.assign(kept->begin() + end_row - rows, kept->begin() + end_row);
      const std::int64_t dropped = std::ranges::count(chosen, 0);
      if (dropped == rows) continue;
      if (dropped == 0) chosen.clear();
      if (group_ == nullptr || group_bytes_ >= kMergedRowGroupBytes) {
        group_ = writer_->AppendBufferedRowGroup();
        group_bytes_ = 0;
      }
      for (int column = 0; column < footer->num_columns(); ++column) {
        ThrowIfCancelled();
        CopyColumnChunk(*group->Column(column), *group_->column(column), chosen);
      }
      group_bytes_ += group->metadata()->total_byte_size();
    }
  }

  void Close() {
    const auto notes = std::make_shared<arrow::KeyValueMetadata>();
    for (const auto& [name, text] : notes_) notes->Append(name, text);
    writer_->AddKeyValueMetadata(notes);
    writer_->Close();
    output_->file.Flush();
  }

 private:
  void Open(const parquet::FileMetaData& footer) {
    parquet::WriterProperties::Builder properties;
    // What every reader of Hive's tables understands.
    properties.version(parquet::ParquetVersion::PARQUET_1_0)
        ->data_pagesize(64 << 10)  // A page is copied three times, and this fits the cache.
        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
        ->enable_page_checksum()
        ->disable_write_page_index();
    const bool has_chunk = footer.num_row_groups() > 0 && footer.num_columns() > 0;
    properties.created_by(footer.created_by())
        ->compression(has_chunk ? footer.RowGroup(0)->ColumnChunk(0)->compression()
                                : parquet::Compression::SNAPPY)
        // Every column's dictionary is in memory at once, at several times this size.
        ->dictionary_pagesize_limit(
            std::clamp((16 << 20) / std::max(footer.num_columns(), 1), 16 << 10, 512 << 10));
    // Text that has no statistics may be for a Hive that would fail on them.
    for (int i = 0; has_chunk && i < footer.num_columns(); ++i) {
      const auto chunk = footer.RowGroup(0)->ColumnChunk(i);
      if (chunk->type() == parquet::Type::BYTE_ARRAY && !chunk->is_stats_set()) {
        properties.disable_statistics(chunk->path_in_schema());
      }
    }
    writer_ = parquet::ParquetFileWriter::Open(
        output_,
        std::static_pointer_cast<parquet::schema::GroupNode>(footer.schema()->schema_root()),
        properties.build());
  }

  std::shared_ptr<ParquetOutput> output_;
  std::unique_ptr<parquet::ParquetFileWriter> writer_;
  parquet::RowGroupWriter* group_ = nullptr;
  std::int64_t group_bytes_ = 0;
  Properties notes_;
};

class ParquetMerger : public FileMerger {
 public:
  explicit ParquetMerger(FileSystem& files) : files_(files) {}

  MergeTraits Inspect(const FileInfo& file) const override {
    const std::unique_ptr<InputFile> input = files_.Open(file.path);
    return NamingFile(file.path.ToString(), FileFormat::kParquet, [&] {
      return MergeTraits{.kind = ParquetMergeKind(*input), .weight = CountParquetRows(*input)};
    });
  }

  void Merge(const std::vector<FileInfo>& sources, const Path& target) const override {
    if (MergeDifferentLayouts(files_, sources, target)) return;
    MergedParquet merged({files_, target});
    for (const FileInfo& source : sources) Copy(source, nullptr, merged);
    merged.Close();
  }

  bool Filter(const FileInfo& source, const FileRows& kept, const Path& target) const override {
    MergedParquet merged({files_, target});
    Copy(source, &kept, merged);
    merged.Close();
    return true;
  }

 private:
  void Copy(const FileInfo& source, const FileRows* kept, MergedParquet& merged) const {
    const std::unique_ptr<InputFile> input = files_.Open(source.path);
    NamingFile(source.path.ToString(), FileFormat::kParquet, [&] {
      if (kept != nullptr) CheckRowCount(*kept, CountParquetRows(*input));
      merged.Add(*OpenParquetFile(*input), kept);
    });
  }

  FileSystem& files_;
};

}  // namespace

std::unique_ptr<FileMerger> NewParquetMerger(FileSystem& files) {
  return std::make_unique<ParquetMerger>(files);
}

}  // namespace forage
