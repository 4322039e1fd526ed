#include "formats/records/chunk_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/cancellation.h"
#include "base/job.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/read/byte_finder.h"

namespace forage {
namespace {

constexpr std::size_t kHeldChunkBytesMax = 16 << 20;

// Whether parsing it may take much memory. A JSON value of two bytes takes fifty once it is parsed.
bool IsLarge(const RecordChunk& chunk) {
  constexpr std::size_t kLargeBytes = 4 << 20;
  constexpr std::int64_t kManyValues = 1 << 18;
  const auto precedes_value = [](char byte) { return byte == ',' || byte == '[' || byte == '{'; };
  return chunk.text.size() > kLargeBytes ||
         std::ranges::any_of(chunk.records, [&](const RecordChunk::Record& record) {
           return record.size_bytes > kManyValues &&
                  std::ranges::count_if(chunk.TextOf(record), precedes_value) > kManyValues;
         });
}

}  // namespace

std::size_t ChunkLimits::SlotsForCores() {
  // One thread splits, and keeps about this many busy.
  constexpr std::size_t kParsersMax = 8;
  static const std::size_t kCount = std::min(CoreCount(), kParsersMax) + 2;
  return kCount;
}

ChunkRun::ChunkRun(const RecordInput& input, const RecordOptions& options,
                   const ChunkLimits& limits, Take take, Discard discard)
    : input_(input),
      limits_(limits),
      take_(std::move(take)),
      discard_(std::move(discard)),
      slots_(limits.slots) {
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
  ThrowIfCancelled();
  if (given_) Release(*std::exchange(given_, std::nullopt));
  PassTurn(finished_);
  while (!is_split_ && started_ - finished_ < slots_.size() && held_bytes_ < kHeldChunkBytesMax)
    StartChunk();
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
  return given_ = index;
}

void ChunkRun::Release(std::size_t index) {
  RecordChunk& chunk = slots_[index].chunk;
  chunk.faults.clear();
  chunk.records.clear();
  if (chunk.postponed.empty()) {
    held_bytes_ -= chunk.text.size();
    if (chunk.is_large) chunk.text = {};
    chunk.text.Truncate(0);
    return;
  }
  chunk.records.swap(chunk.postponed);
  --finished_;
  Launch(index);
}

void ChunkRun::PassTurn(std::size_t number) {
  turn_ = number;
  turn_.notify_all();
}

void ChunkRun::WaitForTurn(std::size_t slot) {
  for (std::size_t turn = turn_; turn < slots_[slot].number; turn = turn_) turn_.wait(turn);
}

void ChunkRun::StartChunk() {
  const std::size_t index = started_ % slots_.size();
  RecordChunk& chunk = slots_[index].chunk;
  try {
    while (chunk.text.size() < limits_.bytes && chunk.records.size() < limits_.records) {
      const std::optional<std::string_view> record = splitter_->Next();
      is_split_ = !record;
      if (is_split_) break;
      chunk.records.emplace_back(chunk.text.size(), record->size(), splitter_->offset());
      chunk.text.Append(*record);
      chunk.text.AppendValue('\n');
    }
  } catch (const Error&) {
    splitter_failure_ = std::current_exception();
    is_split_ = true;
  }
  if (chunk.records.empty()) return;
  Pad(chunk.text);
  held_bytes_ += chunk.text.size();
  slots_[index].number = started_++;
  Launch(index);
}

void ChunkRun::Launch(std::size_t index) {
  Slot& slot = slots_[index];
  slot.chunk.current = 0;
  if (!slot.parse) slot.parse = splitter_->NewParser();
  // A small file is not worth a thread.
  const auto policy = is_split_ && started_ == 1 ? std::launch::deferred : std::launch::async;
  slot.work = std::async(policy, InThisJob([this, index] { ParseChunk(index); }));
}

// A record that is refused midway spoils the slot's result. So one pass finds all such records, and
// the next takes the others.
void ChunkRun::ParseChunk(std::size_t index) {
  Slot& slot = slots_[index];
  slot.chunk.is_large = IsLarge(slot.chunk);
  if (slot.chunk.is_large) WaitForTurn(index);
  if (turn_ == kAbandoned) return;
  for (bool is_spoiled = false;; is_spoiled = false) {
    slot.parse(slot.chunk, [&](const TextValue& record) {
      try {
        if (!take_(index, record)) slot.chunk.PostponeRest();
      } catch (const Error& error) {
        if (!discard_) throw TextInDoubt(error.text());
        discard_(index);
        is_spoiled = true;
        throw;
      }
    });
    if (!is_spoiled) break;
    discard_(index);
  }
  if (slot.chunk.is_large) slot.parse = {};  // This frees its buffers.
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
