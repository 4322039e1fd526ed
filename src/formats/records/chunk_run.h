#pragma once

#include <atomic>
#include <exception>
#include <future>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "formats/records/record_splitter.h"

namespace forage {

// A chunk ends with the record that reaches either limit.
struct ChunkLimits {
  std::size_t records = 1 << 16;  // Each may turn out to be a fault, with its message.
  std::size_t bytes = 1 << 20;
  std::size_t slots = SlotsForCores();

  static std::size_t SlotsForCores();
};

// One pass over a text's records. They are parsed a chunk at a time on several threads, and the
// chunks come back in order. Each chunk is worked in a slot, for which the caller keeps the result.
class ChunkRun {
 public:
  // Called on the slot's own thread. False if the slot is full, and then the chunk's other records
  // come back as a chunk of their own.
  using Take = std::function<bool(std::size_t slot, const TextValue& record)>;
  // Drops what the slot has taken of its chunk. It is called on the same thread, after Take threw.
  using Discard = std::function<void(std::size_t slot)>;

  // The input and the options must outlive it.
  ChunkRun(const RecordInput& input, const RecordOptions& options, const ChunkLimits& limits,
           Take take, Discard discard = {});
  ~ChunkRun() { PassTurn(kAbandoned); }

  // The slot of the next chunk, which stays idle until the next call. Nothing at the end.
  // Every Error names the input and the line.
  std::optional<std::size_t> Next();

  // For a Take that is about to need much memory. It waits until all earlier chunks have come back.
  void WaitForTurn(std::size_t slot);

  RecordChunk& chunk(std::size_t slot) { return slots_[slot].chunk; }
  const RecordSplitter& splitter() const { return *splitter_; }
  // Up to the end of the last chunk.
  std::int64_t records() const { return records_; }
  // Of a record that Next() has passed. No offset may be less than the one before.
  std::int64_t LineAt(std::int64_t offset);

 private:
  static constexpr std::size_t kAbandoned = std::numeric_limits<std::size_t>::max();  // As a turn.

  struct Slot {
    RecordChunk chunk;
    std::size_t number = 0;  // Of its chunk, from 0.
    ChunkParser parse;
    std::future<void> work;  // Last, as its end waits for the thread.
  };

  void Release(std::size_t index);
  void PassTurn(std::size_t number);
  void StartChunk();
  void Launch(std::size_t index);
  void ParseChunk(std::size_t index);
  [[noreturn]] void Fail(const std::exception_ptr& failure, std::int64_t offset,
                         std::optional<std::int64_t> record) const;

  const RecordInput& input_;
  ChunkLimits limits_;
  Take take_;
  Discard discard_;
  std::optional<LineCounter> lines_;
  std::unique_ptr<RecordSplitter> splitter_;
  std::exception_ptr splitter_failure_;
  bool is_split_ = false;
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
  std::atomic<std::size_t> turn_ = 0;  // The number of the chunk that Next() waits for.
  std::size_t held_bytes_ = 0;         // Of the chunks that have not been released.
  std::optional<std::size_t> given_;   // The slot that Next() gave last.
  std::int64_t records_ = 0;
  std::vector<Slot> slots_;
};

}  // namespace forage
