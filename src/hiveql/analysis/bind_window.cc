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

// As in BETWEEN 2 PRECEDING AND 5 PRECEDING, which holds no row.
bool EndsBeforeStart(const Frame& frame) {
  if (!HasAmount(frame.start) || frame.start.kind != frame.end.kind) return false;
  return frame.start.kind == FrameBound::Kind::kPreceding ? frame.start.amount < frame.end.amount
                                                          : frame.start.amount > frame.end.amount;
}

// The sort key of a RANGE frame, in a type that adding the amount neither overflows nor widens.
// DuckDB would sort again by a widened key.
Typed RangeKey(const Typed& key, const Frame& frame) {
  const bool is_near = std::max(frame.start.amount, frame.end.amount) <= INT32_MAX;
  if (key.type.IsInteger()) {
    const bool is_small = key.type.kind != TypeKind::kBigInt && is_near;
    return {fmt::format("CAST({} AS {})", key.sql, is_small ? "BIGINT" : "HUGEINT"), key.type};
  }
  if (key.type.kind == TypeKind::kDecimal) {
    const bool is_small = key.type.precision < 18 && key.type.scale < 8 && is_near;
    return {fmt::format("CAST({} AS DECIMAL({}, {}))", key.sql, is_small ? 18 : 38, key.type.scale),
            key.type};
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

// A value that is repeated gets the same column again, unless it is random.
ColumnId SharedColumnFor(Analysis& analysis, WindowCalls& windows, Typed value,
                         Definitions& definitions) {
  const auto [entry, is_new] =
      windows.columns_by_sql.try_emplace(value.type.ToString() + value.sql);
  if (is_new || !value.deterministic)
    entry->second = analysis.ColumnFor(std::move(value), definitions);
  return entry->second;
}

bool Collects(const Expression& call) {
  return call.text.starts_with("collect_") || call.text == "array_agg";
}

// Whether a grouping by the partition's keys, joined back to the rows, may stand for a framed call.
bool MayBeGrouped(const Expression& call, const std::vector<Typed>& arguments,
                  const BoundWindow& window) {
  const auto is_constant = [](const Typed& value) { return MentionedColumns(value.sql).empty(); };
  // A join would copy a large array for each row, and DISTINCT in a group loses the rows' order.
  return window.keys.order.empty() && window.SpansPartition() && !Collects(call) &&
         call.text != "ewah_bitmap" && !call.distinct &&
         std::all_of(arguments.begin() + 1, arguments.end(), is_constant);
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
  bool is_framed = false;
  options.frame_of = [&](const Typed& value, bool distinct) {
    is_framed = true;
    return window.FrameOf(value, distinct, RowIdOf(analysis_, *windows), analysis_.NewColumn({}));
  };
  NotePartitionColumns(*windows, window.keys);

  ++windows->count;
  Typed value = CallAnyAggregate(analysis_, call, arguments, options);
  if (is_framed && surroundings_.outer == nullptr && MayBeGrouped(call, arguments, window)) {
    auto& [calls, grouping] = windows->groupable[window.KeysSql()];
    const ColumnId column = analysis_.ColumnFor(std::move(value), calls);
    grouping.keys = window.keys.partition;
    grouping.aggregates[column] =
        CallAggregate(call.text, arguments, {.filter = options.filter}).sql;
    return analysis_.Value(column);
  }
  if (is_framed) windows->framed_keys.insert(window.KeysSql());
  const ColumnId column = SharedColumnFor(analysis_, *windows, std::move(value),
                                          windows->definitions[window.KeysSql()]);
  if (call.text == "row_number") windows->row_numbers.emplace(column, window.keys);

  if (Collects(call) && !FindCalledJava(analysis_, call) &&
      arguments[0].type.kind != TypeKind::kVoid) {
    options.distinct |= call.text == "collect_set";
    options.frame_of = [&analysis = analysis_, window, row_id = *windows->row_id](
                           const Typed& element, bool distinct) {
      return window.FrameOf(element, distinct, row_id, analysis.NewColumn({}));
    };
    analysis_.collections().Add({column, arguments[0], std::move(options), window.SpansPartition(),
                                 windows->input->columns});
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
  BoundWindow bound;
  // DuckDB 1.5.1 may count fewer than 0 rows in such a frame, and misplaces RANGE 0 FOLLOWING.
  if (frame && EndsBeforeStart(*frame)) {
    frame = Frame{.start = {kCurrentRow}, .end = {kCurrentRow}};
    bound.excludes_peers = true;
  }
  if (frame && frame->start.kind == kFollowing && frame->start.amount == 0)
    frame->start = {kCurrentRow};
  if (frame && frame->end.kind == kPreceding && frame->end.amount == 0) frame->end = {kCurrentRow};
  const bool measures = frame && frame->range && (HasAmount(frame->start) || HasAmount(frame->end));
  if (measures && order_by->size() > 1) {
    throw ErrorAt(window.position, "RANGE with a distance takes one sort key");
  }

  auto& [partition, order] = bound.keys;
  // A call's SQL may repeat its keys, and DuckDB shares a sort only among keys that it sees to be
  // equal, which two copies of a subquery are not. So each key gets a column.
  const auto bind_key = [&](const Expression& key) {
    return analysis_.Value(SharedColumnFor(analysis_, windows, Bind(key), windows.keys));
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
  // DuckDB 1.5.1 may compute a window with no ORDER BY as a self-join. That ignores the frame, and
  // computes the input's aggregates twice, though two sums of doubles may differ.
  const bool reads_aggregates = clause_.grouping || windows.input->has_aggregates;
  if (order.empty() && !partition.empty() && !RanksByPeers(function) &&
      (!bound.SpansPartition() || reads_aggregates)) {
    bound.frame = bound.EffectiveFrame();
    order.push_back({ColumnSql(RowIdOf(analysis_, windows))});
  }
  return bound;
}

}  // namespace forage::hiveql
