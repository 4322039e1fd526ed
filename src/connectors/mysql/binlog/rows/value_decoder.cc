#include "connectors/mysql/binlog/rows/value_decoder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "base/text.h"
#include "connectors/mysql/binlog/events/gtid_set.h"
#include "connectors/mysql/innodb/binary_json.h"
#include "connectors/mysql/innodb/known_charsets.h"
#include "types/value_parse.h"

namespace forage::binlog {
namespace {

std::int64_t SignedLittleEndian(std::string_view bytes) {
  const std::size_t unused_bits = 64 - 8 * bytes.size();
  return static_cast<std::int64_t>(LittleEndian(bytes) << unused_bits) >> unused_bits;
}

// The old forms hold the decimal digits HHMMSS, after YYYYMMDD if they have a date.
mysql::Clock ClockOfDigits(std::uint64_t digits) {
  return {digits / 10'000, static_cast<std::uint32_t>(digits / 100 % 100),
          static_cast<std::uint32_t>(digits % 100)};
}

CivilDate DateOfDigits(std::uint64_t digits) {
  return {static_cast<int>(digits / 10'000 % 100'000), static_cast<int>(digits / 100 % 100),
          static_cast<int>(digits % 100)};
}

// The log leaves out the zeros that end a BINARY.
std::string WithZeros(std::string_view value, std::size_t size) {
  std::string whole(value);
  whole.resize(size);
  return whole;
}

std::string Inet4Text(std::string_view bytes) {
  return fmt::format("{}", fmt::join(std::vector<std::uint8_t>(bytes.begin(), bytes.end()), "."));
}

// As MariaDB prints it, which unlike inet_ntop() also shortens a single group of zeros.
std::string Inet6Text(std::string_view bytes) {
  std::array<std::uint32_t, 8> groups = {};
  std::size_t gap_begin = 0;
  std::size_t gap_size = 0;
  for (std::size_t i = 0, zeros = 0; i < groups.size(); ++i) {
    groups[i] = innodb::Read16(&bytes[2 * i]);
    zeros = groups[i] == 0 ? zeros + 1 : 0;
    if (zeros > gap_size) gap_begin = i + 1 - (gap_size = zeros);
  }
  if (gap_begin == 0 && (gap_size == 6 || (gap_size == 5 && groups[5] == 0xFFFF)))
    return (gap_size == 6 ? "::" : "::ffff:") + Inet4Text(bytes.substr(12));
  return fmt::format("{:x}{}{:x}", fmt::join(std::span(groups).first(gap_begin), ":"),
                     gap_size > 0 ? "::" : "",
                     fmt::join(std::span(groups).subspan(gap_begin + gap_size), ":"));
}

}  // namespace

ValueDecoder::ValueDecoder(const ColumnDefinition& defined, const MappedColumn& mapped,
                           const ZoneSource& zone)
    : defined_(&defined),
      type_(defined.type >= ColumnType::kUuid ? defined.type : mapped.type),
      decimal_{static_cast<int>(mapped.length), static_cast<int>(mapped.scale)} {
  if (const auto* known = innodb::FindCharsetNamed(defined.charset)) charset_ = OpenCharset(*known);
  if (defined.type == ColumnType::kTimestamp) zone_ = &zone();
  form_ = ChooseForm();
}

ValueDecoder::Form ValueDecoder::ChooseForm() const {
  switch (type_) {
    case ColumnType::kInt:
      return defined_->is_unsigned ? Form::kOther : Form::kSame32;
    case ColumnType::kBigInt:
      return defined_->is_unsigned ? Form::kOther : Form::kSame64;
    case ColumnType::kFloat:
      return Form::kSame32;
    case ColumnType::kDouble:
      return Form::kSame64;
    case ColumnType::kDecimal:
      return decimal_.precision > kDecimalPrecisionMax ? Form::kOther : Form::kDecimal;
    case ColumnType::kDateTime:
      return Form::kDateTime;
    case ColumnType::kVarchar:
    case ColumnType::kBlob:
    case ColumnType::kGeometry:
    case ColumnType::kVector:
      return charset_ ? Form::kOther : Form::kBytes;
    default:
      return Form::kOther;
  }
}

void ValueDecoder::AppendOther(std::string_view value, ColumnBuilder& out) {
  switch (type_) {
    case ColumnType::kTinyInt:
    case ColumnType::kSmallInt:
    case ColumnType::kMediumInt:
    case ColumnType::kInt:
    case ColumnType::kBigInt:
      return mysql::AppendInteger(
          defined_->is_unsigned ? Int128{LittleEndian(value)} : SignedLittleEndian(value), out);
    case ColumnType::kBit:
      return mysql::AppendInteger(innodb::ReadNumber(value), out);
    case ColumnType::kYear:
      return mysql::AppendInteger(value[0] == 0 ? 0 : 1900 + LittleEndian(value), out);
    case ColumnType::kDate:
      return moments_.AppendDate(static_cast<int>(LittleEndian(value)), out);
    case ColumnType::kTimestamp:
      return AppendTimestamp(value, out);
    case ColumnType::kOldTimestamp:
      return AppendTimestamp(std::string(value.rbegin(), value.rend()), out);
    case ColumnType::kOldDateTime:
      return moments_.AppendCivil(DateOfDigits(LittleEndian(value) / 1'000'000),
                                  ClockOfDigits(LittleEndian(value) % 1'000'000), out);
    default:
      AppendText(value, out.bytes());
      out.EndValue();
  }
}

void ValueDecoder::AppendTimestamp(std::string_view value, ColumnBuilder& out) {
  const std::uint32_t seconds = innodb::Read32(value.data());
  if (seconds > std::numeric_limits<std::int32_t>::max() && !zone_->IsFixed())
    throw Error({.cause = "the server's time zone is not known after 2038"});
  if (refuses_repeated_times_ && zone_->IsRepeated(seconds))
    throw Error({.cause = "the clocks went back at this time, so two rows may show the same key"});
  moments_.AppendTimestamp(value, *zone_, out);
}

void ValueDecoder::AppendText(std::string_view value, ByteBuffer& out) {
  switch (type_) {
    case ColumnType::kDecimal:
      return AppendDecimalText(value, decimal_, defined_->is_zero_filled, out);
    case ColumnType::kTime:
      return innodb::AppendPackedTime(value, static_cast<int>(defined_->length), out);
    case ColumnType::kOldTime: {
      const std::int64_t digits = SignedLittleEndian(value);
      return mysql::AppendTimeText(digits < 0, ClockOfDigits(std::abs(digits)), 0, out);
    }
    case ColumnType::kEnum:
    case ColumnType::kSet:
      return innodb::JoinMembers(
          LittleEndian(value), type_ == ColumnType::kEnum, defined_->members.size(), out,
          [&](std::size_t member) {
            if (std::ranges::count(defined_->unknown_members, member) > 0)
              throw Error({.cause = "the server's definition does not spell out this member"});
            out.Append(defined_->members[member]);
          });
    case ColumnType::kJson:
      return innodb::AppendJsonText(value, out);
    case ColumnType::kUuid:
      return out.Append(UuidText(WithZeros(value, 16)));
    case ColumnType::kInet4:
      return out.Append(Inet4Text(WithZeros(value, 4)));
    case ColumnType::kInet6:
      return out.Append(Inet6Text(WithZeros(value, 16)));
    default:
      return AppendString(value, out);
  }
}

void ValueDecoder::AppendString(std::string_view value, ByteBuffer& out) {
  const std::size_t start = out.size();
  if (!charset_) {
    out.Append(value);
  } else if (!charset_->AppendUtf8(value, out)) {
    throw mysql::NotTextError(value);
  }
  if (type_ != ColumnType::kChar) return;
  if (std::string_view(defined_->charset) != "binary")
    return out.Truncate(start + (out.view().substr(start).find_last_not_of(' ') + 1));
  const std::size_t zeros =
      defined_->length - std::min<std::size_t>(defined_->length, value.size());
  out.Keep(std::fill_n(out.Room(zeros), zeros, '\0'));
}

void ValueDecoder::AppendDefault(ColumnBuilder& out) {
  using enum ColumnDefinition::Default;
  if (defined_->default_kind == kNone && defined_->is_nullable && !defined_->is_generated)
    return out.AppendNull();
  if (defined_->default_kind == kLiteral && TryAppendLiteral(out)) return;
  throw Error({.cause = "the log lacks a default value, as binlog_row_image is not FULL"});
}

// Only a literal that the server stores just as it is written.
bool ValueDecoder::TryAppendLiteral(ColumnBuilder& out) {
  const std::string& text = defined_->default_text;
  const HiveType& type = out.type();
  if (IntegerBytes(type_) != 0 || type_ == ColumnType::kBit) {
    const auto number = ParseInteger(text);
    if (number) mysql::AppendInteger(*number, out);
    return number.has_value();
  }
  if (form_ == Form::kDecimal) {
    const std::size_t point = std::min(text.find('.'), text.size());
    const auto number = ParseDecimal(text, type.precision, type.scale);
    const bool is_exact = number && text.find_first_of("eE") == std::string::npos &&
                          std::cmp_less_equal(text.size() - point, type.scale + 1);
    if (is_exact) out.Append(*number);
    return is_exact;
  }
  // SHOW CREATE TABLE prints ? for a character that it cannot show.
  const bool is_plain = type.IsText() && text.find('?') == std::string::npos &&
                        !text.ends_with(' ') && (!charset_ || CountCharacters(text) == text.size());
  const bool is_member = std::ranges::count(defined_->members, text) > 0;
  if (!is_plain || !(is_member || type_ == ColumnType::kChar || type_ == ColumnType::kVarchar))
    return false;
  out.AppendBytes(text);
  return true;
}

}  // namespace forage::binlog
