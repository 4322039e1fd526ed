#pragma once

#include <exception>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "formats/records/record_splitter.h"

namespace forage {

// One pass over a text's records. They are parsed a chunk at a time on several threads, and the
// chunks come back in order. Each chunk is worked in a slot, for which the caller keeps the result.
class ChunkRun {
 public:
  // Called on the slot's own thread.
  using Take = std::function<void(std::size_t slot, const TextValue& record)>;
  // Drops what the slot has taken of its chunk. It is called on the same thread, after Take threw.
  using Discard = std::function<void(std::size_t slot)>;

  static std::size_t SlotCount();

  // The input and the options must outlive it.
  ChunkRun(const RecordInput& input, const RecordOptions& options, std::size_t chunk_records_max,
           Take take, Discard discard = {});

  // The slot of the next chunk, which stays idle until the next call. Nothing at the end.
  // Every Error names the input and the line.
  std::optional<std::size_t> Next();

  RecordChunk& chunk(std::size_t slot) { return slots_[slot].chunk; }
  const RecordSplitter& splitter() const { return *splitter_; }
  // Up to the end of the last chunk.
  std::int64_t records() const { return records_; }
  // Of a record that Next() has passed. No offset may be less than the one before.
  std::int64_t LineAt(std::int64_t offset);

 private:
  struct Slot {
    RecordChunk chunk;
    ChunkParser parse;
    std::future<void> work;  // Last, as its end waits for the thread.
  };

  void StartChunk();
  void ParseChunk(std::size_t index);
  [[noreturn]] void Fail(const std::exception_ptr& failure, std::int64_t offset,
                         std::optional<std::int64_t> record) const;

  const RecordInput& input_;
  std::size_t chunk_records_max_;
  Take take_;
  Discard discard_;
  std::optional<LineCounter> lines_;
  std::unique_ptr<RecordSplitter> splitter_;
  std::exception_ptr splitter_failure_;
  bool is_split_ = false;
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
  std::int64_t records_ = 0;
  std::vector<Slot> slots_;
};

}  // namespace forage
