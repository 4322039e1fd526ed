#include "connectors/mysql/binlog/read_start.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace forage::binlog {
namespace {

constexpr const char* kStartAgainFix =
    "name the server that has them, or copy all tables again with --reload '*'";

class PositionChecker {
 public:
  explicit PositionChecker(Server& server)
      : server_(server),
        files_(server.Files()),
        executed_(server.Executed()),
        purged_(server.Purged(files_)) {}

  // False if the log has lost some of what follows the position.
  bool Place(Position& position) {
    const bool is_own = position.server == server_.identity();
    if (!is_own && !(position.has_gtids && server_.has_gtids())) {
      throw Error({server_.connection().address().ServerName(),
                   "this is not the server that was copied from, and without GTIDs nothing tells "
                   "where its binlog goes on",
                   "name the first server, or copy all tables again with --reload '*'; "
                   "gtid_mode = ON lets a sync follow a fail-over"});
    }
    // On its own server, MariaDB's numbers may step back.
    const bool goes_by_gtids = position.has_gtids && server_.has_gtids();
    const bool has_file = is_own && HasFile(position);
    if (has_file && server_.is_mariadb()) return true;
    if (goes_by_gtids) CheckIsExecuted(position);
    if (!has_file) position.server.clear();
    return goes_by_gtids ? position.gtids.Contains(purged_) : has_file;
  }

 private:
  bool HasFile(const Position& position) {
    const auto file = std::ranges::find(files_, position.file, &BinlogFile::name);
    if (position.point <= (file == files_.end() ? files_.back() : *file).end)
      return file != files_.end();
    throw LostTransactions(server_, "its binlog does not reach " + position.Stored().text);
  }

  void CheckIsExecuted(const Position& position) {
    if (executed_.Contains(position.gtids)) return;
    executed_ = server_.End().gtids;  // The last ones may still be committing.
    if (executed_.Contains(position.gtids)) return;
    throw LostTransactions(server_,
                           fmt::format("it has {}, and the copy has {}", Quoted(executed_.Text()),
                                       Quoted(position.gtids.Text())));
  }

  Server& server_;
  std::vector<BinlogFile> files_;
  GtidSet executed_;
  GtidSet purged_;
};

Position EarlierOf(const Position& left, const Position& right) {
  if (!left.server.empty() && !right.server.empty())
    return left.point <= right.point ? left : right;
  return {.gtids = left.gtids.Intersection(right.gtids), .has_gtids = true};
}

}  // namespace

ReadStart PlanStart(Server& server, std::vector<Position>& positions) {
  PositionChecker checker(server);
  std::optional<Position> earliest;
  std::vector<bool> is_gone;
  for (Position& position : positions) {
    is_gone.push_back(!checker.Place(position));
    if (!is_gone.back()) earliest = earliest ? EarlierOf(*earliest, position) : position;
  }
  return {earliest ? *earliest : server.End(), std::move(is_gone)};
}

Error LostTransactions(Server& server, const std::string& finding) {
  return Error({server.connection().address().ServerName(),
                "the server lacks transactions that were already copied: " + finding,
                kStartAgainFix});
}

}  // namespace forage::binlog
