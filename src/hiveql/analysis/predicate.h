#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hiveql/analysis/columns.h"
#include "types/hive_type.h"

namespace forage::hiveql {

// A test of one value against constants, in a form that bounds can answer.
struct Comparison {
  enum class Kind { kIn, kLess, kLessOrEqual, kStartsWith, kIsNull };
  // How the operand follows from its column, before it is converted to `type`. Each keeps order.
  enum class Part { kWhole, kDate, kYear };

  Kind kind = Kind::kIn;
  bool is_negated = false;          // As by NOT, so >= is a negated kLess.
  HiveType type;                    // Of the operand and the values.
  std::string operand;              // SQL.
  std::vector<std::string> values;  // SQL that names no column.
  // False if it may also hold where its test does not.
  bool is_exact = true;

  // These two are known only in a scan's predicate.
  std::size_t column = 0;
  Part part = Part::kWhole;
};

// Two values that both vary, of which `left symbol right` holds. Either may read a subquery.
struct JoinComparison {
  std::string left;    // SQL.
  std::string symbol;  // =, <, <=, > or >=.
  std::string right;   // SQL.
  HiveType type;       // Of both.
};

// What every row that matters satisfies, as ANDs and ORs of deterministic tests. It serves only
// to prune partitions and keys, so forgetting a test is always safe. The default knows nothing.
struct Predicate {
  enum class Kind { kAll, kAny, kTest };

  Kind kind = Kind::kAll;
  std::vector<Predicate> parts;
  std::string sql;
  // Of a test that holds only where two columns have the very same value.
  std::optional<std::pair<ColumnId, ColumnId>> equated;
  // Of a test that has this form.
  std::optional<Comparison> comparison;
  // Of a test that holds only where this does. It is known only at the step that has the test.
  std::optional<JoinComparison> join;
  // Of a test in a scan's predicate: the positions of the columns that it reads, ascending.
  std::vector<std::size_t> columns;

  static Predicate Test(std::string sql);
  static Predicate All(std::vector<Predicate> parts);
  // `parts` must not be empty.
  static Predicate Any(std::vector<Predicate> parts);

  bool KnowsNothing() const { return kind == Kind::kAll && parts.empty(); }

  // Puts what `rewrite` gives in place of each test.
  Predicate WithTests(const std::function<Predicate(const Predicate& test)>& rewrite) const;
  // Forgets each test of a column that has no replacement.
  Predicate WithColumns(const ColumnReplacer& replacer) const;

  // The predicate of NOT, for one that has forgotten no test.
  Predicate Negated() const;

  // Empty when it knows nothing.
  std::string ToSql() const;
};

}  // namespace forage::hiveql
