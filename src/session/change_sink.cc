#include "session/change_sink.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "types/arrow_form.h"
#include "types/projection.h"
#include "types/value_format.h"
#include "warehouse/rewrite/rewrite.h"

namespace forage {

using hiveql::ChangeQuery;
using hiveql::RowAction;

ChangeSink::ChangeSink(const hiveql::ChangeRows& change, const ChangeQuery& query,
                       StoreWrite& write, const StoreContext& context)
    : change_(change),
      query_(query),
      write_(write),
      context_(context),
      writers_(write),
      waiting_(context.settings.home) {
  const std::size_t first = ChangeQuery::kFirstKeyColumn + query.key_count;
  for (std::size_t i = first; i < query.query.schema.size(); ++i) value_columns_.push_back(i);
  for (const std::vector<std::size_t>& carried : query.carried_columns) {
    std::erase_if(given_columns_.emplace_back(value_columns_), [&](std::size_t column) {
      return std::ranges::binary_search(carried, column - first);
    });
  }
}

std::unique_ptr<BatchWriter> ChangeSink::NewWriter() {
  return std::make_unique<CallbackWriter>([this](const Batch& batch, std::int64_t /*first_row*/) {
    const RowMask is_whole = Note(ViewColumns(query_.query.schema, *batch), batch->num_rows());
    const auto count = std::ranges::count(is_whole, 1);
    if (count == 0) return;
    const Batch values = ColumnsAt(batch, value_columns_);
    writers_.Write(count == batch->num_rows() ? values : KeepRows(values, is_whole));
  });
}

bool ChangeSink::WaitsForOldRow(std::size_t action) const {
  return change_.actions[action].kind == RowAction::Kind::kUpdate &&
         (!query_.carried_columns[action].empty() || write_.WritesAllUpdates());
}

RowMask ChangeSink::Note(const std::vector<ColumnView>& columns, std::int64_t rows) {
  RowMask is_whole(rows);
  const std::lock_guard lock(mutex_);
  auto file = files_.end();
  for (std::int64_t row = 0; row < rows; ++row) {
    const auto action = columns[ChangeQuery::kActionColumn].Value<std::int32_t>(row);
    if (action != ChangeQuery::kNoAction) {
      const RowAction::Kind kind = change_.actions[action].kind;
      is_whole[row] = kind != RowAction::Kind::kDelete && !WaitsForOldRow(action) ? 1 : 0;
      if (kind == RowAction::Kind::kInsert) {
        ++counts_.inserted;
        continue;
      }
    }
    const std::string_view name = columns[ChangeQuery::kFileColumn].Bytes(row);
    if (file == files_.end() || file->first != name) {
      file = files_.try_emplace(std::string(name)).first;
      file->second.by_action.resize(change_.actions.size());
    }
    const auto position = columns[ChangeQuery::kPositionColumn].Value<std::uint64_t>(row);
    if (change_.source && !file->second.matched.addChecked(position)) {
      throw MatchedTwice(columns, row);
    }
    if (action != ChangeQuery::kNoAction)
      NoteChange(columns, row, action, file->second.by_action[action]);
  }
  return is_whole;
}

void ChangeSink::NoteChange(const std::vector<ColumnView>& columns, std::int64_t row,
                            std::size_t action, ActionRows& changed) {
  const auto position = columns[ChangeQuery::kPositionColumn].Value<std::uint64_t>(row);
  changed.positions.add(position);
  ++(change_.actions[action].kind == RowAction::Kind::kDelete ? counts_.deleted : counts_.updated);
  if (!WaitsForOldRow(action)) return;
  if (!changed.waiting) changed.waiting = waiting_.NewGroup();
  waiting_.Add(*changed.waiting, position, columns, given_columns_[action], row);
}

Error ChangeSink::MatchedTwice(const std::vector<ColumnView>& columns, std::int64_t row) const {
  std::vector<std::string> terms;
  for (std::size_t i = 0; i < query_.key_count; ++i) {
    const std::size_t index = ChangeQuery::kFirstKeyColumn + i;
    const ColumnView& key = columns[index];
    const std::string text = key.IsNull(row) ? "NULL" : ScalarText(key, row);
    const bool is_quoted =
        !key.IsNull(row) && (key.type().IsText() || key.kind() == TypeKind::kBinary);
    terms.push_back(
        fmt::format("{} = {}", query_.query.schema[index].name, is_quoted ? Quoted(text) : text));
  }
  const std::string where =
      terms.empty() ? fmt::format("at position {} of {}",
                                  columns[ChangeQuery::kPositionColumn].Value<std::int64_t>(row),
                                  columns[ChangeQuery::kFileColumn].Bytes(row))
                    : "with " + Join(terms, " and ");
  std::string cause = fmt::format("more than one row of the source matches the row of {} {}",
                                  change_.target.table.table, where);
  // Hive would then corrupt the table. Scripts set it for speed, which the check here does not
  // cost.
  constexpr const char* kCheck = "hive.merge.cardinality.check";
  if (EqualsIgnoreCase(FindProperty(context_.script_settings, kCheck).value_or(""), "false"))
    cause += fmt::format(", and allowing that with {}=false is not supported", kCheck);
  return ErrorAt(change_.source.value().position, std::move(cause),
                 "keep one source row for each key, as with row_number() = 1");
}

void ChangeSink::CompleteUpdates(const std::string& file, std::size_t action,
                                 const ActionRows& changed) {
  const std::vector<std::size_t>& carried = query_.carried_columns[action];
  if (!changed.waiting) return write_.UpdateRows(file, changed.positions, carried, {});
  const auto schema = ArrowSchemaOf(ColumnsAt(query_.query.schema, value_columns_));
  RowsByPosition::Reader given(waiting_, *changed.waiting,
                               ColumnsAt(query_.query.schema, given_columns_[action]));
  write_.UpdateRows(file, changed.positions, carried, [&](const Batch& old) {
    arrow::ArrayDataVector columns = given.Next(old->num_rows())->column_data();
    for (int i = 0; i < old->num_columns(); ++i) {
      columns.insert(columns.begin() + static_cast<std::ptrdiff_t>(carried[i]),
                     old->column_data(i));
    }
    return arrow::RecordBatch::Make(schema, old->num_rows(), std::move(columns));
  });
  if (given.rows_read() != changed.positions.cardinality()) throw ChangedMeanwhile(file);
}

ChangeCounts ChangeSink::Finish() {
  std::vector<const decltype(files_)::value_type*> files;
  files.reserve(files_.size());
  for (const auto& entry : files_) files.push_back(&entry);
  // Each may hold a row group.
  constexpr std::size_t kThreadsMax = 4;
  ParallelFor(files.size(), std::min(CoreCount(), kThreadsMax), [&](std::size_t index) {
    const auto& [name, changes] = *files[index];
    RowSet removed;
    for (std::size_t action = 0; action < changes.by_action.size(); ++action) {
      const ActionRows& changed = changes.by_action[action];
      if (change_.actions[action].kind == RowAction::Kind::kUpdate &&
          !changed.positions.isEmpty()) {
        CompleteUpdates(name, action, changed);
      }
      removed |= changed.positions;
    }
    if (!removed.isEmpty()) write_.RemoveRows(name, removed);
  });
  return counts_;
}

}  // namespace forage
