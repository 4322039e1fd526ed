#include "connectors/mysql/binlog/table_copy.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/binlog/read_definitions.h"
#include "connectors/mysql/binlog/reader.h"
#include "connectors/mysql/mysql_input.h"
#include "connectors/mysql/snapshot.h"

namespace forage::binlog {
namespace {

constexpr int kAttemptsBeforeLock = 3;
constexpr int kAttemptsMax = 40;

// What the log holds of a table between its marks.
struct Overlap {
  bool has_rows = false;
  std::string obstacle;  // Why those changes cannot be mended in the copy. Usually empty.
};

Overlap ReadOverlap(const BinlogSource& source, const CopyMarks& marks) {
  Overlap overlap;
  const auto reader = OpenReader(source, {.from = marks.low,
                                          .tables = {{marks.table.stored, marks.low}},
                                          .wants = [](const std::string&) { return false; },
                                          .until = marks.high});
  while (const auto event = reader->Next(LogReader::Clock::time_point::max())) {
    if (event->kind == LogEvent::Kind::kBoundary) continue;
    if (event->kind != LogEvent::Kind::kChanges)
      return {.obstacle = event->reason.empty() ? "it was altered" : event->reason};
    if (marks.table.key.empty()) return {.obstacle = "it has no key, and its rows changed"};
    overlap.has_rows = true;
  }
  return overlap;
}

// A plain import whose Start() begins again until the log shows that its snapshot can be used.
class MarkedRead : public Read {
 public:
  MarkedRead(const BinlogSource& source, const std::string& name, Warehouse& warehouse,
             ReadPlan plan, CopyMarks& marks)
      : source_(source), name_(name), warehouse_(warehouse), plan_(std::move(plan)), marks_(marks) {
    server_.emplace(source);
    Open();
  }

  void Start(const Schema& wanted) override {
    for (int attempt = 1;; ++attempt) {
      const std::string obstacle =
          TryStart(wanted, attempt > kAttemptsBeforeLock && !is_lock_denied_);
      if (obstacle.empty()) break;
      if (attempt == kAttemptsMax) {
        throw TransientError(
            {source_.request.address.ToString(), "each time that a copy began, " + obstacle,
             is_lock_denied_ ? "grant the user LOCK TABLES, so that writers can wait for a moment"
                             : "run the command again when its long transactions have ended"});
      }
      read_.reset();
      SleepUnlessCancelled(std::chrono::milliseconds(5 * attempt));
      Open();
    }
    server_.reset();
  }

  const Schema& schema() const override { return read_->schema(); }
  SourceDefinition Describe() const override { return read_->Describe(); }
  std::size_t SplitCount() const override { return read_->SplitCount(); }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index) override {
    return read_->OpenSplit(index);
  }
  void Abort() override { read_->Abort(); }
  std::optional<std::int64_t> EstimatedRows() const override { return read_->EstimatedRows(); }
  std::vector<std::string> Notes() const override { return read_->Notes(); }
  void AddTo(Report& report) const override { read_->AddTo(report); }
  UnfitValues Unfit() const override { return read_->Unfit(); }

 private:
  StoredTable ReadTable() { return ReadDefinitions(*server_, source_.request.address, name_); }

  void Open() {
    table_ = ReadTable();
    first_definition_ = table_.Logged().stored;
    // Once the snapshot is open, a waiting ALTER would block this query for ever.
    for (Shard& shard : table_.shards) LearnMembers(server_->connection(), shard);
    mysql::ReadRequest request = source_.request;
    request.has_separate_snapshots = true;
    input_ = mysql::NewInput(std::move(request), std::nullopt);
    read_ = input_->Open(warehouse_, plan_);
  }

  // Returns why the snapshot cannot be used, or nothing.
  std::string TryStart(const Schema& wanted, bool locks) {
    std::optional<mysql::Connection> locker;
    if (locks) {
      std::vector<mysql::Address> shards;
      shards.reserve(table_.shards.size());
      for (const Shard& shard : table_.shards)
        shards.push_back({.database = shard.name.database, .table = shard.name.table});
      locker.emplace(server_->connection().address());
      TryBriefLock(*locker, server_->connection(), shards, is_lock_denied_);
    }
    const Position low = server_->End();
    read_->Start(wanted);
    const Position high = server_->End();
    locker.reset();
    if (ReadTable().Logged().stored != first_definition_) return "it was altered";
    AdoptColumns(read_->schema(), table_);
    marks_ = {table_.Logged(), low.Stored(), high.Stored()};
    const Overlap overlap = low.point == high.point ? Overlap() : ReadOverlap(source_, marks_);
    if (!overlap.has_rows) marks_.low = marks_.high;
    return overlap.obstacle;
  }

  const BinlogSource& source_;
  const std::string& name_;
  Warehouse& warehouse_;
  const ReadPlan plan_;
  CopyMarks& marks_;
  std::optional<Server> server_;
  StoredTable table_;
  std::string first_definition_;
  std::unique_ptr<Input> input_;
  std::unique_ptr<Read> read_;
  bool is_lock_denied_ = false;
};

class MarkedInput : public Input, public TableCopy {
 public:
  MarkedInput(BinlogSource source, std::string name)
      : source_(std::move(source)),
        name_(std::move(name)),
        plain_(mysql::NewInput(source_.request, std::nullopt)) {
    facts_ = plain_->facts();
  }

  std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& plan) override {
    return std::make_unique<MarkedRead>(source_, name_, warehouse, plan, marks_);
  }
  std::vector<std::string> FindKey(std::string_view cursor) override {
    return plain_->FindKey(cursor);
  }
  std::unique_ptr<KeyDigests> CompareKeys(Schema key, const std::string& shard_column) override {
    return plain_->CompareKeys(std::move(key), shard_column);
  }

  Input& input() override { return *this; }
  const CopyMarks& marks() const override { return marks_; }

 private:
  const BinlogSource source_;
  const std::string name_;
  const std::unique_ptr<Input> plain_;
  CopyMarks marks_;
};

}  // namespace

std::unique_ptr<TableCopy> NewTableCopy(const BinlogSource& source, const std::string& table) {
  BinlogSource own = source;
  if (own.request.address.table.empty()) own.request.address.table = table;
  return std::make_unique<MarkedInput>(std::move(own), table);
}

}  // namespace forage::binlog
