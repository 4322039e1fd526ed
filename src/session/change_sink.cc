#include "session/change_sink.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "types/projection.h"
#include "types/row_filter.h"
#include "types/value_format.h"

namespace forage {

using hiveql::ChangeQuery;
using hiveql::RowAction;

ChangeSink::ChangeSink(const hiveql::ChangeRows& change, const ChangeQuery& query,
                       StoreWrite& write)
    : change_(change), query_(query), write_(write) {
  for (std::size_t i = ChangeQuery::kFirstKeyColumn + query.key_count;
       i < query.query.schema.size(); ++i) {
    value_columns_.push_back(i);
  }
}

std::unique_ptr<BatchWriter> ChangeSink::NewWriter() {
  const std::shared_ptr<BatchWriter> writer = write_.NewWriter();
  return std::make_unique<CallbackWriter>(
      [this, writer](const Batch& batch, std::int64_t first_row) {
        if (const Batch rows = Take(batch)) writer->Write(rows, first_row);
      });
}

Batch ChangeSink::Take(const Batch& batch) {
  const std::vector<ColumnView> columns = ViewColumns(query_.query.schema, *batch);
  RowMask is_new(batch->num_rows());
  std::unique_lock lock(mutex_);
  auto file = files_.end();
  for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
    const auto action = columns[ChangeQuery::kActionColumn].Value<std::int32_t>(row);
    if (action != ChangeQuery::kNoAction) {
      const RowAction::Kind kind = change_.actions[action].kind;
      is_new[row] = kind == RowAction::Kind::kDelete ? 0 : 1;
      if (kind == RowAction::Kind::kInsert) {
        ++counts_.inserted;
        continue;
      }
      ++(kind == RowAction::Kind::kDelete ? counts_.deleted : counts_.updated);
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
    if (action != ChangeQuery::kNoAction) file->second.by_action[action].add(position);
  }
  lock.unlock();

  const auto count = std::ranges::count(is_new, 1);
  if (count == 0) return nullptr;
  const Batch values = ColumnsAt(batch, value_columns_);
  return count == batch->num_rows() ? values : KeepRows(values, is_new);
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
  return ErrorAt(change_.source.value().position,
                 fmt::format("more than one row of the source matches the row of {} {}",
                             change_.target.table.table, where),
                 "keep one source row for each key, as with row_number() = 1");
}

ChangeCounts ChangeSink::Finish() {
  std::vector<const decltype(files_)::value_type*> files;
  files.reserve(files_.size());
  for (const auto& entry : files_) files.push_back(&entry);
  // A check may hold a row group.
  constexpr std::size_t kThreadsMax = 4;
  ParallelFor(files.size(), std::min(CoreCount(), kThreadsMax), [&](std::size_t index) {
    const auto& [name, changes] = *files[index];
    RowSet removed;
    for (std::size_t action = 0; action < changes.by_action.size(); ++action) {
      const RowSet& rows = changes.by_action[action];
      if (change_.actions[action].kind == RowAction::Kind::kUpdate && !rows.isEmpty()) {
        write_.CheckCarriedValues(name, rows, query_.carried_columns[action]);
      }
      removed |= rows;
    }
    if (!removed.isEmpty()) write_.RemoveRows(name, removed);
  });
  return counts_;
}

}  // namespace forage
