#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/functions.h"
#include "hiveql/functions/narrow.h"

namespace forage::hiveql {
namespace {

// A window's parts, each its own or that of a named window it builds on.
struct WindowParts {
  const std::vector<Expression>* partition_by = nullptr;
  const std::vector<SortKey>* order_by = nullptr;
  std::optional<Frame> frame;
};

WindowParts ResolveWindow(const Window& window, const std::vector<NamedWindow>& named) {
  WindowParts parts{&window.partition_by, &window.order_by, window.frame};
  std::size_t steps = 0;
  for (const Window* user = &window; !user->base.empty();) {
    const auto base = std::ranges::find(named, user->base, &NamedWindow::name);
    if (base == named.end()) {
      throw ErrorAt(user->position, "there is no window " + Quoted(user->base),
                    "define it in a WINDOW clause");
    }
    if (++steps > named.size()) throw ErrorAt(user->position, "this window builds on itself");
    user = &base->window;
    if (parts.partition_by->empty()) parts.partition_by = &user->partition_by;
    if (parts.order_by->empty()) parts.order_by = &user->order_by;
    if (!parts.frame) parts.frame = user->frame;
  }
  return parts;
}

bool HasAmount(const FrameBound& bound) {
  return bound.kind == FrameBound::Kind::kPreceding || bound.kind == FrameBound::Kind::kFollowing;
}

// `zeros` scales the amount to the sort key's unit.
std::string FrameBoundSql(const FrameBound& bound, std::string_view zeros) {
  using enum FrameBound::Kind;
  if (bound.kind == kCurrentRow) return "CURRENT ROW";
  const std::string distance =
      HasAmount(bound) ? fmt::format("{}{}", bound.amount, zeros) : "UNBOUNDED";
  return distance + (bound.kind < kCurrentRow ? " PRECEDING" : " FOLLOWING");
}

// The sort key of a RANGE frame, in a type where adding the amount cannot overflow.
Typed RangeKey(const Typed& key) {
  if (key.type.IsInteger()) return {fmt::format("CAST({} AS HUGEINT)", key.sql), key.type};
  if (key.type.kind == TypeKind::kDate) {
    return {fmt::format("({} - DATE '1970-01-01')", key.sql), key.type};
  }
  if (key.type.IsNumeric() || key.type.kind == TypeKind::kTimestamp) return key;
  throw Error({.cause = "RANGE with a distance cannot measure a " + key.type.ToString(),
               .fix = "sort by a number, a date or a timestamp, or use ROWS"});
}

// With no ORDER BY these see all rows as tied, whatever order the rows come in.
bool RanksByPeers(std::string_view function) {
  return function.ends_with("rank") || function == "cume_dist";
}

}  // namespace

std::vector<Typed> Binder::BindArguments(const Expression& call) {
  std::vector<Typed> arguments;
  for (const Expression& operand : call.operands) {
    if (operand.kind != ExpressionKind::kStar) {
      arguments.push_back(Bind(operand));
    } else if (call.text != "count" || !operand.text.empty() || call.distinct ||
               call.operands.size() > 1) {
      for (const NamedColumn& column : clause_.scope->Expand(operand)) {
        arguments.push_back(BindColumn(column, operand.position));
      }
    }
  }
  if (call.text == "count" && call.operands.empty()) {
    throw Error({.cause = "count() needs an argument", .fix = "write count(*)"});
  }
  return arguments;
}

Typed Binder::BindCall(const Expression& call) {
  if (call.text == "grouping") return BindGroupingCall(call);
  const auto kind = FindFunction(call.text);
  if (kind == FunctionKind::kTable) {
    throw Error({.cause = call.text + "() makes rows, so it must be alone in the select list",
                 .fix = "use LATERAL VIEW to put other columns beside it"});
  }
  if (kind == FunctionKind::kAggregate || kind == FunctionKind::kWindow) {
    if (call.window) return BindWindowCall(call);
    if (kind == FunctionKind::kAggregate) return BindAggregate(call);
    throw Error({.cause = call.text + "() needs an OVER clause"});
  }
  if (kind && (call.window || call.distinct)) {
    throw Error({.cause = fmt::format("{}() is not an aggregate, so it takes no {}", call.text,
                                      call.window ? "OVER" : "DISTINCT")});
  }
  // An unknown function is a better first complaint than any about its arguments.
  return CallScalar(call.text, kind ? BindArguments(call) : std::vector<Typed>(),
                    {.database = analysis_.resolver() ? analysis_.resolver()->CurrentDatabase()
                                                      : surroundings_.database});
}

Typed Binder::BindAggregate(const Expression& call) {
  if (!clause_.grouping || clause_.follows_distinct) {
    throw Error(
        {.cause = fmt::format("the aggregate {}() is not allowed in {}", call.text, clause_.name),
         .fix = clause_.name == "WHERE" ? "test it in HAVING" : ""});
  }
  const auto arguments =
      With({.name = "another aggregate", .scope = clause_.scope}).BindArguments(call);
  AggregateOptions options{.distinct = call.distinct};
  if (clause_.row_order) options.row_order = OrderSql(*clause_.row_order);
  return clause_.grouping->AddAggregate(CallAggregate(call.text, arguments, options));
}

Typed Binder::BindGroupingCall(const Expression& call) {
  if (!clause_.grouping || clause_.follows_distinct || call.operands.empty()) {
    throw Error({.cause = "grouping() takes keys of GROUP BY, in SELECT, HAVING or ORDER BY"});
  }
  std::vector<ColumnId> keys;
  for (const Expression& operand : call.operands) {
    const auto key = clause_.grouping->FindKey(operand);
    if (!key) throw ErrorAt(operand.position, "grouping() takes keys of GROUP BY");
    keys.push_back(*key);
  }
  const Typed bits = clause_.grouping->SummedOver(keys);
  return keys.size() == 1 ? Cast(bits, {.kind = TypeKind::kTinyInt}) : bits;
}

Typed Binder::BindWindowCall(const Expression& call) {
  WindowCalls* windows = clause_.windows;
  if (!windows) {
    throw Error({.cause = fmt::format("a window function is not allowed in {}", clause_.name),
                 .fix = "compute it in a subquery"});
  }
  Clause inside = clause_;
  inside.name = "another window function";
  inside.outputs = nullptr;
  inside.windows = nullptr;
  Binder binder = With(inside);

  WindowKeys keys;
  const std::vector<Typed> arguments = binder.BindArguments(call);
  const AggregateOptions options{.distinct = call.distinct,
                                 .over = binder.BindWindow(call, *windows->named, keys)};
  ColumnSet partition_columns;
  for (const std::string& key : keys.partition) {
    if (const auto column = AsColumn(key)) partition_columns.insert(*column);
  }
  if (windows->partition_columns) {
    std::erase_if(partition_columns,
                  [&](ColumnId column) { return !windows->partition_columns->contains(column); });
  }
  windows->partition_columns = std::move(partition_columns);
  const ColumnId column =
      analysis_.ColumnFor(CallAggregate(call.text, arguments, options), windows->definitions);
  if (call.text == "row_number") windows->row_numbers.emplace(column, std::move(keys));
  return analysis_.Value(column);
}

std::string Binder::BindWindow(const Expression& call, const std::vector<NamedWindow>& named,
                               WindowKeys& bound) {
  auto [partition_by, order_by, frame] = ResolveWindow(*call.window, named);
  // Ranks, lag() and their kin ignore a frame.
  if (FindFunction(call.text) == FunctionKind::kWindow && !call.text.ends_with("_value")) {
    frame.reset();
  }
  if (frame && frame->range && order_by->empty()) frame.reset();  // All rows are tied.
  const bool measures = frame && frame->range && (HasAmount(frame->start) || HasAmount(frame->end));
  if (measures && order_by->size() > 1) {
    throw ErrorAt(call.window->position, "RANGE with a distance takes one sort key");
  }

  for (const Expression& key : *partition_by) bound.partition.push_back(KeySql(Bind(key)));
  std::string sql = partition_by->empty() ? "" : "PARTITION BY " + Join(bound.partition, ", ");

  std::vector<std::string> keys;
  std::string_view zeros;
  for (const auto& [key, descending, nulls_first] : *order_by) {
    const Typed value = measures ? RangeKey(Bind(key)) : Bind(key);
    if (measures && value.type.kind == TypeKind::kTimestamp) zeros = "000000000";
    bound.order.push_back({measures ? value.sql : KeySql(value), descending, nulls_first});
    keys.push_back(SortKeySql(bound.order.back().sql, descending, nulls_first));
  }
  if (keys.empty() && clause_.row_order && !clause_.grouping && !RanksByPeers(call.text)) {
    keys.push_back(OrderSql(*clause_.row_order));
    using enum FrameBound::Kind;
    if (!frame) frame = Frame{.start = {kUnboundedPreceding}, .end = {kUnboundedFollowing}};
  }
  if (!keys.empty()) sql += " ORDER BY " + Join(keys, ", ");
  if (frame) {
    sql += fmt::format(" {} BETWEEN {} AND {}", frame->range ? "RANGE" : "ROWS",
                       FrameBoundSql(frame->start, zeros), FrameBoundSql(frame->end, zeros));
  }
  return sql;
}

}  // namespace forage::hiveql
