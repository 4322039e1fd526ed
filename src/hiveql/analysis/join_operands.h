#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hiveql/analysis/analyzer.h"

namespace forage::hiveql {

// A join with no equality among its ANDs tests every pair of rows. So an operand that reads only
// one side becomes a column of that side, and is computed once for each row.
class JoinOperands {
 public:
  JoinOperands(Analysis& analysis, Plan& left, Plan& right)
      : analysis_(analysis), sides_{&left, &right} {}

  static bool TestsEveryPair(const Expression& on);

  // The operands of a test, with columns in their place. Nothing if none has changed.
  std::optional<std::vector<Typed>> AsColumns(const Expression& test, std::vector<Typed> operands);
  // Adds those columns to the two plans.
  void Apply() &&;

 private:
  bool MakeColumn(Typed& operand);

  Analysis& analysis_;
  std::array<Plan*, 2> sides_;
  std::array<Definitions, 2> definitions_;
  std::map<std::string, ColumnId> columns_by_sql_;
};

}  // namespace forage::hiveql
