#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "connectors/mysql/binlog/events/event_stream.h"
#include "connectors/mysql/binlog/events/gtid_set.h"
#include "connectors/mysql/binlog/events/held_events.h"

namespace forage::binlog {

struct LoggedTransaction {
  Gtid gtid;
  FilePoint begin;
  std::int64_t commit_micros = 0;
};

// By the text that names them in XA COMMIT.
using PreparedTransactions = std::map<std::string, std::unique_ptr<HeldEvents>>;

// Gives a log's table maps, rows and statements as parts of transactions that have committed. Those
// of an XA transaction come with its commit, and those that a savepoint undid never come.
class Transactions {
 public:
  enum class Step : std::uint8_t {
    kEvent,
    kCommit,
    kRollback,  // The transaction has ended, and the rows that came of it may not hold.
    kGap,       // The log lacks changes here, as gap_reason() says.
    kBetween,   // An event that is part of no transaction.
    kIdle,      // The server has nothing to send.
    kEnd,
  };
  // Adds what was prepared before the stream began, until it has found the named transaction.
  using LookBack = std::function<void(const std::string& xid, PreparedTransactions& prepared)>;

  // The folder must outlive this and the prepared transactions.
  Transactions(std::unique_ptr<RawEvents> raw, const std::filesystem::path& scratch_folder,
               LookBack look_back = nullptr);

  Step Next();

  const Event& event() const { return event_; }
  const LoggedTransaction& current() const { return current_; }
  const EventStream& stream() const { return stream_; }
  const std::string& gap_reason() const { return gap_reason_; }
  // The next step ends the transaction, and takes no wait.
  bool IsEnding() const { return ending_ && !held_; }
  PreparedTransactions& prepared() { return prepared_; }

 private:
  // A transaction is one statement, unless that is BEGIN.
  enum class State : std::uint8_t { kOutside, kAnnounced, kBegun };

  std::optional<Step> TakeEvent();
  std::optional<Step> TakeStatement();
  std::optional<Step> TakeXaStatement(std::string_view text);
  std::optional<Step> TakeXaPrepare();
  std::optional<Step> TakeChange();
  void Open();
  void ReadGtid();
  void ReadTaggedGtid();
  void ReadMariadbGtid();
  void Hold();
  Step End(Step ending);
  Step Gap(std::string reason);

  EventStream stream_;
  const std::filesystem::path& scratch_folder_;
  LookBack look_back_;
  Event event_;
  State state_ = State::kOutside;
  LoggedTransaction current_;
  std::string uuid_bytes_;  // Those that current_'s GTID was made from, if it has no tag.
  bool is_unfinished_alter_ = false;
  std::unique_ptr<HeldEvents> held_;
  std::optional<Step> ending_;  // It comes once the held events have.
  PreparedTransactions prepared_;
  std::string gap_reason_;
};

}  // namespace forage::binlog
