#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/analysis/java_calls.h"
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

// DuckDB takes a NULL key to be at every distance from another NULL. In Hive, a frame that leaves
// out the current row leaves out those too, unless it lies before them in a descending order.
bool LeavesOutPeers(const Frame& frame, bool descending_number) {
  using enum FrameBound::Kind;
  return (frame.start.kind == kFollowing && frame.start.amount > 0) ||
         (frame.end.kind == kPreceding && frame.end.amount > 0 && !descending_number);
}

// With no ORDER BY these see all rows as tied, whatever order the rows come in.
bool RanksByPeers(std::string_view function) {
  return function.ends_with("rank") || function == "cume_dist";
}

}  // namespace

Typed Binder::BindWindowCall(const Expression& call, const Expression* filter) {
  WindowCalls* windows = clause_.windows;
  if (!windows) {
    throw Error({.cause = fmt::format("a window function is not allowed in {}", clause_.name),
                 .fix = "compute it in a subquery"});
  }
  Clause inside = clause_;
  inside.name = "another window function";
  inside.outputs = nullptr;
  inside.windows = nullptr;
  if (windows->aliases) inside.aliases = windows->aliases;
  Binder binder = With(inside);
  inside.enclosing_window = {windows, &call};

  BoundWindowKeys keys;
  const std::vector<Typed> arguments = With(inside).BindArguments(call);
  const AggregateOptions options{
      .distinct = call.distinct,
      .over = binder.BindWindow(call.text, *call.window, *windows->named, keys),
      .filter = filter != nullptr ? binder.BindCondition(*filter).sql : ""};
  ColumnSet partition_columns;
  for (const std::string& key : keys.partition) {
    if (const auto column = AsColumn(key)) partition_columns.insert(*column);
  }
  if (windows->partition_columns) {
    std::erase_if(partition_columns,
                  [&](ColumnId column) { return !windows->partition_columns->contains(column); });
  }
  windows->partition_columns = std::move(partition_columns);

  ++windows->count;
  Typed value = CallAnyAggregate(analysis_, call, arguments, options);
  const auto [entry, is_new] =
      windows->columns_by_sql.try_emplace(value.type.ToString() + value.sql);
  // Two calls that draw random numbers must differ.
  if (is_new || !value.deterministic || !keys.deterministic) {
    entry->second = analysis_.ColumnFor(std::move(value), windows->definitions);
  }
  if (call.text == "row_number") windows->row_numbers.emplace(entry->second, keys);
  return analysis_.Value(entry->second);
}

Typed Binder::BindNestedOffset(const Expression& call) {
  using enum FrameBound::Kind;
  const auto [windows, enclosing] = *clause_.enclosing_window;
  const WindowParts parts = ResolveWindow(*enclosing->window, *windows->named);
  const Frame frame = parts.frame.value_or(
      Frame{.start = {kUnboundedPreceding},
            .end = {parts.order_by->empty() ? kUnboundedFollowing : kCurrentRow}});
  // At the frame's edge, Hive gives the edge's own row in place of the one beyond it.
  if (call.text == "lag" ? frame.start.kind != kUnboundedPreceding
                         : frame.end.kind != kUnboundedFollowing) {
    throw Error(
        {.cause = fmt::format("{}() without OVER is not supported in a frame that {}", call.text,
                              call.text == "lag" ? "starts after the partition does"
                                                 : "ends before the partition does"),
         .fix = "compute it in a subquery, with an OVER of its own"});
  }
  Clause inside = clause_;
  inside.enclosing_window.reset();
  Binder binder = With(inside);
  BoundWindowKeys keys;
  const std::vector<Typed> arguments = binder.BindArguments(call);
  const AggregateOptions options{
      .distinct = call.distinct,
      .over = binder.BindWindow(call.text, *enclosing->window, *windows->named, keys)};
  return analysis_.Value(
      analysis_.ColumnFor(CallAggregate(call.text, arguments, options), windows->nested));
}

std::string Binder::BindWindow(std::string_view function, const Window& window,
                               const std::vector<NamedWindow>& named, BoundWindowKeys& bound) {
  using enum FrameBound::Kind;
  auto [partition_by, order_by, frame] = ResolveWindow(window, named);
  // Ranks, lag() and their kin ignore a frame.
  if (FindFunction(function) == FunctionKind::kWindow && !function.ends_with("_value")) {
    frame.reset();
  }
  if (frame && frame->range && order_by->empty()) frame.reset();  // All rows are tied.
  const bool measures = frame && frame->range && (HasAmount(frame->start) || HasAmount(frame->end));
  if (measures && order_by->size() > 1) {
    throw ErrorAt(window.position, "RANGE with a distance takes one sort key");
  }

  const auto bind_key = [&](const Expression& key) {
    Typed value = Bind(key);
    bound.deterministic &= value.deterministic;
    return value;
  };
  for (const Expression& key : *partition_by) bound.partition.push_back(KeySql(bind_key(key)));
  std::string sql = partition_by->empty() ? "" : "PARTITION BY " + Join(bound.partition, ", ");

  std::vector<std::string> keys;
  std::string_view zeros;
  bool excludes_peers = false;
  for (const auto& [key, descending, nulls_first] : *order_by) {
    const Typed value = bind_key(key);
    const bool is_text = value.type.IsText();
    if (measures) excludes_peers = LeavesOutPeers(*frame, descending && !is_text);
    if (measures && value.type.kind == TypeKind::kTimestamp) zeros = "000000000";
    // To Hive, two different strings are farther apart than any distance.
    if (measures && is_text && HasAmount(frame->start)) frame->start = {kCurrentRow};
    if (measures && is_text && HasAmount(frame->end)) frame->end = {kCurrentRow};
    bound.order.push_back(
        {measures && !is_text ? RangeKey(value).sql : KeySql(value), descending, nulls_first});
    keys.push_back(SortKeySql(bound.order.back().sql, descending, nulls_first));
  }
  if (keys.empty() && clause_.row_order && !clause_.grouping && !RanksByPeers(function)) {
    keys.push_back(OrderSql(*clause_.row_order));
    if (!frame) frame = Frame{.start = {kUnboundedPreceding}, .end = {kUnboundedFollowing}};
  }
  if (!keys.empty()) sql += " ORDER BY " + Join(keys, ", ");
  // With no keys DuckDB streams lead(), and then repeats rows after a union or an outer join. An
  // exclusion, which lead() ignores, keeps it from streaming.
  if (function == "lead" && sql.empty()) return "ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW";
  if (frame) {
    sql += fmt::format(" {} BETWEEN {} AND {}{}", frame->range ? "RANGE" : "ROWS",
                       FrameBoundSql(frame->start, zeros), FrameBoundSql(frame->end, zeros),
                       excludes_peers ? " EXCLUDE GROUP" : "");
  }
  return sql;
}

}  // namespace forage::hiveql
