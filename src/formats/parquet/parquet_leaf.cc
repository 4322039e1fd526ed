#include "formats/parquet/parquet_leaf.h"

#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>
#include <fmt/format.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "formats/read/local_clock.h"
#include "types/arrow_form.h"
#include "types/value_parse.h"

namespace forage {
namespace {

template <typename Physical, typename AppendValue>
class TypedParquetLeaf : public ParquetLeaf {
 public:
  TypedParquetLeaf(HiveType type, const parquet::ColumnDescriptor& column, AppendValue append)
      : ParquetLeaf(std::move(type), column.max_definition_level()), append_(std::move(append)) {}

 private:
  using Value = typename Physical::c_type;

  std::int64_t Read(parquet::ColumnReader& reader, std::int64_t count, std::int16_t* definitions,
                    std::int16_t* repetitions) override {
    next_value_ = 0;
    if (!values_) values_ = std::make_unique_for_overwrite<Value[]>(count);
    return static_cast<parquet::TypedColumnReader<Physical>&>(reader).ReadBatch(
        count, definitions, repetitions, values_.get(), &value_count_);
  }

  void AppendValues(std::int64_t count, ColumnBuilder& column) override {
    if (count > value_count_ - next_value_) throw parquet::ParquetException("a page lacks values");
    const auto* values = &values_[next_value_];
    next_value_ += count;
    for (std::int64_t i = 0; i < count; ++i) append_(values[i], column);
  }

  void SkipValues(std::int64_t count) override { next_value_ += count; }
  std::int64_t SkipUnread(parquet::ColumnReader& reader, std::int64_t count) override {
    return static_cast<parquet::TypedColumnReader<Physical>&>(reader).Skip(count);
  }

  AppendValue append_;
  std::unique_ptr<Value[]> values_;  // Each read asks for the same count.
  std::int64_t value_count_ = 0;
  std::int64_t next_value_ = 0;
};

std::string_view ParquetBytes(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

Int128 FromTwosComplement(std::string_view big_endian) {
  const char filler = !big_endian.empty() && (big_endian[0] & 0x80) != 0 ? '\xFF' : '\0';
  while (big_endian.size() > 16 && big_endian[0] == filler) big_endian.remove_prefix(1);
  auto value = static_cast<unsigned __int128>(filler == 0 ? 0 : -1);
  for (const char byte : big_endian) value = value << 8 | static_cast<unsigned char>(byte);
  if (big_endian.size() > 16 || (static_cast<Int128>(value) < 0) != (filler != 0)) {
    throw parquet::ParquetException("a decimal is too long");
  }
  return static_cast<Int128>(value);
}

// With all `scale` digits, and no exponent.
std::string WideDecimalText(std::string_view big_endian, int scale) {
  const arrow::Decimal256 value = Unwrap(
      arrow::Decimal256::FromBigEndian(reinterpret_cast<const std::uint8_t*>(big_endian.data()),
                                       static_cast<int>(big_endian.size())));
  std::string text = fmt::format(
      "{:0>{}}", arrow::Decimal256(arrow::Decimal256::Abs(value)).ToIntegerString(), scale + 1);
  if (scale > 0) text.insert(text.size() - scale, ".");
  return value.IsNegative() ? '-' + text : text;
}

int FractionDigitsOf(parquet::LogicalType::TimeUnit::unit unit) {
  using Unit = parquet::LogicalType::TimeUnit;
  return unit == Unit::MILLIS ? 3 : unit == Unit::MICROS ? 6 : 9;
}

// Turns what a file stores into a wall-clock time.
class ParquetTimes {
 public:
  ParquetTimes(bool is_instant, const ParquetTimeRules& rules, Misfits misfits)
      : clock_(rules.zone, rules.has_early_history),
        is_instant_(is_instant),
        has_hybrid_calendar_(is_instant && rules.has_hybrid_calendar),
        misfits_(misfits) {}

  void Append(Timestamp time, ColumnBuilder& column) {
    if (!IsPlausibleTime(time.seconds)) return AppendMisfit(misfits_, column);
    if (is_instant_) time = clock_.At(time);
    column.Append((has_hybrid_calendar_ ? FromHybridCalendar(time) : time).ToNanos());
  }

 private:
  LocalClock clock_;
  bool is_instant_;
  bool has_hybrid_calendar_;
  Misfits misfits_;
};

class ParquetLeafMaker {
 public:
  ParquetLeafMaker(const parquet::ColumnDescriptor& column, const ParquetClock& clock)
      : column_(column), logical_(*column.logical_type()), clock_(clock) {}

  std::unique_ptr<ParquetLeaf> Make() const {
    if (logical_.is_decimal()) return Decimals();
    if (logical_.is_time()) return TimesOfDay();
    if (logical_.is_float16()) return HalfFloats();
    if (logical_.is_interval()) throw Unsupported();
    switch (column_.physical_type()) {
      case parquet::Type::BOOLEAN:
        return Leaf<parquet::BooleanType>({TypeKind::kBoolean},
                                          [](bool value, auto& to) { to.AppendBoolean(value); });
      case parquet::Type::INT32:
        if (logical_.is_date()) return Dates();
        return IsUnsigned()
                   ? Numbers<parquet::Int32Type, std::int64_t, std::uint32_t>({TypeKind::kBigInt})
                   : Numbers<parquet::Int32Type, std::int32_t>({TypeKind::kInt});
      case parquet::Type::INT64:
        if (logical_.is_timestamp()) return Int64Times();
        return IsUnsigned()
                   ? Numbers<parquet::Int64Type, Int128, std::uint64_t>(HiveType::Decimal(20, 0))
                   : Numbers<parquet::Int64Type, std::int64_t>({TypeKind::kBigInt});
      case parquet::Type::INT96:
        return Int96Times();
      case parquet::Type::FLOAT:
        return Numbers<parquet::FloatType, float>({TypeKind::kFloat});
      case parquet::Type::DOUBLE:
        return Numbers<parquet::DoubleType, double>({TypeKind::kDouble});
      default:
        return Bytes({TypeKind::kBinary}, [](auto bytes, auto& to) { to.AppendBytes(bytes); });
    }
  }

  std::unique_ptr<ParquetLeaf> Uuids() const {
    if (column_.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY ||
        column_.type_length() != 16)
      throw Unsupported();
    return Bytes({TypeKind::kString},
                 [](auto bytes, auto& to) { to.AppendBytes(UuidText(bytes)); });
  }

 private:
  template <typename Physical, typename AppendValue>
  std::unique_ptr<ParquetLeaf> Leaf(HiveType type, AppendValue append) const {
    return std::make_unique<TypedParquetLeaf<Physical, AppendValue>>(std::move(type), column_,
                                                                     std::move(append));
  }

  template <typename Physical, typename Stored, typename Meant = Stored>
  std::unique_ptr<ParquetLeaf> Numbers(HiveType type) const {
    return Leaf<Physical>(std::move(type), [](auto value, ColumnBuilder& to) {
      to.Append<Stored>(static_cast<Meant>(value));
    });
  }

  template <typename AppendBytes>
  std::unique_ptr<ParquetLeaf> Bytes(HiveType type, AppendBytes append) const {
    if (column_.physical_type() == parquet::Type::BYTE_ARRAY) {
      return Leaf<parquet::ByteArrayType>(std::move(type), [=](auto value, ColumnBuilder& to) {
        append(ParquetBytes(value.ptr, value.len), to);
      });
    }
    if (column_.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY) throw Unsupported();
    const std::size_t size = column_.type_length();
    return Leaf<parquet::FLBAType>(std::move(type), [=](auto value, ColumnBuilder& to) {
      append(ParquetBytes(value.ptr, size), to);
    });
  }

  std::unique_ptr<ParquetLeaf> Decimals() const {
    const int precision = column_.type_precision();
    const int scale = column_.type_scale();
    if (precision < 1 || precision > arrow::Decimal256::kMaxPrecision || scale < 0 ||
        scale > precision) {
      throw Unsupported();
    }
    if (precision > kDecimalPrecisionMax) {
      return Bytes({TypeKind::kString},
                   [=](auto bytes, auto& to) { to.AppendBytes(WideDecimalText(bytes, scale)); });
    }
    const HiveType type = HiveType::Decimal(precision, scale);
    const auto append = [limit = PowerOfTen(precision), misfits = clock_.misfits](
                            Int128 value, ColumnBuilder& to) {
      value > -limit&& value < limit ? to.Append(value) : AppendMisfit(misfits, to);
    };
    if (column_.physical_type() == parquet::Type::INT32) {
      return Leaf<parquet::Int32Type>(type, append);
    }
    if (column_.physical_type() == parquet::Type::INT64) {
      return Leaf<parquet::Int64Type>(type, append);
    }
    return Bytes(type, [=](auto bytes, auto& to) { append(FromTwosComplement(bytes), to); });
  }

  std::unique_ptr<ParquetLeaf> Dates() const {
    return Leaf<parquet::Int32Type>({TypeKind::kDate},
                                    [is_hybrid = clock_.has_hybrid_dates, misfits = clock_.misfits](
                                        auto days, ColumnBuilder& to) {
                                      if (!IsPlausibleTime(days * kSecondsPerDay))
                                        return AppendMisfit(misfits, to);
                                      to.Append(is_hybrid ? FromHybridCalendar(days) : days);
                                    });
  }

  std::unique_ptr<ParquetLeaf> TimesOfDay() const {
    const int digits =
        FractionDigitsOf(static_cast<const parquet::TimeLogicalType&>(logical_).time_unit());
    const auto append = [digits](std::int64_t count, ColumnBuilder& to) {
      to.AppendBytes(TimeOfDayText(count, digits));
    };
    return column_.physical_type() == parquet::Type::INT32
               ? Leaf<parquet::Int32Type>({TypeKind::kString}, append)
               : Leaf<parquet::Int64Type>({TypeKind::kString}, append);
  }

  std::unique_ptr<ParquetLeaf> HalfFloats() const {
    return Leaf<parquet::FLBAType>({TypeKind::kFloat}, [](auto value, ColumnBuilder& to) {
      to.Append(arrow::util::Float16::FromLittleEndian(value.ptr).ToFloat());
    });
  }

  std::unique_ptr<ParquetLeaf> Int64Times() const {
    const auto& meaning = static_cast<const parquet::TimestampLogicalType&>(logical_);
    const auto unit_nanos =
        static_cast<std::int64_t>(PowerOfTen(9 - FractionDigitsOf(meaning.time_unit())));
    ParquetTimes times(clock_.int64_is_instant.value_or(meaning.is_adjusted_to_utc()),
                       clock_.int64_instants, clock_.misfits);
    return Leaf<parquet::Int64Type>({TypeKind::kTimestamp}, [=](auto count, auto& to) mutable {
      times.Append(Timestamp::FromNanos(Int128{count} * unit_nanos), to);
    });
  }

  // The nanoseconds of the day, then the Julian day number.
  std::unique_ptr<ParquetLeaf> Int96Times() const {
    ParquetTimes times(clock_.int96_is_instant, clock_.int96, clock_.misfits);
    return Leaf<parquet::Int96Type>({TypeKind::kTimestamp}, [=](auto& stored, auto& to) mutable {
      Timestamp time = Timestamp::FromNanos(LoadUnaligned<std::int64_t>(&stored.value[0]));
      time.seconds +=
          (static_cast<std::int32_t>(stored.value[2]) - parquet::kJulianToUnixEpochDays) *
          kSecondsPerDay;
      times.Append(time, to);
    });
  }

  bool IsUnsigned() const {
    return logical_.is_int() && !static_cast<const parquet::IntLogicalType&>(logical_).is_signed();
  }

  Error Unsupported() const {
    return Error({.place = "column " + column_.path()->ToDotString(),
                  .cause = "the Parquet type " + logical_.ToString() + " is not supported"});
  }

  const parquet::ColumnDescriptor& column_;
  const parquet::LogicalType& logical_;
  const ParquetClock& clock_;
};

}  // namespace

std::string TimeOfDayText(std::int64_t count, int digits) {
  const auto per_second = static_cast<std::uint64_t>(PowerOfTen(digits));
  const auto size = static_cast<std::uint64_t>(count < 0 ? -Int128{count} : count);
  const std::uint64_t seconds = size / per_second;
  return fmt::format("{}{:02}:{:02}:{:02}.{:0{}}", count < 0 ? "-" : "", seconds / 3600,
                     seconds / 60 % 60, seconds % 60, size % per_second, digits);
}

std::string UuidText(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<std::uint8_t>(bytes[i]);
    text += kDigits[byte >> 4];
    text += kDigits[byte & 15];
  }
  return text;
}

std::unique_ptr<ParquetLeaf> ParquetLeaf::New(const parquet::ColumnDescriptor& column,
                                              const ParquetClock& clock) {
  return ParquetLeafMaker(column, clock).Make();
}

std::unique_ptr<ParquetLeaf> ParquetLeaf::NewForUuids(const parquet::ColumnDescriptor& column) {
  return ParquetLeafMaker(column, {}).Uuids();
}

ParquetLeaf::ParquetLeaf(HiveType type, std::int16_t full_definition)
    : type_(std::move(type)), full_definition_(full_definition) {}

void ParquetLeaf::Start(parquet::RowGroupReader& group, int column) {
  // A file's leaves share room for this many entries, so that wide files take little memory.
  constexpr int kEntriesOfAllLeaves = 256 << 10;
  definitions_.resize(
      std::clamp(kEntriesOfAllLeaves / group.metadata()->schema()->num_columns(), 64, 1024));
  repetitions_.resize(definitions_.size());
  std::unique_ptr<parquet::PageReader> pages = group.GetColumnPageReader(column);
  pages->set_data_page_filter([this](const parquet::DataPageStats& page) {
    const bool is_passed = page.num_values <= entries_to_pass_;
    if (is_passed) entries_to_pass_ -= page.num_values;
    unread_in_page_ = is_passed ? 0 : page.num_values;
    return is_passed;
  });
  reader_ =
      parquet::ColumnReader::Make(group.metadata()->schema()->Column(column), std::move(pages));
  count_ = next_ = unread_in_page_ = 0;
}

bool ParquetLeaf::Refill() {
  next_ = 0;
  count_ = Read(*reader_, std::ssize(definitions_), definitions_.data(), repetitions_.data());
  unread_in_page_ -= count_;
  return count_ > 0;
}

std::int64_t ParquetLeaf::Next() {
  if (!HasEntry()) throw parquet::ParquetException("a column has fewer rows than its row group");
  return next_;
}

void ParquetLeaf::SkipUndefinedEntry() {
  if (Definition() == full_definition_) throw parquet::ParquetException("its columns disagree");
  ++next_;
}

void ParquetLeaf::SkipEntries(std::int64_t count) {
  const std::int64_t held = std::min(count, count_ - next_);
  const auto first = definitions_.begin() + next_;
  SkipValues(std::count(first, first + held, full_definition_));
  next_ += held;
  const std::int64_t in_page = std::min(count - held, unread_in_page_);
  SkipInPage(in_page);
  entries_to_pass_ = count - held - in_page;
  if (entries_to_pass_ == 0) return;
  reader_->HasNext();  // It moves to the first page that is not passed.
  SkipInPage(std::exchange(entries_to_pass_, 0));
}

void ParquetLeaf::SkipInPage(std::int64_t count) {
  if (SkipUnread(*reader_, count) != count)
    throw parquet::ParquetException("a column has fewer rows than its row group");
  unread_in_page_ -= count;
}

void ParquetLeaf::AppendEntries(std::int64_t count, ColumnBuilder& column) {
  while (count > 0) {
    const std::int64_t first = Next();
    const std::int64_t end = std::min(count_, first + count);
    while (next_ < end && definitions_[next_] == full_definition_) ++next_;
    if (next_ > first) AppendValues(next_ - first, column);
    for (; next_ < end && definitions_[next_] != full_definition_; ++next_) column.AppendNull();
    count -= next_ - first;
  }
}

}  // namespace forage
