#include "compat/sqoop/folder/export_folder.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "compat/sqoop/folder/column_picks.h"
#include "compat/sqoop/folder/folder_files.h"
#include "compat/sqoop/folder/part_files.h"
#include "compat/sqoop/folder/sequence_records.h"
#include "compat/sqoop/folder/sqoop_avro.h"
#include "compat/sqoop/folder/table_folder.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

// Avro's fields get MySQL's names back.
Schema WithExportedNames(Schema stored, FileFormat format, const FolderRead& read) {
  if (format != FileFormat::kAvro || HasAllNames(stored, read.columns)) return stored;
  for (const ExportedColumn& column : read.columns) {
    if (const auto at = FindColumn(stored, SqoopAvroName(column.name)))
      stored[*at].name = column.name;
  }
  return stored;
}

// Of Parquet or Avro.
class ColumnarFolder : public FolderLayout {
 public:
  ColumnarFolder(Warehouse& warehouse, const FolderRead& read, const Path& first, FileFormat format)
      : warehouse_(warehouse),
        format_(format),
        stored_(FileColumns(warehouse.files(), first, format)) {
    const Schema named = WithExportedNames(stored_, format, read);
    if (stored_.size() != read.columns.size() &&
        !(HasAllNames(named, read.columns) && read.has_chosen_columns))
      throw ColumnCountError(first.ToString(), stored_, read);
    schema = picks_.emplace(named, read.columns, warehouse.settings().timezone).schema();
  }

  std::unique_ptr<BatchReader> Open(const Path& file) override {
    return OpenFileRows(warehouse_.files(), file, format_, stored_, warehouse_.settings().timezone);
  }

  arrow::ArrayDataVector Arrange(const arrow::RecordBatch& batch) override {
    return picks_->From(batch.column_data(), batch.num_rows());
  }

 private:
  Warehouse& warehouse_;
  FileFormat format_;
  Schema stored_;
  std::optional<ColumnPicks> picks_;
};

// Whether this is Parquet or Avro with the columns that MySQL wants, which the table over it does
// not give: the table lacks one, declares milliseconds as another type, or is of another format.
bool IsHiddenByTable(FileSystem& files, const FileInfo& file, const Table& table,
                     const FolderRead& read) {
  if (!table.partition_columns.empty()) return false;
  const FileFormat format = MarkedFormat(files, file);
  if (format != FileFormat::kParquet && format != FileFormat::kAvro) return false;
  if (table.format.Kind() != format) return true;
  const Schema stored = WithExportedNames(FileColumns(files, file.path, format), format, read);
  if (!HasAllNames(stored, read.columns)) return false;
  return std::ranges::any_of(read.columns, [&](const ExportedColumn& column) {
    const auto declared = FindColumn(table.columns, column.name);
    const bool is_time = column.kind == ExportedColumn::Kind::kTime ||
                         column.kind == ExportedColumn::Kind::kTimeOfDay;
    return !declared ||
           (is_time && stored[*FindColumn(stored, column.name)].type.kind == TypeKind::kBigInt &&
            table.columns[*declared].type.kind != TypeKind::kBigInt);
  });
}

class SequenceFolder : public FolderLayout {
 public:
  SequenceFolder(FileSystem& files, const FolderRead& read, const Path& first) : files_(files) {
    const std::optional<RecordClass> noted = NotedRecordClass(files, first);
    class_ = noted ? *noted : read.record_class();
    const Schema stored = SchemaOfRecords(class_);
    if (stored.size() != read.columns.size() &&
        !(HasAllNames(stored, read.columns) && read.has_chosen_columns))
      throw ColumnCountError(first.ToString(), stored, read);
    schema = picks_.emplace(stored, read.columns, class_.timezone).schema();
  }

  std::unique_ptr<BatchReader> Open(const Path& file) override {
    return std::make_unique<SequenceRecords>(files_, file, class_);
  }

  arrow::ArrayDataVector Arrange(const arrow::RecordBatch& batch) override {
    return picks_->From(batch.column_data(), batch.num_rows());
  }

 private:
  FileSystem& files_;
  RecordClass class_;
  std::optional<ColumnPicks> picks_;
};

class TextFolder : public FolderLayout {
 public:
  TextFolder(FileSystem& files, const FolderRead& read) : files_(files), read_(read) {
    schema = ExportedTextSchema(read.columns);
  }

  std::unique_ptr<BatchReader> Open(const Path& file) override {
    return OpenExportedText(files_, file, read_.text, read_.columns);
  }

  arrow::ArrayDataVector Arrange(const arrow::RecordBatch& batch) override {
    return batch.column_data();
  }

 private:
  FileSystem& files_;
  const FolderRead& read_;
};

class ExportFolder : public Read {
 public:
  ExportFolder(Warehouse& present, FolderRead read)
      : read_(std::move(read)),
        snapshot_(present.store(), FolderWriteResources(present, read_.path), {read_.path}),
        frozen_(present.AsOf(snapshot_)) {
    Warehouse& warehouse = frozen_;
    CheckPathExists(warehouse.files(), read_.path);
    files_ = ListRowFiles(warehouse.files(), read_.path);
    const std::optional<Table> table = FindTableHolding(warehouse, read_.path);
    if (table &&
        (files_.empty() || !IsHiddenByTable(warehouse.files(), files_[0], *table, read_))) {
      layout_ = TableFolderLayout(warehouse, *table, read_, files_);
    } else if (const FileFormat format =
                   files_.empty() ? FileFormat::kText : FormatOfFile(warehouse.files(), files_[0]);
               format == FileFormat::kSequenceFile) {
      layout_ = std::make_unique<SequenceFolder>(warehouse.files(), read_, files_[0].path);
    } else if (format != FileFormat::kText) {
      layout_ = std::make_unique<ColumnarFolder>(warehouse, read_, files_[0].path, format);
    } else {
      layout_ = std::make_unique<TextFolder>(warehouse.files(), read_);
    }
  }

  void Start(const Schema& /*wanted*/) override {}
  const Schema& schema() const override { return layout_->schema; }
  std::size_t SplitCount() const override { return 1; }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t /*index*/) override {
    return std::make_unique<Reader>(*layout_, files_);
  }

 private:
  class Reader : public BatchReader {
   public:
    Reader(FolderLayout& layout, const std::vector<FileInfo>& files)
        : layout_(layout), files_(files), schema_(ArrowSchemaOf(layout.schema)) {}

    Batch Next() override {
      Batch batch = file_ ? file_->Next() : nullptr;
      while (!batch && next_file_ < files_.size()) {
        file_ = layout_.Open(files_[next_file_++].path);
        batch = file_->Next();
      }
      if (!batch) return nullptr;
      return arrow::RecordBatch::Make(schema_, batch->num_rows(), layout_.Arrange(*batch));
    }

   private:
    FolderLayout& layout_;
    const std::vector<FileInfo>& files_;
    std::shared_ptr<arrow::Schema> schema_;
    std::unique_ptr<BatchReader> file_;
    std::size_t next_file_ = 0;
  };

  FolderRead read_;
  ReadSnapshot snapshot_;
  Warehouse frozen_;
  std::vector<FileInfo> files_;
  std::unique_ptr<FolderLayout> layout_;
};

class FolderInput : public Input {
 public:
  explicit FolderInput(FolderRead read) : read_(std::move(read)) {
    facts_.name = read_.path.ToString();
  }

  std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& /*plan*/) override {
    return std::make_unique<ExportFolder>(warehouse, read_);
  }

 private:
  const FolderRead read_;
};

}  // namespace

std::unique_ptr<Input> NewFolderInput(FolderRead read) {
  return std::make_unique<FolderInput>(std::move(read));
}

}  // namespace forage
