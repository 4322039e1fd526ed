#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "base/text.h"
#include "hiveql/syntax/parser.h"
#include "transfer/merge/replacement.h"
#include "transfer/merge/row_condition.h"
#include "transfer/query.h"
#include "types/value_format.h"

namespace forage {
namespace {

// Shows the analyzer the table's new columns, which the catalog does not have yet.
class ChangedTableResolver : public CatalogResolver {
 public:
  explicit ChangedTableResolver(const ChangingTable& table)
      : CatalogResolver(table.warehouse.catalog(), table.after.name.database),
        table_(table.after) {}

  std::optional<Table> FindTable(const TableName& /*name*/) override { return table_; }

 private:
  const Table& table_;
};

class WhereReplacement : public Replacement {
 public:
  WhereReplacement(const ChangingTable& table, const std::string& text)
      : table_(table),
        text_(text),
        columns_(AllColumns(table.after)),
        condition_(table.warehouse.settings(), columns_, text),
        // A batch needs a column to have rows.
        deciding_(condition_.used_columns().empty() ? AllPositions(1) : condition_.used_columns()),
        held_condition_(table.warehouse.settings(), ColumnsAt(columns_, deciding_), text) {}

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

  Removal FindRemoval() override {
    const std::vector<std::size_t>& used = condition_.used_columns();
    const bool takes_partitions_whole = used.empty() || used.front() >= table_.after.columns.size();
    const std::vector<HeldFile> files = ListHeldFiles(table_, Candidates());
    Removal removal;
    std::set<std::size_t> losing;
    std::mutex mutex;
    HeldRows(table_, files, deciding_).ReadAll([&](const Batch& batch, std::size_t file) {
      const std::int64_t matches = std::ranges::count(held_condition_.Matches(batch), 1);
      const std::lock_guard lock(mutex);
      if (matches > 0) losing.insert(file);
      if (!takes_partitions_whole) removal.replaced_rows += matches;
      return !takes_partitions_whole || batch->num_rows() == 0;
    });
    for (const std::size_t file : losing) {
      if (takes_partitions_whole) {
        removal.partitions.insert(files[file].partition);
      } else {
        removal.files.push_back(files[file]);
      }
    }
    return removal;
  }

  const std::vector<std::size_t>& deciding_columns() const override { return deciding_; }

  RowMask Survivors(const Batch& deciding) override {
    RowMask mask = held_condition_.Matches(deciding);
    for (std::uint8_t& mark : mask) mark ^= 1;
    return mask;
  }

 private:
  std::vector<std::size_t> Candidates() const {
    std::vector<std::size_t> all = AllPositions(table_.partitions.size());
    if (table_.after.partition_columns.empty() || all.empty()) return all;
    // The text has been parsed as one expression, so it cannot reach outside its parentheses.
    const hiveql::Query query = hiveql::ParseQueryText(
        {.text = fmt::format("SELECT 1 FROM `{}` WHERE (\n{}\n)", table_.after.name.table, text_)});
    ChangedTableResolver resolver(table_);
    Warehouse& warehouse = table_.warehouse;
    std::set<std::vector<std::string>> matching;
    for (Partition& partition :
         Engine(warehouse.settings(), warehouse.files(), warehouse.catalog())
             .MatchingPartitions(TranslateQuery(query, resolver).scans.at(0))) {
      matching.insert(std::move(partition.values));
    }
    std::erase_if(all,
                  [&](std::size_t i) {  // Pruning takes the marker of NULL for text.
                    const std::vector<std::string>& values = table_.partitions[i].values;
                    return !matching.contains(values) &&
                           std::ranges::count(values, kDefaultPartitionValue) == 0;
                  });
    return all;
  }

  const ChangingTable& table_;
  std::string text_;
  Schema columns_;
  RowCondition condition_;
  std::vector<std::size_t> deciding_;
  RowCondition held_condition_;  // The same over only those columns.
};

}  // namespace

std::unique_ptr<Replacement> ReplaceWhere(const ChangingTable& table,
                                          const std::string& condition) {
  try {
    return std::make_unique<WhereReplacement>(table, condition);
  } catch (const Error& error) {
    error.ThrowAt("--replace-where");
  }
}

}  // namespace forage
