#include "transfer/merge/backfill.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include <atomic>

#include "base/text.h"
#include "transfer/merge/source_columns.h"
#include "transfer/merge/values_by_key.h"

namespace forage {
namespace {

// Empty if an old row can be found in the source only by all of its values.
std::vector<std::string> BackfillKey(const ImportRequest& request, const MergeSource& from) {
  if (!request.key.empty()) return request.key;
  // The source of a plain append may be emptied between runs, and use its keys again.
  const bool is_mirrored = request.increment || !request.replace_where.empty();
  return is_mirrored ? KeyWithShard(from.input, from.shard_column) : std::vector<std::string>();
}

}  // namespace

std::function<Batch(const Batch&)> ReadBackfill(const HeldTable& table,
                                                const ImportRequest& request,
                                                const MergeSource& from, const Schema& source,
                                                const std::vector<std::string>& gained) {
  const Schema columns = AllColumns(table.after());
  std::vector<std::size_t> filled;
  filled.reserve(gained.size());
  for (const std::string& name : gained) filled.push_back(*FindColumn(columns, name));
  std::vector<std::size_t> shared;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (FindColumn(source, columns[i].name) && std::ranges::count(filled, i) == 0)
      shared.push_back(i);
  }
  const std::vector<std::string> key_names = BackfillKey(request, from);
  std::vector<std::size_t> key = shared;
  std::erase_if(key, [&](std::size_t i) { return !HasName(key_names, columns[i].name); });
  const bool has_key = !key.empty() && key.size() == key_names.size();
  if (!has_key) key = shared;
  if (key.empty()) return {};

  std::vector<std::size_t> read = key;
  read.insert(read.end(), filled.begin(), filled.end());
  std::vector<std::size_t> values_in_read = AllPositions(read.size());
  values_in_read.erase(values_in_read.begin(), values_in_read.begin() + std::ssize(key));
  const Schema wanted = ColumnsAt(columns, read);
  const auto values =
      std::make_shared<ValuesByKey>(table.warehouse().settings().home, ColumnsAt(columns, filled));
  std::atomic<bool> has_values = false;
  Reread reread;
  // Earlier runs may have had other filters, unless a bookmark ties them to this one.
  reread.ignores_filter = !request.increment;
  // With no key, equal rows take their values in turn, and so need the NULLs too.
  if (has_key) reread.not_all_null = gained;
  from.ReadColumns(wanted, reread, [&](const Batch& batch) {
    values->Add(DigestColumns(wanted, AllPositions(key.size()), batch),
                ColumnsAt(batch, values_in_read));
    for (const std::size_t i : values_in_read) {
      if (batch->column_data()[i]->GetNullCount() < batch->num_rows()) has_values = true;
    }
  });
  if (!has_values) return {};
  values->Seal();
  return [=](const Batch& batch) {
    return values->FillNulls(batch, filled, DigestColumns(columns, key, batch));
  };
}

}  // namespace forage
