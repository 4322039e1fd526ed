#include "transfer/pump.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <atomic>

#include "base/bounded_queue.h"
#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "formats/write/write_memory.h"
#include "transfer/thread_limit.h"
#include "types/row_filter.h"

namespace forage {
namespace {

// One reader cannot keep more of them busy.
constexpr std::size_t kWritersOfOneReaderMax = 16;
constexpr std::size_t kBatchOverheadBytes = 4096;

struct NumberedBatch {
  Batch batch;
  std::int64_t first_row;
  std::size_t bytes = 0;
};

class PumpRun {
 public:
  PumpRun(Source& source, Sink& sink, const PumpOptions& options)
      : source_(source), sink_(sink), options_(options) {
    if (!options.progress_label.empty()) {
      progress_.emplace(options.progress_label, source.EstimatedRows());
    }
  }

  std::int64_t Run() {
    const std::size_t splits = source_.SplitCount();
    if (splits > 1 && !options_.keeps_order) {
      RunSplitsInParallel(std::min({splits, CoreCount(), options_.writers_max}));
    } else if (source_.NamesRows()) {  // A reader can name only the rows of its last batch.
      RunSplitsInParallel(1);
    } else {
      const std::size_t writers_max =
          options_.keeps_order ? 1 : std::min(kWritersOfOneReaderMax, options_.writers_max);
      RunReaderAndWriters(std::clamp<std::size_t>(CoreCount() - 1, 1, writers_max));
    }
    return rows_;
  }

 private:
  void RunSplitsInParallel(std::size_t threads) {
    RunThreads(threads, [&](std::size_t index) {
      // The sink always gets one writer, and others only when they have rows.
      std::unique_ptr<BatchWriter> writer = index == 0 ? sink_.NewWriter() : nullptr;
      ThreadLimit::Place place(limit_);
      const auto take = [&](BatchReader& reader, const NumberedBatch& numbered) {
        place.Saw(numbered.bytes);
        if (!writer) writer = sink_.NewWriter();
        source_.NamesRows() && options_.transform ? WriteOrReject(*writer, reader, numbered, 0)
                                                  : Write(*writer, numbered);
      };
      ReadSplits(take, [&] { place.Saw(0); });
    });
  }

  // One thread only reads, so that the source never waits for encoding or the disk.
  void RunReaderAndWriters(std::size_t writers) {
    RunThreads(1 + writers, [&](std::size_t index) {
      if (index == 0) {
        ReadSplits([&](BatchReader& /*reader*/, const NumberedBatch& numbered) {
          queue_.Push(numbered, numbered.bytes);
        });
        queue_.Close();
        return;
      }
      std::unique_ptr<BatchWriter> writer = index == 1 ? sink_.NewWriter() : nullptr;
      ThreadLimit::Place place(limit_);
      while (const std::optional<NumberedBatch> numbered = queue_.Pop()) {
        place.Saw(numbered->bytes);
        if (has_failed_) return;
        if (!writer) writer = sink_.NewWriter();
        Write(*writer, *numbered);
      }
    });
  }

  void RunThreads(std::size_t count, const std::function<void(std::size_t)>& work) {
    ParallelFor(count, count, [&](std::size_t index) {
      try {
        work(index);
      } catch (...) {
        if (has_failed_.exchange(true)) return;  // It only follows from the first failure.
        queue_.Close();
        source_.Abort();
        throw;
      }
    });
  }

  void ReadSplits(
      const std::function<void(BatchReader&, const NumberedBatch&)>& take,
      const std::function<void()>& end_split = [] {}) {
    for (std::size_t split = next_split_++; split < source_.SplitCount() && !has_failed_;
         split = next_split_++) {
      const std::unique_ptr<BatchReader> reader = source_.OpenSplit(split);
      while (const Batch batch = has_failed_ ? nullptr : reader->Next()) {
        ThrowIfCancelled();
        const std::int64_t rows_before = rows_.fetch_add(batch->num_rows());
        take(*reader,
             {batch, rows_before + 1, kBatchOverheadBytes + arrow::util::TotalBufferSize(*batch)});
        if (progress_) progress_->AddRows(batch->num_rows());
      }
      end_split();
    }
  }

  void Write(BatchWriter& writer, const NumberedBatch& numbered) const {
    ThrowIfCancelled();
    const auto& [batch, first_row, bytes] = numbered;
    writer.Write(options_.transform ? options_.transform(batch, first_row) : batch, first_row);
  }

  // Halves a batch that is refused until it has found the rows at fault. The batch starts at
  // `position` in the reader's last.
  void WriteOrReject(BatchWriter& writer, BatchReader& reader, const NumberedBatch& numbered,
                     std::int64_t position) const {
    const auto& [batch, first_row, bytes] = numbered;
    const std::int64_t rows = batch->num_rows();
    Batch transformed;
    try {
      transformed = options_.transform(batch, first_row);
    } catch (const Error&) {
      ThrowIfCancelled();
    }
    if (transformed) return writer.Write(transformed, first_row);
    if (rows == 1) return Reject(reader, batch, position);

    const std::int64_t half = rows / 2;
    RowMask mask(rows);
    std::fill_n(mask.begin(), half, 1);
    WriteOrReject(writer, reader, {KeepRows(batch, mask), first_row}, position);
    for (std::uint8_t& mark : mask) mark ^= 1;
    WriteOrReject(writer, reader, {KeepRows(batch, mask), first_row + half}, position + half);
  }

  // The row is refused once more, for a message without its number.
  void Reject(BatchReader& reader, const Batch& row, std::int64_t position) const {
    try {
      options_.transform(row, kUnnumberedRow);
    } catch (const Error& error) {
      return reader.Reject(position, error);
    }
    throw TransientError({.cause = "a row was refused, and then was not", .fix = "try again"});
  }

  Source& source_;
  Sink& sink_;
  const PumpOptions& options_;
  std::optional<Progress> progress_;
  const WriteMemory memory_ = WriteMemory::Current();
  // It keeps the source flowing while a writer encodes a row group.
  BoundedQueue<NumberedBatch> queue_{memory_.queue_bytes};
  ThreadLimit limit_{memory_.encoding_bytes};
  std::atomic<std::size_t> next_split_ = 0;
  std::atomic<std::int64_t> rows_ = 0;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

std::int64_t Pump(Source& source, Sink& sink, const PumpOptions& options) {
  return PumpRun(source, sink, options).Run();
}

}  // namespace forage
