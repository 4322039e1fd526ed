#pragma once

#include <optional>
#include <string>

#include "commit/commit_note.h"
#include "connectors/mysql/write/mysql_sink.h"

namespace forage::mysql {

struct RecordedWrite {
  WriteRequest target;
  // Equal for every run of one request. A rerun of an append that died at its COMMIT then stops
  // with CommitUnknown, rather than add the rows twice.
  std::string source_identity;
  std::string once;

  // Whether a second run would add the rows again.
  bool IsAppend() const {
    return target.mode == WriteMode::kAppend && target.replace_where.empty();
  }
  std::string Token() const;
};

// MySQL's commit and the warehouse's record of it are two steps, so an append writes down its
// commit before it sends it. Under --once that is a CommitNote, whose outcome the server can tell.
// Otherwise it is a receipt, which stops the rerun until the user has settled it.
class CommitRecord {
 public:
  // Throws AlreadyCommitted if the key is on record for the target's address.
  CommitRecord(const Store& store, const RecordedWrite& request);

  // The request's target, with the id of its commit.
  WriteRequest Target() const;
  // Call it with the table's export lock. Returns if the rows are to be sent, and otherwise throws
  // AlreadyCommitted or CommitUnknown.
  void SettleEarlierRuns(Connection& connection);
  // Before the first row, for a table that cannot roll back.
  void BeginUnsafeWrite();
  // After a failure that changed nothing.
  void Discard();
  // Commits the finished sink, and records that.
  CommitSummary Commit(MysqlSink& sink, std::int64_t rows);
  // What to do after a CommitUnknown, or nothing if the export may simply run again.
  std::string HowToGoOn() const;

 private:
  void Begin(CommitNote::State state);
  bool IsOwn(const CommitNote& note) const;
  std::optional<bool> Outcome(Connection& connection, const CommitNote& note) const;
  void Close(Connection& connection, const CommitNote& note, std::vector<std::string>& notes) const;
  CommitSummary CommitExactly(MysqlSink& sink, std::int64_t rows);

  const Store& store_;
  const RecordedWrite& request_;
  const bool is_append_;     // Any other export may simply run again.
  const std::string token_;  // Equal for every run of the request.
  CommitNote note_;
  std::optional<Path> receipt_;
  bool has_begun_ = false;
};

}  // namespace forage::mysql
