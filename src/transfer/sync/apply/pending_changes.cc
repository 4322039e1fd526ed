#include "transfer/sync/apply/pending_changes.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "base/text.h"
#include "formats/write/packed_rows.h"
#include "types/arrow_form.h"
#include "types/column_view.h"
#include "types/projection.h"

namespace forage {
namespace {

std::shared_ptr<arrow::ArrayData> NoValues(std::int64_t rows) {
  return arrow::ArrayData::Make(arrow::null(), rows, {nullptr}, rows);
}

template <typename Kind>
std::shared_ptr<arrow::ArrayData> ArrayOfKinds(const std::vector<Kind>& kinds) {
  return arrow::ArrayData::Make(arrow::uint8(), std::ssize(kinds),
                                {nullptr, arrow::Buffer::FromVector(kinds)}, 0);
}

std::shared_ptr<arrow::ArrayData> ArrayOfPositions(const std::vector<RowChanges::Span>& spans) {
  ColumnBuilder positions({TypeKind::kString});
  for (const RowChanges::Span& span : spans) {
    while (positions.size() < span.end_row) positions.AppendBytes(span.position);
  }
  return positions.Finish();
}

}  // namespace

std::vector<std::size_t> KeyPositionsOf(const ChangeTarget& target) {
  std::vector<std::size_t> positions;
  for (const std::string& name : target.key) {
    const std::optional<std::size_t> position = FindColumn(target.columns, name);
    if (!position) throw Error({.cause = "the source lacks its key's column " + Quoted(name)});
    positions.push_back(*position);
  }
  return positions;
}

Batch NullRowOf(const Schema& columns) {
  BatchBuilder row(columns);
  for (ColumnBuilder& column : row.columns()) column.AppendNull();
  return row.Finish(1);
}

std::span<const ChangeKind> PendingBatch::Kinds() const {
  return {kinds->GetValues<ChangeKind>(1), static_cast<std::size_t>(kinds->length)};
}

PendingChanges::PendingChanges(SpoolBudget& budget, const ChangeTarget& target)
    : budget_(budget), target_(target) {}

void PendingChanges::Add(const RowChanges& changes) {
  const std::int64_t count = std::ssize(changes.kinds);
  if (count == 0) return;
  Count(changes.kinds);
  PendingBatch batch{rows(), changes.rows, ArrayOfKinds(changes.kinds), NoValues(count),
                     target_.keeps_changes ? ArrayOfPositions(changes.spans) : NoValues(count)};
  if (!changes.absent.empty()) FillFromRowsBefore(changes, batch);
  AddSpans(changes.spans);
  Store(batch);
}

void PendingChanges::Truncate(std::int64_t commit_micros, const std::string& position) {
  const std::vector<RowChanges::Span> spans = {{1, commit_micros, position}};
  truncations_.push_back(rows());
  AddSpans(spans);
  Store({rows(), NullRowOf(target_.columns), ArrayOfKinds(std::vector{ChangeKind::kTruncate}),
         NoValues(1), ArrayOfPositions(spans)});
}

void PendingChanges::Count(std::span<const RowKind> kinds) {
  bool is_in_update = false;
  for (const RowKind kind : kinds) {
    if ((kind == RowKind::kUpdateAfter) !=
        std::exchange(is_in_update, kind == RowKind::kUpdateBefore))
      throw Error({.cause = "the log gave only one of an update's two rows"});
    counts_.inserts += kind == RowKind::kInsert ? 1 : 0;
    counts_.updates += kind == RowKind::kUpdateAfter ? 1 : 0;
    counts_.deletes += kind == RowKind::kDelete ? 1 : 0;
  }
  if (is_in_update) throw Error({.cause = "the log gave only one of an update's two rows"});
}

// An update's second row takes what it lacks from its first, which has at least the key.
void PendingChanges::FillFromRowsBefore(const RowChanges& changes, PendingBatch& batch) {
  const std::vector<ColumnView> columns = ViewColumns(target_.columns, *changes.rows);
  const auto lacks = [&](std::size_t column, std::int64_t row) {
    return !changes.absent[column].empty() && changes.absent[column][row] != 0;
  };
  ByteBuffer packed;
  ColumnBuilder absent({TypeKind::kBinary});
  std::string marks(columns.size(), 0);
  for (std::int64_t row = 0; row < changes.rows->num_rows(); ++row) {
    const ChangeKind kind = batch.Kinds()[row];
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::int64_t from = kind == ChangeKind::kUpdateAfter && lacks(i, row) ? row - 1 : row;
      PackValue(columns[i], from, packed);
      marks[i] = lacks(i, from) ? 1 : 0;
    }
    absent.AppendBytes(marks);
    if (marks.find('\1') != std::string::npos) NoteAbsent(kind, batch.first_row + row, marks);
  }
  BatchBuilder filled(target_.columns);
  batch.rows = filled.Finish(UnpackRows(packed.view(), filled));
  batch.absent = absent.Finish();
}

void PendingChanges::NoteAbsent(ChangeKind kind, std::int64_t row, std::string_view absent) {
  for (std::size_t i = absent.find('\1'); i != std::string::npos; i = absent.find('\1', i + 1)) {
    const std::string& name = target_.columns[i].name;
    if (kind == ChangeKind::kInsert) {
      counts_.reload_reason = "the log lacks a new row's value of " + Quoted(name);
    } else if (target_.key.empty() || HasName(target_.key, name)) {
      counts_.reload_reason = "the log lacks the value of " + Quoted(name) + " that names a row";
    }
  }
  if (kind == ChangeKind::kUpdateAfter || target_.keeps_changes)
    partial_rows_.add(static_cast<std::uint64_t>(row));
}

void PendingChanges::AddSpans(const std::vector<RowChanges::Span>& spans) {
  if (!target_.keeps_history && !target_.keeps_changes) return;
  for (const RowChanges::Span& span : spans) {
    if (transaction_ends_.empty() || span.position != last_position_) {
      transaction_ends_.emplace_back();
      commit_micros_.push_back(span.commit_micros);
      last_position_ = span.position;
    }
    transaction_ends_.back() = rows() + span.end_row;
  }
}

std::size_t PendingChanges::TransactionOf(std::int64_t row) const {
  return std::ranges::upper_bound(transaction_ends_, row) - transaction_ends_.begin();
}

void PendingChanges::Store(const PendingBatch& batch) {
  arrow::FieldVector fields = batch.rows->schema()->fields();
  arrow::ArrayDataVector columns = batch.rows->column_data();
  for (const auto& extra : {batch.kinds, batch.absent, batch.positions}) {
    fields.push_back(arrow::field("", extra->type));
    columns.push_back(extra);
  }
  spool_.Add(arrow::RecordBatch::Make(arrow::schema(std::move(fields)), batch.rows->num_rows(),
                                      std::move(columns)));
}

PendingBatch PendingChanges::At(std::size_t index) const {
  const Batch stored = spool_.At(index);
  const std::size_t width = target_.columns.size();
  const arrow::ArrayDataVector& columns = stored->column_data();
  return {spool_.FirstRowOf(index), ColumnsAt(stored, AllPositions(width)), columns[width],
          columns[width + 1], columns[width + 2]};
}

std::unique_ptr<PendingChanges> PendingChanges::WithRows(
    const std::function<Batch(const PendingBatch&)>& rows_of) const {
  auto other = std::make_unique<PendingChanges>(budget_, target_);
  other->counts_ = counts_;
  other->truncations_ = truncations_;
  other->transaction_ends_ = transaction_ends_;
  other->commit_micros_ = commit_micros_;
  for (std::size_t i = 0; i < BatchCount(); ++i) {
    PendingBatch batch = At(i);
    batch.rows = rows_of(batch);
    batch.absent = NoValues(batch.rows->num_rows());
    other->Store(batch);
  }
  return other;
}

}  // namespace forage
