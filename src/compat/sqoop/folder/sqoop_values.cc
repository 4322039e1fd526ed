#include "compat/sqoop/folder/sqoop_values.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "compat/sqoop/folder/value_steps.h"
#include "connectors/mysql/mysql_input.h"
#include "transfer/table/partition_values.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

using Origin = mysql::JdbcColumn::Origin;

std::optional<HiveType> TypeNamed(const std::map<std::string, HiveType>& types,
                                  const std::string& name) {
  const auto found = types.find(ToLower(name));
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

HiveType HCatalogTextType(const mysql::JdbcColumn& column) {
  constexpr int kCharLengthMax = 255;
  constexpr int kVarcharLengthMax = 65535;
  const bool is_char = column.origin == Origin::kChar;
  if ((!is_char && column.origin != Origin::kVarchar) || column.length < 1 ||
      column.length > (is_char ? kCharLengthMax : kVarcharLengthMax)) {
    return {TypeKind::kString};
  }
  return {.kind = is_char ? TypeKind::kChar : TypeKind::kVarchar, .length = column.length};
}

// Sqoop's type for a column that Java holds as `type`, or `type` itself where Sqoop's is lossy.
HiveType DefaultSqoopType(const SqoopTyping& typing, const mysql::JdbcColumn& column,
                          HiveType type) {
  constexpr int kSqlBigInt = -5;
  const SqoopTarget target = typing.target;
  if (target == SqoopTarget::kText) return type;
  switch (type.kind) {
    case TypeKind::kTinyInt:
      return target == SqoopTarget::kHive ? type : HiveType{TypeKind::kInt};
    case TypeKind::kSmallInt:
      return {TypeKind::kInt};
    case TypeKind::kInt:
      return column.origin == Origin::kUnsignedMediumInt ? HiveType{TypeKind::kBigInt} : type;
    case TypeKind::kFloat:
      return target == SqoopTarget::kHive ? HiveType{TypeKind::kDouble} : type;
    case TypeKind::kDecimal:
      if (target != SqoopTarget::kAvro) return type;
      if (column.sql_type == kSqlBigInt) return {TypeKind::kBigInt};  // An unsigned one.
      return typing.has_avro_decimals ? type : HiveType{TypeKind::kString};
    case TypeKind::kDate:
    case TypeKind::kTimestamp:
      if (target == SqoopTarget::kAvro) return {TypeKind::kBigInt};
      return target == SqoopTarget::kParquet ? type : HiveType{TypeKind::kString};
    case TypeKind::kString:
      return target == SqoopTarget::kHCatalog ? HCatalogTextType(column) : type;
    default:
      return type;
  }
}

// The changes that one column's values go through.
class ColumnSteps {
 public:
  ColumnSteps(const SqoopTyping& typing, const mysql::JdbcColumn& column, const HiveType& type)
      : name_(column.name),
        source_type_(type),
        is_partition_(std::ranges::count(typing.partition_columns, ToLower(name_)) > 0) {
    const std::optional<HiveType> declared = TypeNamed(typing.declared_types, name_);
    if (const auto java = TypeNamed(typing.java_types, name_)) {
      MapToJava(*java, typing.timezone);
    } else if (column.origin == Origin::kSeveralBits && typing.target == SqoopTarget::kText) {
      throw Error({.place = "column " + name_,
                   .cause = "Sqoop's text has a BIT of several bits as true or false",
                   .fix = fmt::format("add --map-column-java {}=Long", name_)});
    } else if (column.origin == Origin::kTinyIntOne && typing.tiny_int_is_bit &&
               type.kind <= TypeKind::kInt && !(declared && declared->IsNumeric())) {
      steps_.push_back(FlagStep(name_));
    } else if (column.origin == Origin::kTime && typing.target == SqoopTarget::kAvro && !declared) {
      steps_.push_back(TimeOfDayToMillisStep(name_, typing.timezone));
    }
    if (column.origin == Origin::kTime && result().IsText()) steps_.push_back(WholeTimeStep());
    if (typing.delimiter_replacement && result().IsText())
      steps_.push_back(DelimiterStep(*typing.delimiter_replacement));
    ConvertTo(declared.value_or(DefaultSqoopType(typing, column, result())), typing.timezone);
  }

  const HiveType& result() const { return steps_.empty() ? source_type_ : steps_.back().result; }

  std::shared_ptr<arrow::ArrayData> Apply(std::shared_ptr<arrow::ArrayData> values,
                                          std::int64_t first_row) const {
    if (is_partition_ && values->GetNullCount() > 0) {
      throw Error({.place = "column " + name_,
                   .cause = "a dynamic partition key is NULL",
                   .fix = "leave such rows out with --where, or use COALESCE() in --query"});
    }
    const HiveType* type = &source_type_;
    for (const ValueStep& step : steps_) {
      values = step.apply(ColumnView(*type, *values), values->length, first_row);
      type = &step.result;
    }
    if (is_partition_) {
      CheckPartitionValues(
          ColumnView(*type, *values), values->length, first_row, name_,
          "leave such rows out with --where, or give them another value with CASE in --query");
    }
    return values;
  }

 private:
  void ConvertTo(const HiveType& type, const std::string& timezone) {
    if (type != result()) steps_.push_back(ConversionStep(result(), {name_, type}, timezone));
  }

  void MapToJava(const HiveType& java, const std::string& timezone) {
    if (java.IsText()) {
      if (!result().IsText()) steps_.push_back(DriverTextStep(result(), name_));
    } else if (java.kind != TypeKind::kDecimal) {
      ConvertTo(java, timezone);
    } else if (result().IsFloating()) {
      steps_.push_back(DriverTextStep(result(), name_));  // A BigDecimal keeps MySQL's digits.
    }
  }

  std::string name_;
  HiveType source_type_;
  bool is_partition_;
  std::vector<ValueStep> steps_;
};

class SqoopValues : public Read {
 public:
  SqoopValues(std::unique_ptr<Read> source, SqoopTyping typing)
      : source_(std::move(source)), typing_(std::move(typing)) {}

  void Start(const Schema& /*wanted*/) override {
    source_->Start({});
    const Schema& given = source_->schema();
    if (given.size() != typing_.columns.size()) {
      throw TransientError(
          {.cause = "the source's columns changed as the import began", .fix = "run it again"});
    }
    for (std::size_t i = 0; i < given.size(); ++i) {
      columns_.emplace_back(typing_, typing_.columns[i], given[i].type);
      schema_.push_back({typing_.columns[i].name, columns_[i].result(), given[i].comment});
    }
    arrow_schema_ = ArrowSchemaOf(schema_);
  }

  const Schema& schema() const override { return schema_; }
  // One split, so that rows keep their order and their numbers.
  std::size_t SplitCount() const override { return 1; }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t /*index*/) override {
    return std::make_unique<Reader>(*this);
  }
  void Abort() override { source_->Abort(); }
  std::optional<std::int64_t> EstimatedRows() const override { return source_->EstimatedRows(); }
  std::vector<std::string> Notes() const override { return source_->Notes(); }
  std::optional<Checkpoint> Finish() override { return source_->Finish(); }
  void AddTo(Report& report) const override { source_->AddTo(report); }

 private:
  class Reader : public BatchReader {
   public:
    explicit Reader(SqoopValues& values) : values_(values) {}

    Batch Next() override {
      Batch batch = split_ ? split_->Next() : nullptr;
      while (!batch && next_split_ < values_.source_->SplitCount()) {
        split_ = values_.source_->OpenSplit(next_split_++);
        batch = split_->Next();
      }
      if (!batch) {
        if (values_.typing_.validate) values_.typing_.validate(rows_);
        return nullptr;
      }
      arrow::ArrayDataVector arrays = batch->column_data();
      for (std::size_t i = 0; i < arrays.size(); ++i) {
        arrays[i] = values_.columns_[i].Apply(arrays[i], rows_ + 1);
      }
      rows_ += batch->num_rows();
      return arrow::RecordBatch::Make(values_.arrow_schema_, batch->num_rows(), std::move(arrays));
    }

   private:
    SqoopValues& values_;
    std::unique_ptr<BatchReader> split_;
    std::size_t next_split_ = 0;
    std::int64_t rows_ = 0;
  };

  std::unique_ptr<Read> source_;
  SqoopTyping typing_;
  std::vector<ColumnSteps> columns_;
  Schema schema_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
};

}  // namespace

bool IsJavaString(const SqoopTyping& typing, const mysql::JdbcColumn& column) {
  const auto java = TypeNamed(typing.java_types, column.name);
  return java ? java->IsText() : column.IsString();
}

SqoopInput::SqoopInput(const mysql::ReadRequest& source, std::optional<Increment> increment,
                       SqoopTyping its_typing)
    : typing(std::move(its_typing)), source_(mysql::NewInput(source, std::move(increment))) {
  facts_ = source_->facts();
}

std::unique_ptr<Read> SqoopInput::Open(Warehouse& warehouse, const ReadPlan& plan) {
  ReadPlan untyped = plan;
  untyped.wants_native_table = false;  // It would not describe Sqoop's values.
  return std::make_unique<SqoopValues>(source_->Open(warehouse, untyped), typing);
}

}  // namespace forage
