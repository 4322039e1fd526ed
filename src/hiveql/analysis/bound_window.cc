#include "hiveql/analysis/bound_window.h"

#include <fmt/format.h>

#include "base/text.h"
#include "hiveql/analysis/first_rows.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/native.h"

namespace forage::hiveql {
namespace {

std::string FrameBoundSql(const FrameBound& bound, std::string_view zeros) {
  using enum FrameBound::Kind;
  if (bound.kind == kCurrentRow) return "CURRENT ROW";
  const bool is_unbounded = bound.kind == kUnboundedPreceding || bound.kind == kUnboundedFollowing;
  return (is_unbounded ? "UNBOUNDED" : fmt::format("{}{}", bound.amount, zeros)) +
         (bound.kind < kCurrentRow ? " PRECEDING" : " FOLLOWING");
}

Typed OverWindow(const std::string& call_sql, const BoundWindow& window) {
  return {fmt::format("({} OVER ({}))", call_sql, window.Sql()), {TypeKind::kBigInt}};
}

}  // namespace

std::string BoundWindow::KeysSql() const {
  std::string sql = keys.partition.empty() ? "" : "PARTITION BY " + Join(keys.partition, ", ");
  std::vector<std::string> order;
  order.reserve(keys.order.size());
  for (const auto& [key, descending, nulls_first] : keys.order)
    order.push_back(SortKeySql(key, descending, nulls_first));
  return order.empty() ? sql : sql + " ORDER BY " + Join(order, ", ");
}

std::string BoundWindow::Sql() const {
  if (!frame) return KeysSql();
  return fmt::format("{} {} BETWEEN {} AND {}{}", KeysSql(), frame->range ? "RANGE" : "ROWS",
                     FrameBoundSql(frame->start, zeros), FrameBoundSql(frame->end, zeros),
                     excludes_peers ? " EXCLUDE GROUP" : "");
}

Frame BoundWindow::EffectiveFrame() const {
  using enum FrameBound::Kind;
  return frame.value_or(Frame{.range = true,
                              .start = {kUnboundedPreceding},
                              .end = {keys.order.empty() ? kUnboundedFollowing : kCurrentRow}});
}

bool BoundWindow::SpansPartition() const {
  using enum FrameBound::Kind;
  const Frame bounds = EffectiveFrame();
  return bounds.start.kind == kUnboundedPreceding && bounds.end.kind == kUnboundedFollowing;
}

Typed BoundWindow::FrameOf(const Typed& value, bool distinct, ColumnId row_id,
                           std::size_t tag) const {
  using enum FrameBound::Kind;
  BoundWindow whole{keys, Frame{.start = {kUnboundedPreceding}, .end = {kUnboundedFollowing}}};
  whole.keys.order.push_back({ColumnSql(row_id)});
  const Typed place{SortBytesSql(whole.keys.order), {TypeKind::kBinary}};
  // An aggregate does not give a literal its type, and the parentheses keep the literal's cast.
  const Typed stored{'(' + value.sql + ')', value.type};
  // With an ORDER BY of its own, DuckDB would sort each partition again for this call. It gets its
  // order by sharing the sort of `all_rows`, which must therefore be used.
  const Typed handle =
      OverWindow(CallNative("partition", {stored, place, NumberLiteral(fmt::format("{}L", tag))},
                            {TypeKind::kBigInt})
                     .sql,
                 {{keys.partition}});
  const Typed all_rows = OverWindow("count(*)", whole);

  // DuckDB counts a frame's rows without looking at them, so counts tell where a frame lies.
  const Frame bounds = EffectiveFrame();
  BoundWindow counted = *this;
  counted.frame = bounds;
  if (!bounds.range) counted.keys = whole.keys;
  const Typed size = SpansPartition() ? all_rows : OverWindow("count(*)", counted);
  counted.excludes_peers &= bounds.start.kind == kUnboundedPreceding;
  counted.frame->start = {kUnboundedPreceding};
  Typed end = all_rows;
  if (bounds.end.kind != kUnboundedFollowing) {
    end = OverWindow("count(*)", counted);
    if (bounds.range) end.sql = fmt::format("least({}, {})", end.sql, all_rows.sql);
  }
  return MakeStruct({"handle", "size", "end", "distinct"},
                    {handle, size, end, BooleanLiteral(distinct)});
}

}  // namespace forage::hiveql
