#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "base/text.h"
#include "catalog/storage_handler.h"
#include "transfer/merge/replacement.h"
#include "transfer/merge/row_condition.h"
#include "types/value_format.h"

namespace forage {
namespace {

class WhereReplacement : public Replacement {
 public:
  WhereReplacement(HeldTable& table, const std::string& text)
      : table_(table),
        text_(text),
        columns_(AllColumns(table.after())),
        condition_(table.warehouse().settings(), columns_, text),
        // A batch needs a column to have rows.
        deciding_(condition_.used_columns().empty() ? AllPositions(1) : condition_.used_columns()),
        held_condition_(table.warehouse().settings(), ColumnsAt(columns_, deciding_), text) {}

  void Admit(const Batch& batch, std::int64_t first_row) override {
    const RowMask matches = condition_.Matches(batch);
    const std::int64_t row = std::ranges::find(matches, 0) - matches.begin();
    if (row == batch->num_rows()) return;
    const std::vector<ColumnView> views = ViewColumns(columns_, *batch);
    std::vector<std::string> values;
    for (const std::size_t i : condition_.used_columns()) {
      if (columns_[i].type.IsNested()) continue;
      values.push_back(
          fmt::format("{} is {}", columns_[i].name,
                      views[i].IsNull(row) ? "NULL" : Quoted(ScalarText(views[i], row))));
    }
    throw Error({.place = RowPlace(first_row + row),
                 .cause = fmt::format(
                     "it does not match --replace-where ({}), so a second run would double it",
                     Join(values, ", ")),
                 .fix = "take only the matching rows with --where, or widen --replace-where"});
  }

  LostRows FindLostRows() override {
    const std::vector<std::size_t>& used = condition_.used_columns();
    LostRows lost;
    lost.empties_partitions = used.empty() ? IsNativeTable(table_.after())
                                           : used.front() >= table_.after().columns.size();
    std::set<std::size_t> losing;
    std::mutex mutex;
    table_.ReadFiles(table_.ListFiles(text_), deciding_, [&](const Batch& batch, std::size_t file) {
      const std::int64_t matches = std::ranges::count(held_condition_.Matches(batch), 1);
      const std::lock_guard lock(mutex);
      if (matches > 0) losing.insert(file);
      if (!lost.empties_partitions) lost.replaced_rows += matches;
      return !lost.empties_partitions || batch->num_rows() == 0;
    });
    lost.files.assign(losing.begin(), losing.end());
    return lost;
  }

  const std::vector<std::size_t>& deciding_columns() const override { return deciding_; }

  RowMask Survivors(const Batch& deciding) override {
    RowMask mask = held_condition_.Matches(deciding);
    for (std::uint8_t& mark : mask) mark ^= 1;
    return mask;
  }

 private:
  HeldTable& table_;
  std::string text_;
  Schema columns_;
  RowCondition condition_;
  std::vector<std::size_t> deciding_;
  RowCondition held_condition_;  // The same over only those columns.
};

}  // namespace

std::unique_ptr<Replacement> ReplaceWhere(HeldTable& table, const std::string& condition) {
  try {
    return std::make_unique<WhereReplacement>(table, condition);
  } catch (const Error& error) {
    error.ThrowAt("--replace-where");
  }
}

}  // namespace forage
