#include "engine/key_filter.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/stages.h"
#include "hiveql/functions/typed.h"
#include "types/column_view.h"

namespace forage::engine {
namespace {

using hiveql::Comparison;
using hiveql::Predicate;

// Each is a subquery for DuckDB to plan, however small its table is.
constexpr std::size_t kKeyQueriesPerTestMax = 8;
constexpr std::size_t kNestedKeyQueriesMax = 3;
// More keys count as the range from the least to the greatest.
constexpr std::int64_t kListedKeysMax = 1000;

// The key that lets the most values pass under <, <=, > or >=.
std::string LoosestKeySql(std::string_view symbol, const std::string& keys) {
  return fmt::format("SELECT {}(key) AS key FROM ({})", symbol.starts_with('<') ? "max" : "min",
                     keys);
}

// SQL for each key of a SELECT. DuckDB's text of a value always casts back to that value.
std::vector<std::string> Constants(DuckDb& duckdb, const std::string& keys, const HiveType& type) {
  const Schema text = {{"key", {TypeKind::kString}}};
  duckdb.Prepare(fmt::format("SELECT DISTINCT key FROM ({}) WHERE key IS NOT NULL LIMIT {}", keys,
                             kListedKeysMax + 1),
                 text);
  duckdb.Start();
  const Batch batch = duckdb.All();
  const ColumnView values = ViewColumns(text, *batch)[0];
  std::vector<std::string> constants;
  constants.reserve(batch->num_rows());
  for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
    constants.push_back(fmt::format("{}::{}", hiveql::QuoteString(values.Bytes(row)),
                                    hiveql::DuckDbTypeName(type)));
  }
  if (constants.empty()) constants.push_back(hiveql::NullLiteral(type).sql);
  return constants;
}

// The key test, as `operand symbol values`.
Predicate ComparedWith(Predicate test, std::string_view symbol, std::vector<std::string> values) {
  Comparison& comparison = test.comparison.value();
  test.sql = fmt::format("({} {} ({}))", comparison.operand, symbol, Join(values, ", "));
  comparison.values = std::move(values);
  comparison.is_negated = symbol.starts_with('>');
  if (symbol == "<" || symbol == ">=") comparison.kind = Comparison::Kind::kLess;
  if (symbol == "<=" || symbol == ">") comparison.kind = Comparison::Kind::kLessOrEqual;
  return test;
}

Predicate ConstantTest(DuckDb& duckdb, const Predicate& test, const hiveql::KeyQuery& query,
                       const std::string& keys) {
  const auto bounded = [&](std::string_view symbol) {
    const std::string bound = LoosestKeySql(symbol, keys);
    return ComparedWith(test, symbol, Constants(duckdb, bound, query.type));
  };
  if (query.symbol != "=") return bounded(query.symbol);
  std::vector<std::string> values = Constants(duckdb, keys, query.type);
  if (std::ssize(values) <= kListedKeysMax) return ComparedWith(test, "IN", std::move(values));
  return Predicate::All({bounded(">="), bounded("<=")});
}

}  // namespace

KeyFilter::KeyFilter(const hiveql::TranslatedQuery& query,
                     const std::map<std::size_t, QueryInput*>& inputs, const Predicate& predicate,
                     Budget budget)
    : query_(query), inputs_(inputs), predicate_(predicate) {
  std::vector<std::pair<std::size_t, Keys>> candidates;
  for (const std::size_t number : hiveql::KeyQueriesOf(predicate)) {
    if (!query.key_queries[number]) continue;
    const bool is_scalar = query.key_queries[number]->is_scalar;
    if (auto keys = Write(number, is_scalar ? budget.for_scalar : budget.for_all, {}))
      candidates.emplace_back(number, *std::move(keys));
  }
  std::ranges::stable_sort(candidates, {}, [](const auto& each) { return each.second.cost; });
  for (auto& [number, keys] : candidates) {
    const bool is_scalar = query.key_queries[number]->is_scalar;
    if (chosen_.size() == kKeyQueriesPerTestMax || chosen_.contains(number) ||
        cost_ + keys.cost > (is_scalar ? budget.for_scalar : budget.for_all)) {
      continue;
    }
    cost_ += keys.cost;
    for (const std::size_t scan : keys.scans) sources_.insert(inputs.at(scan));
    chosen_.emplace(number, std::move(keys));
  }
}

std::optional<KeyFilter::Keys> KeyFilter::Write(std::size_t number, std::int64_t cost_max,
                                                std::vector<std::size_t> enclosing) const {
  const hiveql::KeyQuery* query = query_.key_queries[number].get();
  if (query == nullptr) return std::nullopt;
  Keys keys;
  for (const hiveql::KeyQuery::Part& part : query->parts) {
    for (const auto& [scan, count] : hiveql::CountMentions(part.from, hiveql::kScanPrefix)) {
      const auto input = inputs_.find(scan);
      if (input == inputs_.end()) return std::nullopt;
      keys.scans.insert(scan);
      keys.cost += input->second->ReadCost();
    }
  }
  if (keys.cost > cost_max) return std::nullopt;

  // The source's own key tests narrow it, as when a subquery picks the month of a date table.
  enclosing.push_back(number);
  std::vector<std::string> selects;
  for (const hiveql::KeyQuery::Part& part : query->parts) {
    std::map<std::size_t, Keys> nested;
    for (const std::size_t inner : hiveql::KeyQueriesOf(part.where)) {
      if (enclosing.size() > kNestedKeyQueriesMax || nested.size() == kNestedKeyQueriesMax) break;
      if (nested.contains(inner) || std::ranges::count(enclosing, inner) > 0) continue;
      auto found = Write(inner, cost_max - keys.cost, enclosing);
      // A table that is equal to itself narrows nothing.
      if (!found || (!found->scans.empty() && std::ranges::includes(keys.scans, found->scans)))
        continue;
      keys.cost += found->cost;
      keys.scans.insert(found->scans.begin(), found->scans.end());
      nested.emplace(inner, *std::move(found));
    }
    selects.push_back(fmt::format("SELECT {} AS key FROM {} WHERE {}", part.value, part.from,
                                  SqlWith(part.where, nested)));
  }
  keys.select = Join(selects, " UNION ALL ");
  return keys;
}

std::string KeyFilter::SqlWith(const Predicate& predicate,
                               const std::map<std::size_t, Keys>& keys) const {
  const Predicate answered = predicate.WithTests([&](const Predicate& test) {
    const auto key_test = hiveql::AsKeyTest(test);
    if (!key_test) return test;
    const auto found = keys.find(key_test->query);
    if (found == keys.end()) return Predicate();
    const std::string& symbol = query_.key_queries[key_test->query]->symbol;
    const std::string& select = found->second.select;
    if (symbol == "=")
      return Predicate::Test(fmt::format("({} IN ({}))", key_test->operand, select));
    return Predicate::Test(
        fmt::format("({} {} ({}))", key_test->operand, symbol, LoosestKeySql(symbol, select)));
  });
  return answered.KnowsNothing() ? "TRUE" : answered.ToSql();
}

std::string KeyFilter::Sql() const { return SqlWith(predicate_, chosen_); }

Predicate KeyFilter::WithConstants(DuckDb& duckdb) const {
  return predicate_.WithTests([&](const Predicate& test) {
    const auto key_test = hiveql::AsKeyTest(test);
    if (!key_test) return test;
    const auto found = chosen_.find(key_test->query);
    if (found == chosen_.end()) return Predicate();
    return ConstantTest(duckdb, test, *query_.key_queries[key_test->query], found->second.select);
  });
}

}  // namespace forage::engine
