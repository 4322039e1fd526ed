#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "formats/avro/avro_times.h"
#include "formats/format_table.h"
#include "formats/read/codecs.h"
#include "formats/read/conversion.h"
#include "formats/read/misfits.h"
#include "formats/read/naming_file.h"
#include "formats/records/record_set.h"
#include "types/arrow_form.h"
#include "types/exact_conversion.h"
#include "types/row_filter.h"
#include "types/value_text.h"

namespace forage {
namespace {

struct ColumnarFile {
  RecordInput input;
  Schema stored;
  UnreadableColumns unreadable;
  std::vector<std::string> names;  // The column that each stored one goes to.

  FileFormat Format() const { return FileFormatOf(input.format); }

  template <typename Action>
  auto Naming(const Action& action) const {
    return NamingFile(input.name, Format(), action);
  }
};

std::vector<SourceKey> DistinctKeysOf(const std::vector<std::string>& names) {
  std::vector<SourceKey> keys;
  keys.reserve(names.size());
  for (const std::string& name : names) keys.push_back({name, true});
  return keys;
}

HiveType WithLegalNames(HiveType type) {
  type.field_names = NameColumns(DistinctKeysOf(type.field_names), {});
  for (HiveType& child : type.children) child = WithLegalNames(child);
  return type;
}

// The column that each of the file's goes to. Unnamed ones fill a table's columns in order.
std::vector<std::string> TargetNames(const ColumnarFile& file, const ColumnChoice& choice) {
  std::vector<std::string> names = ColumnNames(file.stored);
  const auto is_in_table = [&](const auto& name) {
    return FindColumn(choice.table, name).has_value();
  };
  if (!choice.table.empty() && AreUnnamed(names) && std::ranges::none_of(names, is_in_table)) {
    if (names.size() > choice.table.size()) {
      throw Error({.place = file.input.name,
                   .cause = fmt::format("its {} columns have no names, and the table has only {}",
                                        names.size(), choice.table.size()),
                   .fix = "add the missing columns to the table, or import into a new one"});
    }
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = choice.table[i].name;
  }
  return NameColumns(DistinctKeysOf(names), choice.table);
}

// Of a column that two files store differently.
std::optional<HiveType> WiderType(const HiveType& left, const HiveType& right) {
  if (left == right || right.kind == TypeKind::kVoid) return left;
  if (left.kind == TypeKind::kVoid) return right;
  if (left.IsInteger() && right.IsInteger()) return left.kind > right.kind ? left : right;
  if (left.IsNumeric() && right.IsNumeric() && (left.IsFloating() || right.IsFloating())) {
    return HiveType{TypeKind::kDouble};
  }
  if (left.IsNumeric() && right.IsNumeric()) {
    return HiveType::Decimal(kDecimalPrecisionMax, std::max(left.scale, right.scale));
  }
  return std::nullopt;
}

// A slice would have an offset, which the columns of a batch may not.
Batch CopyOfRows(const Batch& batch, std::int64_t begin, std::int64_t end) {
  RowMask mask(batch->num_rows());
  std::fill(mask.begin() + begin, mask.begin() + end, 1);
  return KeepRows(batch, mask);
}

// One file's rows in the columns of the whole set.
class ColumnarFileReader : public BatchReader {
 public:
  ColumnarFileReader(const ColumnarFile& file, const Schema& schema, const std::string& zone,
                     const TakeRejected& reject)
      : name_(file.input.name), schema_(schema), reject_(reject), bytes_(file.input.open()) {
    // By position, which tells apart names that differ only in case.
    read_ = {.layout = std::make_shared<FileLayout>(
                 FileLayout{.format = StorageFormat::Of(file.Format()),
                            .properties = {{"parquet.column.index.access", "true"},
                                           {"orc.force.positional.evolution", "true"},
                                           {avro::kProlepticDefault, "true"}},
                            .timezone = zone}),
             .met_invalid_text = &met_invalid_text_};
    for (const Column& column : schema) {
      const std::size_t at = std::ranges::find(file.names, column.name) - file.names.begin();
      const bool has_values =
          at < file.names.size() && file.stored[at].type.kind != TypeKind::kVoid;
      read_.columns.push_back({at, has_values ? file.stored[at] : column});
    }
    rows_ = SpecOf(file.Format()).columnar->open_reader(*bytes_, read_, Misfits::kRefuse);
  }

  Batch Next() override {
    do {
      if (stored_) PassOnFaults();
      stored_ = rows_->Next();
      if (met_invalid_text_) {
        throw Error({.cause = "a string is not UTF-8", .fix = "write the column as binary"});
      }
      if (!stored_) return nullptr;
      positions_.clear();
      if (const Batch batch = ConvertGoodRows(); batch->num_rows() > 0) return batch;
    } while (true);
  }

  void Reject(std::int64_t row, const Error& error) override {
    if (positions_.empty()) {
      for (std::int64_t position = 0; position < stored_->num_rows(); ++position) {
        if (!faults_.contains(position)) positions_.push_back(position);
      }
    }
    faults_.emplace(positions_[row], error);
  }

 private:
  Batch ConvertGoodRows() {
    try {
      return Convert(stored_, next_row_);
    } catch (const Error&) {
      if (!reject_) throw;
    }
    FindMisfits(stored_, 0);
    RowMask mask(stored_->num_rows(), 1);
    for (const auto& fault : faults_) mask[fault.first] = 0;
    return Convert(KeepRows(stored_, mask), next_row_);
  }

  // Halves the rows, which start at `position` in the stored batch, until it has those at fault.
  void FindMisfits(const Batch& rows, std::int64_t position) {
    try {
      Convert(rows, kUnnumberedRow);
    } catch (const Error& error) {
      if (rows->num_rows() == 1) return void(faults_.emplace(position, error));
      const std::int64_t half = rows->num_rows() / 2;
      FindMisfits(CopyOfRows(rows, 0, half), position);
      FindMisfits(CopyOfRows(rows, half, rows->num_rows()), position + half);
    }
  }

  void PassOnFaults() {
    for (const auto& [position, error] : std::exchange(faults_, {})) {
      ByteBuffer json;
      for (std::size_t i = 0; i < schema_.size(); ++i) {
        json.Append(i == 0 ? "{" : ",");
        AppendJsonText(schema_[i].name, json);
        json.Append(":");
        AppendJsonValue(ColumnView(read_.columns[i].column.type, *stored_->column_data()[i]),
                        position, json);
      }
      json.Append("}");
      reject_({name_, std::nullopt, next_row_ + position, json.view(), error});
    }
    next_row_ += stored_->num_rows();
  }

  Batch Convert(const Batch& stored, std::int64_t first_row) const {
    arrow::ArrayDataVector columns = stored->column_data();
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      const HiveType& type = read_.columns[i].column.type;
      if (type == schema_[i].type) continue;
      // Nested types differ only in their fields' names.
      columns[i] =
          type.IsNested()
              ? Unwrap(stored->column(static_cast<int>(i))->View(ArrowTypeOf(schema_[i].type)))
                    ->data()
              : ConvertExactly(ColumnView(type, *columns[i]), stored->num_rows(), schema_[i],
                               first_row);
    }
    return arrow::RecordBatch::Make(ArrowSchemaOf(schema_), stored->num_rows(), std::move(columns));
  }

  const std::string& name_;
  const Schema& schema_;
  const TakeRejected& reject_;
  std::shared_ptr<const InputFile> bytes_;
  std::atomic<bool> met_invalid_text_ = false;
  FileRead read_;
  std::unique_ptr<BatchReader> rows_;
  Batch stored_;                          // The last batch, as the file has it.
  std::int64_t next_row_ = 1;             // The number of its first row.
  std::map<std::int64_t, Error> faults_;  // By their positions in it.
  std::vector<std::int64_t> positions_;  // Of the rows that were given, once one has been rejected.
};

class ColumnarSetReader : public RecordReader {
 public:
  ColumnarSetReader(std::span<const ColumnarFile> files, const Schema& schema, std::string zone,
                    TakeRejected reject)
      : files_(files), schema_(schema), zone_(std::move(zone)), reject_(std::move(reject)) {}

  Batch Next() override {
    for (; index_ < files_.size(); ++index_) {
      const ColumnarFile& file = files_[index_];
      Batch batch = file.Naming([&] {
        if (!reader_) reader_.emplace(file, schema_, zone_, reject_);
        return reader_->Next();
      });
      if (batch) return batch;
      reader_.reset();
      file.input.check_unchanged();
    }
    return nullptr;
  }

  void Reject(std::int64_t row, const Error& error) override { reader_->Reject(row, error); }
  std::size_t input_index() const override { return index_; }

 private:
  std::span<const ColumnarFile> files_;
  const Schema& schema_;
  std::string zone_;
  const TakeRejected reject_;
  std::size_t index_ = 0;
  std::optional<ColumnarFileReader> reader_;
};

class ColumnarRecords : public RecordSet {
 public:
  ColumnarRecords(const std::string& zone, ScratchFile& scratch) : zone_(zone), scratch_(scratch) {}

  InputSurvey Add(RecordInput input) override {
    ColumnarFile& file = files_.emplace_back(std::move(input));
    return file.Naming([&] {
      if (HasCodecSuffix(file.input.codec_suffix)) Unpack(file.input);
      const auto bytes = file.input.open();
      const ColumnarFormat& columnar = *SpecOf(file.Format()).columnar;
      file.stored = columnar.schema_of(*bytes, &file.unreadable);
      return InputSurvey{.records = columnar.count_rows(*bytes)};
    });
  }

  Schema Plan(ColumnChoice choice, std::vector<std::string>& notes) override {
    std::vector<SourceKey> keys;
    std::vector<std::string> names;
    for (ColumnarFile& file : files_) {
      file.names = TargetNames(file, choice);
      for (std::size_t i = 0; i < file.names.size(); ++i) {
        if (choice.IsChosen(file.names[i])) AddColumn(file, i, choice);
        if (std::ranges::find(names, file.names[i]) != names.end()) continue;
        keys.push_back({file.stored[i].name});
        names.push_back(file.names[i]);
      }
    }
    for (Column& column : schema_) {
      if (column.type.kind == TypeKind::kVoid) column.type.kind = TypeKind::kString;
    }
    std::ranges::move(choice.Review(keys, names), std::back_inserter(notes));
    return schema_;
  }

  std::unique_ptr<RecordReader> Open(TakeRejected reject) override {
    return std::make_unique<ColumnarSetReader>(files_, schema_, zone_, std::move(reject));
  }

 private:
  void Unpack(RecordInput& input) {
    const std::size_t begin_byte = scratch_.size_bytes();
    const std::unique_ptr<ByteStream> stream = StreamInput(input);
    std::string piece(1 << 20, '\0');
    while (const std::size_t size = stream->Read(piece)) scratch_.Append({piece.data(), size});
    input.open = [unpacked = scratch_.From(begin_byte)] { return unpacked; };
  }

  void AddColumn(const ColumnarFile& file, std::size_t index, const ColumnChoice& choice) {
    const std::string& name = file.names[index];
    if (file.unreadable.contains(index)) {
      throw Error({.place = fmt::format("{}, column {}", file.input.name, name),
                   .cause = file.unreadable.at(index),
                   .fix = "name the other columns with --columns"});
    }
    const HiveType stored = WithLegalNames(file.stored[index].type);
    const HiveType* declared = choice.DeclaredType(name);
    if (!FindColumn(schema_, name))
      schema_.push_back({name, declared != nullptr ? *declared : stored});
    HiveType& type = schema_[*FindColumn(schema_, name)].type;
    const std::optional<HiveType> wider = declared != nullptr ? type : WiderType(type, stored);
    if (!wider || (stored.kind != TypeKind::kVoid && !MayConvert(stored, WithLegalNames(*wider)))) {
      throw Error({.place = fmt::format("{}, column {}", file.input.name, name),
                   .cause = fmt::format("its type {} does not go with {}", stored.ToString(),
                                        type.ToString()),
                   .fix = "give a type for all with --type, or import into a table of its own"});
    }
    type = *wider;
  }

  std::string zone_;
  ScratchFile& scratch_;
  std::vector<ColumnarFile> files_;
  Schema schema_;
};

}  // namespace

std::unique_ptr<RecordSet> NewColumnarRecords(const std::string& zone, ScratchFile& scratch) {
  return std::make_unique<ColumnarRecords>(zone, scratch);
}

}  // namespace forage
