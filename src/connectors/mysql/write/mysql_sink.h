#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <optional>
#include <string>

#include "connectors/mysql/write/block_sender.h"
#include "connectors/mysql/write/new_table.h"
#include "connectors/mysql/write/row_replacement.h"
#include "connectors/mysql/write/seen_keys.h"
#include "types/stream.h"

namespace forage::mysql {

// A MySQL table as a sink, for one writer. While the server takes a block of rows, the writer's
// thread checks the next.
class MysqlSink : public Sink {
 public:
  // Waits until no other export to the table is running or being rolled back, and then calls
  // `on_turn`.
  MysqlSink(WriteRequest request, Schema schema, const std::function<void(Connection&)>& on_turn);
  ~MysqlSink() override;

  std::unique_ptr<BatchWriter> NewWriter() override;
  // Sends the last rows, and makes every check. Call it before Commit().
  void Finish();
  CommitSummary Commit();
  CommitSummary Summary() const { return {.rows = rows_, .notes = plan_.notes}; }

  // After Finish(): whether another session can find out how the commit ends.
  bool CommitsExactly() const { return is_xa_ || (new_table_ && !request_.commit_id.empty()); }
  // Call it before Commit() if CommitsExactly() and not creates_table(). The server then keeps the
  // transaction, with its locks, until some session ends it.
  void Prepare();
  // Gives up the sink's session. The new one holds the table's export lock.
  std::unique_ptr<Connection> Reconnect();
  Connection& connection() { return connection_; }

  bool can_roll_back() const { return plan_.can_roll_back; }
  // After a failure: whether the table may have changed, as it cannot roll back or as the server
  // ended the transaction unasked. It first stops the block that is on its way.
  bool IsHalfWritten() const;
  bool creates_table() const { return new_table_.has_value(); }
  const std::optional<NewTable>& new_table() const { return new_table_; }
  std::int64_t replaced_rows() const { return replaced_rows_; }
  std::int64_t unmatched_rows() const { return sender_->unmatched_rows(); }

 private:
  class Writer;

  void StopSending() const;
  void CheckSafeWithoutLock(bool creates_table) const;
  void OpenTable(bool holds_lock);
  void Write(const Batch& batch);
  void HandOver();
  void StartTransaction(bool has_rows);
  void Send(const RowBlock& block);

  WriteRequest request_;
  Schema schema_;
  Connection connection_;
  std::unique_ptr<Connection, void (*)(Connection*)> turn_;  // Calls EndTurn() last of all.
  std::optional<NewTable> new_table_;
  TargetTable table_;
  WritePlan plan_;
  std::optional<RowChecker> checker_;
  std::optional<BlockSender> sender_;
  std::optional<RowReplacement> replacement_;
  std::optional<SeenKeys> seen_keys_;
  std::array<RowBlock, 2> blocks_;
  RowBlock* filling_ = blocks_.data();
  std::int64_t rows_ = 0;
  std::int64_t replaced_rows_ = 0;
  std::atomic<bool> has_begun_ = false;
  bool is_xa_ = false;
  std::future<void> sending_;  // While it runs, the connection is its thread's.
};

}  // namespace forage::mysql
