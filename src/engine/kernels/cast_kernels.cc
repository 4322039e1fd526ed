#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "engine/kernels/cast_kernels.h"
#include "engine/kernels/characters.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/times.h"
#include "formats/read/text_repair.h"
#include "types/value_format.h"

namespace forage::engine {
namespace {

constexpr int kNanoDigits = 9;

char* WriteCastText(const VectorReader& in, Row row, char* out) {
  switch (in.kind()) {
    case TypeKind::kBoolean:
      return in.Get<bool>(row) ? std::copy_n("TRUE", 4, out) : std::copy_n("FALSE", 5, out);
    case TypeKind::kFloat:
      return WriteFloat(in.Get<float>(row), out);
    case TypeKind::kDouble:
      return WriteDouble(in.Get<double>(row), out);
    case TypeKind::kDate:
      return WriteDate(in.Get<std::int32_t>(row), out);
    case TypeKind::kTimestamp:
      return WriteTimestamp(ReadValue<Timestamp>(in, row), out);
    case TypeKind::kIntervalYearMonth:
      return WriteIntervalYearMonth(in.Get<std::int32_t>(row), out);
    case TypeKind::kIntervalDayTime:
      return WriteIntervalDayTime(in.Wide(row), out);
    default: {
      char* end = WriteDecimal(in.Wide(row), in.type().scale, out);
      if (in.type().scale == 0) return end;
      while (end[-1] == '0') --end;
      return end[-1] == '.' ? end - 1 : end;
    }
  }
}

// One vector's cast between types that are not nested.
class ScalarCast {
 public:
  ScalarCast(const VectorReader& in, VectorWriter& out, const TimeZone& zone)
      : in_(in), out_(out), zone_(zone) {}

  void Run() {
    if (out_.type().IsText() || out_.kind() == TypeKind::kBinary) return ToText();
    if (in_.type().IsText()) return FromText();
    if (in_.kind() == TypeKind::kTimestamp) return FromTimestamp();
    if (in_.kind() == TypeKind::kDate) return FromDate();
    if (in_.type().IsFloating()) return FromFloating();
    FromExact();
  }

 private:
  void Map(const auto& function) { MapVector(in_, out_, function); }

  void ToText() {
    const HiveType& type = out_.type();
    for (Row row = 0; row < in_.size(); ++row) {
      if (in_.IsNull(row)) {
        out_.SetNull(row);
        continue;
      }
      std::string_view text =
          type.kind == TypeKind::kBinary ? in_.Text(row) : CastToText(in_, row, scratch_);
      if (type.length > 0) text = text.substr(0, BytesOfCharacters(text, type.length));
      if (type.kind == TypeKind::kChar) text = text.substr(0, text.find_last_not_of(' ') + 1);
      out_.SetText(row, text);
    }
  }

  void FromText() {
    using Text = std::string_view;
    const HiveType& type = out_.type();
    switch (type.kind) {
      case TypeKind::kBoolean:
        return Map([](Text text) { return !text.empty(); });
      case TypeKind::kFloat:
        return Map([](Text text) { return ParseFloat(text); });
      case TypeKind::kDouble:
        return Map([](Text text) { return ParseDouble(text); });
      case TypeKind::kDecimal:
        return Map([&](Text text) { return ParseDecimal(text, type.precision, type.scale); });
      case TypeKind::kDate:
        return Map([](Text text) {
          if (const auto days = ParseDate(text)) return days;
          const auto time = CastTextToTimestamp(text);
          return time ? std::optional(time->Days()) : std::nullopt;
        });
      case TypeKind::kTimestamp:
        return Map([](Text text) { return CastTextToTimestamp(text); });
      case TypeKind::kIntervalYearMonth:
        return Map(
            [](Text text) { return ParseInterval(text, hiveql::IntervalUnit::kYearToMonth); });
      case TypeKind::kIntervalDayTime:
        return Map(
            [](Text text) { return ParseInterval(text, hiveql::IntervalUnit::kDayToSecond); });
      default:
        return Map(
            [&](Text text) { return IfIntegerHolds(ParseBigInt(text), out_.width_bytes()); });
    }
  }

  void FromTimestamp() {
    const HiveType& type = out_.type();
    if (type.kind == TypeKind::kDate) return Map([](Timestamp time) { return time.Days(); });
    if (type.IsInteger()) return Map([&](Timestamp time) { return zone_.ToUtc(time).seconds; });
    if (type.kind == TypeKind::kBoolean) {
      return Map([&](Timestamp time) { return zone_.ToUtc(time) != Timestamp(); });
    }
    if (type.kind == TypeKind::kDecimal) {
      return Map(
          [&](Timestamp time) { return Rescale(zone_.ToUtc(time).ToNanos(), kNanoDigits, type); });
    }
    Map([&](Timestamp time) {
      return static_cast<double>(zone_.ToUtc(time).seconds) + time.nanos / 1e9;
    });
  }

  void FromDate() {
    if (out_.kind() != TypeKind::kTimestamp) {
      return Map([](std::int32_t /*days*/) { return std::optional<int>(); });
    }
    Map([](std::int32_t days) {
      return TimestampIfHeld(Timestamp{days * kSecondsPerDay}.ToNanos());
    });
  }

  // By the digits that it prints.
  std::optional<Int128> FloatingAsDecimal(double value, const HiveType& type) {
    const bool is_float = in_.kind() == TypeKind::kFloat && out_.kind() == TypeKind::kDecimal;
    if (const auto rounded =
            QuicklyRounded(value, type.scale, Rounding::kHalfUp, is_float ? 0x1p-23 : 0x1p-52)) {
      return IfFits(static_cast<std::int64_t>(*rounded), type.precision);
    }
    char* text = scratch_.Room(kScalarTextMaxBytes);
    const char* end =
        is_float ? WriteFloat(static_cast<float>(value), text) : WriteDouble(value, text);
    return ParseDecimal({text, end}, type.precision, type.scale);
  }

  void FromFloating() {
    const HiveType& type = out_.type();
    if (type.IsFloating()) return Map([](double value) { return value; });
    if (type.kind == TypeKind::kBoolean) return Map([](double value) { return value != 0; });
    if (type.kind == TypeKind::kBigInt) return Map([](double v) { return SaturatedBigInt(v); });
    if (type.kind == TypeKind::kDecimal) {
      return Map([&](double value) {
        // Hive reads the printed number back, and takes no exponent of three digits.
        const bool is_too_small = value != 0 && std::abs(value) < 1e-99;
        return is_too_small ? std::nullopt : FloatingAsDecimal(value, type);
      });
    }
    if (type.kind == TypeKind::kTimestamp) {
      return Map([&](double value) {
        return InstantAsWallClock(FloatingAsDecimal(value, nanos_), zone_);
      });
    }
    // Java narrows through int.
    Map([](double value) { return SaturatedInt(value); });
  }

  void FromExact() {
    const HiveType& type = out_.type();
    const int scale = in_.type().scale;
    const bool from_decimal = in_.kind() == TypeKind::kDecimal;
    if (type.kind == TypeKind::kBoolean) return Map([](Int128 value) { return value != 0; });
    if (type.IsFloating()) return Map([&](Int128 value) { return DecimalToDouble(value, scale); });
    if (type.kind == TypeKind::kDecimal) {
      return Map([&](Int128 value) { return Rescale(value, scale, type); });
    }
    if (type.kind == TypeKind::kTimestamp) {  // An integer counts milliseconds.
      return Map([&](Int128 value) {
        return InstantAsWallClock(Rescale(value, from_decimal ? scale : 3, nanos_), zone_);
      });
    }
    if (!from_decimal) return Map([](Int128 value) { return value; });
    Map([&](Int128 value) {
      return IfIntegerHolds(DropDigits(value, scale, Rounding::kTowardsZero), out_.width_bytes());
    });
  }

  const VectorReader& in_;
  VectorWriter& out_;
  const TimeZone& zone_;
  const HiveType nanos_ = HiveType::Decimal(kDecimalPrecisionMax, kNanoDigits);
  ByteBuffer scratch_;
};

// Rounds down, and stays within what DuckDB's TIMESTAMP holds.
std::int64_t WholeMicros(Int128 nanos) {
  constexpr Int128 kMicrosMax = 9'223'372'022'400'000'000;
  const Int128 micros = nanos / 1000 - (nanos % 1000 < 0 ? 1 : 0);
  return static_cast<std::int64_t>(std::clamp(micros, -kMicrosMax, kMicrosMax));
}

constexpr auto kCastKernels = std::to_array<Kernel>({
    {"cast",
     [](KernelCall& call) { CastVector(call.in[0], call.out, call.clock.zone, CastScalars); }},
    {"from_micros",
     [](KernelCall& call) {
       MapRows(call, [](std::int64_t micros) { return Int128{micros} * 1000; });
     }},
    {"micros_above",
     [](KernelCall& call) {
       MapRows(call, [](Int128 nanos) { return WholeMicros(nanos + 999); });
     }},
    {"micros_below",
     [](KernelCall& call) { MapRows(call, [](Int128 nanos) { return WholeMicros(nanos); }); }},
});

}  // namespace

void CastScalars(const VectorReader& in, VectorWriter& out, const TimeZone& zone) {
  ScalarCast(in, out, zone).Run();
}

void CastVector(const VectorReader& in, VectorWriter& out, const TimeZone& zone,
                ScalarCastFunction cast_scalars) {
  if (in.kind() == TypeKind::kVoid ||
      (in.type() == out.type() && in.kind() != TypeKind::kDecimal)) {
    for (Row row = 0; row < in.size(); ++row) out.Copy(row, in, row);
    return;
  }
  if (!in.type().IsNested()) return cast_scalars(in, out, zone);
  const bool is_list = in.kind() != TypeKind::kStruct;
  if (is_list) out.AddElements(in.children()[0].size());
  for (std::size_t i = 0; i < in.children().size(); ++i) {
    CastVector(in.children()[i], out.children()[i], zone, cast_scalars);
  }
  for (Row row = 0; row < in.size(); ++row) {
    if (in.IsNull(row)) {
      out.SetNull(row);
    } else if (is_list) {
      out.Set(row, in.Get<duckdb_list_entry>(row));
    }
  }
}

std::string_view CastToText(const VectorReader& in, Row row, ByteBuffer& scratch) {
  if (in.type().IsText()) return in.Text(row);
  scratch.Truncate(0);
  if (in.kind() == TypeKind::kBinary) {
    scratch.Append(TextRepair(nullptr).AsUtf8(in.Text(row)));
  } else {
    scratch.Keep(WriteCastText(in, row, scratch.Room(kScalarTextMaxBytes)));
  }
  return scratch.view();
}

std::span<const Kernel> CastKernels() { return kCastKernels; }

}  // namespace forage::engine
