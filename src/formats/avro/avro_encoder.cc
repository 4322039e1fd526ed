#include "formats/avro/avro_encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/avro/avro_codec.h"
#include "formats/avro/avro_coding.h"
#include "formats/avro/avro_types.h"
#include "formats/write/hive_time_encoder.h"
#include "types/value_format.h"

namespace forage::avro {
namespace {

// How one column's values are written.
struct Encoding {
  std::string name;            // Of a field.
  const Node* type = nullptr;  // Of the values that are not NULL.
  // Their places in a union, or -1.
  int null_branch = -1;
  int value_branch = -1;
  bool allows_null = false;
  TimeUnit unit;
  std::map<std::string, std::int64_t, std::less<>> symbols;
  std::vector<Encoding> children;
};

// Whether the Avro type holds values of the column's. Nested types are checked level by level.
bool Suits(const Node& type, const HiveType& column) {
  switch (type.kind) {
    case Kind::kBoolean:
      return column.kind == TypeKind::kBoolean;
    case Kind::kInt:
      return column.kind == TypeKind::kDate ||
             (column.IsInteger() && column.kind != TypeKind::kBigInt);
    case Kind::kLong:
      return column.IsInteger() || column.kind == TypeKind::kTimestamp;
    case Kind::kFloat:
      return column.kind == TypeKind::kFloat;
    case Kind::kDouble:
      return column.kind == TypeKind::kDouble;
    case Kind::kBytes:
      return column.kind == TypeKind::kBinary ||
             (column.kind == TypeKind::kDecimal && IsDecimal(type) && type.scale == column.scale);
    case Kind::kFixed:
      return column.kind == TypeKind::kBinary;
    case Kind::kString:
    case Kind::kEnum:
      return column.IsText();
    case Kind::kRecord:
      return column.kind == TypeKind::kStruct && column.children.size() == type.fields.size();
    case Kind::kArray:
      return column.kind == TypeKind::kArray;
    case Kind::kMap:
      return column.kind == TypeKind::kMap && column.children[0].IsText();
    default:
      return false;
  }
}

Encoding PlanEncoding(const Node& declared, const HiveType& column);

std::vector<Encoding> PlanFields(const Node& record, const std::vector<std::string>& names,
                                 const std::vector<HiveType>& types) {
  std::vector<Encoding> fields;
  for (std::size_t i = 0; i < types.size(); ++i) {
    try {
      fields.push_back(PlanEncoding(*record.fields[i].type, types[i]));
    } catch (const Error& error) {
      error.ThrowAt("column " + names[i]);
    }
    fields.back().name = names[i];
  }
  return fields;
}

Encoding PlanEncoding(const Node& declared, const HiveType& column) {
  Encoding plan{.allows_null = AllowsNull(declared)};
  if (Suits(declared, column)) plan.type = &declared;
  for (int i = 0; declared.kind == Kind::kUnion && i < std::ssize(declared.children); ++i) {
    const Node& branch = *declared.children[i];
    if (branch.kind == Kind::kNull) plan.null_branch = i;
    // An enum and a fixed hold fewer values than their neighbours.
    if (Suits(branch, column) && (plan.type == nullptr || plan.type->kind == Kind::kEnum ||
                                  plan.type->kind == Kind::kFixed)) {
      plan.type = &branch;
      plan.value_branch = i;
    }
  }
  if (plan.type == nullptr) {
    if (declared.kind == Kind::kNull || ValueBranches(declared).empty()) return plan;
    throw Error(
        {.cause = fmt::format("the Avro schema has {} here, which cannot hold {}",
                              KindName(ValueBranches(declared)[0]->kind), column.ToString())});
  }
  const Node& type = *plan.type;
  plan.unit = TimeUnitOf(type).value_or(TimeUnit());
  for (std::int64_t i = 0; i < std::ssize(type.symbols); ++i)
    plan.symbols.emplace(type.symbols[i], i);
  if (type.kind == Kind::kRecord) {
    plan.children = PlanFields(type, column.field_names, column.children);
  } else if (column.IsNested()) {
    plan.children.push_back(PlanEncoding(*type.children[0], column.children.back()));
  }
  return plan;
}

[[gnu::always_inline]] inline void PutLong(std::int64_t value, ByteBuffer& out) {
  out.Keep(WriteLong(value, out.Room(kLongMaxBytes)));
}

[[gnu::always_inline]] inline void PutBytes(std::string_view bytes, ByteBuffer& out) {
  PutLong(std::ssize(bytes), out);
  out.Append(bytes);
}

// Two's complement in as few bytes as hold it, with the highest first.
void PutDecimal(Int128 value, ByteBuffer& out) {
  int size = 1;
  for (Int128 rest = (value < 0 ? ~value : value) >> 7; rest != 0; rest >>= 8) ++size;
  char* at = WriteLong(size, out.Room(kLongMaxBytes + sizeof value));
  while (size-- > 0) *at++ = static_cast<char>(value >> 8 * size);
  out.Keep(at);
}

void PutSymbolOrFixed(const Encoding& plan, std::string_view bytes, ByteBuffer& out) {
  if (plan.type->kind == Kind::kFixed) {
    if (bytes.size() == plan.type->size) return out.Append(bytes);
    throw Error({.cause = fmt::format("the value has {}, and the Avro schema's fixed has {}",
                                      Counted(std::ssize(bytes), "byte"), plan.type->size)});
  }
  if (const auto symbol = plan.symbols.find(bytes); symbol != plan.symbols.end())
    return PutLong(symbol->second, out);
  throw Error({.cause = "the Avro schema's enum lacks the symbol " + Quoted(bytes),
               .fix = NearNameHint(bytes, plan.type->symbols, "add it to the schema")});
}

class RecordEncoder : public RowEncoder {
 public:
  RecordEncoder(NodePtr schema, const Schema& columns, const TimeRules& times)
      : schema_(std::move(schema)), times_(times) {
    if (schema_->kind != Kind::kRecord || schema_->fields.size() != columns.size()) {
      throw Error(
          {.cause = "the Avro schema is not a record of " + Counted(std::ssize(columns), "field")});
    }
    std::vector<HiveType> types;
    for (const Column& column : columns) types.push_back(column.type);
    fields_ = PlanFields(*schema_, ColumnNames(columns), types);
  }

  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    const std::size_t start = out.size();
    out.AppendValue<std::uint32_t>(0);
    PutFields(fields_, columns, row, out);
    const std::size_t size = out.size() - start - sizeof(std::uint32_t);
    if (size > kBlockMaxBytes / 2) throw Error({.cause = "the row takes over 512 MB"});
    const auto stated = static_cast<std::uint32_t>(size);
    std::memcpy(out.data() + start, &stated, sizeof stated);
  }

 private:
  void PutFields(const std::vector<Encoding>& fields, std::span<const ColumnView> columns,
                 std::int64_t row, ByteBuffer& out) {
    std::size_t i = 0;
    try {
      for (; i < fields.size(); ++i) Put(fields[i], columns[i], row, out);
    } catch (const Error& error) {
      error.ThrowAt("column " + fields[i].name);
    }
  }

  void Put(const Encoding& plan, const ColumnView& column, std::int64_t row, ByteBuffer& out) {
    if (column.IsNull(row)) {
      if (plan.null_branch >= 0) PutLong(plan.null_branch, out);
      if (plan.allows_null) return;
      throw Error({.cause = "the Avro schema does not allow NULL here",
                   .fix = "give a value, or make the type a union with \"null\""});
    }
    if (plan.type == nullptr) throw Error({.cause = "the Avro schema allows only NULL here"});
    if (plan.value_branch >= 0) PutLong(plan.value_branch, out);
    switch (column.kind()) {
      case TypeKind::kBoolean:
        return out.AppendValue<char>(column.Boolean(row) ? 1 : 0);
      case TypeKind::kTinyInt:
        return PutLong(column.Value<std::int8_t>(row), out);
      case TypeKind::kSmallInt:
        return PutLong(column.Value<std::int16_t>(row), out);
      case TypeKind::kInt:
        return PutLong(column.Value<std::int32_t>(row), out);
      case TypeKind::kBigInt:
        return PutLong(column.Value<std::int64_t>(row), out);
      case TypeKind::kFloat:
        return out.AppendValue(column.Value<float>(row));
      case TypeKind::kDouble:
        return out.AppendValue(column.Value<double>(row));
      case TypeKind::kDecimal:
        return PutDecimal(column.Value<Int128>(row), out);
      case TypeKind::kDate:
        return PutLong(HiveTimes().Date(column.Value<std::int32_t>(row)), out);
      case TypeKind::kTimestamp:
        return PutLong(TimeCount(plan.unit, column, row), out);
      case TypeKind::kStruct:
        return PutFields(plan.children, column.children(), row, out);
      case TypeKind::kArray:
      case TypeKind::kMap:
        return PutItems(plan.children[0], column, row, out);
      default:
        if (plan.type->kind == Kind::kEnum || plan.type->kind == Kind::kFixed)
          return PutSymbolOrFixed(plan, column.Bytes(row), out);
        return PutBytes(column.Bytes(row), out);
    }
  }

  void PutItems(const Encoding& plan, const ColumnView& column, std::int64_t row, ByteBuffer& out) {
    if (column.End(row) > column.Begin(row)) PutLong(column.End(row) - column.Begin(row), out);
    for (std::int32_t item = column.Begin(row); item < column.End(row); ++item) {
      if (column.kind() == TypeKind::kMap) PutBytes(column.children()[0].Bytes(item), out);
      Put(plan, column.children().back(), item, out);
    }
    PutLong(0, out);
  }

  std::int64_t TimeCount(TimeUnit unit, const ColumnView& column, std::int64_t row) {
    Timestamp time = column.TimestampAt(row);
    const std::int32_t step = 1'000'000'000 / static_cast<std::int32_t>(unit.per_second);
    if (unit.is_instant) time = HiveTimes().Instant(time);
    const Int128 count = Int128{time.seconds} * unit.per_second + time.nanos / step;
    if (time.nanos % step == 0 && count == static_cast<std::int64_t>(count))
      return static_cast<std::int64_t>(count);
    throw Error({.cause = fmt::format("this Avro timestamp counts {}seconds, and cannot hold {}",
                                      step == 1'000'000 ? "milli"
                                      : step == 1000    ? "micro"
                                                        : "nano",
                                      ScalarText(column, row)),
                 .fix = "cut the fraction, store it as a string, or use Parquet or ORC"});
  }

  // Looking up a zone takes time, and many tables have no use for one.
  HiveTimeEncoder& HiveTimes() {
    if (hive_times_) return *hive_times_;
    return hive_times_.emplace(times_.zone,
                               times_.has_hybrid_calendar ? HiveRelease::k2Dot3 : HiveRelease::k3,
                               FileFormat::kAvro);
  }

  NodePtr schema_;
  TimeRules times_;
  std::vector<Encoding> fields_;
  std::optional<HiveTimeEncoder> hive_times_;
};

}  // namespace

std::unique_ptr<RowEncoder> NewRecordEncoder(NodePtr schema, const Schema& columns,
                                             const TimeRules& times) {
  return std::make_unique<RecordEncoder>(std::move(schema), columns, times);
}

}  // namespace forage::avro
