#include "iceberg/table/write/parquet_file.h"

#include <arrow/record_batch.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "formats/parquet/parquet_writer.h"

namespace forage::iceberg {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;

NodePtr LeafNode(const Field& field, Repetition::type repetition) {
  using Physical = parquet::Type;
  const Type& type = field.type;
  const auto leaf = [&](Physical::type physical,
                        std::shared_ptr<const LogicalType> logical = nullptr, int length = -1) {
    return parquet::schema::PrimitiveNode::Make(field.name, repetition, std::move(logical),
                                                physical, length, field.id);
  };
  const auto unit = type.HasNanos() ? LogicalType::TimeUnit::NANOS : LogicalType::TimeUnit::MICROS;
  if (type.IsTimestamp())
    return leaf(Physical::INT64, LogicalType::Timestamp(type.IsInstant(), unit));
  switch (type.kind) {
    case Kind::kBoolean:
      return leaf(Physical::BOOLEAN);
    case Kind::kInt:
      return leaf(Physical::INT32);
    case Kind::kLong:
      return leaf(Physical::INT64);
    case Kind::kFloat:
      return leaf(Physical::FLOAT);
    case Kind::kDouble:
      return leaf(Physical::DOUBLE);
    case Kind::kDecimal: {
      const auto decimal = LogicalType::Decimal(type.precision, type.scale);
      if (type.precision <= 18)
        return leaf(type.precision <= 9 ? Physical::INT32 : Physical::INT64, decimal);
      return leaf(Physical::FIXED_LEN_BYTE_ARRAY, decimal, ParquetDecimalBytes(type.precision));
    }
    case Kind::kDate:
      return leaf(Physical::INT32, LogicalType::Date());
    case Kind::kTime:
      return leaf(Physical::INT64, LogicalType::Time(/*is_adjusted_to_utc=*/false, unit));
    case Kind::kString:
      return leaf(Physical::BYTE_ARRAY, LogicalType::String());
    case Kind::kUuid:
      return leaf(Physical::FIXED_LEN_BYTE_ARRAY, LogicalType::UUID(), 16);
    case Kind::kFixed:
      return leaf(Physical::FIXED_LEN_BYTE_ARRAY, nullptr, type.length);
    default:
      return leaf(Physical::BYTE_ARRAY);
  }
}

NodePtr FieldNode(const Field& field) {
  const auto repetition = field.is_required ? Repetition::REQUIRED : Repetition::OPTIONAL;
  if (!field.type.IsNested()) return LeafNode(field, repetition);
  parquet::schema::NodeVector parts;
  for (const Field& part : field.type.fields) parts.push_back(FieldNode(part));
  if (field.type.kind == Kind::kStruct)
    return GroupNode::Make(field.name, repetition, parts, nullptr, field.id);
  const bool is_list = field.type.kind == Kind::kList;
  return GroupNode::Make(
      field.name, repetition,
      {GroupNode::Make(is_list ? "list" : "key_value", Repetition::REPEATED, parts)},
      is_list ? LogicalType::List() : LogicalType::Map(), field.id);
}

Properties CodecProperties(const Properties& table_properties) {
  const auto codec = FindProperty(table_properties, "write.parquet.compression-codec");
  if (codec) return {{"parquet.compression", *codec}};
  return {};
}

template <typename Number>
std::int64_t CountNans(const ColumnView& column, std::int64_t rows) {
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < rows; ++row)
    count += std::isnan(column.Value<Number>(row)) && !column.IsNull(row) ? 1 : 0;
  return count;
}

class DataFileWriter : public ColumnarWriter {
 public:
  DataFileWriter(const FileIo& io, const Path& path, const TableSchema& schema,
                 const Schema& columns, const Properties& table_properties,
                 std::function<void(DataFile)> on_close)
      : schema_(schema),
        columns_(columns),
        table_properties_(table_properties),
        on_close_(std::move(on_close)) {
    file_.path = io.Uri(path);
    ParquetFileLayout layout{.on_close = std::bind_front(&DataFileWriter::Describe, this)};
    for (const Field& field : schema.fields) layout.fields.push_back(FieldNode(field));
    parquet_ = NewParquetWriterWithLayout({io.files(), path}, columns,
                                          CodecProperties(table_properties), std::move(layout));
  }

  void Write(const arrow::RecordBatch& batch) override {
    parquet_->Write(batch);
    const std::vector<ColumnView> views = ViewColumns(columns_, batch);
    for (std::size_t i = 0; i < views.size(); ++i) {
      const Field& field = schema_.fields[i];
      if (!field.type.IsFloating()) continue;
      const std::int64_t count = field.type.kind == Kind::kFloat
                                     ? CountNans<float>(views[i], batch.num_rows())
                                     : CountNans<double>(views[i], batch.num_rows());
      const std::lock_guard lock(nan_mutex_);
      nan_counts_[field.id] += count;
    }
  }

  void Close() override {
    parquet_->Close();
    on_close_(std::move(file_));
  }

  std::int64_t RetainedBytes() const override { return parquet_->RetainedBytes(); }
  bool IsFull() const override { return parquet_->IsFull(); }
  bool AllowsConcurrentWrites() const override { return true; }

 private:
  void Describe(const parquet::FileMetaData& footer, std::int64_t size_bytes) {
    file_.rows = footer.num_rows();
    file_.size_bytes = size_bytes;
    file_.metrics = MetricsOfFooter(footer, schema_, table_properties_);
    for (ColumnMetrics& metrics : file_.metrics) {
      if (nan_counts_.contains(metrics.field_id)) metrics.nan_count = nan_counts_[metrics.field_id];
    }
    for (int group = 0; group < footer.num_row_groups(); ++group)
      file_.split_offsets.push_back(footer.RowGroup(group)->file_offset());
  }

  const TableSchema& schema_;
  const Schema& columns_;
  const Properties& table_properties_;
  std::function<void(DataFile)> on_close_;
  DataFile file_;
  std::mutex nan_mutex_;
  std::map<int, std::int64_t> nan_counts_;
  std::unique_ptr<ColumnarWriter> parquet_;
};

}  // namespace

std::unique_ptr<ColumnarWriter> NewParquetFile(const FileIo& io, const Path& path,
                                               const TableSchema& schema, const Schema& columns,
                                               const Properties& table_properties,
                                               std::function<void(DataFile)> on_close) {
  return std::make_unique<DataFileWriter>(io, path, schema, columns, table_properties,
                                          std::move(on_close));
}

}  // namespace forage::iceberg
