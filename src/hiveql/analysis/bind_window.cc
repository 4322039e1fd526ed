#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/analysis/java_calls.h"
#include "hiveql/functions/functions.h"
#include "hiveql/functions/narrow.h"
#include "hiveql/functions/native.h"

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

// The sort key of a RANGE frame, in a type where adding the amount cannot overflow.
Typed RangeKey(const Typed& key, const Frame& frame) {
  if (key.type.IsInteger()) {
    const bool is_small = key.type.kind != TypeKind::kBigInt &&
                          std::max(frame.start.amount, frame.end.amount) <= INT32_MAX;
    return {fmt::format("CAST({} AS {})", key.sql, is_small ? "BIGINT" : "HUGEINT"), key.type};
  }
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

Typed DrawnOnce(Analysis& analysis, WindowCalls& windows, Typed value) {
  if (value.deterministic) return value;
  return analysis.Value(analysis.ColumnFor(std::move(value), windows.arguments));
}

// A number that is different in each row, and rises as they arrive.
ColumnId RowIdOf(Analysis& analysis, WindowCalls& windows) {
  if (!windows.row_id) {
    Typed id = CallNative("row_id", {}, {TypeKind::kBigInt});
    id.deterministic = false;
    windows.row_id = analysis.ColumnFor(std::move(id), windows.keys);
  }
  return *windows.row_id;
}

std::string OverSql(std::string_view function, const BoundWindow& window) {
  std::string sql = window.Sql();
  // With no keys DuckDB streams lead(), and then repeats rows after a union or an outer join. An
  // exclusion, which lead() ignores, keeps it from streaming.
  return function == "lead" && sql.empty() ? "ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW" : sql;
}

void NotePartitionColumns(WindowCalls& windows, const WindowKeys& keys) {
  ColumnSet columns;
  for (const std::string& key : keys.partition) {
    const auto column = AsColumn(key);
    if (column && (!windows.partition_columns || windows.partition_columns->contains(*column)))
      columns.insert(*column);
  }
  windows.partition_columns = std::move(columns);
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

  std::vector<Typed> arguments = With(inside).BindArguments(call);
  for (Typed& argument : arguments) argument = DrawnOnce(analysis_, *windows, std::move(argument));
  const BoundWindow window = binder.BindWindow(call.text, *call.window, *windows);
  AggregateOptions options{.distinct = call.distinct, .over = OverSql(call.text, window)};
  if (filter != nullptr)
    options.filter = DrawnOnce(analysis_, *windows, Condition(binder.Bind(*filter))).sql;
  options.frame_of = [&](const Typed& value, bool distinct) {
    windows->framed_keys.insert(window.KeysSql());
    return window.FrameOf(value, distinct, RowIdOf(analysis_, *windows), analysis_.NewColumn({}));
  };
  NotePartitionColumns(*windows, window.keys);

  ++windows->count;
  Typed value = CallAnyAggregate(analysis_, call, arguments, options);
  const auto [entry, is_new] =
      windows->columns_by_sql.try_emplace(value.type.ToString() + value.sql);
  ColumnId& column = entry->second;
  if (is_new || !value.deterministic)
    column = analysis_.ColumnFor(std::move(value), windows->definitions[window.KeysSql()]);
  if (call.text == "row_number") windows->row_numbers.emplace(column, window.keys);

  const bool collects = call.text.starts_with("collect_") || call.text == "array_agg";
  if (collects && !FindCalledJava(analysis_, call) && arguments[0].type.kind != TypeKind::kVoid) {
    options.distinct |= call.text == "collect_set";
    options.frame_of = [&analysis = analysis_, window, row_id = *windows->row_id](
                           const Typed& element, bool distinct) {
      return window.FrameOf(element, distinct, row_id, analysis.NewColumn({}));
    };
    analysis_.collections().Add({column, arguments[0], std::move(options), window.SpansPartition(),
                                 *windows->input_columns});
  }
  return analysis_.Value(column);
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
  const std::vector<Typed> arguments = binder.BindArguments(call);
  const AggregateOptions options{
      .distinct = call.distinct,
      .over = OverSql(call.text, binder.BindWindow(call.text, *enclosing->window, *windows))};
  return analysis_.Value(
      analysis_.ColumnFor(CallAggregate(call.text, arguments, options), windows->nested));
}

BoundWindow Binder::BindWindow(std::string_view function, const Window& window,
                               WindowCalls& windows) {
  using enum FrameBound::Kind;
  auto [partition_by, order_by, frame] = ResolveWindow(window, *windows.named);
  // Ranks, lag() and their kin ignore a frame.
  if (FindFunction(function) == FunctionKind::kWindow && !function.ends_with("_value")) {
    frame.reset();
  }
  if (frame && frame->range && order_by->empty()) frame.reset();  // All rows are tied.
  const bool measures = frame && frame->range && (HasAmount(frame->start) || HasAmount(frame->end));
  if (measures && order_by->size() > 1) {
    throw ErrorAt(window.position, "RANGE with a distance takes one sort key");
  }

  BoundWindow bound;
  auto& [partition, order] = bound.keys;
  const auto bind_key = [&](const Expression& key) {
    Typed value = Bind(key);
    if (value.deterministic) return value;
    return analysis_.Value(analysis_.ColumnFor(std::move(value), windows.keys));
  };
  for (const Expression& key : *partition_by) partition.push_back(KeySql(bind_key(key)));
  for (const auto& [key, descending, nulls_first] : *order_by) {
    const Typed value = bind_key(key);
    const bool is_text = value.type.IsText();
    if (measures) bound.excludes_peers = LeavesOutPeers(*frame, descending && !is_text);
    if (measures && value.type.kind == TypeKind::kTimestamp) bound.zeros = "000000000";
    // To Hive, two different strings are farther apart than any distance.
    if (measures && is_text && HasAmount(frame->start)) frame->start = {kCurrentRow};
    if (measures && is_text && HasAmount(frame->end)) frame->end = {kCurrentRow};
    order.push_back({measures && !is_text ? RangeKey(value, *frame).sql : KeySql(value), descending,
                     nulls_first});
  }
  if (order.empty() && clause_.row_order && !clause_.grouping && !RanksByPeers(function)) {
    for (const auto& [column, descending, nulls_first] : *clause_.row_order)
      order.push_back({ColumnSql(column), descending, nulls_first});
    if (!frame) frame = Frame{.start = {kUnboundedPreceding}, .end = {kUnboundedFollowing}};
  }
  bound.frame = frame;
  // DuckDB 1.5.1 may compute a window with no ORDER BY as a grouping, whatever its frame.
  if (order.empty() && !partition.empty() && !bound.SpansPartition())
    order.push_back({ColumnSql(RowIdOf(analysis_, windows))});
  return bound;
}

}  // namespace forage::hiveql
