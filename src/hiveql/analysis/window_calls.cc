#include "hiveql/analysis/window_calls.h"

#include <utility>

namespace forage::hiveql {

void WindowCalls::ApplyTo(Plan& plan) {
  const ColumnSet separating = partition_columns.value_or(ColumnSet());
  AddColumns(plan, std::move(keys));
  AddWindows(plan, std::move(nested), separating, {});
  AddColumns(plan, std::move(arguments));
  Definitions plain;
  for (auto& [window, calls] : definitions) {
    if (!framed_keys.contains(window)) plain.merge(calls);
  }
  AddWindows(plan, std::move(plain), separating, row_numbers);
  for (auto& [window, calls] : groupable) {
    AddWindows(plan, std::move(calls.first), separating, {});
    std::get<SelectStep>(plan.step).grouping = std::move(calls.second);
  }
  // A kernel is fast only on frames in their window's order, so no other sort may come before it.
  for (const std::string& window : framed_keys)
    AddWindows(plan, std::move(definitions[window]), separating, row_numbers);
}

}  // namespace forage::hiveql
