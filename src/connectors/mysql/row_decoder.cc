#include "connectors/mysql/row_decoder.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "base/text.h"
#include "connectors/mysql/packet_cursor.h"
#include "connectors/mysql/value_rules.h"
#include "types/value_parse.h"

namespace forage::mysql {
namespace {

template <typename Signed>
Int128 TakeInteger(PacketCursor& in, bool is_unsigned) {
  return is_unsigned ? Int128{in.Take<std::make_unsigned_t<Signed>>()} : Int128{in.Take<Signed>()};
}

void DecodeInteger(const ResultColumn& result, PacketCursor& in, ColumnBuilder& column) {
  const bool is_unsigned = result.is_unsigned;
  AppendInteger(result.width_bytes == 4   ? TakeInteger<std::int32_t>(in, is_unsigned)
                : result.width_bytes == 8 ? TakeInteger<std::int64_t>(in, is_unsigned)
                : result.width_bytes == 2 ? TakeInteger<std::int16_t>(in, is_unsigned)
                                          : TakeInteger<std::int8_t>(in, is_unsigned),
                column);
}

void DecodeBits(const ResultColumn& result, std::string_view bytes, ColumnBuilder& column) {
  const auto fits = [&](std::uint64_t value) {
    return std::cmp_less_equal(std::bit_width(value), result.width_bits);
  };
  std::uint64_t as_bits = 0;
  for (const char byte : bytes) as_bits = as_bits << 8 | static_cast<std::uint8_t>(byte);
  const bool may_be_bits = std::ssize(bytes) == (result.width_bits + 7) / 8 && fits(as_bits);
  std::uint64_t as_digits = 0;
  const bool may_be_digits =
      result.form == WireForm::kBitsOrDigits &&
      std::from_chars(bytes.begin(), bytes.end(), as_digits).ptr == bytes.end() && fits(as_digits);
  if (may_be_bits == may_be_digits) {
    throw Error({.cause = "the server does not say whether the computed BIT value " +
                          Quoted(bytes) + " is bits or digits",
                 .fix = "select it with CAST(... AS UNSIGNED)"});
  }
  AppendInteger(may_be_bits ? as_bits : as_digits, column);
}

void DecodeDecimal(std::string_view text, ColumnBuilder& column) {
  const HiveType& type = column.type();
  const std::size_t kept = std::min(text.find('.'), text.size()) + 1 + type.scale;
  const auto value = ParseDecimal(text, type.precision, type.scale);
  if (!value || text.find_first_not_of('0', kept) != std::string_view::npos) {
    throw Error({.cause = fmt::format("the value {} does not fit the {} that the server announced",
                                      Quoted(text), type.ToString()),
                 .fix = "select it with CAST(... AS DECIMAL(p, s)) in --query"});
  }
  column.Append(*value);
}

void AppendDateTime(CivilDate date, const Clock& clock, RowDecoder::Field& field,
                    ColumnBuilder& column) {
  if (IsHiveDate(date)) [[likely]] {
    return AppendMoment(DaysFromCivil(date), clock, column);
  }
  if (AppendOddDate(date, clock, field.zero_date_policy, column)) ++field.zero_dates;
}

void DecodeDateTime(PacketCursor in, RowDecoder::Field& field, ColumnBuilder& column) {
  const CivilDate date{in.TakeOrZero<std::uint16_t>(), in.TakeOrZero<std::uint8_t>(),
                       in.TakeOrZero<std::uint8_t>()};
  const Clock clock{in.TakeOrZero<std::uint8_t>(), in.TakeOrZero<std::uint8_t>(),
                    in.TakeOrZero<std::uint8_t>(), in.TakeOrZero<std::uint32_t>()};
  AppendDateTime(date, clock, field, column);
}

void DecodeTime(PacketCursor in, int fraction_digits, ColumnBuilder& column) {
  const bool is_negative = in.TakeOrZero<std::uint8_t>() != 0;
  const std::uint64_t days = in.TakeOrZero<std::uint32_t>();
  const Clock clock{days * 24 + in.TakeOrZero<std::uint8_t>(), in.TakeOrZero<std::uint8_t>(),
                    in.TakeOrZero<std::uint8_t>(), in.TakeOrZero<std::uint32_t>()};
  AppendTimeText(is_negative, clock, fraction_digits, column.bytes());
  column.EndValue();
}

// It is inlined into the loop over binary rows, though rows of text use it too.
[[gnu::always_inline]] inline void DecodeValue(RowDecoder::Field& field, PacketCursor& in,
                                               ColumnBuilder& column) {
  switch (field.result.form) {
    case WireForm::kText:
      if (field.charset != nullptr) {
        const std::string_view stored = in.TakeCounted();
        if (!field.charset->AppendUtf8(stored, column.bytes())) throw NotTextError(stored);
        return column.EndValue();
      }
      [[fallthrough]];
    case WireForm::kBytes:
      return column.AppendBytes(in.TakeCounted());
    case WireForm::kInteger:
      return DecodeInteger(field.result, in, column);
    case WireForm::kFloat:
      return column.Append(in.Take<float>());
    case WireForm::kDouble:
      return column.Append(in.Take<double>());
    case WireForm::kDecimalText:
      return DecodeDecimal(in.TakeCounted(), column);
    case WireForm::kDateTime:
      return DecodeDateTime(PacketCursor(in.TakeCounted()), field, column);
    case WireForm::kTime:
      return DecodeTime(PacketCursor(in.TakeCounted()), field.result.fraction_digits, column);
    case WireForm::kBits:
    case WireForm::kBitsOrDigits:
      return DecodeBits(field.result, in.TakeCounted(), column);
  }
}

[[noreturn]] void FailUnlikeType(std::string_view text, const HiveType& type) {
  throw Error({.cause = fmt::format("the value {} is not the {} that the server announced",
                                    Quoted(text), type.ToString()),
               .fix = "select it with CAST(... AS CHAR) in --query"});
}

template <typename Number>
Number NumberOfText(std::string_view text, const HiveType& type) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc() || end != text.end()) FailUnlikeType(text, type);
  return number;
}

template <typename Signed>
Int128 IntegerOfText(std::string_view text, const ResultColumn& result) {
  const HiveType& type = result.column.type;
  return result.is_unsigned ? Int128{NumberOfText<std::make_unsigned_t<Signed>>(text, type)}
                            : Int128{NumberOfText<Signed>(text, type)};
}

// Hive's own parsers would let an impossible date run on into the next month.
void DecodeDateTimeText(std::string_view text, RowDecoder::Field& field, ColumnBuilder& column) {
  constexpr std::string_view kZero = "0000-00-00 00:00:00.000000";
  const bool is_date = column.type().kind == TypeKind::kDate;
  const auto fits = [](char given, char zero) {
    return zero == '0' ? given >= '0' && given <= '9' : given == zero;
  };
  if ((is_date ? text.size() != 10 : text.size() < 19) ||
      !std::ranges::equal(text, kZero.substr(0, text.size()), fits)) {
    FailUnlikeType(text, column.type());
  }
  const auto part = [&](std::size_t at, std::size_t digits) {
    int number = 0;
    for (; digits-- > 0; ++at) number = number * 10 + (at < text.size() ? text[at] - '0' : 0);
    return number;
  };
  const auto clock_part = [&](std::size_t at, std::size_t digits) {
    return static_cast<std::uint32_t>(part(at, digits));
  };
  AppendDateTime({part(0, 4), part(5, 2), part(8, 2)},
                 {clock_part(11, 2), clock_part(14, 2), clock_part(17, 2), clock_part(20, 6)},
                 field, column);
}

void DecodeTextValue(RowDecoder::Field& field, PacketCursor& in, ColumnBuilder& column) {
  const ResultColumn& result = field.result;
  switch (result.form) {
    case WireForm::kInteger: {
      const std::string_view text = in.TakeCounted();
      return AppendInteger(result.width_bytes == 4   ? IntegerOfText<std::int32_t>(text, result)
                           : result.width_bytes == 8 ? IntegerOfText<std::int64_t>(text, result)
                           : result.width_bytes == 2 ? IntegerOfText<std::int16_t>(text, result)
                                                     : IntegerOfText<std::int8_t>(text, result),
                           column);
    }
    case WireForm::kFloat:
      return column.Append(NumberOfText<float>(in.TakeCounted(), column.type()));
    case WireForm::kDouble:
      return column.Append(NumberOfText<double>(in.TakeCounted(), column.type()));
    case WireForm::kDateTime:
      return DecodeDateTimeText(in.TakeCounted(), field, column);
    case WireForm::kTime:
      return column.AppendBytes(in.TakeCounted());
    default:  // The two protocols send the other forms alike.
      return DecodeValue(field, in, column);
  }
}

Schema SchemaOfFields(const std::vector<RowDecoder::Field>& fields) {
  Schema schema;
  for (const RowDecoder::Field& field : fields) schema.push_back(field.result.column);
  return schema;
}

}  // namespace

RowDecoder::RowDecoder(std::vector<Field> fields, bool counts_unfit_values)
    : fields_(std::move(fields)),
      schema_(SchemaOfFields(fields_)),
      builder_(schema_),
      counts_unfit_values_(counts_unfit_values) {}

void RowDecoder::Decode(std::string_view packet) {
  // A zero byte, then a bit for each NULL, from the third bit on.
  const std::size_t count = fields_.size();
  PacketCursor in(packet);
  const char* null_bits = in.Take(1 + (count + 9) / 8).data() + 1;
  ColumnBuilder* columns = builder_.columns().data();
  for (std::size_t i = 0; i < count; ++i) {
    try {
      if (((null_bits[(i + 2) / 8] >> ((i + 2) % 8)) & 1) != 0) {
        columns[i].AppendNull();
      } else {
        DecodeValue(fields_[i], in, columns[i]);
      }
    } catch (const Error& error) {
      MeetUnfitValue(error, i, pending_rows_);
      columns[i].AppendNull();
    }
  }
  if (!in.AtEnd()) FailMalformed();
  ++pending_rows_;
}

void RowDecoder::DecodeText(std::string_view packet) {
  PacketCursor in(packet);
  ColumnBuilder* columns = builder_.columns().data();
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    try {
      if (in.TakeNull()) {
        columns[i].AppendNull();
      } else {
        DecodeTextValue(fields_[i], in, columns[i]);
      }
    } catch (const Error& error) {
      MeetUnfitValue(error, i, pending_rows_);
      columns[i].AppendNull();
    }
  }
  if (!in.AtEnd()) FailMalformed();
  ++pending_rows_;
}

Batch RowDecoder::Finish() {
  Batch batch = builder_.Finish(pending_rows_);
  if (pending_rows_ > 0) CheckUtf8(*batch);
  finished_rows_ += std::exchange(pending_rows_, 0);
  return batch;
}

void RowDecoder::CheckUtf8(const arrow::RecordBatch& batch) {
  const std::vector<ColumnView> columns = ViewColumns(schema_, batch);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].type().IsText() || IsAllUtf8(columns[i], batch.num_rows())) continue;
    for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
      if (!IsValidUtf8(columns[i].Bytes(row)))
        MeetUnfitValue(NotTextError(columns[i].Bytes(row)), i, row);
    }
  }
}

void RowDecoder::MeetUnfitValue(const Error& error, std::size_t field, std::int64_t pending_row) {
  if (unfit_.count++ > 0) return;
  unfit_.first = error.At(fmt::format(
      "row {}, column {}", WithThousands(finished_rows_ + pending_row + 1), schema_[field].name));
  if (!counts_unfit_values_) throw Error(*unfit_.first);
}

}  // namespace forage::mysql
