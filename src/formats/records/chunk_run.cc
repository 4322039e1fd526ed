#include "formats/records/chunk_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/cancellation.h"
#include "base/job.h"
#include "base/parallel.h"
#include "base/text.h"

namespace forage {

std::size_t ChunkRun::SlotCount() {
  // One thread splits, and keeps about this many busy.
  constexpr std::size_t kParsersMax = 8;
  static const std::size_t kCount = std::min(CoreCount(), kParsersMax) + 2;
  return kCount;
}

ChunkRun::ChunkRun(const RecordInput& input, const RecordOptions& options,
                   std::size_t chunk_records_max, Take take, Discard discard)
    : input_(input),
      chunk_records_max_(chunk_records_max),
      take_(std::move(take)),
      discard_(std::move(discard)),
      slots_(SlotCount()) {
  for (Slot& slot : slots_) slot.chunk.sets_faults_aside = options.sets_faults_aside;
  try {
    const auto split = options.layout == RecordLayout::kLines ? SplitLines
                       : IsDelimited(input.format)            ? SplitDelimited
                                                              : SplitJson;
    splitter_ = split(input, options);
  } catch (const Error&) {
    Fail(std::current_exception(), 0, std::nullopt);
  }
}

std::optional<std::size_t> ChunkRun::Next() {
  while (!is_split_ && started_ - finished_ < slots_.size()) StartChunk();
  if (finished_ == started_) {
    // Only now, as a fault in an earlier record may be its cause.
    if (splitter_failure_) Fail(splitter_failure_, splitter_->offset(), std::nullopt);
    input_.check_unchanged();
    return std::nullopt;
  }
  const std::size_t index = finished_++ % slots_.size();
  const RecordChunk& chunk = slots_[index].chunk;
  try {
    slots_[index].work.get();
  } catch (const Error&) {
    Fail(std::current_exception(), chunk.records[chunk.current].input_offset,
         records_ + chunk.current + 1);
  }
  records_ += std::ssize(chunk.records);
  return index;
}

void ChunkRun::StartChunk() {
  constexpr std::size_t kChunkBytes = 1 << 20;
  const std::size_t index = started_ % slots_.size();
  Slot& slot = slots_[index];
  RecordChunk& chunk = slot.chunk;
  chunk.text.Truncate(0);
  chunk.records.clear();
  chunk.faults.clear();
  chunk.current = 0;
  try {
    while (chunk.text.size() < kChunkBytes && chunk.records.size() < chunk_records_max_) {
      const std::optional<std::string_view> record = splitter_->Next();
      is_split_ = !record;
      if (is_split_) break;
      chunk.records.push_back({chunk.text.size(), record->size(), splitter_->offset()});
      chunk.text.Append(*record);
      chunk.text.AppendValue('\n');
    }
  } catch (const Error&) {
    splitter_failure_ = std::current_exception();
    is_split_ = true;
  }
  if (chunk.records.empty()) return;
  if (!slot.parse) slot.parse = splitter_->NewParser();
  ++started_;
  slot.work = std::async(std::launch::async, InThisJob([this, index] { ParseChunk(index); }));
}

// A record that is refused midway spoils the slot's result. So one pass finds all such records, and
// the next takes the others.
void ChunkRun::ParseChunk(std::size_t index) {
  Slot& slot = slots_[index];
  for (bool is_spoiled = false;; is_spoiled = false) {
    slot.parse(slot.chunk, [&](const TextValue& record) {
      try {
        take_(index, record);
      } catch (const Error& error) {
        if (!discard_) throw TextInDoubt(error.text());
        discard_(index);
        is_spoiled = true;
        throw;
      }
    });
    if (!is_spoiled) return;
    discard_(index);
  }
}

std::int64_t ChunkRun::LineAt(std::int64_t offset) {
  return (lines_ ? *lines_ : lines_.emplace(input_)).LineAt(offset);
}

void ChunkRun::Fail(const std::exception_ptr& failure, std::int64_t offset,
                    std::optional<std::int64_t> record) const {
  ThrowIfCancelled();
  input_.check_unchanged();
  std::string place = input_.name;
  try {
    if (splitter_) {
      const std::int64_t line = LineCounter(input_).LineAt(offset);
      place += ", line " + WithThousands(line);
      if (record && record != line && !IsDelimited(input_.format)) {
        place += ", record " + WithThousands(*record);
      }
    }
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    error.ThrowAt(place);
  }
}

}  // namespace forage
