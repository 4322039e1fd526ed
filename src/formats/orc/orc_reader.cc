#include "formats/orc/orc_reader.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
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
#include "formats/orc/orc_input.h"
#include "formats/orc/orc_skipping.h"
#include "formats/orc/orc_tail.h"
#include "formats/orc/orc_values.h"
#include "types/arrow_form.h"
#include "types/column_view.h"

namespace forage {
namespace {

// The columns of a file of events.
enum EventColumn { kOperation, kOriginalWrite, kBucket, kRowId, kCurrentWrite, kEventRow };

bool HoldsOrcEvents(const orc::Reader& file) {
  return file.getType().getKind() == orc::STRUCT &&
         file.getType().getSubtypeCount() == kEventRow + 1 &&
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

// Other events, which Hive 2 kept among the inserts, must be seen in order to be refused.
bool HoldsOnlyInserts(const orc::Reader& file) {
  const ValueRange range = OrcFileBounds(file, *file.getType().getSubtype(kOperation)).range;
  return range.begin == Point{0} && range.end == Point{1};
}

std::unique_ptr<orc::Reader> OpenOrcFileFor(const InputFile& file, const FileRead& read) {
  std::unique_ptr<orc::Reader> reader = OpenOrcFile(file);
  const auto tail = read.filter != nullptr && reader->getNumberOfRows() > kOrcGroupRows
                        ? OrcTailWithHiddenStatistics(*reader)
                        : std::nullopt;
  return tail ? OpenOrcFile(file, *tail) : std::move(reader);
}

void KeepMarkedRows(arrow::ArrayDataVector& columns, const RowMask& marks) {
  if (columns.empty()) return;
  arrow::FieldVector fields;
  for (const auto& column : columns) fields.push_back(arrow::field("", column->type));
  const Batch all = arrow::RecordBatch::Make(arrow::schema(fields), std::ssize(marks), columns);
  columns = KeepRows(all, marks)->column_data();
}

class OrcReader : public BatchReader {
 public:
  OrcReader(const InputFile& file, const FileRead& read, Misfits misfits, OrcRowChoice choice)
      : file_(OpenOrcFileFor(file, read)),
        choice_(std::move(choice)),
        holds_events_(HoldsOrcEvents(*file_)),
        row_type_(OrcRowType(*file_, choice_.choose != nullptr)),
        names_(OrcFieldNames(row_type_)),
        match_(OrcFieldMatch(names_, read.layout->properties)),
        columns_(read, match_, Conversions::kOrc),
        clock_{LocalClock(read.layout->timezone), std::nullopt, false, misfits},
        skipping_(*file_, read,
                  read.filter != nullptr && (!holds_events_ || HoldsOnlyInserts(*file_))) {
    std::list<std::uint64_t> type_ids = ChooseColumns(read);
    if (holds_events_) ChooseEventColumns(type_ids);
    range_ = skipping_.NextRange();
    // Rows that are only counted need no stream.
    if (range_.IsEmpty() || type_ids.empty()) return;
    orc::RowReaderOptions options;
    options.includeTypes(type_ids).range(read.begin_byte, read.end_byte - read.begin_byte);
    SetClock(file, options);
    rows_ = (file_in_utc_ ? file_in_utc_ : file_)->createRowReader(options);
    next_row_ = skipping_.first_row();
  }

  Batch Next() override {
    for (; !range_.IsEmpty(); ThrowIfCancelled()) {
      const std::int64_t first_position = range_.begin;
      const std::int64_t count = ReadVector();
      range_.begin += count;
      if (range_.IsEmpty()) range_ = skipping_.NextRange();
      RowMask marks(choice_.choose ? count : 0, 1);
      if (choice_.choose) choice_.choose(Events(first_position), marks);
      const std::int64_t dropped = std::ranges::count(marks, 0);
      if (dropped == count) continue;
      arrow::ArrayDataVector arrays = ConvertVector(count);
      if (dropped > 0) KeepMarkedRows(arrays, marks);
      return columns_.Finish(count - dropped, arrays);
    }
    return nullptr;
  }

 private:
  // Returns the ids of their types.
  std::list<std::uint64_t> ChooseColumns(const FileRead& read) {
    std::set<std::uint64_t> ids;
    const auto places = FindStoredColumns(names_, read, match_);
    for (std::size_t i = 0; i < read.columns.size(); ++i) {
      const WantedColumn& wanted = read.columns[i];
      const auto found = places[i];
      const orc::Type* type = found ? row_type_.getSubtype(*found) : nullptr;
      skipping_.AddColumn(wanted, type);
      if (type == nullptr) continue;
      ids.insert(type->getColumnId());
      sources_.push_back(
          {type, WithBinaryAsText(*type, StoredOrcType(*type), wanted.column.type, match_)});
      const HiveType& stored = sources_.back().stored;
      columns_.Add(i, stored);
      has_fixed_width_ &= stored.kind == TypeKind::kBoolean || FixedWidthOf(stored.kind) > 0;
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
    const auto reads = [&](TypeKind kind) {
      return std::ranges::any_of(sources_,
                                 [&](auto& from) { return HoldsKind(from.stored, kind); });
    };
    if (!reads(TypeKind::kDate) && !reads(TypeKind::kTimestamp)) return;
    clock_.has_hybrid_calendar = OrcFileHasHybridCalendar(*file_);
    if (!reads(TypeKind::kTimestamp) || !HoldsOrcKind(row_type_, orc::TIMESTAMP)) return;
    const std::string zone = file_->getStripe(0)->getWriterTimezone();
    if (zone.empty()) {
      // Old writers named no zone. Hive then takes the reader's, and liborc would take the
      // machine's.
      constexpr Timestamp kOrcEpoch = {DaysFromCivil({2015, 1, 1}) * kSecondsPerDay};
      clock_.writers = clock_.instants;
      clock_.epoch_shift_seconds =
          clock_.writers->Zone().ToUtc(kOrcEpoch).seconds - kOrcEpoch.seconds;
      file_in_utc_ = OpenOrcFile(file, OrcTailWithInstants(*file_));
    } else if (file_->getWriterId() == orc::ORC_JAVA_WRITER && zone != "UTC" && zone != "GMT" &&
               zone.find("..") == std::string::npos) {
      // liborc would apply the zone's history before 1900, which Java's writer did not know.
      options.setTimezoneName(zone);
      clock_.writers.emplace(zone);
    }
  }

  std::int64_t NextBatchRows() const {
    if (has_fixed_width_) return columns_.BatchRowsMax();
    if (vector_) return columns_.NextBatchRows();
    // The first batch has only the file's size to go by.
    constexpr std::uint64_t kFirstStoredBytes = 64 << 10;
    const std::uint64_t row_bytes = file_->getContentLength() / file_->getNumberOfRows() + 1;
    return std::clamp<std::int64_t>(kFirstStoredBytes / row_bytes, 1, columns_.NextBatchRows());
  }

  // Reads some of the range's first rows, and returns their number.
  std::int64_t ReadVector() {
    const std::int64_t wanted = std::min(NextBatchRows(), range_.end - range_.begin);
    if (!rows_) return wanted;
    if (wanted > vector_rows_) {
      vector_ = nullptr;
      vector_ = rows_->createRowBatch(vector_rows_ = wanted);
    }
    if (range_.begin != next_row_) rows_->seekToRow(range_.begin);
    vector_->capacity = wanted;  // liborc reads no more than this.
    if (!rows_->next(*vector_) || std::cmp_not_equal(rows_->getRowNumber(), range_.begin)) {
      throw orc::ParseError("its stripes lack rows");
    }
    next_row_ = range_.begin + static_cast<std::int64_t>(vector_->numElements);
    return next_row_ - range_.begin;
  }

  arrow::ArrayDataVector ConvertVector(std::int64_t count) {
    if (sources_.empty()) return {};
    const auto& fields = FieldVectors(holds_events_ ? *FieldVectors(*vector_).back() : *vector_);
    arrow::ArrayDataVector arrays;
    for (const ColumnSource& source : sources_) {
      arrays.push_back(
          ConvertOrcValues(*source.type, *fields[source.field], count, source.stored, clock_));
    }
    return arrays;
  }

  OrcEvents Events(std::int64_t first_position) const {
    OrcEvents events = {.first_position = first_position};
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

  struct ColumnSource {
    const orc::Type* type;
    HiveType stored;
    std::size_t field = 0;  // Among those that liborc gives.
  };

  std::unique_ptr<orc::Reader> file_;
  std::unique_ptr<orc::Reader> file_in_utc_;  // Only of a file that names no zone.
  OrcRowChoice choice_;
  bool holds_events_;
  const orc::Type& row_type_;
  std::vector<std::string> names_;
  FieldMatch match_;
  StoredColumns columns_;
  OrcClock clock_;
  OrcSkipping skipping_;
  OrcRowRange range_;
  std::vector<ColumnSource> sources_;
  bool has_fixed_width_ = true;
  std::unique_ptr<orc::RowReader> rows_;
  std::int64_t next_row_ = 0;  // The one that liborc would give.
  std::int64_t vector_rows_ = 0;
  std::unique_ptr<orc::ColumnVectorBatch> vector_;
};

}  // namespace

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
