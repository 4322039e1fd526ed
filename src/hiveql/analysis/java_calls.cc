#include "hiveql/analysis/java_calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "hiveql/analysis/fallible_calls.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/operators.h"
#include "hiveql/functions/rule.h"

namespace forage::hiveql {
namespace {

struct JavaUse {
  std::shared_ptr<const JavaCall> call;
  std::string kernel;
  std::vector<Typed> passed;
};

JavaUse UseJava(Analysis& analysis, const JavaFunction& function, const Expression& call,
                JavaCallRequest request) {
  request.has_star =
      std::ranges::count(call.operands, ExpressionKind::kStar, &Expression::kind) > 0;
  JavaUse use{.call = function.Bind(request)};
  analysis.java_calls().push_back(use.call);
  use.kernel = use.call->kernel;
  // DuckDB may compute two equal calls once only if they keep no state.
  if (!use.call->is_deterministic || use.call->needs_one_thread ||
      function.kind == FunctionKind::kAggregate) {
    use.kernel += fmt::format(" {}", analysis.java_calls().size());
  }
  for (const std::size_t index : use.call->passed) use.passed.push_back(request.arguments[index]);
  return use;
}

void MarkAsFallible(std::vector<Typed>& passed) {
  if (auto mark = FallibleMark(passed)) passed.push_back(*std::move(mark));
}

Typed ResultOf(const JavaUse& use) {
  Typed result = CallNative(use.kernel, use.passed, use.call->result);
  result.deterministic &= use.call->is_deterministic && !use.call->needs_one_thread;
  return result;
}

// The two arguments that tell a table function where its input ends.
std::vector<Typed> MarkEndOfInput(Analysis& analysis, Plan& plan, bool is_lateral) {
  const HiveType boolean{TypeKind::kBoolean};
  Typed is_real = BooleanLiteral(true);
  if (!is_lateral) {  // An empty input gets one row, on which the function is closed.
    Definitions marks;
    const ColumnId mark = analysis.ColumnFor(is_real, marks);
    AddColumns(plan, std::move(marks));
    AddJoin(plan, Plan(), {.kind = JoinKind::kRight});
    is_real = {fmt::format("({} IS NOT NULL)", ColumnSql(mark)), boolean};
  }
  // lead() would not have to wait for all rows, but DuckDB repeats rows under it after a union.
  Definitions windows;
  const ColumnId is_last = analysis.ColumnFor(
      {"(count(*) OVER (ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) = 1)", boolean}, windows);
  // As in Hive, a WHERE above a LATERAL VIEW still prunes partitions.
  AddWindows(plan, std::move(windows), plan.columns, {});
  return {is_real, analysis.Value(is_last)};
}

}  // namespace

std::shared_ptr<const JavaFunction> FindCalledJava(Analysis& analysis, const Expression& call) {
  if (analysis.resolver() == nullptr) return nullptr;
  const std::size_t dot = call.text.find('.');
  const std::string database = dot == std::string::npos ? "" : call.text.substr(0, dot);
  auto function = Located(call.position, [&] {
    return analysis.resolver()->FindJavaFunction(database, call.text.substr(dot + 1));
  });
  if (function && database.empty() && !function->database.empty()) {
    analysis.edits().push_back(
        {call.position, call.position.offset, QuoteName(function->database) + '.'});
  }
  return function;
}

bool IsReflection(const Expression& call) {
  return call.text == "reflect" || call.text == "java_method";
}

Typed CallAnyScalar(Analysis& analysis, const Expression& call, const std::vector<Typed>& arguments,
                    bool is_sorted) {
  auto function = FindCalledJava(analysis, call);
  if (!function) {
    try {
      return CallScalar(call.text, arguments);
    } catch (const Error&) {
      // The built-in rule of reflect knows only a few methods, and refuses the others.
      if (analysis.resolver() != nullptr)
        function = analysis.resolver()->FindJavaFunction(std::string(kHivesOwnDatabase), call.text);
      if (!function) throw;
    }
  }
  JavaUse use =
      UseJava(analysis, *function, call, {.arguments = arguments, .follows_sort = is_sorted});
  MarkAsFallible(use.passed);
  return ResultOf(use);
}

Typed CallAnyAggregate(Analysis& analysis, const Expression& call,
                       const std::vector<Typed>& arguments, const AggregateOptions& options) {
  const auto function = FindCalledJava(analysis, call);
  if (!function) return CallAggregate(call.text, arguments, options);
  const bool merges =
      ToLower(analysis.resolver()->FindSetting("hive.map.aggr").value_or("")) != "false";
  const bool is_sorted = !options.row_order.empty();
  const bool takes_whole_groups = options.distinct || options.over || is_sorted || !merges;
  JavaUse use = UseJava(analysis, *function, call,
                        {.arguments = arguments,
                         .is_distinct = options.distinct,
                         .is_window = options.over.has_value(),
                         .takes_whole_groups = takes_whole_groups});
  if (use.passed.empty()) use.passed.push_back(BooleanLiteral(true));  // It stands for the row.
  const RuleCall rule{.aggregate = options};
  if (!takes_whole_groups) {
    // In brackets a literal keeps its type, which DuckDB needs to find an aggregate.
    for (Typed& passed : use.passed) passed.sql = '(' + passed.sql + ')';
    Typed result = ResultOf(use);
    result.sql = '(' + result.sql + rule.OverClause() + ')';
    return result;
  }
  const Typed row = MakeStruct(NumberedFieldNames("col", 1, use.passed.size()), use.passed);
  const std::string order = is_sorted && !options.distinct ? " ORDER BY " + options.row_order : "";
  use.passed = {
      Composed(rule.Aggregated("list", row.sql + order), HiveType::Array(row.type), {row})};
  return ResultOf(use);
}

TableCall CallAnyTableFunction(Analysis& analysis, Relation& input, const LateralView& view,
                               const std::vector<Typed>& arguments, bool is_lateral) {
  const auto function = FindCalledJava(analysis, view.call);
  if (!function) return CallTableFunction(view.call.text, arguments, view.outer);
  JavaUse use = UseJava(
      analysis, *function, view.call,
      {.arguments = arguments, .is_outer = view.outer, .follows_sort = !input.order.empty()});
  if (use.call->may_forward_on_close) {
    std::ranges::move(MarkEndOfInput(analysis, input.plan, is_lateral),
                      std::back_inserter(use.passed));
  } else {
    MarkAsFallible(use.passed);
  }
  TableCall rows{.rows = ResultOf(use)};
  const HiveType& row = use.call->result.children[0];
  for (std::size_t i = 0; i < row.children.size(); ++i)
    rows.columns.push_back({row.field_names[i], row.children[i]});
  return rows;
}

Typed ConnectInOrder(const std::vector<Typed>& operands, bool is_and) {
  Typed result = is_and ? And(operands) : Or(operands);
  const auto is_java = [](const NativeSignature& call) {
    return call.kernel.starts_with(kJavaKernelPrefix);
  };
  // The operands are repeated, so without a limit each level of nesting would double the SQL.
  constexpr std::size_t kRepeatedBytesMax = 64 << 10;
  if (!result.deterministic || result.sql.size() > kRepeatedBytesMax) return result;
  if (!HasFallibleMark(result.sql) && std::ranges::none_of(FindNativeCalls(result.sql), is_java))
    return result;
  std::string branches;
  for (const Typed& operand : std::span(operands).first(operands.size() - 1)) {
    branches +=
        fmt::format(" WHEN {}{} THEN {}", is_and ? "NOT " : "", Condition(operand).sql, !is_and);
  }
  result.sql = fmt::format("(CASE{} ELSE {} END)", branches, result.sql);
  return result;
}

void AddFilterOfSorted(Analysis& analysis, Plan& plan, const BoundCondition& where) {
  // DuckDB would move a plain filter below the sort, but leaves one on a column that keeps state.
  Definitions verdict;
  const ColumnId passes =
      analysis.ColumnFor({.sql = fmt::format("(CASE WHEN {} THEN TRUE END)", where.sql),
                          .type = {TypeKind::kBoolean},
                          .deterministic = false},
                         verdict);
  AddColumns(plan, std::move(verdict));
  AddFilter(plan, {.sql = ColumnSql(passes)});
}

}  // namespace forage::hiveql
