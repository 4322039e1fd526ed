#include "hiveql/analysis/predicate.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"

namespace forage::hiveql {
namespace {

// Putting definitions in place of columns can double a test at each subquery.
constexpr std::size_t kGrownTestBytesMax = 1 << 18;

// Joins and shared plans copy tests from side to side, and the copies would multiply.
Predicate WithoutRepeats(Predicate::Kind kind, std::vector<Predicate> parts) {
  Predicate whole{.kind = kind};
  std::set<std::string> seen;
  const auto add = [&](Predicate& part) {
    if (seen.insert(part.ToSql()).second) whole.parts.push_back(std::move(part));
  };
  for (Predicate& part : parts) {
    if (part.kind == kind) {
      std::ranges::for_each(part.parts, add);
    } else {
      add(part);
    }
  }
  if (whole.parts.size() == 1) return std::move(whole.parts.front());
  return whole;
}

}  // namespace

Predicate Predicate::Test(std::string sql) { return {.kind = Kind::kTest, .sql = std::move(sql)}; }

Predicate Predicate::All(std::vector<Predicate> parts) {
  return WithoutRepeats(Kind::kAll, std::move(parts));
}

Predicate Predicate::Any(std::vector<Predicate> parts) {
  if (std::ranges::any_of(parts, &Predicate::KnowsNothing)) return {};
  return WithoutRepeats(Kind::kAny, std::move(parts));
}

Predicate Predicate::WithTests(const std::function<Predicate(const Predicate&)>& rewrite) const {
  if (kind == Kind::kTest) {
    Predicate rewritten = rewrite(*this);
    if (rewritten.ToSql().size() > sql.size() + kGrownTestBytesMax) return {};
    return rewritten;
  }
  std::vector<Predicate> rewritten;
  rewritten.reserve(parts.size());
  for (const Predicate& part : parts) rewritten.push_back(part.WithTests(rewrite));
  return kind == Kind::kAll ? All(std::move(rewritten)) : Any(std::move(rewritten));
}

Predicate Predicate::WithColumns(const ColumnReplacer& replacer) const {
  return WithTests([&](const Predicate& test) -> Predicate {
    std::optional<std::string> replaced = ReplaceColumns(test.sql, replacer);
    if (!replaced) return {};
    if (replaced == test.sql) return test;
    Predicate result = Test(std::move(*replaced));
    const auto operand =
        test.comparison ? ReplaceColumns(test.comparison->operand, replacer) : std::nullopt;
    if (operand) result.comparison.emplace(*test.comparison).operand = *operand;
    return result;
  });
}

Predicate Predicate::Negated() const {
  if (kind == Kind::kTest) {
    Predicate test = Test("(NOT " + sql + ')');
    if (comparison) test.comparison.emplace(*comparison).is_negated = !comparison->is_negated;
    return test;
  }
  std::vector<Predicate> negated;
  std::ranges::transform(parts, std::back_inserter(negated), &Predicate::Negated);
  return kind == Kind::kAll ? Any(std::move(negated)) : All(std::move(negated));
}

std::string Predicate::ToSql() const {
  if (kind == Kind::kTest) return sql;
  std::vector<std::string> texts;
  std::ranges::transform(parts, std::back_inserter(texts), &Predicate::ToSql);
  const std::string joined = Join(texts, kind == Kind::kAll ? " AND " : " OR ");
  return parts.empty() ? "" : '(' + joined + ')';
}

}  // namespace forage::hiveql
