#include "hiveql/analysis/join_operands.h"

#include <algorithm>
#include <utility>

#include "hiveql/functions/native.h"
#include "hiveql/functions/operators.h"

namespace forage::hiveql {
namespace {

// The usual kernels of a join's keys. None fails, except past a limit of size.
constexpr auto kInfallibleKernels =
    std::to_array<std::string_view>({"+",      "-",         "*",           "/",
                                     "%",      "abs",       "cast",        "ceil",
                                     "concat", "concat_ws", "date_add",    "date_sub",
                                     "div",    "floor",     "from_micros", "get_json_object",
                                     "left",   "lower",     "ltrim",       "negate",
                                     "pmod",   "right",     "round",       "rtrim",
                                     "substr", "trim",      "upper"});

bool CannotFail(const Typed& value) {
  return std::ranges::all_of(FindNativeCalls(value.sql), [](const NativeSignature& call) {
    return std::ranges::count(kInfallibleKernels, call.kernel) > 0;
  });
}

}  // namespace

bool JoinOperands::TestsEveryPair(const Expression& on) {
  if (on.kind == ExpressionKind::kAnd) return std::ranges::all_of(on.operands, TestsEveryPair);
  if (on.kind != ExpressionKind::kBinary || (on.text != "=" && on.text != "<=>")) return true;
  const auto is_literal = [](const Expression& operand) {
    return operand.kind <= ExpressionKind::kTypedString;
  };
  return std::ranges::any_of(on.operands, is_literal);
}

std::optional<std::vector<Typed>> JoinOperands::AsColumns(const Expression& test,
                                                          std::vector<Typed> operands) {
  if (test.kind == ExpressionKind::kBinary && test.text != "like") {
    if (auto converted = ComparedSides(operands[0], operands[1]); !converted.empty()) {
      operands = std::move(converted);
    }
  }
  bool has_changed = false;
  for (Typed& operand : operands) has_changed |= MakeColumn(operand);
  return has_changed ? std::optional(std::move(operands)) : std::nullopt;
}

bool JoinOperands::MakeColumn(Typed& operand) {
  // A call that may fail must stay behind the tests that guard it.
  if (!operand.deterministic || AsColumn(operand.sql) || !CannotFail(operand)) return false;
  const std::vector<ColumnId> used = MentionedColumns(operand.sql);
  for (std::size_t side = 0; side < sides_.size() && !used.empty(); ++side) {
    const auto is_on_side = [&](ColumnId column) { return sides_[side]->columns.contains(column); };
    if (!std::ranges::all_of(used, is_on_side)) continue;
    const auto [entry, is_new] = columns_by_sql_.try_emplace(operand.sql + operand.type.ToString());
    if (is_new) entry->second = analysis_.ColumnFor(operand, definitions_[side]);
    operand = analysis_.Value(entry->second);
    return true;
  }
  return false;
}

void JoinOperands::Apply() && {
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    AddColumns(*sides_[side], std::move(definitions_[side]));
  }
}

}  // namespace forage::hiveql
