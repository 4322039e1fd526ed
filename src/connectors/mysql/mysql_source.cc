#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "base/bounded_queue.h"
#include "base/job.h"
#include "base/parallel.h"
#include "base/text.h"
#include "connectors/mysql/native_definition.h"
#include "connectors/mysql/read_request.h"
#include "connectors/mysql/scan_plan.h"
#include "connectors/mysql/value_rules.h"

namespace forage::mysql {
namespace {

constexpr std::size_t kQueuedBatchesMax = 4;

// The rows of all of a plan's scans, as one split. Several connections have a thread each, however
// few the cores: they mostly wait for the server.
class MysqlSource : public Read {
 public:
  explicit MysqlSource(ReadRequest request) : request_(std::move(request)), plan_(request_) {
    AdoptColumns();
    if (!request_.reads_definition || plan_.tables().empty()) return;
    native_ = ReadNativeTable(plan_.streams()[0]->connection(), plan_.tables()[0].address, schema_);
    if (request_.address.HasWildcards()) SpanShards(native_, request_.shard_column);
  }

  ~MysqlSource() override {
    if (!readers_.valid()) return;
    Abort();
    readers_.wait();
  }

  void Start(const Schema& /*wanted*/) override {
    plan_.Begin();
    plan_.StartNextScan(*plan_.streams()[0]);
    AdoptColumns();
    next_read_ = std::chrono::steady_clock::now();
  }

  const Schema& schema() const override { return schema_; }

  SourceDefinition Describe() const override {
    const Selection& selection = request_.selection;
    SourceDefinition definition{.columns = schema_};
    definition.name = selection.query.empty()
                          ? Printable(ShardName(request_.address))
                          : fmt::format("query {:016x}", StableHash(selection.query));
    definition.native = native_;
    definition.has_chosen_columns = !selection.columns.empty();
    if (!plan_.tables().empty()) definition.comment = plan_.tables()[0].facts.comment;
    for (const ResultColumn& result : columns_) {
      if (result.is_key) definition.key_columns.push_back(result.column.name);
      if (result.is_json) definition.json_columns.push_back(result.column.name);
    }
    return definition;
  }

  std::size_t SplitCount() const override { return 1; }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t /*index*/) override {
    if (plan_.streams().size() > 1) {
      readers_ = std::async(std::launch::async, InThisJob([this] { ReadAllStreams(); }));
    }
    return std::make_unique<Reader>(*this);
  }

  void Abort() override {
    queue_.Close();
    for (const auto& stream : plan_.streams()) stream->connection().Abort();
  }

  std::optional<std::int64_t> EstimatedRows() const override {
    std::optional<std::int64_t> rows;
    for (const ListedTable& table : plan_.tables()) {
      if (!table.facts.estimated_rows || !RowFilter(table.address, request_.selection).empty()) {
        return std::nullopt;
      }
      rows = rows.value_or(0) + *table.facts.estimated_rows;
    }
    return rows;
  }

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes = plan_.notes();
    const ScanFindings found = Findings();
    for (const auto& [column, count] : found.zero_dates) {
      notes.push_back(ZeroDatesNote(count, schema_[column].name));
    }
    if (found.warnings > 0) {
      notes.push_back(fmt::format("MySQL gave {}, first: {}", Counted(found.warnings, "warning"),
                                  found.first_warning));
    }
    return notes;
  }

  void AddTo(Report& report) const override {
    std::int64_t total = 0;
    for (const auto& [column, count] : Findings().zero_dates) total += count;
    report.fields["zero_dates"] = total;
  }

  UnfitValues Unfit() const override { return Findings().unfit; }

 private:
  class Reader : public BatchReader {
   public:
    explicit Reader(MysqlSource& source) : source_(source) {}

    Batch Next() override { return source_.NextBatch(); }

   private:
    MysqlSource& source_;
  };

  void AdoptColumns() {
    columns_ = plan_.streams()[0]->columns();
    schema_.clear();
    for (const ResultColumn& result : columns_) schema_.push_back(result.column);
  }

  Batch NextBatch() {
    WireBatch next;
    if (plan_.streams().size() == 1) {
      next = ReadFrom(*plan_.streams()[0]);
    } else if (std::optional<WireBatch> queued = queue_.Pop()) {
      next = std::move(*queued);
    } else if (readers_.valid()) {
      readers_.get();
    }
    // The queue is short, so this holds back every connection.
    if (next.batch && request_.rate_limit) KeepRate(next);
    return next.batch;
  }

  WireBatch ReadFrom(RowStream& stream) {
    while (true) {
      if (WireBatch next = stream.Read(); next.batch) return next;
      if (!plan_.StartNextScan(stream)) break;
      const auto type_of = [](const ResultColumn& result) { return result.column.type; };
      if (!std::ranges::equal(stream.columns(), columns_, {}, type_of, type_of)) {
        throw Error({stream.scan().place, "its columns changed while the rows were being read",
                     "run the command again"});
      }
    }
    // Lets go of the snapshot, and of the locks that an ALTER waits for.
    if (plan_.streams().size() > 1 || plan_.tables().size() > 1 || request_.has_separate_snapshots)
      stream.connection().Query("COMMIT");
    return {};
  }

  void ReadAllStreams() {
    const std::size_t count = plan_.streams().size();
    std::atomic<bool> has_failed = false;
    try {
      ParallelFor(count, count, [&](std::size_t index) {
        try {
          for (WireBatch next; (next = ReadFrom(*plan_.streams()[index])).batch;) {
            if (!queue_.Push(std::move(next))) throw Cancelled();
          }
        } catch (...) {
          if (has_failed.exchange(true)) return;  // It only follows from the first failure.
          Abort();
          throw;
        }
      });
    } catch (...) {
      queue_.Close();
      throw;
    }
    queue_.Close();
  }

  void KeepRate(const WireBatch& read) {
    const RateLimit& limit = *request_.rate_limit;
    const double amount = limit.counts_bytes ? static_cast<double>(read.wire_bytes)
                                             : static_cast<double>(read.batch->num_rows());
    const auto now = std::chrono::steady_clock::now();
    // Time lost to a stall is not made up in a burst.
    next_read_ = std::max(next_read_, now - std::chrono::milliseconds(100)) +
                 std::chrono::duration_cast<std::chrono::nanoseconds>(
                     std::chrono::duration<double>(amount / limit.per_second));
    SleepUnlessCancelled(next_read_ - now);
  }

  ScanFindings Findings() const {
    ScanFindings all;
    for (const auto& stream : plan_.streams()) all.Add(stream->findings());
    return all;
  }

  const ReadRequest request_;
  ScanPlan plan_;
  std::vector<ResultColumn> columns_;
  Schema schema_;
  NativeTable native_;
  BoundedQueue<WireBatch> queue_{kQueuedBatchesMax};
  std::future<void> readers_;
  std::chrono::steady_clock::time_point next_read_;
};

}  // namespace

std::vector<Address> ListShards(const Address& address) {
  if (!address.HasWildcards()) return {address};
  std::vector<std::string> notes;
  std::vector<Address> shards;
  std::ranges::transform(FindShards(address, notes), std::back_inserter(shards),
                         &ListedTable::address);
  return shards;
}

std::unique_ptr<Read> OpenSource(const ReadRequest& request) {
  return std::make_unique<MysqlSource>(request);
}

}  // namespace forage::mysql
