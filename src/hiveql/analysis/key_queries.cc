#include "hiveql/analysis/key_queries.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "hiveql/analysis/comparisons.h"
#include "hiveql/analysis/pruning.h"

namespace forage::hiveql {
namespace {

// Each key test may be copied to every scan.
constexpr std::size_t kKeyQueriesMax = 512;

Predicate IfItHasKeyTests(Predicate predicate) {
  return KeyQueriesOf(predicate).empty() ? Predicate() : std::move(predicate);
}

}  // namespace

void KeyQueries::AddWritten(const Plan& plan, const std::string& from, ColumnSet columns,
                            Predicate predicate) {
  const auto* select = std::get_if<SelectStep>(&plan.step);
  const bool is_origin = select != nullptr
                             ? select->role == SelectStep::Role::kGroup || select->limit
                             : plan.inputs.empty();
  if (is_origin && from.size() <= kKeySqlBytesMax)
    written_.origins[&plan] = {from, std::move(columns), std::move(predicate)};
}

Predicate KeyQueries::WithKeyTests(const Predicate& condition, const Plan& plan) {
  return condition.WithTests([&](const Predicate& test) {
    if (!test.join) return test;
    return Predicate::All(
        {test, NewKeyTest(*test.join, plan), NewKeyTest(Mirrored(*test.join), plan)});
  });
}

Predicate KeyQueries::NewKeyTest(const JoinComparison& comparison, const Plan& plan) {
  const auto input_of = [&](const std::string& sql) -> const Plan* {
    const auto found = std::ranges::find_if(
        plan.inputs, [&](const Plan& input) { return UsesOnly(sql, input.columns); });
    return found == plan.inputs.end() ? nullptr : &*found;
  };
  std::string operand = comparison.left;
  if (entries_.size() == kKeyQueriesMax || input_of(operand) == nullptr) return {};
  // A subquery names a column of this query in parentheses.
  const std::string column = ColumnSql(MentionedColumns(operand).front());
  if (operand == '(' + column + ')') operand = column;

  Predicate test = Predicate::Test(KeyTest{entries_.size(), operand}.ToSql());
  test.comparison = {.type = comparison.type, .operand = operand};
  entries_.push_back({{comparison.right, input_of(comparison.right), written_.subqueries.size()},
                      {.symbol = comparison.symbol, .type = comparison.type}});
  return test;
}

std::vector<std::shared_ptr<const KeyQuery>> KeyQueries::Finish(
    const std::vector<QueryScan>& scans, const std::vector<HiveType>& types,
    const std::function<std::string(const std::string&)>& with_shared) const {
  std::vector<std::size_t> wanted;
  const auto want = [&](const Predicate& predicate) {
    std::ranges::copy(KeyQueriesOf(predicate), std::back_inserter(wanted));
  };
  for (const QueryScan& scan : scans) {
    if (!scan.runtime_pruning) continue;
    want(scan.runtime_pruning->partitions);
    want(scan.runtime_pruning->rows);
  }
  std::vector<std::shared_ptr<const KeyQuery>> queries(entries_.size());
  std::vector<bool> is_traced(entries_.size());
  while (!wanted.empty()) {
    const std::size_t number = wanted.back();
    wanted.pop_back();
    if (is_traced[number]) continue;
    is_traced[number] = true;
    KeyQuery query = entries_[number].query;
    if (!TraceKeys(written_, types, entries_[number].source, query)) continue;
    for (KeyQuery::Part& part : query.parts) {
      part.from = '(' + with_shared("SELECT * FROM " + part.from) + ')';
      want(part.where);
    }
    queries[number] = std::make_shared<const KeyQuery>(std::move(query));
  }
  return queries;
}

std::shared_ptr<const RuntimePruning> PruningByKeys(const ScanStep& scan, const Predicate& above) {
  if (KeyQueriesOf(above).empty()) return nullptr;
  // Bounds can answer only a test of a stored column itself.
  const Predicate rows = RowPredicate(scan, above).WithTests([](const Predicate& test) {
    return AsKeyTest(test) && !test.comparison ? Predicate() : test;
  });
  RuntimePruning pruning{IfItHasKeyTests(PartitionPredicate(scan, above)), IfItHasKeyTests(rows)};
  if (pruning.partitions.KnowsNothing() && pruning.rows.KnowsNothing()) return nullptr;
  return std::make_shared<const RuntimePruning>(std::move(pruning));
}

std::shared_ptr<const RuntimePruning> PruningToExtreme(const Plan& plan) {
  const auto& select = std::get<SelectStep>(plan.step);
  const auto* scan = std::get_if<ScanStep>(&plan.inputs.front().step);
  if (scan == nullptr || select.role != SelectStep::Role::kGroup || !select.group_by.empty() ||
      select.definitions.size() != 1) {
    return nullptr;
  }
  const std::size_t first = scan->table.columns.size();
  const auto keys = std::span(scan->columns).subspan(first, scan->table.partition_columns.size());
  // Then the partition predicate is all of the condition, so each row that is read counts.
  const bool tests_only_keys =
      select.where.is_deterministic && UsesOnly(select.where.sql, {keys.begin(), keys.end()});
  if (!select.where.sql.empty() && !tests_only_keys) return nullptr;
  const Typed& aggregate = select.definitions.begin()->second;
  for (std::size_t i = 0; i < keys.size() && !aggregate.type.IsFloating(); ++i) {
    const bool is_max = aggregate.sql == fmt::format("(max({}))", ColumnSql(keys[i]));
    if (!is_max && aggregate.sql != fmt::format("(min({}))", ColumnSql(keys[i]))) continue;
    return std::make_shared<const RuntimePruning>(
        RuntimePruning{.first_partition_by =
                           SortKeySql(PositionalName(first + i), is_max, /*nulls_first=*/false)});
  }
  return nullptr;
}

}  // namespace forage::hiveql
