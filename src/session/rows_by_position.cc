#include "session/rows_by_position.h"

#include <algorithm>
#include <functional>
#include <span>

#include "formats/write/packed_rows.h"

namespace forage {
namespace {

constexpr std::uint64_t kPositionsInRange = 8192;

// It comes before each packed row.
struct WaitingRowHeader {
  std::uint32_t position_in_range;
  std::uint32_t size_bytes;
};

}  // namespace

std::size_t RowsByPosition::NewGroup() {
  groups_.emplace_back();
  return groups_.size() - 1;
}

void RowsByPosition::Add(std::size_t group, std::uint64_t position,
                         const std::vector<ColumnView>& columns,
                         const std::vector<std::size_t>& chosen, std::int64_t row) {
  packed_.Truncate(0);
  for (const std::size_t column : chosen) PackValue(columns[column], row, packed_);
  const WaitingRowHeader header = {static_cast<std::uint32_t>(position % kPositionsInRange),
                                   static_cast<std::uint32_t>(packed_.size())};
  groups_[group][position / kPositionsInRange]
      .held.append(reinterpret_cast<const char*>(&header), sizeof header)
      .append(packed_.view());
  held_bytes_ += sizeof header + packed_.size();
  if (held_bytes_ > held_bytes_max_) Spill();
}

void RowsByPosition::Spill() {
  if (!scratch_) scratch_.emplace(scratch_folder_);
  for (Group& group : groups_) {
    for (auto& [number, range] : group) {
      if (range.held.empty()) continue;
      range.spilled.emplace_back(scratch_->size_bytes(), range.held.size());
      scratch_->Append(std::as_bytes(std::span(range.held)));
      std::string().swap(range.held);
    }
  }
  held_bytes_ = 0;
}

RowsByPosition::Reader::Reader(const RowsByPosition& rows, std::size_t group, const Schema& schema)
    : rows_(rows),
      next_range_(rows.groups_[group].begin()),
      end_(rows.groups_[group].end()),
      builder_(schema) {}

Batch RowsByPosition::Reader::Next(std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    if (unread_.empty()) LoadRange();
    UnpackRows(unread_.back().second, builder_);
    unread_.pop_back();
  }
  rows_read_ += count;
  return builder_.Finish(count);
}

void RowsByPosition::Reader::LoadRange() {
  if (next_range_ == end_) throw Error({.cause = "more rows were read back than were kept"});
  const Range& range = (next_range_++)->second;
  bytes_ = range.held;
  for (const auto& [offset, size] : range.spilled) {
    bytes_.resize(bytes_.size() + size);
    rows_.scratch_.value().ReadAt(offset, std::as_writable_bytes(std::span(bytes_).last(size)));
  }
  for (std::string_view rest = bytes_; !rest.empty();) {
    const auto header = LoadUnaligned<WaitingRowHeader>(rest.data());
    unread_.emplace_back(header.position_in_range, rest.substr(sizeof header, header.size_bytes));
    rest.remove_prefix(sizeof header + header.size_bytes);
  }
  std::ranges::sort(unread_, std::greater(), [](const auto& row) { return row.first; });
}

}  // namespace forage
