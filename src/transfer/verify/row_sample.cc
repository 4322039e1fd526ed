#include "transfer/verify/row_sample.h"

#include <algorithm>
#include <array>

#include "transfer/verify/compared_rows.h"

namespace forage {
namespace {

constexpr int kRowsShownPerSide = 10;

struct Candidate {
  Side side;
  std::int64_t copies;
  std::vector<std::string_view> values;
  bool is_taken = false;
};

// The other side's row with the same key, or with no key one that has half of the values.
Candidate* FindOtherVersion(const Candidate& row, std::vector<Candidate>& candidates,
                            std::size_t key_count) {
  Candidate* best = nullptr;
  std::size_t equal_min = key_count > 0 ? key_count : (row.values.size() + 1) / 2;
  for (Candidate& other : candidates) {
    if (other.side == row.side || other.is_taken ||
        !std::equal(row.values.begin(), row.values.begin() + key_count, other.values.begin())) {
      continue;
    }
    std::size_t equal = 0;
    for (std::size_t i = 0; i < row.values.size(); ++i) equal += row.values[i] == other.values[i];
    if (equal < equal_min) continue;
    best = &other;
    equal_min = equal + 1;
  }
  return best;
}

// The source's version first.
std::vector<ExtraRow> ShowVersions(const Comparison& comparison, std::vector<Candidate*> versions) {
  std::ranges::sort(versions, {}, &Candidate::side);
  std::vector<ExtraRow> rows;
  for (const Candidate* version : versions) {
    ExtraRow& row = rows.emplace_back(ExtraRow{version->side, version->copies});
    for (std::size_t i = 0; i < comparison.columns.size(); ++i) {
      row.values.push_back(ShowComparedValue(comparison.columns[i], version->values[i]));
      if (version->values[i] != versions[0]->values[i]) {
        row.changed_columns.push_back(comparison.columns[i].name);
      }
    }
  }
  return rows;
}

}  // namespace

std::vector<ExtraRow> SampleRows(const Comparison& comparison, const RowSketch& difference) {
  const std::vector<RowSketch::Found> found = difference.Remaining();
  std::vector<Candidate> candidates;
  candidates.reserve(found.size());
  for (const auto& [row, copies] : found) {
    candidates.push_back(
        {copies > 0 ? Side::kSource : Side::kTarget, std::abs(copies), SplitComparedValues(row)});
  }
  std::array<int, 2> shown = {};
  const auto shown_of = [&](const Candidate& row) -> int& {
    return shown[row.side == Side::kTarget];
  };
  std::vector<std::vector<ExtraRow>> groups;
  for (Candidate& row : candidates) {
    if (row.is_taken || shown_of(row) >= kRowsShownPerSide) continue;
    std::vector<Candidate*> versions = {&row};
    if (Candidate* other = FindOtherVersion(row, candidates, comparison.key_count)) {
      versions.push_back(other);
    }
    for (Candidate* version : versions) {
      version->is_taken = true;
      ++shown_of(*version);
    }
    groups.push_back(ShowVersions(comparison, versions));
  }
  // By length first, which puts numbers in order.
  std::ranges::stable_sort(groups, {}, [](const std::vector<ExtraRow>& group) {
    const std::string first = group[0].values[0].text.value_or("");
    return std::pair(first.size(), first);
  });
  std::vector<ExtraRow> rows;
  for (std::vector<ExtraRow>& group : groups) std::ranges::move(group, std::back_inserter(rows));
  return rows;
}

}  // namespace forage
