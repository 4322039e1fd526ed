#include "formats/orc/orc_reader.h"

#include <fmt/format.h>
#include <orc/Exceptions.hh>
#include <orc/OrcFile.hh>

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/orc/orc_tail.h"
#include "formats/read/conversion.h"
#include "formats/read/local_clock.h"
#include "types/value_parse.h"

namespace forage {
namespace {

class OrcInput : public orc::InputStream {
 public:
  explicit OrcInput(const InputFile& file) : file_(file) {}

  std::uint64_t getLength() const override { return file_.size_bytes(); }
  std::uint64_t getNaturalReadSize() const override { return 256 << 10; }
  const std::string& getName() const override { return name_; }
  void read(void* into, std::uint64_t size, std::uint64_t offset) override {
    if (offset > getLength() ||
        file_.ReadAt(static_cast<std::int64_t>(offset), {static_cast<char*>(into), size}) != size) {
      throw orc::ParseError("it ends too early");
    }
  }

 private:
  const InputFile& file_;
  std::string name_ = "the file";
};

// liborc allocates whatever a damaged length asks for, and never checks for failure.
class BoundedOrcPool : public orc::MemoryPool {
 public:
  char* malloc(std::uint64_t size) override {
    constexpr std::uint64_t kAllocationMaxBytes = 2ULL << 30;
    if (size > kAllocationMaxBytes) throw orc::ParseError("a batch needs over 2 GB");
    return static_cast<char*>(::operator new(size));
  }
  void free(char* memory) override { ::operator delete(memory); }
};

std::string JavaWritersZone(const orc::Reader& reader) {
  if (reader.getWriterId() != orc::ORC_JAVA_WRITER || reader.getNumberOfStripes() == 0) return "";
  const std::string zone = reader.getStripe(0)->getWriterTimezone();
  return zone == "UTC" || zone == "GMT" || zone.find("..") != std::string::npos ? "" : zone;
}

std::vector<std::string> OrcFieldNames(const orc::Type& type) {
  std::vector<std::string> names;
  names.reserve(type.getSubtypeCount());
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) names.push_back(type.getFieldName(i));
  return names;
}

HiveType StoredOrcType(const orc::Type& type, int depth = 0) {
  static const std::map<orc::TypeKind, TypeKind> kKinds = {
      {orc::BOOLEAN, TypeKind::kBoolean},     {orc::BYTE, TypeKind::kInt},
      {orc::SHORT, TypeKind::kInt},           {orc::INT, TypeKind::kInt},
      {orc::LONG, TypeKind::kBigInt},         {orc::FLOAT, TypeKind::kFloat},
      {orc::DOUBLE, TypeKind::kDouble},       {orc::STRING, TypeKind::kBinary},
      {orc::VARCHAR, TypeKind::kBinary},      {orc::CHAR, TypeKind::kBinary},
      {orc::BINARY, TypeKind::kBinary},       {orc::DATE, TypeKind::kDate},
      {orc::TIMESTAMP, TypeKind::kTimestamp}, {orc::TIMESTAMP_INSTANT, TypeKind::kTimestamp},
      {orc::LIST, TypeKind::kArray},          {orc::MAP, TypeKind::kMap},
      {orc::STRUCT, TypeKind::kStruct},
  };
  if (type.getKind() == orc::DECIMAL && type.getPrecision() <= kDecimalPrecisionMax &&
      type.getScale() <= type.getPrecision()) {
    // Hive 0.11 wrote no precision, and liborc then gives six decimal places.
    return type.getPrecision() == 0 ? HiveType::Decimal(kDecimalPrecisionMax, 6)
                                    : HiveType::Decimal(static_cast<int>(type.getPrecision()),
                                                        static_cast<int>(type.getScale()));
  }
  const auto kind = kKinds.find(type.getKind());
  if (kind == kKinds.end() || depth > kTypeNestingMax) {
    throw Error({.cause = "the ORC type " + Quoted(type.toString()) + " is not supported"});
  }
  HiveType stored = {kind->second};
  if (stored.kind == TypeKind::kStruct) stored.field_names = OrcFieldNames(type);
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    stored.children.push_back(StoredOrcType(*type.getSubtype(i), depth + 1));
  }
  return stored;
}

// The stored type, with what reading it does not need to know.
HiveType DeclaredOrcType(const orc::Type& type, HiveType stored) {
  if (type.getKind() == orc::BYTE) return {TypeKind::kTinyInt};
  if (type.getKind() == orc::SHORT) return {TypeKind::kSmallInt};
  if (stored.kind == TypeKind::kBinary && type.getKind() != orc::BINARY) return {TypeKind::kString};
  for (std::size_t i = 0; i < stored.children.size(); ++i) {
    stored.children[i] = DeclaredOrcType(*type.getSubtype(i), stored.children[i]);
  }
  return stored;
}

struct OrcClock {
  LocalClock instants;
  std::optional<LocalClock> writers;  // Unless liborc gives wall-clock times.
  bool has_hybrid_calendar;
  Misfits misfits;
};

// Copies a run of a vector's rows into a builder of StoredOrcType().
struct OrcCopier {
  const orc::Type& type;
  const orc::ColumnVectorBatch& vector;
  std::int64_t begin;
  std::int64_t end;
  ColumnBuilder& to;
  OrcClock& clock;

  void Copy() const {
    if (begin < 0 || begin > end || std::cmp_greater(end, vector.capacity)) {
      throw orc::ParseError("a collection's length is wrong");
    }
    switch (to.type().kind) {
      case TypeKind::kBoolean:
        return Numbers<orc::LongVectorBatch, bool>();
      case TypeKind::kInt:
        return Numbers<orc::LongVectorBatch, std::int32_t>();
      case TypeKind::kBigInt:
        return Numbers<orc::LongVectorBatch, std::int64_t>();
      case TypeKind::kFloat:
        return Numbers<orc::DoubleVectorBatch, float>();
      case TypeKind::kDouble:
        return Numbers<orc::DoubleVectorBatch, double>();
      case TypeKind::kDecimal:
        return Decimals();
      case TypeKind::kBinary:
        return Strings();
      case TypeKind::kDate:
        return Dates();
      case TypeKind::kTimestamp:
        return Timestamps();
      default:
        return Nested();
    }
  }

  template <typename Vector, typename AppendRow>
  void Each(AppendRow append) const {
    const char* const present = vector.hasNulls ? vector.notNull.data() : nullptr;
    for (std::int64_t row = begin; row < end; ++row) {
      if (present != nullptr && present[row] == 0) {
        to.AppendNull();
      } else {
        append(static_cast<const Vector&>(vector), row);
      }
    }
  }

  template <typename Vector, typename Stored>
  void Numbers() const {
    Each<Vector>([&](auto& from, auto row) { to.Append(static_cast<Stored>(from.data[row])); });
  }

  void Decimals() const {
    const auto append = [&, limit = PowerOfTen(to.type().precision)](Int128 value) {
      value > -limit&& value < limit ? to.Append(value) : AppendMisfit(clock.misfits, to);
    };
    if (dynamic_cast<const orc::Decimal64VectorBatch*>(&vector) != nullptr) {
      return Each<orc::Decimal64VectorBatch>(
          [&](auto& from, auto row) { append(from.values[row]); });
    }
    Each<orc::Decimal128VectorBatch>([&](auto& from, auto row) {
      append(Int128{from.values[row].getHighBits()} << 64 | from.values[row].getLowBits());
    });
  }

  void Strings() const {
    const bool is_padded = type.getKind() == orc::CHAR;
    Each<orc::StringVectorBatch>([&](auto& from, auto row) {
      if (!std::in_range<std::uint32_t>(from.length[row])) {
        throw orc::ParseError("a string's length is wrong");
      }
      const std::string_view bytes(from.data[row], from.length[row]);
      to.AppendBytes(is_padded ? bytes.substr(0, bytes.find_last_not_of(' ') + 1) : bytes);
    });
  }

  void Dates() const {
    Each<orc::LongVectorBatch>([&](auto& from, auto row) {
      const auto days = static_cast<std::int32_t>(from.data[row]);
      if (!IsPlausibleTime(days * kSecondsPerDay)) return AppendMisfit(clock.misfits, to);
      to.Append(clock.has_hybrid_calendar ? FromHybridCalendar(days) : days);
    });
  }

  void Timestamps() const {
    const bool is_instant = type.getKind() == orc::TIMESTAMP_INSTANT;
    Each<orc::TimestampVectorBatch>([&](auto& from, auto row) {
      if (!IsPlausibleTime(from.data[row])) return AppendMisfit(clock.misfits, to);
      Timestamp time = Timestamp::FromNanos(from.nanoseconds[row]);
      time.seconds += from.data[row];
      if (is_instant || clock.writers)
        time = (is_instant ? clock.instants : *clock.writers).At(time);
      to.Append((clock.has_hybrid_calendar ? FromHybridCalendar(time) : time).ToNanos());
    });
  }

  void Child(std::size_t index, const orc::ColumnVectorBatch& child, std::int64_t first,
             std::int64_t after) const {
    OrcCopier{*type.getSubtype(index), child, first, after, to.children()[index], clock}.Copy();
  }

  void Nested() const {
    if (to.type().kind == TypeKind::kArray) {
      Each<orc::ListVectorBatch>([&](auto& from, auto row) {
        Child(0, *from.elements, from.offsets[row], from.offsets[row + 1]);
        to.EndValue();
      });
    } else if (to.type().kind == TypeKind::kMap) {
      Each<orc::MapVectorBatch>([&](auto& from, auto row) {
        Child(0, *from.keys, from.offsets[row], from.offsets[row + 1]);
        Child(1, *from.elements, from.offsets[row], from.offsets[row + 1]);
        to.EndValue();
      });
    } else {
      Each<orc::StructVectorBatch>([&](auto& from, auto row) {
        for (std::size_t i = 0; i < from.fields.size(); ++i)
          Child(i, *from.fields[i], row, row + 1);
        to.EndValue();
      });
    }
  }
};

std::vector<std::string> OrcColumnNames(const orc::Reader& file) {
  if (file.getType().getKind() != orc::STRUCT) throw orc::ParseError("it has no columns");
  std::vector<std::string> names = OrcFieldNames(file.getType());
  if (ToLower(Join(names, ",")) ==
      "operation,originaltransaction,bucket,rowid,currenttransaction,row") {
    throw Error({.cause = "files of transactional (ACID) tables are not supported",
                 .fix = "have Hive copy the table into one that is not transactional"});
  }
  return names;
}

FieldMatch OrcFieldMatch(const std::vector<std::string>& names, const Properties& properties) {
  return AreUnnamed(names) || IsTrueProperty(properties, "orc.force.positional.evolution")
             ? FieldMatch::kByPosition
             : FieldMatch::kByName;
}

class OrcReader : public BatchReader {
 public:
  OrcReader(const InputFile& file, const FileRead& read, Misfits misfits)
      : file_(OpenOrcFile(file)),
        names_(OrcColumnNames(*file_)),
        match_(OrcFieldMatch(names_, read.layout->properties)),
        columns_(read, match_),
        clock_{LocalClock(read.layout->timezone), std::nullopt,
               OrcMarksOf(*file_).has_hybrid_calendar, misfits} {
    for (std::size_t i = 0; i < read.columns.size(); ++i) {
      if (const auto found = FindStoredColumn(names_, read.columns[i], match_)) {
        sources_.push_back(*found);
        columns_.Add(i, StoredOrcType(*file_->getType().getSubtype(*found)));
      }
    }
    // liborc gives the chosen columns once each, in the file's order.
    std::list<std::uint64_t> chosen(sources_.begin(), sources_.end());
    chosen.sort();
    chosen.unique();
    for (std::size_t& source : sources_) {
      source = std::distance(chosen.begin(), std::ranges::find(chosen, source));
    }
    orc::RowReaderOptions options;
    options.include(chosen).range(read.begin_byte, read.end_byte - read.begin_byte);
    if (const std::string zone = JavaWritersZone(*file_); !zone.empty()) {
      // liborc would apply the zone's history before 1900, which Java's writer did not know.
      options.setTimezoneName(zone);
      clock_.writers.emplace(zone);
    }
    rows_ = file_->createRowReader(options);
  }

  Batch Next() override {
    const auto capacity = static_cast<std::uint64_t>(columns_.NextBatchRows());
    if (!vector_ || capacity < vector_->capacity / 2 || capacity > vector_->capacity * 2) {
      vector_ = rows_->createRowBatch(capacity);
    }
    if (!rows_->next(*vector_)) return nullptr;
    const auto count = static_cast<std::int64_t>(vector_->numElements);
    const auto& fields = static_cast<const orc::StructVectorBatch&>(*vector_).fields;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const orc::Type& type = *rows_->getSelectedType().getSubtype(sources_[i]);
      OrcCopier{type, *fields[sources_[i]], 0, count, columns_.builders()[i], clock_}.Copy();
    }
    return columns_.Finish(count);
  }

 private:
  std::unique_ptr<orc::Reader> file_;
  std::vector<std::string> names_;
  FieldMatch match_;
  StoredColumns columns_;
  OrcClock clock_;
  std::vector<std::size_t> sources_;
  std::unique_ptr<orc::RowReader> rows_;
  std::unique_ptr<orc::ColumnVectorBatch> vector_;
};

}  // namespace

std::unique_ptr<orc::Reader> OpenOrcFile(const InputFile& file) {
  static BoundedOrcPool pool;
  auto reader =
      orc::createReader(std::make_unique<OrcInput>(file), orc::ReaderOptions().setMemoryPool(pool));
  std::uint64_t rows = 0;
  for (std::uint64_t index = 0; index < reader->getNumberOfStripes(); ++index) {
    const auto stripe = reader->getStripe(index);
    if (std::cmp_less(stripe->getOffset(), file.size_bytes())) rows += stripe->getNumberOfRows();
  }
  if (rows != reader->getNumberOfRows() || !std::in_range<std::int64_t>(rows)) {
    throw orc::ParseError("its row counts disagree");
  }
  return reader;
}

std::unique_ptr<BatchReader> OpenOrcReader(const InputFile& file, const FileRead& read,
                                           Misfits misfits) {
  return std::make_unique<OrcReader>(file, read, misfits);
}

Schema OrcSchemaOf(const InputFile& file, UnreadableColumns* unreadable) {
  const std::unique_ptr<orc::Reader> reader = OpenOrcFile(file);
  Schema schema;
  for (const std::string& name : OrcColumnNames(*reader)) {
    const orc::Type& type = *reader->getType().getSubtype(schema.size());
    AddStoredColumn(schema, name, unreadable,
                    [&] { return DeclaredOrcType(type, StoredOrcType(type)); });
  }
  return schema;
}

std::int64_t CountOrcRows(const InputFile& file) {
  return static_cast<std::int64_t>(OpenOrcFile(file)->getNumberOfRows());
}

}  // namespace forage
