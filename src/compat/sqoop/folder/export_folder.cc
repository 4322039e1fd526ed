#include "compat/sqoop/folder/export_folder.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "compat/sqoop/folder/column_picks.h"
#include "compat/sqoop/folder/folder_files.h"
#include "compat/sqoop/folder/part_files.h"
#include "compat/sqoop/folder/table_folder.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

class ParquetFolder : public FolderLayout {
 public:
  ParquetFolder(Warehouse& warehouse, const FolderRead& read, const Path& first)
      : warehouse_(warehouse), stored_(ParquetFileColumns(warehouse.files(), first)) {
    if (stored_.size() != read.columns.size() &&
        !(HasAllNames(stored_, read.columns) && read.has_chosen_columns))
      throw ColumnCountError(first.ToString(), stored_, read);
    schema = picks_.emplace(stored_, read.columns, warehouse.settings().timezone).schema();
  }

  std::unique_ptr<BatchReader> Open(const Path& file) override {
    return OpenParquetRows(warehouse_.files(), file, stored_, warehouse_.settings().timezone);
  }

  arrow::ArrayDataVector Arrange(const arrow::RecordBatch& batch) override {
    return picks_->From(batch.column_data(), batch.num_rows());
  }

 private:
  Warehouse& warehouse_;
  Schema stored_;
  std::optional<ColumnPicks> picks_;
};

// Whether this is Parquet with the columns that MySQL wants, which the table over it does not
// give: the table lacks one, declares milliseconds as another type, or is of another format.
bool IsParquetHiddenByTable(FileSystem& files, const FileInfo& file, const Table& table,
                            const FolderRead& read) {
  if (!table.partition_columns.empty() || !HasParquetMarks(files, file)) return false;
  if (table.format.Kind() != FileFormat::kParquet) return true;
  const Schema stored = ParquetFileColumns(files, file.path);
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
        (files_.empty() || !IsParquetHiddenByTable(warehouse.files(), files_[0], *table, read_))) {
      layout_ = TableFolderLayout(warehouse, *table, read_, files_);
    } else if (!files_.empty() && IsParquetFile(warehouse.files(), files_[0])) {
      layout_ = std::make_unique<ParquetFolder>(warehouse, read_, files_[0].path);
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
