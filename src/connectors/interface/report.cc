#include "connectors/interface/report.h"

#include <algorithm>

namespace forage {

std::int64_t Report::Count(std::string_view name) const {
  const auto found = std::ranges::find(counters, name, &Counter::name);
  return found == counters.end() ? 0 : found->value;
}

void Report::Add(const Report& later) {
  target = later.target;
  rows += later.rows;
  fields.update(later.fields);
  for (const Counter& counter : later.counters) {
    const auto found = std::ranges::find(counters, counter.name, &Counter::name);
    if (found == counters.end()) {
      counters.push_back(counter);
    } else {
      found->value += counter.value;
    }
  }
}

void Report::AddNotes(const std::vector<std::string>& more) {
  notes.insert(notes.end(), more.begin(), more.end());
}

}  // namespace forage
