#include "formats/parquet/parquet_reader.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "formats/parquet/parquet_by_id.h"
#include "formats/parquet/parquet_times.h"
#include "formats/read/conversion.h"
#include "types/calendar.h"

namespace forage {
namespace {

class ParquetInput : public arrow::io::RandomAccessFile {
 public:
  explicit ParquetInput(const InputFile& file) : file_(file) {}

  arrow::Result<std::int64_t> GetSize() override { return file_.size_bytes(); }
  arrow::Result<std::int64_t> Tell() const override { return offset_; }
  arrow::Status Seek(std::int64_t offset) override {
    offset_ = offset;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Read(std::int64_t size, void* into) override {
    const auto count = static_cast<std::int64_t>(
        file_.ReadAt(offset_, {static_cast<char*>(into), static_cast<std::size_t>(size)}));
    offset_ += count;
    return count;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(size));
    ARROW_RETURN_NOT_OK(buffer->Resize(*Read(size, buffer->mutable_data())));
    return buffer;
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  const InputFile& file_;
  std::int64_t offset_ = 0;
};

// Follows Hive's and Spark's own rules. Only Java's writer stores INT96 as an instant.
ParquetClock ClockOf(const parquet::FileMetaData& footer, const FileLayout& layout,
                     Misfits misfits) {
  const auto note = [&](std::string_view key) { return FooterNote(footer, key).value_or(""); };
  const bool by_java = IsJavaParquetWriter(footer.created_by());
  const std::string spark = note("org.apache.spark.version");
  const std::string writer_zone = note("writer.time.zone");
  // Hive 3.1 names its zone, and is proleptic without saying so. Hive 4 names the calendar of its
  // dates, and its INT96 is hybrid either way.
  const std::string proleptic = note("writer.date.proleptic");
  const bool by_hive_3 = !writer_zone.empty() && proleptic.empty();
  const auto is_hybrid = [&](std::string_view spark_since, std::string_view spark_key) {
    if (!by_java) return false;
    if (spark.empty()) return !by_hive_3;
    return spark < spark_since || FooterNote(footer, spark_key).has_value();
  };
  const bool has_hybrid_dates =
      proleptic != "true" && is_hybrid("3.0.0", "org.apache.spark.legacyDateTime");
  const bool has_hybrid_int96 = is_hybrid("3.1.0", "org.apache.spark.legacyINT96");
  const std::string table_zone = ParquetInstantZone(layout.properties);
  const std::string& zone = table_zone.empty() ? layout.timezone : table_zone;
  // Hive began to name its zone when it moved to java.time.
  const bool uses_java_time =
      spark.empty() ? !writer_zone.empty() && note("writer.zone.conversion.legacy") != "true"
                    : !has_hybrid_int96;
  return {.int96 = {writer_zone.empty() ? zone : writer_zone, has_hybrid_int96, uses_java_time},
          .int64_instants = {zone, has_hybrid_dates, !has_hybrid_dates},
          .int96_is_instant = by_java,
          .has_hybrid_dates = has_hybrid_dates,
          .misfits = misfits};
}

Int128 RowsInGroups(const parquet::FileMetaData& footer) {
  Int128 rows = 0;
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    rows += std::max<std::int64_t>(footer.RowGroup(group)->num_rows(), 0);
  }
  return rows;
}

// Iceberg's files count on the Gregorian calendar, whoever wrote them.
ParquetClock ClockForFieldIds(const FileLayout& layout) {
  const ParquetTimeRules rules = {.zone = layout.timezone, .has_early_history = true};
  return {.int96 = rules, .int64_instants = rules, .misfits = Misfits::kRefuse};
}

// Arrow's own reader would lose either the range or the nanoseconds of an INT96.
class ParquetReader : public PositionedReader {
 public:
  ParquetReader(const InputFile& file, const FileRead& read, Misfits misfits)
      : read_(read),
        size_bytes_(file.size_bytes()),
        file_(OpenParquetFile(file)),
        footer_(file_->metadata()),
        leaves_(*footer_->schema(), ClockOf(*footer_, *read.layout, misfits)),
        columns_(read, FieldMatch::kByName, Conversions::kParquet) {
    const parquet::schema::GroupNode& root = *footer_->schema()->group_node();
    std::vector<std::string> names;
    names.reserve(root.field_count());
    for (int i = 0; i < root.field_count(); ++i) names.push_back(root.field(i)->name());
    const FieldMatch match = IsTrueProperty(read.layout->properties, "parquet.column.index.access")
                                 ? FieldMatch::kByPosition
                                 : FieldMatch::kByName;
    const auto places = FindStoredColumns(names, read, match);
    for (std::size_t i = 0; i < read.columns.size(); ++i) {
      if (const auto found = places[i]) {
        fields_.push_back(leaves_.ColumnOf(*root.field(static_cast<int>(*found))));
        CheckTimeIsText(fields_.back(), read.columns[i].column);
        columns_.Add(i, fields_.back().type);
      }
    }
  }

  ParquetReader(const InputFile& file, const FileRead& read, const ReadById& by_id)
      : read_(read),
        size_bytes_(file.size_bytes()),
        file_(OpenParquetFile(file)),
        footer_(file_->metadata()),
        leaves_(*footer_->schema(), ClockForFieldIds(*read.layout)),
        columns_(read, FieldMatch::kByPosition, Conversions::kParquet),
        wanted_rows_(by_id.rows) {
    if (!by_id.may_lack_ids && !HasFieldIds(*footer_)) {
      throw Error({.cause = "its columns have no field ids, and the table has no name mapping",
                   .fix = "set the table's property schema.name-mapping.default"});
    }
    for (const FieldById& wanted : by_id.fields) {
      fields_.push_back(leaves_.ColumnOf(wanted));
      columns_.Add(fields_.size() - 1, fields_.back().type);
    }
  }

  Batch Next() override {
    while (NextWantedRow(next_row_) >= group_end_) {
      if (!StartNextRowGroup()) return nullptr;
    }
    const std::int64_t rows = wanted_rows_ == nullptr ? RowsThatFit() : SkipToWantedRows();
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      fields_[i].AppendValues(rows, columns_.builders()[i]);
    }
    first_row_ = std::exchange(next_row_, next_row_ + rows);
    if (next_row_ == group_end_ && leaves_.HasEntriesLeft()) {
      throw parquet::ParquetException("a column has more rows than its row group");
    }
    return columns_.Finish(rows);
  }

  std::int64_t first_row() const override { return first_row_; }

 private:
  // As any other type, the text would be NULL.
  static void CheckTimeIsText(const ParquetField& field, const Column& wanted) {
    if (field.meaning == nullptr || !field.meaning->is_time() || wanted.type.IsText()) return;
    throw Error(
        {.place = "column " + wanted.name,
         .cause = "the file holds a time of day, which cannot be read as " + wanted.type.ToString(),
         .fix = "declare the column as string"});
  }

  std::int64_t NextWantedRow(std::int64_t from) const {
    if (wanted_rows_ == nullptr) return from;
    auto next = wanted_rows_->begin();
    return next.move_equalorlarger(from) ? static_cast<std::int64_t>(*next) : INT64_MAX;
  }

  std::int64_t RowsThatFit() const {
    return std::min(group_end_ - next_row_, columns_.NextBatchRows());
  }

  // Returns how many rows to read from there. Reading a short gap is cheaper than another batch.
  std::int64_t SkipToWantedRows() {
    constexpr std::int64_t kGapRowsMax = 256;
    if (!leaves_.CanSkipRows()) return RowsThatFit();
    const std::int64_t first = NextWantedRow(next_row_);
    leaves_.SkipRows(first - next_row_);
    next_row_ = first;
    const std::int64_t limit = first + RowsThatFit();
    std::int64_t end = first + 1;
    for (std::int64_t row = NextWantedRow(end); row < std::min(limit, end + kGapRowsMax);
         row = NextWantedRow(end)) {
      end = row + 1;
    }
    return end - first;
  }

  bool StartNextRowGroup() {
    while (next_group_ < footer_->num_row_groups()) {
      const auto group = footer_->RowGroup(next_group_++);
      if (group->num_rows() <= 0) continue;
      const std::int64_t first = std::exchange(group_end_, group_end_ + group->num_rows());
      next_row_ = group_end_;
      const std::int64_t start =
          std::clamp<std::int64_t>(group->ColumnChunk(0)->data_page_offset(), 0, size_bytes_ - 1);
      if (start < read_.begin_byte || start >= read_.end_byte) continue;
      if (NextWantedRow(first) >= group_end_) continue;
      group_ = file_->RowGroup(next_group_ - 1);
      leaves_.StartRowGroup(*group_);
      next_row_ = first;
      return true;
    }
    return false;
  }

  const FileRead& read_;
  std::int64_t size_bytes_;
  std::unique_ptr<parquet::ParquetFileReader> file_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::shared_ptr<parquet::RowGroupReader> group_;
  ParquetFields leaves_;
  StoredColumns columns_;
  const RowSet* wanted_rows_ = nullptr;
  std::vector<ParquetField> fields_;
  int next_group_ = 0;
  // Positions in the file.
  std::int64_t first_row_ = 0;
  std::int64_t next_row_ = 0;
  std::int64_t group_end_ = 0;
};

}  // namespace

std::unique_ptr<parquet::ParquetFileReader> OpenParquetFile(const InputFile& file) {
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();  // A page at a time, however large the row group.
  properties.set_buffer_size(64 << 10);
  properties.set_page_checksum_verification(true);
  auto reader = parquet::ParquetFileReader::Open(std::make_shared<ParquetInput>(file), properties);
  const Int128 rows = RowsInGroups(*reader->metadata());
  // Some writers leave the footer's own count at 0.
  const std::int64_t counted = reader->metadata()->num_rows();
  if (rows > INT64_MAX || (rows != counted && counted != 0)) {
    throw parquet::ParquetException("its row counts disagree");
  }
  return reader;
}

std::optional<std::string> FooterNote(const parquet::FileMetaData& footer, std::string_view key) {
  const auto& notes = footer.key_value_metadata();
  if (!notes || !notes->Contains(key)) return std::nullopt;
  return *notes->Get(key);
}

std::unique_ptr<BatchReader> OpenParquetReader(const InputFile& file, const FileRead& read,
                                               Misfits misfits) {
  return std::make_unique<ParquetReader>(file, read, misfits);
}

bool HasFieldIds(const parquet::FileMetaData& footer) {
  const parquet::schema::GroupNode& root = *footer.schema()->group_node();
  for (int i = 0; i < root.field_count(); ++i) {
    if (root.field(i)->field_id() >= 0) return true;
  }
  return false;
}

std::unique_ptr<PositionedReader> OpenParquetById(const InputFile& file, const FileRead& read,
                                                  const ReadById& by_id) {
  return std::make_unique<ParquetReader>(file, read, by_id);
}

Schema ParquetSchemaOf(const InputFile& file, UnreadableColumns* unreadable) {
  const auto footer = OpenParquetFile(file)->metadata();
  const parquet::schema::GroupNode& root = *footer->schema()->group_node();
  ParquetFields fields(*footer->schema(), {});
  Schema schema;
  for (int i = 0; i < root.field_count(); ++i) {
    AddStoredColumn(schema, root.field(i)->name(), unreadable,
                    [&] { return fields.ColumnOf(*root.field(i)).DeclaredType(); });
  }
  return schema;
}

std::int64_t CountParquetRows(const InputFile& file) {
  return static_cast<std::int64_t>(RowsInGroups(*OpenParquetFile(file)->metadata()));
}

}  // namespace forage
