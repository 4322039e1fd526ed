#include "transfer/sync/apply/history.h"

#include <arrow/record_batch.h>

#include "base/cancellation.h"
#include "types/column_builder.h"
#include "types/column_view.h"
#include "types/projection.h"
#include "types/row_filter.h"

namespace forage {
namespace {

constexpr const char* kValidTo = "valid_to";
constexpr const char* kClosedBy = "closed_by";
// Queries need no test for NULL, and files' bounds tell which hold open rows.
constexpr std::int64_t kOpenEndMicros = DaysFromCivil({9999, 12, 31}) * kSecondsPerDay * 1'000'000;

Schema HistoryColumns() {
  return {{"valid_from", {TypeKind::kTimestamp}, "When this version began, in UTC"},
          {kValidTo, {TypeKind::kTimestamp}, "When it ended, or 9999-12-31"},
          {"opened_by", {TypeKind::kString}, "copy, insert, update or reload"},
          {kClosedBy, {TypeKind::kString}, "update, delete, truncate or reload"}};
}

}  // namespace

class HistoryUpdate::OwnValues {
 public:
  void AddStart(const Event& start) {
    values_.columns()[0].Append(TimestampOfMicros(start.micros));
    values_.columns()[2].AppendBytes(start.cause);
  }
  void AddEnd(const std::optional<Event>& end) {
    values_.columns()[1].Append(TimestampOfMicros(end ? end->micros : kOpenEndMicros));
    end ? values_.columns()[3].AppendBytes(end->cause) : values_.columns()[3].AppendNull();
  }

  arrow::ArrayDataVector Finish() {
    arrow::ArrayDataVector arrays;
    for (ColumnBuilder& column : values_.columns()) arrays.push_back(column.Finish());
    return arrays;
  }

 private:
  BatchBuilder values_{HistoryColumns()};
};

HistoryUpdate::HistoryUpdate(const StageContext& context)
    : context_(context), kept_(context, HistoryTableOf(context.copy.name), HistoryColumns()) {}

// Commits can have one time, or come out of their times' order. Each is put after the one before,
// so that the versions of a row never overlap.
void HistoryUpdate::SetTimes(const std::vector<std::int64_t>& commit_micros) {
  std::int64_t last = kept_.counter();
  for (const std::int64_t micros : commit_micros)
    times_.push_back(last = std::max(micros, last + 1));
  kept_.SetCounter(last);
}

HistoryUpdate::Event HistoryUpdate::EventOf(Ending change) const {
  constexpr auto kCauses =
      std::to_array<std::string_view>({"insert", "update", "update", "delete", "truncate"});
  return {times_.at(changes_->TransactionOf(change.row)),
          kCauses.at(static_cast<std::size_t>(change.kind))};
}

void HistoryUpdate::PlanChanges(const PendingChanges& changes) {
  if (kept_.IsNew()) throw MustReload("its history must start from a copy");
  if (changes.rows() == 0 && !kept_.HasNewDefinition()) return;
  changes_ = &changes;
  SetTimes(changes.commit_micros());
  table_ = &kept_.Open(kClosedBy);
  if (changes.rows() == 0) return;
  table_->Search([&] {
    endings_.emplace(context_.space);
    RowCollector closed;
    FoldChanges(changes, *table_, [&](Version version, Ending ending) {
      endings_->Add({version.bits(), ending.Pack()});
      if (version.IsStored()) closed.Add(version.address());
    });
    if (!changes.truncations().empty()) {
      usual_end_ = EventOf({changes.truncations().front(), ChangeKind::kTruncate});
      ReadOpenRows({},
                   [&](const Batch&, std::int64_t, std::uint64_t address) { closed.Add(address); });
    }
    closed_ = closed.Finish();
  });
  next_ending_ = endings_.value().Next();
}

void HistoryUpdate::PlanCopy(const BatchSpool& rows, std::int64_t copied_micros) {
  copied_ = &rows;
  SetTimes({copied_micros});
  usual_end_ = {times_.front(), kept_.IsNew() ? "copy" : "reload"};
  table_ = &kept_.Open(kClosedBy);
  is_unchanged_.resize(rows.rows());
  if (!kept_.IsNew()) table_->Search([&] { CompareWithCopy(); });
}

void HistoryUpdate::ReadOpenRows(
    std::vector<std::size_t> columns,
    const std::function<void(const Batch&, std::int64_t, std::uint64_t)>& take) {
  StoredRows& stored = table_->stored();
  columns.push_back(FindColumn(table_->columns(), kClosedBy).value());
  for (std::size_t file = 0; file < stored.FileCount(); ++file) {
    std::uint64_t address = AddressOf(file, 0);
    stored.ReadFile(file, columns, [&](const Batch& batch) {
      ThrowIfCancelled();
      const ColumnView closed_by(table_->columns()[columns.back()].type,
                                 *batch->column_data().back());
      for (std::int64_t row = 0; row < batch->num_rows(); ++row, ++address) {
        if (closed_by.IsNull(row) && !stored.IsDeleted(address)) take(batch, row, address);
      }
    });
  }
}

// Pairs each copied row with an open row of the same values.
void HistoryUpdate::CompareWithCopy() {
  const Schema compared = ColumnsAt(table_->columns(), table_->source_positions());
  EntrySorter versions(context_.space);
  Batch digested;
  std::vector<IndexKey> digests;
  ReadOpenRows(table_->source_positions(),
               [&](const Batch& batch, std::int64_t row, std::uint64_t address) {
                 if (batch != digested) digests = RowDigestsOf(compared, digested = batch);
                 versions.Add({digests[row], Version::Stored(address).bits()});
               });
  const RowShaper converter = ConverterBetween(table_->source(), compared, table_->settings());
  for (std::size_t i = 0; i < copied_->size(); ++i) {
    std::int64_t row = copied_->FirstRowOf(i);
    for (const IndexKey digest : RowDigestsOf(compared, converter.Shape(copied_->At(i), 1)))
      versions.Add({digest, Version::Pending(row++).bits()});
  }
  RowCollector closed;
  std::vector<std::uint64_t> unpaired;
  for (const IndexEntry* entry = versions.Next(); entry != nullptr; unpaired.clear()) {
    for (const IndexKey key = entry->key; entry != nullptr && entry->key == key;
         entry = versions.Next()) {
      if (const Version version(entry->value); version.IsStored()) {
        unpaired.push_back(version.address());
      } else if (!unpaired.empty()) {
        unpaired.pop_back();
        is_unchanged_[version.row()] = true;
      }
    }
    for (const std::uint64_t address : unpaired) closed.Add(address);
  }
  closed_ = closed.Finish();
}

void HistoryUpdate::Stage() {
  if (table_ == nullptr) return;
  std::unique_ptr<BatchWriter> writer = table_->OpenSink(context_.transaction, false).NewWriter();
  WriteClosedRows(*writer);
  copied_ != nullptr ? WriteCopiedRows(*writer) : WriteChangedRows(*writer);
  writer.reset();
  table_->Stage(closed_);
}

// Versions must be asked for in their order.
std::optional<Ending> HistoryUpdate::EndingOf(Version version) {
  if (next_ending_ == nullptr || next_ending_->key != version.bits()) return std::nullopt;
  const Ending ending = Ending::Unpack(next_ending_->value);
  next_ending_ = endings_.value().Next();
  return ending;
}

void HistoryUpdate::WriteClosedRows(BatchWriter& writer) {
  const Schema& columns = table_->columns();
  for (const auto& [file, positions] : closed_) {
    auto position = positions.begin();
    table_->stored().ReadRows(
        file, positions, AllPositions(columns.size()), [&](const Batch& rows) {
          ThrowIfCancelled();
          OwnValues own;
          for (std::int64_t row = 0; row < rows->num_rows(); ++row, ++position) {
            const std::optional<Ending> ending =
                EndingOf(Version::Stored(AddressOf(file, *position)));
            own.AddEnd(ending ? EventOf(*ending) : usual_end_);
          }
          const arrow::ArrayDataVector ends = own.Finish();
          arrow::ArrayDataVector values = rows->column_data();
          for (const char* name : {kValidTo, kClosedBy})
            values[FindColumn(columns, name).value()] =
                ends[FindColumn(HistoryColumns(), name).value()];
          writer.Write(
              arrow::RecordBatch::Make(rows->schema(), rows->num_rows(), std::move(values)), 1);
        });
  }
}

void HistoryUpdate::WriteChangedRows(BatchWriter& writer) {
  for (std::size_t i = 0; i < changes_->BatchCount(); ++i) {
    ThrowIfCancelled();
    const PendingBatch batch = changes_->At(i);
    RowMask is_written(batch.Kinds().size());
    OwnValues own;
    for (std::int64_t row = 0; row < batch.rows->num_rows(); ++row) {
      const Ending change{batch.first_row + row, batch.Kinds()[row]};
      if (!AddsRow(change.kind)) continue;
      const Event start = EventOf(change);
      const std::optional<Ending> ending = EndingOf(Version::Pending(change.row));
      const std::optional<Event> end = ending ? std::optional(EventOf(*ending)) : std::nullopt;
      if (end && end->micros == start.micros) continue;  // Nobody outside its transaction saw it.
      is_written[row] = 1;
      own.AddStart(start);
      own.AddEnd(end);
    }
    writer.Write(kept_.Join(own.Finish(), KeepRows(batch.rows, is_written)), 1);
  }
}

void HistoryUpdate::WriteCopiedRows(BatchWriter& writer) {
  for (std::size_t i = 0; i < copied_->size(); ++i) {
    ThrowIfCancelled();
    const Batch rows = copied_->At(i);
    RowMask is_written(rows->num_rows());
    OwnValues own;
    for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
      if (is_unchanged_[copied_->FirstRowOf(i) + row]) continue;
      is_written[row] = 1;
      own.AddStart(usual_end_);
      own.AddEnd(std::nullopt);
    }
    writer.Write(kept_.Join(own.Finish(), KeepRows(rows, is_written)), 1);
  }
}

}  // namespace forage
