#include "formats/orc/orc_reader.h"

#include <orc/Exceptions.hh>
#include <orc/OrcFile.hh>

#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/orc/orc_events.h"
#include "formats/orc/orc_tail.h"
#include "formats/orc/orc_values.h"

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

std::unique_ptr<orc::Reader> OpenWithOptions(const InputFile& file, orc::ReaderOptions options) {
  static BoundedOrcPool pool;
  return orc::createReader(std::make_unique<OrcInput>(file), options.setMemoryPool(pool));
}

bool HasOrcTimestamps(const orc::Type& type) {
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    if (HasOrcTimestamps(*type.getSubtype(i))) return true;
  }
  return type.getKind() == orc::TIMESTAMP;
}

// The columns of a file of events.
enum EventColumn { kOperation, kOriginalWrite, kBucket, kRowId, kCurrentWrite, kEventRow };

bool HoldsOrcEvents(const orc::Reader& file) {
  return file.getType().getKind() == orc::STRUCT &&
         ToLower(Join(OrcFieldNames(file.getType()), ",")) ==
             "operation,originaltransaction,bucket,rowid,currenttransaction,row";
}

// The struct whose fields are the table's columns.
const orc::Type& OrcRowType(const orc::Reader& file, bool may_hold_events) {
  const bool holds_events = HoldsOrcEvents(file);
  if (holds_events && !may_hold_events) {
    throw Error({.cause = "a file of a transactional (ACID) table cannot be read by itself",
                 .fix = "read that table through its Metastore"});
  }
  const orc::Type& row = holds_events ? *file.getType().getSubtype(kEventRow) : file.getType();
  if (row.getKind() != orc::STRUCT) throw orc::ParseError("it has no columns");
  return row;
}

FieldMatch OrcFieldMatch(const std::vector<std::string>& names, const Properties& properties) {
  return AreUnnamed(names) || IsTrueProperty(properties, "orc.force.positional.evolution")
             ? FieldMatch::kByPosition
             : FieldMatch::kByName;
}

const std::vector<orc::ColumnVectorBatch*>& FieldVectors(const orc::ColumnVectorBatch& vector) {
  return static_cast<const orc::StructVectorBatch&>(vector).fields;
}

class OrcReader : public BatchReader {
 public:
  OrcReader(const InputFile& file, const FileRead& read, Misfits misfits, OrcRowChoice choice)
      : file_(OpenOrcFile(file)),
        choice_(std::move(choice)),
        holds_events_(HoldsOrcEvents(*file_)),
        row_type_(OrcRowType(*file_, choice_.choose != nullptr)),
        match_(OrcFieldMatch(OrcFieldNames(row_type_), read.layout->properties)),
        columns_(read, match_, Conversions::kOrc),
        clock_{LocalClock(read.layout->timezone), std::nullopt,
               OrcMarksOf(*file_).has_hybrid_calendar, misfits} {
    orc::RowReaderOptions options;
    std::list<std::uint64_t> type_ids = ChooseColumns(read);
    if (holds_events_) ChooseEventColumns(type_ids);
    options.includeTypes(type_ids).range(read.begin_byte, read.end_byte - read.begin_byte);
    SetClock(file, options);
    rows_ = (file_in_utc_ ? file_in_utc_ : file_)->createRowReader(options);
  }

  Batch Next() override {
    while (ReadVector()) {
      const auto count = static_cast<std::int64_t>(vector_->numElements);
      if (!choice_.choose) {
        CopyRows(0, count);
        return columns_.Finish(count);
      }
      if (const std::int64_t kept = CopyChosenRows(count); kept > 0) return columns_.Finish(kept);
      ThrowIfCancelled();
    }
    return nullptr;
  }

 private:
  // Returns the ids of their types.
  std::list<std::uint64_t> ChooseColumns(const FileRead& read) {
    const std::vector<std::string> names = OrcFieldNames(row_type_);
    std::set<std::uint64_t> ids;
    for (std::size_t i = 0; i < read.columns.size(); ++i) {
      const auto found = FindStoredColumn(names, read.columns[i], match_);
      if (!found) continue;
      const orc::Type& type = *row_type_.getSubtype(*found);
      sources_.push_back({&type});
      ids.insert(type.getColumnId());
      columns_.Add(
          i, WithBinaryAsText(type, StoredOrcType(type), read.columns[i].column.type, match_));
    }
    // liborc gives the chosen columns once each, in the file's order.
    const std::vector sorted(ids.begin(), ids.end());
    for (ColumnSource& source : sources_) {
      source.field = std::ranges::lower_bound(sorted, source.type->getColumnId()) - sorted.begin();
    }
    return {ids.begin(), ids.end()};
  }

  void ChooseEventColumns(std::list<std::uint64_t>& type_ids) const {
    for (int column = kOperation; column < kEventRow; ++column) {
      const orc::Type& type = *file_->getType().getSubtype(column);
      if (type.getKind() != orc::INT && type.getKind() != orc::LONG) {
        throw orc::ParseError("its rows' ids are not integers");
      }
      if (choice_.needs_row_ids || column == kOperation || column == kCurrentWrite) {
        type_ids.push_back(type.getColumnId());
      }
    }
  }

  void SetClock(const InputFile& file, orc::RowReaderOptions& options) {
    if (file_->getNumberOfStripes() == 0 || !HasOrcTimestamps(row_type_)) return;
    const std::string zone = file_->getStripe(0)->getWriterTimezone();
    if (zone.empty()) {
      // Old writers named no zone. Hive then takes the reader's, and liborc would take the
      // machine's.
      constexpr Timestamp kOrcEpoch = {DaysFromCivil({2015, 1, 1}) * kSecondsPerDay};
      clock_.writers = clock_.instants;
      clock_.epoch_shift_seconds =
          clock_.writers->Zone().ToUtc(kOrcEpoch).seconds - kOrcEpoch.seconds;
      file_in_utc_ = OpenWithOptions(
          file, orc::ReaderOptions().setSerializedFileTail(OrcTailWithInstants(*file_)));
    } else if (file_->getWriterId() == orc::ORC_JAVA_WRITER && zone != "UTC" && zone != "GMT" &&
               zone.find("..") == std::string::npos) {
      // liborc would apply the zone's history before 1900, which Java's writer did not know.
      options.setTimezoneName(zone);
      clock_.writers.emplace(zone);
    }
  }

  bool ReadVector() {
    const auto capacity = static_cast<std::uint64_t>(sources_.empty() ? columns_.BatchRowsMax()
                                                                      : columns_.NextBatchRows());
    if (!vector_ || capacity < vector_->capacity / 2 || capacity > vector_->capacity * 2) {
      vector_ = rows_->createRowBatch(capacity);
    }
    return rows_->next(*vector_);
  }

  void CopyRows(std::int64_t begin, std::int64_t end) {
    if (sources_.empty()) return;
    const auto& fields = FieldVectors(holds_events_ ? *FieldVectors(*vector_).back() : *vector_);
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      CopyOrcValues(*sources_[i].type, *fields[sources_[i].field], begin, end,
                    columns_.builders()[i], clock_);
    }
  }

  OrcEvents Events() const {
    OrcEvents events = {.first_position = static_cast<std::int64_t>(rows_->getRowNumber())};
    if (!holds_events_) return events;
    auto next = FieldVectors(*vector_).begin();
    const auto take = [&] {
      const auto& numbers = static_cast<const orc::LongVectorBatch&>(**next++);
      if (numbers.hasNulls) throw orc::ParseError("a row's id is NULL");
      return std::span(numbers.data.data(), vector_->numElements);
    };
    events.operations = take();
    if (choice_.needs_row_ids) {
      events.original_writes = take();
      events.buckets = take();
      events.row_ids = take();
    }
    events.current_writes = take();
    return events;
  }

  // Returns their number.
  std::int64_t CopyChosenRows(std::int64_t count) {
    RowMask marks(count, 1);
    choice_.choose(Events(), marks);
    std::int64_t kept = 0;
    for (auto begin = std::ranges::find(marks, 1); begin != marks.end();) {
      const auto end = std::find(begin, marks.end(), 0);
      CopyRows(begin - marks.begin(), end - marks.begin());
      kept += end - begin;
      begin = std::find(end, marks.end(), 1);
    }
    return kept;
  }

  struct ColumnSource {
    const orc::Type* type;
    std::size_t field = 0;  // Among those that liborc gives.
  };

  std::unique_ptr<orc::Reader> file_;
  std::unique_ptr<orc::Reader> file_in_utc_;  // Only of a file that names no zone.
  OrcRowChoice choice_;
  bool holds_events_;
  const orc::Type& row_type_;
  FieldMatch match_;
  StoredColumns columns_;
  OrcClock clock_;
  std::vector<ColumnSource> sources_;
  std::unique_ptr<orc::RowReader> rows_;
  std::unique_ptr<orc::ColumnVectorBatch> vector_;
};

}  // namespace

std::unique_ptr<orc::Reader> OpenOrcFile(const InputFile& file) {
  auto reader = OpenWithOptions(file, {});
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
  return std::make_unique<OrcReader>(file, read, misfits, OrcRowChoice());
}

std::unique_ptr<BatchReader> OpenOrcEventReader(const InputFile& file, const FileRead& read,
                                                OrcRowChoice choice) {
  return std::make_unique<OrcReader>(file, read, Misfits::kBecomeNull, std::move(choice));
}

Schema OrcSchemaOf(const InputFile& file, UnreadableColumns* unreadable) {
  const std::unique_ptr<orc::Reader> reader = OpenOrcFile(file);
  Schema schema;
  for (const std::string& name : OrcFieldNames(OrcRowType(*reader, /*may_hold_events=*/false))) {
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
