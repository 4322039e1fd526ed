#include "transfer/verify/side_tally.h"

#include <arrow/record_batch.h>
#include <xxhash.h>

#include <deque>
#include <mutex>

#include "base/cancellation.h"
#include "base/text.h"
#include "transfer/pump.h"
#include "transfer/verify/compared_rows.h"

namespace forage {
namespace {

constexpr std::size_t kComparedPartitionsMax = 500'000;
// Each has a sketch of its own.
constexpr std::size_t kTallyWritersMax = 4;

class TallyWriter : public BatchWriter {
 public:
  TallyWriter(const Comparison& comparison, Side side, RowTally& tally)
      : comparison_(comparison), side_(side), tally_(tally) {}

  void Write(const Batch& batch, std::int64_t /*first_row*/) override {
    ComparedRows rows(comparison_, side_, batch);
    for (std::int64_t number = 0, count = batch->num_rows(); number < count; ++number) {
      const ComparedRow row = rows.At(number);
      const Digest digest = DigestOfBytes(row.bytes);
      Checksum& checksum = ChecksumOf(row.partition);
      ++checksum.rows;
      checksum.digest_sum += static_cast<unsigned __int128>(digest.high) << 64 | digest.low;
      // By the key, so that both versions of a changed row are found.
      tally_.sketch.Add(
          row.bytes, digest,
          row.key.empty() ? digest.high : XXH3_64bits(row.key.data(), row.key.size()));
    }
  }

 private:
  Checksum& ChecksumOf(std::string_view partition) {
    if (last_ != nullptr && last_->first == partition) return last_->second;
    auto entry = tally_.partitions.find(partition);
    if (entry == tally_.partitions.end()) {
      if (tally_.partitions.size() == kComparedPartitionsMax) {
        throw Error(
            {.cause =
                 "the rows fall into more than " + Counted(kComparedPartitionsMax, "partition"),
             .fix = "check --partition-by, or compare a part with --where and --table-where"});
      }
      entry = tally_.partitions.emplace(partition, Checksum()).first;
    }
    last_ = &*entry;
    return last_->second;
  }

  const Comparison& comparison_;
  Side side_;
  RowTally& tally_;
  std::pair<const std::string, Checksum>* last_ = nullptr;
};

class TallySink : public Sink {
 public:
  TallySink(const Comparison& comparison, Side side) : comparison_(comparison), side_(side) {}

  std::unique_ptr<BatchWriter> NewWriter() override {
    const std::lock_guard lock(mutex_);
    return std::make_unique<TallyWriter>(comparison_, side_, tallies_.emplace_back(NewTally()));
  }

  RowTally Total() {
    RowTally total = NewTally();
    for (; !tallies_.empty(); tallies_.pop_back()) {
      total.sketch.Merge(tallies_.back().sketch, 1);
      for (const auto& [partition, checksum] : tallies_.back().partitions) {
        Checksum& sum = total.partitions[partition];
        sum.rows += checksum.rows;
        sum.digest_sum += checksum.digest_sum;
      }
    }
    return total;
  }

 private:
  RowTally NewTally() const { return {RowSketch(ComparedRowBytesMax(comparison_))}; }

  const Comparison& comparison_;
  Side side_;
  std::mutex mutex_;
  std::deque<RowTally> tallies_;  // One for each writer.
};

}  // namespace

std::size_t RowTally::KeyHash::operator()(std::string_view key) const noexcept {
  return XXH3_64bits(key.data(), key.size());
}

RowTally TallySide(Source& rows, Side side, const Comparison& comparison, const RowChooser& choose,
                   const std::atomic<bool>& is_needless, const std::string& progress_label) {
  TallySink sink(comparison, side);
  const auto unless_needless = [&](const Batch& batch, std::int64_t /*first_row*/) {
    if (is_needless) throw Cancelled();
    return choose ? choose(rows.schema(), batch) : batch;
  };
  Pump(rows, sink,
       {.transform = unless_needless,
        .progress_label = progress_label,
        .writers_max = kTallyWritersMax});
  return sink.Total();
}

}  // namespace forage
