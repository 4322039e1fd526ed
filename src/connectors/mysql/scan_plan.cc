#include "connectors/mysql/scan_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/snapshot.h"

namespace forage::mysql {
namespace {

constexpr std::size_t kShardJobsByDefault = 4;

}  // namespace

ScanPlan::ScanPlan(const ReadRequest& request) : request_(request) {
  const Address& address = request.address;
  if (address.HasWildcards()) tables_ = FindShards(address, notes_);
  streams_.push_back(
      std::make_unique<RowStream>(tables_.empty() ? address : tables_[0].address, request));
  if (request.selection.query.empty()) PlanTables();
  streams_[0]->Prepare(ScanOf(0, {}));
}

void ScanPlan::PlanTables() {
  Connection& connection = streams_[0]->connection();
  const Address& address = request_.address;
  const std::vector<std::string>& columns = request_.selection.columns;
  if (tables_.size() > 1 && !connection.server().has_transactions) {
    throw Error({.place = address.ToString(),
                 .cause = fmt::format("the server is {}, which cannot show several tables at one "
                                      "moment, so a row that moves could be missed or doubled",
                                      connection.server().name),
                 .fix = "name one shard at a time, or join them with UNION ALL in --query"});
  }
  if (tables_.size() > 1) {
    column_plans_ = PlanShards(connection, address, tables_, columns, notes_);
  } else {
    column_plans_ = {
        std::make_shared<ColumnPlan>(PlanColumns(connection, connection.address(), columns))};
    if (tables_.empty()) tables_ = {{connection.address(), ReadTableFacts(connection, address)}};
  }
  if (FindColumn(column_plans_[0]->columns, request_.shard_column)) {
    throw Error({.place = address.ToString(),
                 .cause = "the table already has a column " + Quoted(request_.shard_column),
                 .fix = "give --shard-column another name"});
  }
}

Scan ScanPlan::ScanOf(std::size_t table, const TablePart& part) const {
  const Selection& selection = request_.selection;
  if (tables_.empty()) {
    return {.sql = QueryStatement(selection), .database = request_.address.database};
  }
  const Address& shard = tables_[table].address;
  std::string list = column_plans_[table]->select_list;
  if (!request_.shard_column.empty()) {
    list += fmt::format(", {} AS {}", QuotePlainText(ShardName(shard)),
                        QuoteName(request_.shard_column));
  }
  for (const std::string& column : selection.extra_columns) list += ", " + column;
  Scan scan{SelectFrom(shard, selection, list, part), column_plans_[table], shard.database};
  if (request_.address.HasWildcards()) scan.place = "shard " + Printable(ShardName(shard));
  if (parts_) scan.place = Printable(part.condition.empty() ? part.after_name : part.condition);
  return scan;
}

void ScanPlan::Begin() {
  const auto jobs = static_cast<std::size_t>(std::min(request_.jobs, kJobsMax));
  if (tables_.size() > 1) {
    BeginShards(std::min(jobs == 0 ? kShardJobsByDefault : jobs, tables_.size()));
  } else if (const auto reason = jobs > 1 ? BeginParts(jobs) : std::nullopt) {
    streams_.resize(1);
    notes_.push_back(fmt::format("Read in one scan, not with {} jobs: {}.", jobs, *reason));
  }
  if (request_.has_separate_snapshots && tables_.size() == 1 && !parts_) OpenSnapshot();
}

std::optional<std::string> ScanPlan::BeginParts(std::size_t jobs) {
  if (tables_.empty()) return "a query has no key to divide it by";
  if (tables_[0].facts.engine.empty()) return "a view has no key to divide it by";
  const auto divide = [&] {
    return DivideTable(streams_[0]->connection(), tables_[0].address, request_.selection, jobs);
  };
  if (auto reason = WhyNoSnapshot()) return reason;
  const char* lacks_key = "the table has no partitions, and no usable key to divide it by";
  if (!divide()) return lacks_key;
  OpenStreams(jobs);
  if (streams_.size() == 1) return "the server allows no more connections";
  if (auto reason = OpenSnapshot()) return reason;
  parts_ = divide();  // Anew, now that no ALTER can change its keys or partitions.
  return parts_ ? std::nullopt : std::optional(lacks_key);
}

void ScanPlan::BeginShards(std::size_t jobs) {
  Connection& connection = streams_[0]->connection();
  if (const ListedTable* table = FindWithoutTransactions(connection, tables_)) {
    OpenStreams(1);
    LockAgainstWriters(connection, Addresses(), *table);
    holds_lock_ = true;
    return;
  }
  // The brief lock is known to give one snapshot only of InnoDB's own tables.
  OpenStreams(WhyNoSnapshot() ? 1 : jobs);
  if (const auto reason = OpenSnapshot()) {
    streams_.resize(1);
    OpenSnapshot();
    notes_.push_back(fmt::format(
        "Read the shards on one connection, to see them all at one moment: {}.", *reason));
  }
}

std::vector<Address> ScanPlan::Addresses() const {
  std::vector<Address> addresses;
  std::ranges::transform(tables_, std::back_inserter(addresses), &ListedTable::address);
  return addresses;
}

void ScanPlan::OpenStreams(std::size_t count) {
  try {
    while (streams_.size() < count) {
      streams_.push_back(std::make_unique<RowStream>(tables_[0].address, request_));
    }
  } catch (const Error& error) {
    ThrowIfCancelled();
    if (streams_.size() > 1) streams_.pop_back();  // Makes room for the one that locks.
    notes_.push_back(fmt::format("Used {}, not {}: {}.",
                                 Counted(std::ssize(streams_), "connection"), count,
                                 error.text().cause));
  }
  if (request_.selection.where.empty()) return;
  // NOW() in the user's filter is then the same in every statement. MariaDB's
  // secure_timestamp may forbid it.
  const std::string now = streams_[0]->connection().Query("SELECT @@timestamp").at(0).at(0);
  for (const auto& stream : streams_) stream->connection().Try("SET timestamp = " + now);
}

std::optional<std::string> ScanPlan::WhyNoSnapshot() const {
  if (const ServerTraits& server = streams_[0]->connection().server(); !server.has_table_locks) {
    return fmt::format("the server is {}, whose connections cannot share a snapshot", server.name);
  }
  for (const ListedTable& table : tables_) {
    if (table.facts.engine == "InnoDB") continue;
    return Printable(ShardName(table.address)) + " is not an InnoDB table, so it has no snapshot";
  }
  return std::nullopt;
}

std::optional<std::string> ScanPlan::OpenSnapshot() {
  if (request_.address.reads_uncommitted) return std::nullopt;
  std::vector<Connection*> readers;
  std::ranges::transform(streams_, std::back_inserter(readers),
                         [](const auto& stream) { return &stream->connection(); });
  return request_.has_separate_snapshots ? StartSnapshots(readers, Addresses())
                                         : ShareSnapshot(readers, Addresses());
}

bool ScanPlan::StartNextScan(RowStream& stream) {
  std::unique_lock lock(mutex_);
  const std::size_t number = scans_started_++;
  std::optional<TablePart> part;
  if (parts_) {
    part = parts_->Next(stream.connection());
  } else if (number < std::max<std::size_t>(tables_.size(), 1)) {
    part.emplace();
  }
  lock.unlock();
  if (!part && holds_lock_) stream.connection().Query("UNLOCK TABLES");
  if (!part) return false;
  Scan scan = ScanOf(parts_ ? 0 : number, *part);
  if (scan.sql != stream.scan().sql) stream.Prepare(std::move(scan));
  stream.Execute();
  return true;
}

}  // namespace forage::mysql
