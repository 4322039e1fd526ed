#include "formats/avro/avro_decoder.h"

#include <utility>

#include "base/text.h"
#include "formats/read/map_keys.h"

namespace forage::avro {
namespace {

[[gnu::always_inline]] inline std::string_view TakeBytes(const Node& type, Decoder& in) {
  return type.kind == Kind::kFixed ? in.Fixed(type.size) : in.Bytes();
}

[[gnu::always_inline]] inline std::int32_t TakeInt(Decoder& in) {
  const std::int64_t value = in.Long();
  if (!std::in_range<std::int32_t>(value)) ThrowDamaged();
  return static_cast<std::int32_t>(value);
}

void AppendSymbol(const Step& step, std::size_t index, ColumnBuilder& column) {
  if (index >= step.symbols.size()) ThrowDamaged();
  if (step.symbols[index]) return column.AppendBytes(*step.symbols[index]);
  throw Error({.cause = "the table's enum lacks the symbol " + Quoted(step.type->symbols[index]),
               .fix = "add it to the schema, or give the enum a default"});
}

void SkipNull(const Step& step, Decoder& in) {
  if (in.Branch(*step.type).kind == Kind::kNull) return;
  throw Error(
      {.cause = step.refusal.empty() ? "the table has no place for this field" : step.refusal,
       .fix = step.refusal.empty()
                  ? "add it with ALTER TABLE, or leave its column out with --columns"
                  : "leave it out with --columns"});
}

}  // namespace

// The commonest types need no call.
[[gnu::always_inline]] inline void RecordDecoder::Append(const Step& step, Decoder& in,
                                                         ColumnBuilder& column) {
  if (step.null_branch >= 0) {
    const std::int64_t branch = in.Long();
    if (branch == step.null_branch) return column.AppendNull();
    if (branch != 1 - step.null_branch) ThrowDamaged();
  }
  switch (step.action) {
    case Step::Action::kInt:
      return column.Append(TakeInt(in));
    case Step::Action::kLong:
      return column.Append(in.Long());
    case Step::Action::kDouble:
      return column.Append(in.Double());
    case Step::Action::kBytes:
      return column.AppendBytes(TakeBytes(*step.type, in));
    default:
      return AppendOther(step, in, column);
  }
}

void RecordDecoder::Decode(const Step& record, Decoder& in, std::span<ColumnBuilder> columns) {
  const Step* current = nullptr;
  try {
    for (const Step& field : record.children) {
      current = &field;
      if (field.action == Step::Action::kSkip) {
        in.Skip(in.Branch(*field.type));
      } else if (field.action == Step::Action::kSkipNull) {
        SkipNull(field, in);
      } else {
        Append(field, in, columns[field.column]);
      }
    }
    for (const Step& field : record.absent) {
      current = &field;
      Decoder stated(field.default_value);
      Append(field, stated, columns[field.column]);
    }
  } catch (const Error& error) {
    error.ThrowAt("column " + current->name);
  }
}

void RecordDecoder::AppendOther(const Step& step, Decoder& in, ColumnBuilder& column) {
  using enum Step::Action;
  switch (step.action) {
    case kNull:
      return column.AppendNull();
    case kBoolean:
      return column.AppendBoolean(in.Boolean());
    case kFloat:
      return column.Append(in.Float());
    case kIntAsDouble:
      return column.Append<double>(TakeInt(in));
    case kFloatAsDouble:
      return column.Append<double>(in.Float());
    case kText: {
      const std::string_view text = TakeBytes(*step.type, in);
      if (!IsValidUtf8(text)) throw Error({.cause = Quoted(text) + " is not UTF-8"});
      return column.AppendBytes(text);
    }
    case kEnum:
      return AppendSymbol(step, in.Long(), column);
    case kDecimal:
      return AppendDecimal(step, TakeBytes(*step.type, in), column);
    case kDate:
      return AppendDate(TakeInt(in), column);
    case kTimestamp:
      return AppendTimestamp(in.Long(), step.unit, column);
    case kArray:
      in.Items([&] { Append(step.children[0], in, column.children()[0]); });
      return column.EndValue();
    case kMap: {
      DistinctKeys keys(column.children()[0]);
      in.Items([&] {
        Append(step.children[0], in, column.children()[0]);
        if (!keys.KeepLast()) throw Error({.cause = "a map has the same key twice"});
        Append(step.children[1], in, column.children()[1]);
      });
      return column.EndValue();
    }
    case kRecord:
      Decode(step, in, column.children());
      return column.EndValue();
    case kUnion: {
      const auto branch = static_cast<std::size_t>(in.Long());
      if (branch >= step.children.size()) ThrowDamaged();
      return Append(step.children[branch], in, column);
    }
    default:
      throw Error({.cause = step.refusal});
  }
}

// Two's complement, with the highest byte first.
void RecordDecoder::AppendDecimal(const Step& step, std::string_view bytes,
                                  ColumnBuilder& column) const {
  constexpr Int128 kRoomForByte = Int128{1} << 119;
  Int128 value = !bytes.empty() && (bytes[0] & 0x80) != 0 ? -1 : 0;
  for (const char byte : bytes) {
    if (value >= kRoomForByte || value < -kRoomForByte) return AppendMisfit(misfits_, column);
    value = value * 256 + static_cast<std::uint8_t>(byte);
  }
  if (value >= step.limit || value <= -step.limit) return AppendMisfit(misfits_, column);
  column.Append(value * step.factor);
}

void RecordDecoder::AppendDate(std::int64_t days, ColumnBuilder& column) const {
  if (!IsPlausibleTime(days * kSecondsPerDay)) return AppendMisfit(misfits_, column);
  const auto stored = static_cast<std::int32_t>(days);
  column.Append(has_hybrid_calendar_ ? FromHybridCalendar(stored) : stored);
}

void RecordDecoder::AppendTimestamp(std::int64_t count, TimeUnit unit, ColumnBuilder& column) {
  // Division by a constant is much quicker.
  const std::int64_t seconds =
      unit.per_second == 1000 ? FloorDivide(count, 1000) : FloorDivide(count, unit.per_second);
  if (!IsPlausibleTime(seconds)) return AppendMisfit(misfits_, column);
  const auto fraction = static_cast<std::int32_t>(count - Int128{seconds} * unit.per_second);
  Timestamp time{seconds, fraction * (1'000'000'000 / static_cast<std::int32_t>(unit.per_second))};
  if (unit.is_instant) time = clock_.At(time);
  column.Append(
      (unit.is_instant && has_hybrid_calendar_ ? FromHybridCalendar(time) : time).ToNanos());
}

}  // namespace forage::avro
