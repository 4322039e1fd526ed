#include "connectors/files/folder_columns.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/infer/record_builder.h"
#include "types/arrow_form.h"

namespace forage::files {
namespace {

// An object, followed by a cell for each folder.
std::vector<TextValue> RecordOfFolders(const RecordFile& file) {
  std::vector<TextValue> record = {
      {TextValue::Kind::kObject, static_cast<std::uint32_t>(file.folders.size() + 1)}};
  for (const PartitionFolder& folder : file.folders) {
    record.push_back(folder.value ? TextValue{TextValue::Kind::kCell, 1, folder.key, *folder.value}
                                  : TextValue{.key = folder.key});
  }
  return record;
}

// Some writers keep a partition column in the files too.
void CheckAgreesWithFolder(const arrow::Array& own, const arrow::Array& of_folder,
                           const std::string& name) {
  if (own.null_count() == own.length() || own.Equals(of_folder)) return;
  for (std::int64_t row = 0; row < own.length(); ++row) {
    if (own.IsNull(row) || own.RangeEquals(row, row + 1, row, of_folder)) continue;
    throw Error({"column " + name, "a row has another value than the name of its folder",
                 "add --ignore-folders to take only what the files hold"});
  }
}

}  // namespace

class FolderColumns::Reader : public BatchReader {
 public:
  Reader(const FolderColumns& folders, std::unique_ptr<RecordReader> rows)
      : folders_(folders),
        rows_(std::move(rows)),
        builder_(folders.plan_, folders.spelling_),
        arrow_schema_(ArrowSchemaOf(folders.schema_)) {}

  Batch Next() override {
    const Batch batch = rows_->Next();
    if (!batch) return nullptr;
    const RecordFile& file = *folders_.inputs_[rows_->input_index()];
    try {
      return WithFolders(*batch, file);
    } catch (const Error& error) {
      error.ThrowAt(Printable(file.path));
    }
  }

  void Reject(std::int64_t row, const Error& error) override { rows_->Reject(row, error); }

 private:
  Batch WithFolders(const arrow::RecordBatch& batch, const RecordFile& file) {
    if (!folders_.plan_.schema.empty()) builder_.Add(RecordOfFolders(file)[0]);
    const Batch values = builder_.Finish();
    arrow::ArrayVector columns = batch.columns();
    columns.resize(folders_.schema_.size());
    for (int i = 0; i < values->num_columns(); ++i) {
      const std::string& name = folders_.plan_.schema[i].name;
      std::shared_ptr<arrow::Array>& column = columns[*FindColumn(folders_.schema_, name)];
      if (column && values->column(i)->IsNull(0)) continue;
      const auto value = Unwrap(values->column(i)->GetScalar(0));
      auto repeated = Unwrap(arrow::MakeArrayFromScalar(*value, batch.num_rows()));
      if (column) CheckAgreesWithFolder(*column, *repeated, name);
      column = std::move(repeated);
    }
    if (!folders_.file_column_.empty()) {
      const arrow::StringScalar name(IsValidUtf8(file.name) ? file.name : Printable(file.name));
      columns.back() = Unwrap(arrow::MakeArrayFromScalar(name, batch.num_rows()));
    }
    return arrow::RecordBatch::Make(arrow_schema_, batch.num_rows(), std::move(columns));
  }

  const FolderColumns& folders_;
  std::unique_ptr<RecordReader> rows_;
  RecordBuilder builder_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
};

FolderColumns::FolderColumns(const std::vector<RecordFile>& files, Spelling spelling,
                             std::string file_column)
    : files_(files),
      spelling_({.date_order = spelling.date_order, .zone = std::move(spelling.zone)}),
      file_column_(std::move(file_column)) {
  for (const RecordFile& file : files) {
    for (const PartitionFolder& folder : file.folders) {
      const std::string name = LegalName(folder.key);
      if (std::ranges::find(names_, name) == names_.end()) names_.push_back(name);
    }
  }
}

std::vector<std::string> FolderColumns::names() const {
  std::vector<std::string> names = names_;
  if (!file_column_.empty()) names.push_back(file_column_);
  return names;
}

Schema FolderColumns::Plan(const Schema& own, ColumnChoice choice,
                           std::vector<std::string>& notes) {
  schema_ = own;
  if (!names_.empty()) PlanFolders(own, std::move(choice), notes);
  if (file_column_.empty()) return schema_;
  if (FindColumn(schema_, file_column_)) {
    throw Error({.cause = "a field or a folder already gives the column " + Quoted(file_column_),
                 .fix = "give --file-column another name"});
  }
  schema_.push_back({file_column_, {TypeKind::kString}});
  return schema_;
}

void FolderColumns::PlanFolders(const Schema& own, ColumnChoice choice,
                                std::vector<std::string>& notes) {
  choice.rejects_other_fields = false;  // A folder gives all of its files' rows the field.
  ValueShape shape;
  for (const RecordFile& file : files_) shape.AddRecord(RecordOfFolders(file)[0], spelling_);
  // The files' own plan has checked the names that the user gave, and the table's.
  choice.supplied = choice.names;
  for (const Schema& columns : {choice.table, choice.asked})
    std::ranges::copy(ColumnNames(columns), std::back_inserter(choice.supplied));
  choice.asked.insert(choice.asked.end(), own.begin(), own.end());
  std::ranges::copy(ColumnNames(own), std::back_inserter(choice.supplied));
  plan_ = PlanRecords(shape, choice, spelling_);
  std::ranges::copy(plan_.notes, std::back_inserter(notes));
  for (const Column& column : plan_.schema) {
    if (!FindColumn(own, column.name)) schema_.push_back(column);
  }
  if (!plan_.schema.empty()) {
    notes.push_back(
        fmt::format("Took {} from the folders' names.", Join(ColumnNames(plan_.schema), ", ")));
  }
}

std::unique_ptr<BatchReader> FolderColumns::AddTo(std::unique_ptr<RecordReader> rows) const {
  if (plan_.schema.empty() && file_column_.empty()) return rows;
  return std::make_unique<Reader>(*this, std::move(rows));
}

}  // namespace forage::files
