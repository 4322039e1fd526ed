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

Predicate Predicate::WithTests(
    const std::function<std::optional<std::string>(const std::string&)>& rewrite) const {
  if (kind == Kind::kTest) {
    auto rewritten = rewrite(sql);
    if (rewritten == sql) return *this;
    if (!rewritten || rewritten->size() > std::max(kGrownTestBytesMax, sql.size())) return {};
    return Test(std::move(*rewritten));
  }
  std::vector<Predicate> rewritten;
  rewritten.reserve(parts.size());
  for (const Predicate& part : parts) rewritten.push_back(part.WithTests(rewrite));
  return kind == Kind::kAll ? All(std::move(rewritten)) : Any(std::move(rewritten));
}

Predicate Predicate::WithColumns(const ColumnReplacer& replacer) const {
  return WithTests([&](const std::string& test) { return ReplaceColumns(test, replacer); });
}

std::string Predicate::ToSql() const {
  if (kind == Kind::kTest) return sql;
  std::vector<std::string> texts;
  std::ranges::transform(parts, std::back_inserter(texts), &Predicate::ToSql);
  const std::string joined = Join(texts, kind == Kind::kAll ? " AND " : " OR ");
  return parts.empty() ? "" : '(' + joined + ')';
}

}  // namespace forage::hiveql
