#include "engine/aggregates/partitions.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"

namespace forage::engine {
namespace {

// A handle is the number of a batch, and in its low bits that of a partition.
constexpr int kPartitionIndexBits = 32;

// Those of all running queries. A kernel and an aggregate have nothing else in common.
class PartitionBatches {
 public:
  static PartitionBatches& Shared() {
    static PartitionBatches batches;
    return batches;
  }

  std::int64_t Add(std::shared_ptr<PartitionBatch> batch, const void* owner) {
    const std::lock_guard lock(mutex_);
    do {
      last_number_ = last_number_ % INT32_MAX + 1;
    } while (entries_.contains(last_number_));
    entries_.emplace(last_number_, Entry{std::move(batch), owner});
    return last_number_;
  }

  std::shared_ptr<PartitionBatch> Find(std::int64_t number) {
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(number);
    if (entry == entries_.end()) throw Error({.cause = "a window's row was read twice"});
    return entry->second.batch;
  }

  void Remove(std::int64_t number) {
    const std::lock_guard lock(mutex_);
    entries_.erase(number);
  }

  void RemoveAllOf(const void* owner) {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [&](const auto& entry) { return entry.second.owner == owner; });
  }

 private:
  struct Entry {
    std::shared_ptr<PartitionBatch> batch;
    const void* owner;
  };

  std::mutex mutex_;
  std::map<std::int64_t, Entry> entries_;
  std::int64_t last_number_ = 0;
};

}  // namespace

class PartitionAggregate : public AggregateFunction {
 public:
  ~PartitionAggregate() override { PartitionBatches::Shared().RemoveAllOf(this); }

  std::size_t StateBytes() const override { return sizeof(Runs); }

  void Update(const std::vector<VectorReader>& in, const duckdb_aggregate_state* states) override {
    const VectorReader& values = in[0];
    if (values.size() == 0) return;
    Runs& run = StateOf<Runs>(states[0]);
    if (!run) run.reset(new WindowPartition(values.type(), in[1].Text(0)));
    for (Row row = 0; row < values.size(); ++row) {
      if (row > 0 && in[1].Text(row) <= in[1].Text(row - 1))
        throw Error({.cause = "DuckDB gave a window's rows out of order"});
      if (values.IsNull(row)) {
        run->null_rows_.push_back(run->row_count());
      } else {
        run->stored_.Append(values, row);
      }
    }
  }

  // Keeps the chain in the window's order, since threads finish in any order.
  void Combine(States sources, States targets) override {
    for (std::size_t i = 0; i < sources.size(); ++i) {
      Runs run = std::move(StateOf<Runs>(sources[i]));
      if (!run) continue;
      Runs* place = &StateOf<Runs>(targets[i]);
      while (*place && (*place)->first_key_ < run->first_key_) place = &(*place)->next_run_;
      run->next_run_ = std::move(*place);
      *place = std::move(run);
    }
  }

  void Finalize(States states, VectorWriter& out, Row first) override {
    auto batch = std::make_shared<PartitionBatch>();
    batch->partitions.reserve(states.size());
    for (duckdb_aggregate_state state : states) {
      WindowPartition& partition = *batch->partitions.emplace_back(std::move(StateOf<Runs>(state)));
      JoinRuns(partition);
      batch->unread_rows += partition.row_count();
    }
    const std::int64_t number = PartitionBatches::Shared().Add(std::move(batch), this);
    for (Row i = 0; i < states.size(); ++i)
      out.SetInteger(first + i, (number << kPartitionIndexBits) + i);
  }

  duckdb_aggregate_destroy_t Destructor() const override {
    return [](duckdb_aggregate_state* states, idx_t count) {
      for (duckdb_aggregate_state state : std::span(states, count)) StateOf<Runs>(state).reset();
    };
  }

 private:
  using Runs = std::unique_ptr<WindowPartition>;

  static void JoinRuns(WindowPartition& partition) {
    for (Runs run = std::move(partition.next_run_); run; run = std::move(run->next_run_)) {
      const std::size_t offset = partition.row_count();
      for (const std::uint32_t row : run->null_rows_) partition.null_rows_.push_back(offset + row);
      const VectorReader values = run->stored_.Reader();
      for (Row row = 0; row < values.size(); ++row) partition.stored_.Append(values, row);
    }
    if (partition.row_count() > UINT32_MAX) {
      throw Error({.cause = "a window's partition has over 4 billion rows",
                   .fix = "add keys to PARTITION BY"});
    }
    partition.values_ = partition.stored_.Reader();
  }
};

std::size_t WindowPartition::CountValues(std::size_t rows) const {
  return rows - (std::ranges::lower_bound(null_rows_, rows) - null_rows_.begin());
}

const ValueOrder& WindowPartition::Order() const {
  std::call_once(sorted_, [&] { order_.emplace(values()); });
  return *order_;
}

const WindowPartition& PartitionReader::Read(std::int64_t handle) {
  if (const std::int64_t number = handle >> kPartitionIndexBits; number != batch_number_) {
    Flush();
    batch_ = PartitionBatches::Shared().Find(number);
    batch_number_ = number;
  }
  ++read_rows_;
  return *batch_->partitions[static_cast<std::uint32_t>(handle)];
}

void PartitionReader::Flush() {
  if (read_rows_ == 0) return;
  const auto unread_rows = batch_->unread_rows -= std::exchange(read_rows_, 0);
  if (unread_rows == 0) PartitionBatches::Shared().Remove(batch_number_);
}

std::unique_ptr<AggregateFunction> MakePartitionAggregate() {
  return std::make_unique<PartitionAggregate>();
}

}  // namespace forage::engine
