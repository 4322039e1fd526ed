#include "connectors/mysql/write/mysql_sink.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <bit>

#include "base/job.h"
#include "base/text.h"
#include "connectors/mysql/write/commit_outcome.h"

namespace forage::mysql {
namespace {

constexpr std::size_t kBlockBytes = 6 << 20;
constexpr std::size_t kBlockRowsMax = 65535;
constexpr auto kSendPatience = std::chrono::seconds(1);
constexpr auto kReconnectPatience = std::chrono::seconds(10);

// LOAD DATA reserves 1, 2, 4 … AUTO_INCREMENT values at a time, so one row short of a power of two
// leaves no gap.
bool IsFull(const RowBlock& block, std::size_t rows) {
  const std::size_t bytes = block.WireBytes(0, rows) + block.json_decimal_bytes();
  return rows == kBlockRowsMax || bytes >= 4 * kBlockBytes ||
         (bytes >= kBlockBytes && std::has_single_bit(rows + 1));
}

}  // namespace

class MysqlSink::Writer : public BatchWriter {
 public:
  explicit Writer(MysqlSink& sink) : sink_(sink) {}
  void Write(const Batch& batch, std::int64_t /*first_row*/) override { sink_.Write(batch); }

 private:
  MysqlSink& sink_;
};

MysqlSink::MysqlSink(WriteRequest request, Schema schema,
                     const std::function<void(Connection&)>& on_turn)
    : request_(std::move(request)),
      schema_(std::move(schema)),
      connection_(request_.address, Access::kWrite),
      turn_(&connection_, [](Connection* connection) { EndTurn(*connection); }) {
  if (!request_.time_zone.empty()) connection_.SetTimeZone(request_.time_zone);
  const bool holds_lock = AwaitTurn(connection_, request_.lock_timeout);
  if (!holds_lock) CheckSafeWithoutLock(false);
  on_turn(connection_);
  OpenTable(holds_lock);
  checker_.emplace(connection_, plan_);
  sender_.emplace(connection_, plan_);
  if (plan_.key.empty()) {
    replacement_.emplace(connection_, request_, table_,
                         new_table_ ? new_table_->scratch_name() : request_.address.table);
  }
  if (request_.mode == WriteMode::kUpsert && !request_.last_row_wins) {
    seen_keys_.emplace(connection_, plan_);
  }
  filling_->Reset(plan_.columns.size(), 1);
}

// Closing the connection rolls back.
MysqlSink::~MysqlSink() { StopSending(); }

void MysqlSink::StopSending() const {
  if (!sending_.valid() || sending_.wait_for(kSendPatience) == std::future_status::ready) return;
  connection_.Abort();
  connection_.KillQuery();
  sending_.wait();
}

bool MysqlSink::IsHalfWritten() const {
  if (!plan_.can_roll_back) return has_begun_ || sending_.valid();
  StopSending();
  return connection_.has_transaction_ended();
}

// Plain appends and upserts may overlap. Two exports that replace rows could leave the rows of
// both, and two with one --once key could both commit.
void MysqlSink::CheckSafeWithoutLock(bool creates_table) const {
  const bool replaces = request_.mode == WriteMode::kOverwrite || !request_.replace_where.empty();
  const bool is_once = !request_.commit_id.empty();
  if (!is_once && (request_.force || (!replaces && !creates_table))) return;
  throw Error({request_.address.ToString(),
               "the server refuses GET_LOCK, which keeps two exports to one table apart",
               is_once ? "leave out --once" : "add --force if no other export to the table runs"});
}

void MysqlSink::OpenTable(bool holds_lock) {
  const std::string& name = request_.address.table;
  std::optional<TargetTable> found = DescribeTarget(connection_, name);
  try {
    if (!found && request_.must_exist) {
      throw Error(
          {.cause = "the table does not exist", .fix = "check its name, or create it in MySQL"});
    }
    if (!found && request_.mode == WriteMode::kUpsert && request_.key.empty()) {
      throw Error({.cause = "the table does not exist, and an upsert needs a unique key",
                   .fix = "name the new table's primary key with --key"});
    }
    if (!found && !holds_lock) CheckSafeWithoutLock(true);
    if (!found)
      found = DescribeTarget(
          connection_,
          new_table_
              .emplace(connection_,
                       TableDesign{schema_, request_.key, request_.native,
                                   CommentWithCommitId(request_.commit_id, request_.table_comment)})
              .scratch_name());
    table_ = found.value();
    plan_ = PlanWrite(request_, schema_, new_table_ ? new_table_->scratch_name() : name, table_);
  } catch (const Error& error) {
    if (!error.text().place.empty() || IsCancelled()) throw;
    error.ThrowAt(request_.address.ToString());
  }
}

std::unique_ptr<BatchWriter> MysqlSink::NewWriter() { return std::make_unique<Writer>(*this); }

void MysqlSink::Write(const Batch& batch) {
  const std::vector<ColumnView> columns = ViewColumns(schema_, *batch);
  for (std::int64_t row = 0, count = batch->num_rows(); row < count; ++row) {
    checker_->Add(columns, row, *filling_);
    if (IsFull(*filling_, ++rows_ + 1 - filling_->first_row())) HandOver();
  }
}

void MysqlSink::HandOver() {
  if (sender_->loads()) filling_->RenderLines();
  if (sending_.valid()) sending_.get();
  sending_ = std::async(std::launch::async, InThisJob([this, block = filling_] { Send(*block); }));
  filling_ = &blocks_[filling_ == blocks_.data() ? 1 : 0];
  filling_->Reset(plan_.columns.size(), rows_ + 1);
}

// A server that has no XA, such as a node of Galera, refuses to start one.
void MysqlSink::StartTransaction(bool has_rows) {
  is_xa_ = has_rows && request_.allows_xa && !request_.commit_id.empty() && !new_table_ &&
           plan_.can_roll_back && connection_.Try(fmt::format("XA START '{}'", request_.commit_id));
  if (!is_xa_) connection_.Execute("START TRANSACTION");
  if (new_table_ || !plan_.can_roll_back) return;
  if (!connection_.IsInTransaction()) {
    throw Error({request_.address.ToString(),
                 "the server opened no transaction, so a failed export could not be undone",
                 "connect to the server itself and not to a proxy"});
  }
  connection_.GuardTransaction(true);
}

void MysqlSink::Send(const RowBlock& block) {
  if (seen_keys_) seen_keys_->Add(block);
  // Nobody sees a new table yet, so each block is committed by itself, and never has to be undone.
  if (!has_begun_ || new_table_) StartTransaction(block.rows() > 0);
  if (!has_begun_) {
    has_begun_ = block.rows() > 0;
    if (replacement_) replaced_rows_ = replacement_->Begin(block.rows() > 0);
  }
  if (block.rows() > 0) sender_->Send(block);
}

void MysqlSink::Finish() {
  HandOver();
  sending_.get();
  if (replacement_) replacement_->Check(rows_);
  if (request_.validates_row_count) {
    const std::string count = connection_.Query("SELECT COUNT(*) FROM " + plan_.table).at(0).at(0);
    if (count != std::to_string(rows_)) {
      throw Error({"--validate",
                   fmt::format("the export has {}, and the table would have {}",
                               Counted(rows_, "row"), count),
                   "empty the table first, or leave out --validate, which counts the whole table"});
    }
  }
  connection_.GuardTransaction(false);
  if (new_table_) connection_.Execute("COMMIT");
}

void MysqlSink::Prepare() {
  connection_.IgnoreCancel();
  ThrowIfCancelled();
  connection_.Execute(fmt::format("XA END '{}'", request_.commit_id));
  connection_.Execute(fmt::format("XA PREPARE '{}'", request_.commit_id));
}

CommitSummary MysqlSink::Commit() {
  connection_.IgnoreCancel();
  if (!is_xa_) ThrowIfCancelled();
  try {
    if (new_table_) {
      new_table_->Publish();
    } else {
      connection_.Execute(is_xa_ ? fmt::format("XA COMMIT '{}'", request_.commit_id) : "COMMIT");
    }
  } catch (const Error& error) {
    const unsigned int number = mysql_errno(connection_.handle());
    if (number == ER_LOCK_DEADLOCK || number == ER_LOCK_WAIT_TIMEOUT ||
        number == ER_TABLE_EXISTS_ERROR)
      throw;
    throw CommitUnknown(
        {request_.address.ToString(),
         fmt::format("the COMMIT was not confirmed ({}), so the table holds either all {} or none",
                     Printable(mysql_error(connection_.handle())), Counted(rows_, "new row")),
         "run the command again, which is safe either way"});
  }
  return Summary();
}

std::unique_ptr<Connection> MysqlSink::Reconnect() {
  connection_.Abort();
  auto again = std::make_unique<Connection>(connection_.address(), Access::kWrite, true);
  if (!AwaitTurn(*again, kReconnectPatience)) again->Fail();
  return again;
}

}  // namespace forage::mysql
