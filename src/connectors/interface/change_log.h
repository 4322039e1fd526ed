#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/input.h"
#include "connectors/interface/row_changes.h"

// A database's log of its changes, such as MySQL's binlog. Input::OpenChangeLog() gives it.
//
// A table here is what one plain import reads. If the address has wildcards, it is all the shards
// of that name, and its rows have the shard column that the user asked for.

namespace forage {

// A point between two of the source's transactions.
struct LogPosition {
  std::string stored;  // JSON that only the log understands.
  std::string text;    // For people.

  bool operator==(const LogPosition&) const = default;
};

// A table as it was at some position.
struct LoggedTable {
  std::string name;
  Schema columns;                // Those of a plain import, and of its RowChanges.
  std::vector<std::string> key;  // Spelled as in `columns`. Empty if rows may be equal.
  std::string stored;            // JSON that only the log understands. It holds all of the above.
};

// What ties a copy to the log. The copy holds every change before `low`, none after `high`, and any
// of those between. So follow from `low`: up to `high`, an insert or update replaces the row with
// its key, and a missing row is no fault. For a table with no key the two are equal.
struct CopyMarks {
  LoggedTable table;
  LogPosition low;
  LogPosition high;
};

// One plain import of a table, with the marks around it.
class TableCopy {
 public:
  virtual ~TableCopy() = default;

  // Read it once, as any input. Its Read::Start() takes the marks, and throws TransientError if
  // DDL has spoiled them: then begin another copy.
  virtual Input& input() = 0;
  // After that Start().
  virtual const CopyMarks& marks() const = 0;
};

struct LogEvent {
  enum class Kind : std::uint8_t {
    // Only here may the caller commit: all before `position` has come, and nothing after it.
    kBoundary,
    // `changes`. They may end in mid-transaction, but never between an update's two rows.
    kChanges,
    kTruncated,
    // `definition` is to be stored, and later changes have its columns. Often only `stored` is new.
    // The rows so far are right under `old_names`, in types that are the same or wider.
    kAltered,
    // The log does not hold a change, and `reason` says which. Nothing more comes of the table, and
    // its changes since the last kBoundary may end in mid-transaction.
    kReload,
    // It was dropped or renamed, as `reason` says. Nothing more comes of it.
    kDropped,
    // A wanted table has appeared, by CREATE or RENAME. Copy it, if ListTables() has it.
    kCreated,
    // A part of the log is gone, so tables may have come or gone unseen. It has no `table`. Each
    // table that needed that part gets a kReload.
    kPurged,
  };

  Kind kind = Kind::kBoundary;
  std::string table;
  RowChanges changes;
  LoggedTable definition;
  std::vector<std::string> old_names;  // For each column. Empty for a new one, which is all NULL.
  std::string reason;                  // Such as "a partition was dropped".
  // Of a kAltered whose tool may have left rows out. Reload the table unless it has so many now.
  std::optional<std::int64_t> row_count;

  // These two are not set for kChanges. The time is that of the last transaction read, or 0.
  LogPosition position;
  std::int64_t commit_micros = 0;
  bool is_at_end = false;  // Of a kBoundary: the log had no more, as of a moment ago.
};

struct FollowedTable {
  std::string stored;  // LoggedTable::stored, as of `from`.
  LogPosition from;    // Nothing earlier comes of this table.
};

struct LogRequest {
  // The read starts at the earliest of this and the tables' own. No kCreated is from before it.
  LogPosition from;
  std::vector<FollowedTable> tables;
  std::function<bool(const std::string& table)> wants;  // For kCreated. Null takes all.
  // It ends at the first boundary that has reached this. With none it follows the log for ever.
  std::optional<LogPosition> until;
};

// Each table's events come in order. To follow one more table, read anew from the last boundary.
class LogReader {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~LogReader() = default;

  // Once `deadline` has passed, the changes in hand come, and then a kBoundary as soon as the
  // current transaction ends. One also comes after every few megabytes, and after DDL. Empty after
  // the kBoundary that reached `until`.
  // After any exception, forget what came since a kBoundary. If it is a TransientError, read anew.
  virtual std::optional<LogEvent> Next(Clock::time_point deadline) = 0;
  // What the user should know of the values read since the last call.
  virtual std::vector<std::string> TakeNotes() = 0;
};

// Safe from any thread. A call that cannot reach the server throws TransientError.
class ChangeLog {
 public:
  virtual ~ChangeLog() = default;

  // Throws an error that names the missing privilege or setting. Returns what answered.
  virtual std::string Check() = 0;

  // Today's, by name, without views and the working tables of online schema changes. May be empty.
  virtual std::vector<std::string> ListTables() = 0;
  virtual std::unique_ptr<TableCopy> Copy(const std::string& table) = 0;
  // After every transaction that anyone has seen so far.
  virtual LogPosition End() = 0;

  // Throws if the server lacks transactions that a position has, or cannot tell where it lies.
  virtual std::unique_ptr<LogReader> Read(LogRequest request) = 0;

  // These two need no server.
  // Whether all that is before `other` is also before `position`.
  virtual bool HasReached(const LogPosition& position, const LogPosition& other) const = 0;
  virtual LoggedTable Restore(const std::string& stored) const = 0;
};

}  // namespace forage
