#include "connectors/mysql/binlog/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "connectors/mysql/binlog/ddl_follower.h"
#include "connectors/mysql/binlog/read_start.h"
#include "connectors/mysql/binlog/row_follower.h"
#include "connectors/mysql/binlog/suspects.h"
#include "connectors/mysql/table_facts.h"

namespace forage::binlog {
namespace {

// The request's own position, and then each table's.
std::vector<Position> PositionsOf(const LogRequest& request) {
  std::vector<Position> positions = {Position::Of(request.from)};
  for (const FollowedTable& table : request.tables) positions.push_back(Position::Of(table.from));
  return positions;
}

class BinlogReader : public LogReader {
 public:
  BinlogReader(BinlogSource source, const LogRequest& request)
      : source_(std::move(source)),
        server_(source_),
        wants_(request.wants),
        until_(request.until ? std::optional(Position::Of(*request.until)) : std::nullopt),
        positions_(PositionsOf(request)),
        start_(PlanStart(server_, positions_)),
        at_(start_.position),
        written_at_start_(at_.server.empty() ? server_.WrittenEnd().point : FilePoint()),
        log_(server_.Dump({.file = at_.server.empty() ? "" : at_.file,
                           .offset = at_.server.empty() ? kFirstEventOffset : at_.point.offset,
                           .skipped = at_.gtids,
                           .waits_at_end = !until_}),
             source_.scratch_folder,
             [this](const std::string& xid, PreparedTransactions& found) { LookBack(xid, found); }),
        tables_(server_.Scope(), log_),
        rows_(tables_, [this]() -> const innodb::ZoneOffsets& { return Zone(); }),
        ddl_(tables_, [this](const TableName& name, const std::string& table) {
          return Announces(name, table);
        }) {
    if (std::ranges::count(start_.is_gone, true) > 0) tables_.Emit(LogEvent::Kind::kPurged, "");
    if (start_.is_gone[0]) positions_[0] = at_;
    for (std::size_t i = 0; i < request.tables.size(); ++i) {
      tables_.Add(StoredTable::Parse(request.tables[i].stored), positions_[i + 1]);
      if (start_.is_gone[i + 1])
        tables_.Reload(tables_.all().back(), "the binlog with its changes was purged");
    }
    tables_.Index();
    if (const std::string format = server_.Setting("binlog_format"); format != "ROW") {
      notes_.push_back(
          fmt::format("The server's binlog_format is {}, so most changes reload their "
                      "table. Set it to ROW.",
                      format));
    }
    // The first file's header says whether it is still the file that the positions are in.
    while (log_.stream().file_time() == 0) TakeStep();
  }

  std::optional<LogEvent> Next(Clock::time_point deadline) override {
    std::deque<LogEvent>& events = tables_.events();
    while (events.empty() || log_.IsEnding()) {
      if (is_finished_) return std::nullopt;
      if (is_between_ && until_ && at_.HasReached(*until_)) {
        is_finished_ = true;
        EmitBoundary();
        continue;
      }
      const bool was_idle = is_idle_;
      TakeStep();
      const bool is_due = is_between_ && (tables_.IsBoundaryDue() || (is_idle_ && !was_idle) ||
                                          Clock::now() >= deadline);
      if (is_due && !(until_ && at_.HasReached(*until_))) EmitBoundary();
    }
    LogEvent event = std::move(events.front());
    events.pop_front();
    if (event.kind == LogEvent::Kind::kChanges) return event;
    event.position = at_.Stored();
    event.commit_micros = log_.current().commit_micros;
    return event;
  }

  std::vector<std::string> TakeNotes() override {
    std::ranges::move(rows_.TakeNotes(), std::back_inserter(notes_));
    return std::exchange(notes_, {});
  }

 private:
  using Step = Transactions::Step;

  void TakeStep() try {
    const Step step = log_.Next();
    is_between_ = step != Step::kEvent && step != Step::kGap;
    is_idle_ = step == Step::kIdle;
    switch (step) {
      case Step::kEvent:
        return TakeEvent(log_.event());
      case Step::kCommit:
      case Step::kRollback:
        return EndTransaction(step == Step::kRollback);
      case Step::kGap:
        return TakeGap();
      case Step::kBetween:
        CheckFileTime();
        return MoveOn();
      case Step::kIdle:
        return;
      case Step::kEnd:
        throw TransientError(
            {server_.connection().address().ServerName(), "the server stopped sending its binlog"});
    }
  } catch (const Error& error) {
    if (!error.text().place.empty()) throw;
    error.ThrowAt(
        fmt::format("{}:{}", Printable(log_.stream().file()), log_.stream().begin().offset));
  }

  void TakeEvent(const Event& event) {
    if (event.type == EventType::kTableMap) return rows_.TakeTableMap(event.body);
    if (event.IsStatement()) return ddl_.Take(event, server_.is_mariadb());
    rows_.TakeRows(event);
  }

  void TakeGap() {
    if (log_.event().type == EventType::kIncident && !positions_[0].Includes(log_.current()))
      tables_.Emit(LogEvent::Kind::kPurged, "");
    for (Followed& table : tables_.all()) {
      if (tables_.IsActive(table)) tables_.Reload(table, log_.gap_reason());
    }
  }

  void EndTransaction(bool is_rolled_back) {
    tables_.EndTransaction(is_rolled_back);
    rows_.EndTransaction();
    const LoggedTransaction& transaction = log_.current();
    if (!at_.Includes(transaction)) {
      const bool has_gtid = !transaction.gtid.source.empty();
      if (has_gtid) at_.gtids.Add(transaction.gtid);
      at_.has_gtids = has_gtid && has_gtids_;
    }
    MoveOn();
  }

  // After a start by GTIDs, transactions that are already ours may lie anywhere in the old log.
  void MoveOn() {
    const EventStream& stream = log_.stream();
    if (stream.end() < (at_.server.empty() ? written_at_start_ : at_.point)) return;
    if (at_.server.empty() || stream.end().file != at_.point.file) {
      at_.server = server_.identity();
      at_.file = stream.file();
    }
    at_.point = stream.end();
    at_.file_time = stream.file_time();
  }

  void CheckFileTime() {
    const EventStream& stream = log_.stream();
    if (log_.event().type != EventType::kFormat) return;
    for (const Position& position : positions_) {
      if (position.server.empty() || position.file != stream.file()) continue;
      if (position.file_time == 0 || position.file_time == stream.file_time()) continue;
      throw LostTransactions(server_, "its binlog was reset, and " + Printable(position.file) +
                                          " is now another file");
    }
  }

  void EmitBoundary() {
    tables_.FlushAll();
    tables_.StoreShadowCounts();
    SettleSuspects(server_, tables_);
    tables_.Emit(LogEvent::Kind::kBoundary, "");
    tables_.events().back().is_at_end = is_idle_;
    tables_.NoteBoundary();
  }

  // Each stretch of the log is searched once, the newest first.
  void LookBack(const std::string& xid, PreparedTransactions& prepared) {
    if (std::ranges::none_of(tables_.all(),
                             [&](const Followed& table) { return tables_.IsActive(table); }))
      return;
    if (!searched_from_) searched_from_ = log_.current().begin;
    const std::vector<BinlogFile> files = server_.Files();
    for (const BinlogFile& file : std::views::reverse(files)) {
      const Position start{server_.identity(), file.name, {file.end.file, kFirstEventOffset}};
      if (start.point >= *searched_from_ || prepared.contains(xid)) continue;
      prepared.merge(server_.Scan(start, *searched_from_, [](const LoggedTransaction&) {}));
      searched_from_ = start.point;
    }
  }

  bool Announces(const TableName& name, const std::string& table) {
    if (positions_[0].Includes(log_.current()) || (wants_ && !wants_(table))) return false;
    const std::optional<WorkingTable> working = WorkingTable::Of(name.table);
    if (!working) return true;
    const auto exists = [&](const std::string& original) {
      const mysql::Address address{.database = name.database, .table = original};
      return !mysql::ReadTableFacts(server_.connection(), address).engine.empty();
    };
    return !working->is_certain && std::ranges::none_of(working->originals, exists);
  }

  const innodb::ZoneOffsets& Zone() {
    if (zone_) return *zone_;
    const std::string& name = source_.request.time_zone;
    if (!name.empty()) server_.connection().SetTimeZone(name);
    return zone_.emplace(innodb::ZoneOffsets::OfSession(server_.connection()));
  }

  const BinlogSource source_;
  Server server_;
  const bool has_gtids_ = server_.has_gtids();
  const std::function<bool(const std::string&)> wants_;
  const std::optional<Position> until_;
  std::vector<Position> positions_;
  const ReadStart start_;
  Position at_;
  const FilePoint written_at_start_;
  Transactions log_;
  FollowedTables tables_;
  std::optional<innodb::ZoneOffsets> zone_;
  RowFollower rows_;
  DdlFollower ddl_;
  std::optional<FilePoint> searched_from_;
  std::vector<std::string> notes_;
  bool is_between_ = true;
  bool is_idle_ = false;
  bool is_finished_ = false;
};

}  // namespace

std::unique_ptr<LogReader> OpenReader(const BinlogSource& source, const LogRequest& request) {
  return std::make_unique<BinlogReader>(source, request);
}

}  // namespace forage::binlog
