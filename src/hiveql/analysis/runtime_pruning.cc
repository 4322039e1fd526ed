#include "hiveql/analysis/runtime_pruning.h"

#include <fmt/format.h>

#include <charconv>
#include <string_view>

namespace forage::hiveql {
namespace {

// The test has the form of a call, so it moves through the plan as any other does.
constexpr std::string_view kKeyTestPrefix = "keys_";

void AddKeyQueries(const Predicate& predicate, std::vector<std::size_t>& numbers) {
  if (const auto test = AsKeyTest(predicate)) numbers.push_back(test->query);
  for (const Predicate& part : predicate.parts) AddKeyQueries(part, numbers);
}

}  // namespace

std::string KeyTest::ToSql() const {
  return fmt::format("{}{}({})", kKeyTestPrefix, query, operand);
}

std::optional<KeyTest> AsKeyTest(const Predicate& test) {
  if (!test.sql.starts_with(kKeyTestPrefix)) return std::nullopt;
  KeyTest result;
  const char* last = &test.sql.back();
  const char* opening = std::from_chars(&test.sql[kKeyTestPrefix.size()], last, result.query).ptr;
  result.operand.assign(opening + 1, last);
  return result;
}

std::vector<std::size_t> KeyQueriesOf(const Predicate& predicate) {
  std::vector<std::size_t> numbers;
  AddKeyQueries(predicate, numbers);
  return numbers;
}

Predicate WithoutKeyTests(const Predicate& predicate) {
  if (KeyQueriesOf(predicate).empty()) return predicate;
  return predicate.WithTests(
      [](const Predicate& test) { return AsKeyTest(test) ? Predicate() : test; });
}

}  // namespace forage::hiveql
