#include "compat/sqoop/folder/sequence_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "formats/read/naming_file.h"
#include "formats/write/hive_time_encoder.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage {
namespace {

using RecordType = RecordClass::Type;

constexpr std::int64_t kRecordMillisPerSecond = 1000;
constexpr std::int32_t kRecordNanosPerMilli = 1'000'000;

class SequenceRecordEncoder : public RowEncoder {
 public:
  explicit SequenceRecordEncoder(RecordClass record_class)
      : class_(std::move(record_class)),
        times_(class_.timezone, HiveRelease::k2, FileFormat::kSequenceFile) {}

  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    record_.Truncate(0);
    for (std::size_t i = 0; i < class_.fields.size(); ++i) {
      record_.AppendValue(columns[i].IsNull(row));
      try {
        if (!columns[i].IsNull(row)) EncodeValue(class_.fields[i], columns[i], row);
      } catch (const Error& error) {
        error.ThrowAt("column " + class_.fields[i].name);
      }
    }
    AppendSequenceRow(rows_++, record_.view(), out);
  }

 private:
  static Error Unfit(const RecordClass::Field& field, std::string_view type,
                     const std::string& text) {
    return Error({.cause = fmt::format("Java's {} cannot hold {}", type, Quoted(text)),
                  .fix = fmt::format("add --map-column-java {}=String", field.name)});
  }

  void EncodeValue(const RecordClass::Field& field, const ColumnView& column, std::int64_t row) {
    switch (field.type) {
      case RecordType::kBoolean:
        return record_.AppendValue(column.Boolean(row));
      case RecordType::kInteger:
        return AppendBigEndian(static_cast<std::int32_t>(IntegerAt(field, column, row)), record_);
      case RecordType::kLong:
        return AppendBigEndian(IntegerAt(field, column, row), record_);
      case RecordType::kFloat:
        return AppendBigEndian(column.Value<float>(row), record_);
      case RecordType::kDouble:
        return AppendBigEndian(column.Value<double>(row), record_);
      case RecordType::kString:
        return AppendWritableText(column.Bytes(row), record_);
      case RecordType::kBigDecimal:
        return EncodeDecimal(field, ScalarText(column, row));
      case RecordType::kDate:
        return EncodeMillis({column.Value<std::int32_t>(row) * kSecondsPerDay});
      case RecordType::kTime: {
        const std::string text(column.Bytes(row));
        const auto time = ParseTimestamp("1970-01-01 " + text);
        if (text.starts_with('-') || !time || time->Days() != 0 ||
            time->nanos % kRecordNanosPerMilli != 0) {
          throw Unfit(field, "Time", text);
        }
        return EncodeMillis(*time);
      }
      case RecordType::kTimestamp:
        EncodeMillis(column.TimestampAt(row));
        return AppendBigEndian(column.TimestampAt(row).nanos, record_);
      case RecordType::kBlobRef:
        record_.AppendValue(false);  // It is not in a file of its own.
        [[fallthrough]];
      case RecordType::kBytesWritable:
        return AppendWritableBinary(column.Bytes(row), record_);
    }
  }

  static std::int64_t IntegerAt(const RecordClass::Field& field, const ColumnView& column,
                                std::int64_t row) {
    if (column.kind() == TypeKind::kInt) return column.Value<std::int32_t>(row);
    if (column.kind() == TypeKind::kBigInt) return column.Value<std::int64_t>(row);
    const std::string text = ScalarText(column, row);
    if (const auto number = ParseInteger(text)) return *number;
    throw Unfit(field, "Long", text);
  }

  // The scale, and the digits as a long if they fit in one, or else as text.
  void EncodeDecimal(const RecordClass::Field& field, const std::string& text) {
    const std::size_t exponent_at = std::min(text.find_first_of("eE"), text.size());
    std::string digits = text.substr(0, exponent_at);
    const auto exponent =
        exponent_at == text.size() ? 0 : ParseBigInt(text.substr(exponent_at + 1));
    if (!exponent || digits.empty() ||
        digits.find_first_not_of("-.0123456789") != std::string::npos)
      throw Unfit(field, "BigDecimal", text);
    const std::size_t point = std::min(digits.find('.'), digits.size());
    digits.erase(point, 1);
    AppendBigEndian(static_cast<std::int32_t>(digits.size() - point - *exponent), record_);
    const std::optional<std::int64_t> number = ParseBigInt(digits);
    record_.AppendValue(number.has_value());
    number ? AppendBigEndian(*number, record_) : AppendWritableText(digits, record_);
  }

  void EncodeMillis(Timestamp wall_clock) {
    const Timestamp instant = times_.Instant(wall_clock);
    AppendBigEndian<std::int64_t>(
        instant.seconds * kRecordMillisPerSecond + instant.nanos / kRecordNanosPerMilli, record_);
  }

  RecordClass class_;
  HiveTimeEncoder times_;
  ByteBuffer record_;
  std::int64_t rows_ = 0;
};

std::string TakeDecimalText(WritableInput& in) {
  constexpr std::int32_t kScaleMax = 1000;
  const auto scale = in.BigEndian<std::int32_t>();
  std::string digits = in.BigEndian<char>() != 0 ? std::to_string(in.BigEndian<std::int64_t>())
                                                 : std::string(in.Text());
  const std::string sign = digits.starts_with('-') ? "-" : "";
  digits.erase(0, sign.size());
  if (scale > kScaleMax || scale < -kScaleMax || digits.empty() ||
      digits.find_first_not_of("0123456789") != std::string::npos) {
    ThrowDamagedRecord();
  }
  if (scale <= 0) return sign + digits.append(-scale, '0');
  if (std::ssize(digits) <= scale) digits.insert(0, scale + 1 - digits.size(), '0');
  return sign + digits.insert(digits.size() - scale, ".");
}

ContainerHeader ReadRecordsHeader(const InputFile& file) {
  ContainerHeader header = ContainerHeader::Read(file, ContainerKind::kSequenceFile);
  if (header.value_class != kTextWritable && header.value_class != kBytesWritable) return header;
  throw Error({.cause = "this is a SequenceFile of Hive's, outside the folder of any table",
               .fix = "put an EXTERNAL table on its folder first"});
}

}  // namespace

std::unique_ptr<RowEncoder> NewSequenceRecordEncoder(RecordClass record_class) {
  return std::make_unique<SequenceRecordEncoder>(std::move(record_class));
}

void AppendSequenceRow(std::int64_t key, std::string_view record, ByteBuffer& out) {
  AppendWithLength(out, [&] { AppendBigEndian(key, out); });
  AppendWritableBinary(record, out);
}

std::optional<RecordClass> NotedRecordClass(FileSystem& files, const Path& file) {
  return NamingFile(file.ToString(), FileFormat::kSequenceFile,
                    [&] { return RecordClass::NotedIn(ReadRecordsHeader(*files.Open(file))); });
}

Schema SchemaOfRecords(const RecordClass& record_class) {
  using enum TypeKind;
  // In the order of RecordClass::Type.
  constexpr std::array kKinds = {kBoolean, kInt,  kBigInt, kFloat,     kDouble, kString,
                                 kString,  kDate, kString, kTimestamp, kBinary, kBinary};
  Schema schema;
  for (const auto& [name, type] : record_class.fields) {
    schema.push_back({name, {kKinds[static_cast<std::size_t>(type)]}});
  }
  return schema;
}

SequenceRecords::SequenceRecords(FileSystem& files, const Path& file, RecordClass record_class)
    : name_(file.ToString()),
      class_(std::move(record_class)),
      file_(files.Open(file)),
      batch_(SchemaOfRecords(class_)),
      clock_(class_.timezone) {
  NamingFile(name_, FileFormat::kSequenceFile, [&] {
    header_ = ReadRecordsHeader(*file_);
    const std::optional<RecordClass> noted = RecordClass::NotedIn(header_);
    if (noted && (noted->fields != class_.fields || noted->timezone != class_.timezone)) {
      throw Error({.cause = "it has other columns, or another time zone, than the other rows",
                   .fix = "keep files of one layout together"});
    }
    // Sqoop's merge puts the record in the key.
    const bool is_in_key = header_.value_class == "org.apache.hadoop.io.NullWritable";
    cells_ = CellReader::Open({*file_, header_, {is_in_key ? 0U : 1U}});
  });
}

Batch SequenceRecords::Next() {
  return NamingFile(name_, FileFormat::kSequenceFile, [&]() -> Batch {
    constexpr std::size_t kBatchRows = 2048;
    const std::size_t rows = cells_->Next(kBatchRows);
    if (rows == 0) return nullptr;
    for (const std::string_view record : records()) {
      WritableInput in(record);
      for (std::size_t i = 0; i < class_.fields.size(); ++i) {
        AppendField(class_.fields[i].type, in, batch_.columns()[i]);
      }
      if (!in.AtEnd()) ThrowDamagedRecord();
    }
    return batch_.Finish(static_cast<std::int64_t>(rows));
  });
}

Timestamp SequenceRecords::TakeTime(WritableInput& in) {
  const auto millis = in.BigEndian<std::int64_t>();
  const std::int64_t seconds = FloorDivide(millis, kRecordMillisPerSecond);
  if (!IsPlausibleTime(seconds)) ThrowDamagedRecord();
  const auto nanos = (millis - seconds * kRecordMillisPerSecond) * kRecordNanosPerMilli;
  return FromHybridCalendar(clock_.At({seconds, static_cast<std::int32_t>(nanos)}));
}

void SequenceRecords::AppendField(RecordType type, WritableInput& in, ColumnBuilder& column) {
  const auto take_flag = [&] {
    const auto flag = in.BigEndian<std::uint8_t>();
    if (flag > 1) ThrowDamagedRecord();
    return flag == 1;
  };
  if (take_flag()) return column.AppendNull();
  switch (type) {
    case RecordType::kBoolean:
      return column.AppendBoolean(take_flag());
    case RecordType::kInteger:
    case RecordType::kFloat:
      return column.Append(in.BigEndian<std::uint32_t>());
    case RecordType::kLong:
    case RecordType::kDouble:
      return column.Append(in.BigEndian<std::uint64_t>());
    case RecordType::kString: {
      const std::string_view text = in.Text();
      if (!IsValidUtf8(text)) ThrowDamagedRecord();
      return column.AppendBytes(text);
    }
    case RecordType::kBigDecimal:
      return column.AppendBytes(TakeDecimalText(in));
    case RecordType::kDate:
      return column.Append(TakeTime(in).Days());
    case RecordType::kTime: {
      std::array<char, kScalarTextMaxBytes> room;
      const std::string_view text(room.data(), WriteTimestamp(TakeTime(in), room.data()));
      return column.AppendBytes(text.substr(text.find(' ') + 1));
    }
    case RecordType::kTimestamp: {
      Timestamp time = TakeTime(in);
      time.nanos = in.BigEndian<std::int32_t>();
      if (time.nanos < 0 || time.nanos >= kNanosPerSecond) ThrowDamagedRecord();
      return column.Append(time.ToNanos());
    }
    case RecordType::kBlobRef:
      if (take_flag()) {
        throw Error({.cause = "a BLOB is kept in a file under _lob, which is not supported",
                     .fix = "import the table again, or raise Sqoop's --inline-lob-limit"});
      }
      [[fallthrough]];
    case RecordType::kBytesWritable:
      return column.AppendBytes(in.Binary());
  }
}

}  // namespace forage
