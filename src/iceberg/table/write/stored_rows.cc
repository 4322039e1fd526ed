#include "iceberg/table/write/stored_rows.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "types/arrow_form.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage::iceberg {
namespace {

constexpr int kNanosPerMicro = 1000;

HiveType StoredHiveType(const Type& type) {
  if (type.kind >= Kind::kUnknown)
    throw Error({.cause = "writing the type " + type.ToString() + " is not supported"});
  if (type.kind == Kind::kTime) return {TypeKind::kBigInt};
  if (type.kind == Kind::kUuid) return {TypeKind::kBinary};
  HiveType stored = ToHiveType(type);
  for (std::size_t i = 0; i < type.fields.size(); ++i)
    stored.children[i] = StoredHiveType(type.fields[i].type);
  return stored;
}

bool NeedsConversion(const Type& type) {
  return type.kind == Kind::kTime || type.kind == Kind::kUuid || type.IsInstant() ||
         std::ranges::any_of(type.fields, NeedsConversion, &Field::type);
}

bool NeedsCheck(const Field& field) {
  return field.is_required || field.type.IsTimestamp() || field.type.kind == Kind::kFixed ||
         std::ranges::any_of(field.type.fields, NeedsCheck);
}

[[noreturn]] void RefuseValue(const ColumnView& column, std::int64_t row, std::string_view why,
                              std::string fix = "") {
  throw Error(
      {.cause = fmt::format("{} {}", Quoted(ScalarText(column, row)), why), .fix = std::move(fix)});
}

// Calls `visit` with each field of a nested value, its column, its row and its position.
template <typename Visit>
void ForEachPart(const Type& type, const ColumnView& column, std::int64_t row, const Visit& visit) {
  const bool is_struct = type.kind == Kind::kStruct;
  const std::int64_t end = is_struct ? row + 1 : column.End(row);
  for (std::int64_t item = is_struct ? row : column.Begin(row); item < end; ++item) {
    for (std::size_t i = 0; i < type.fields.size(); ++i)
      visit(type.fields[i], column.children()[i], item, i);
  }
}

void CheckValue(const Field& field, const ColumnView& column, std::int64_t row) {
  const Type& type = field.type;
  if (column.IsNull(row)) {
    if (!field.is_required) return;
    throw Error({.cause = fmt::format("the table requires {}, so it cannot be NULL", field.name),
                 .fix = "give it a value"});
  }
  if (type.HasNanos()) {
    const auto nanos = column.Value<Int128>(row);
    if (nanos != static_cast<std::int64_t>(nanos))
      RefuseValue(column, row, "is outside the years 1677 to 2262, which the column holds");
  } else if (type.IsTimestamp()) {
    if (column.TimestampAt(row).nanos % kNanosPerMicro == 0) return;
    RefuseValue(column, row, "is finer than the microseconds that an Iceberg table holds",
                "cut it, as with CAST(substr(CAST(t AS STRING), 1, 26) AS TIMESTAMP)");
  } else if (type.kind == Kind::kFixed && std::ssize(column.Bytes(row)) != type.length) {
    RefuseValue(column, row, fmt::format("does not have the column's {} bytes", type.length));
  } else if (type.IsNested()) {
    ForEachPart(type, column, row,
                [](const Field& part, const ColumnView& values, std::int64_t item, std::size_t) {
                  CheckValue(part, values, item);
                });
  }
}

std::int64_t MicrosOfDay(const ColumnView& column, std::int64_t row) {
  const auto time = ParseTimestamp(fmt::format("1970-01-01 {}", column.Bytes(row)));
  if (!time || time->Days() != 0 || time->nanos % kNanosPerMicro != 0)
    RefuseValue(column, row, "is not a time of day", "write it as 23:59:59.999999");
  return static_cast<std::int64_t>(time->ToNanos()) / kNanosPerMicro;
}

std::string UuidBytes(const ColumnView& column, std::int64_t row) {
  const std::string digits = ReplaceAll(column.Bytes(row), "-", "");
  std::string escaped;
  for (std::size_t at = 0; at < digits.size(); at += 2) escaped += '%' + digits.substr(at, 2);
  std::string bytes = PercentDecode(escaped);
  if (bytes.size() != 16 || !EqualsIgnoreCase(ValueText(bytes, {Kind::kUuid}), column.Bytes(row)))
    RefuseValue(column, row, "is not a UUID");
  return bytes;
}

void CopyScalar(const ColumnView& column, std::int64_t row, ColumnBuilder& out) {
  const std::size_t width = FixedWidthOf(column.kind());
  if (width == 4) return out.Append(column.Value<std::int32_t>(row));
  if (width == 8) return out.Append(column.Value<std::int64_t>(row));
  if (width == 16) return out.Append(column.Value<Int128>(row));
  if (column.kind() == TypeKind::kBoolean) return out.AppendBoolean(column.Boolean(row));
  out.AppendBytes(column.Bytes(row));
}

std::int64_t StoredInteger(const ColumnView& column, std::int64_t row, const Type& type) {
  if (type.kind == Kind::kBoolean) return column.Boolean(row) ? 1 : 0;
  if (type.kind == Kind::kInt || type.kind == Kind::kDate) return column.Value<std::int32_t>(row);
  if (!type.IsTimestamp()) return column.Value<std::int64_t>(row);
  if (type.HasNanos()) return static_cast<std::int64_t>(column.Value<Int128>(row));
  const Timestamp time = column.TimestampAt(row);
  return time.seconds * 1'000'000 + time.nanos / kNanosPerMicro;
}

// Engines disagree on the partition of a number whose truncation overflows, and would miss its row.
Error TruncationOverflow(const Transform& transform, const Value& value, const Type& type) {
  const Value width = type.kind == Kind::kDecimal ? Value(Int128{transform.parameter})
                                                  : Value(std::int64_t{transform.parameter});
  return Error(
      {.cause = fmt::format(
           "{} has no partition, since its type cannot hold it rounded down to a multiple of {}",
           ValueText(value, type), ValueText(width, type)),
       .fix = "widen the column, or use NULL for a missing value"});
}

std::int64_t IntegerKey(const Transform& transform, std::int64_t value, const Type& type) {
  const std::int64_t key = transform.ApplyToInteger(value, type);
  if (transform.kind != Transform::Kind::kTruncate || key <= value) return key;
  throw TruncationOverflow(transform, value, type);
}

Value OtherKey(const Transform& transform, const Value& value, const Type& type) {
  Value key = transform.Apply(value, type);
  const auto* unscaled = std::get_if<Int128>(&key);
  if (unscaled == nullptr || *unscaled > -PowerOfTen(type.precision)) return key;
  throw TruncationOverflow(transform, value, type);
}

bool IsIntegral(const Type& type) {
  return type.kind < Kind::kString && !type.IsFloating() && type.kind != Kind::kDecimal;
}

}  // namespace

Schema StoredColumns(const TableSchema& schema) {
  Schema columns;
  for (const Field& field : schema.fields) {
    try {
      columns.push_back({field.name, StoredHiveType(field.type)});
    } catch (const Error& error) {
      error.ThrowAt("column " + field.name);
    }
  }
  return columns;
}

RowStorer::RowStorer(const TableSchema& schema, const std::string& timezone)
    : schema_(schema),
      given_(ToHiveSchema(schema)),
      stored_(StoredColumns(schema)),
      arrow_schema_(ArrowSchemaOf(stored_)),
      clock_(timezone, /*has_early_history=*/true) {}

Batch RowStorer::Store(const arrow::RecordBatch& batch, std::int64_t first_row) {
  const std::vector<ColumnView> columns = ViewColumns(given_, batch);
  arrow::ArrayDataVector arrays = batch.column_data();
  const std::int64_t rows = batch.num_rows();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Field& field = schema_.fields[i];
    std::int64_t row = 0;
    try {
      if (NeedsCheck(field)) {
        for (; row < rows; ++row) CheckValue(field, columns[i], row);
      }
      if (!NeedsConversion(field.type)) continue;
      ColumnBuilder converted(stored_[i].type);
      for (row = 0; row < rows; ++row) Convert(field, columns[i], row, converted);
      arrays[i] = converted.Finish();
    } catch (const Error& error) {
      error.ThrowAt(
          RowPlace(first_row == kUnnumberedRow ? first_row : first_row + row, field.name));
    }
  }
  return arrow::RecordBatch::Make(arrow_schema_, rows, std::move(arrays));
}

void RowStorer::Convert(const Field& field, const ColumnView& column, std::int64_t row,
                        ColumnBuilder& out) {
  const Type& type = field.type;
  if (column.IsNull(row)) return out.AppendNull();
  if (type.kind == Kind::kTime) return out.Append(MicrosOfDay(column, row));
  if (type.kind == Kind::kUuid) return out.AppendBytes(UuidBytes(column, row));
  if (type.IsInstant()) {
    const std::optional<Timestamp> instant = clock_.InstantAt(column.TimestampAt(row));
    if (!instant)
      RefuseValue(column, row, "is a time that the clocks skip in " + clock_.Zone().Name());
    return out.Append(instant->ToNanos());
  }
  if (!type.IsNested()) return CopyScalar(column, row, out);
  ForEachPart(type, column, row,
              [&](const Field& part, const ColumnView& values, std::int64_t item, std::size_t i) {
                Convert(part, values, item, out.children()[i]);
              });
  out.EndValue();
}

Value StoredValue(const ColumnView& column, std::int64_t row, const Type& type) {
  if (column.IsNull(row)) return {};
  if (IsIntegral(type)) return StoredInteger(column, row, type);
  if (type.kind == Kind::kFloat) return double{column.Value<float>(row)};
  if (type.kind == Kind::kDouble) return column.Value<double>(row);
  if (type.kind == Kind::kDecimal) return column.Value<Int128>(row);
  return std::string(column.Bytes(row));
}

PartitionKeys::PartitionKeys(const TableSchema& schema, const PartitionSpec& spec) {
  for (const PartitionField& field : spec.fields) {
    Source source{.transform = &field.transform};
    if (field.transform.kind != Transform::Kind::kVoid) {
      source.path = schema.PathTo(field.source_id);
      if (!source.path.empty()) source.type = schema.FindField(field.source_id)->type;
      if (source.path.empty() || !field.transform.Accepts(source.type)) {
        throw Error(
            {.cause = fmt::format("writing is not supported for the partition field {} ({})",
                                  field.name, field.transform.ToString())});
      }
    }
    // Other values are keyed by their encoded bytes, which tell the empty string from NULL.
    const bool is_number = IsIntegral(field.transform.ResultType(source.type));
    columns_.push_back({field.name, {is_number ? TypeKind::kBigInt : TypeKind::kBinary}});
    sources_.push_back(std::move(source));
  }
}

Batch PartitionKeys::AddTo(const Batch& stored, const Schema& stored_columns) const {
  if (sources_.empty()) return stored;
  const std::vector<ColumnView> views = ViewColumns(stored_columns, *stored);
  Batch keyed = stored;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const auto& [transform, type, path] = sources_[i];
    const Type result = transform->ResultType(type);
    std::vector<const ColumnView*> way;
    way.reserve(path.size());
    for (const std::size_t step : path)
      way.push_back(way.empty() ? &views[step] : &way.back()->children()[step]);
    ColumnBuilder keys(columns_[i].type);
    for (std::int64_t row = 0, rows = stored->num_rows(); row < rows; ++row) {
      const auto is_null = [row](const ColumnView* column) { return column->IsNull(row); };
      if (way.empty() || std::ranges::any_of(way, is_null)) {
        keys.AppendNull();
      } else if (IsIntegral(type)) {
        keys.Append(IntegerKey(*transform, StoredInteger(*way.back(), row, type), type));
      } else if (const Value key = OtherKey(*transform, StoredValue(*way.back(), row, type), type);
                 IsIntegral(result)) {
        keys.Append(std::get<std::int64_t>(key));
      } else {
        keys.AppendBytes(EncodeValue(key, result));
      }
    }
    keyed = Unwrap(keyed->AddColumn(keyed->num_columns(), "", arrow::MakeArray(keys.Finish())));
  }
  return keyed;
}

PartitionTuple PartitionKeys::TupleAt(const std::vector<ColumnView>& keys, std::int64_t row) const {
  PartitionTuple tuple(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].IsNull(row)) continue;
    const Type type = sources_[i].transform->ResultType(sources_[i].type);
    tuple[i] =
        IsIntegral(type) ? keys[i].Value<std::int64_t>(row) : DecodeValue(keys[i].Bytes(row), type);
  }
  return tuple;
}

}  // namespace forage::iceberg
