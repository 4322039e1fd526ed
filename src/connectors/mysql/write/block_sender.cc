#include "connectors/mysql/write/block_sender.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/text.h"
#include "connectors/mysql/write/row_statements.h"

namespace forage::mysql {
namespace {

constexpr std::size_t kGroupRowsMax = 512;
constexpr std::size_t kGroupValuesMax = 8192;
constexpr std::size_t kGroupBytesMax = 1 << 20;
constexpr std::size_t kShownValuesMax = 6;

std::string FixForRow(unsigned int number) {
  switch (number) {
    case ER_DUP_ENTRY:
      return "remove the repeated key from the rows or from the table; --mode upsert and "
             "--replace-where replace rows that are there";
    case ER_NO_DEFAULT_FOR_FIELD:
      return "export that column too, or give it a default in MySQL";
    case ER_NO_REFERENCED_ROW:
    case ER_NO_REFERENCED_ROW_2:
      return "export the table that it refers to first";
    case ER_TRUNCATED_WRONG_VALUE:
    case ER_WARN_INVALID_TIMESTAMP:
      return "a TIMESTAMP holds 1970 to 2038, but no hour that the clocks skipped: use a DATETIME, "
             "or name the values' zone with --time-zone";
    default:
      return "correct the row, or change the table";
  }
}

// No row is to blame for these, so sending smaller parts would only name an innocent one.
bool IsServersTrouble(unsigned int number) {
  constexpr unsigned int kTidbTransactionTooLarge = 8004;
  constexpr unsigned int kTidbOutOfMemory = 8175;
  return number == kTidbTransactionTooLarge || number == kTidbOutOfMemory ||
         number == ER_OPTION_PREVENTS_STATEMENT || number == ER_RECORD_FILE_FULL ||
         number == ER_TRANS_CACHE_FULL || number == ER_LOCK_TABLE_FULL;
}

}  // namespace

std::optional<Complaint> WarningOf(Connection& connection) {
  const std::size_t count = mysql_warning_count(connection.handle());
  if (count == 0) return std::nullopt;
  const Connection::Rows rows = connection.Query("SHOW WARNINGS");
  for (const auto& row : rows) {
    const auto number = static_cast<unsigned int>(ParseInteger(row.at(1)).value_or(0));
    if (number != ER_WARN_DEPRECATED_SYNTAX && number != ER_BINLOG_UNSAFE_STATEMENT) {
      return Complaint{number, row.at(2)};
    }
  }
  if (rows.size() < count)
    return Complaint{.message = "the server gave warnings that it does not list"};
  return std::nullopt;
}

class BlockSender::Prepared {
 public:
  Prepared(Connection& connection, const WritePlan& plan, RowStatement statement, std::size_t rows)
      : connection_(connection),
        handle_(connection.Prepare(statement.sql)),
        parameters_(std::move(statement.parameters)),
        binds_(rows * parameters_.size()),
        lengths_(binds_.size()),
        nulls_(binds_.size()) {
    for (std::size_t i = 0; i < binds_.size(); ++i) {
      const bool is_binary = plan.columns[parameters_[i % parameters_.size()]].HoldsBytes();
      binds_[i].buffer_type = is_binary ? MYSQL_TYPE_BLOB : MYSQL_TYPE_STRING;
      binds_[i].length = &lengths_[i];
      binds_[i].is_null = &nulls_[i];
    }
  }

  std::optional<Complaint> Run(const RowBlock& block, std::size_t row) {
    for (std::size_t i = 0; i < binds_.size(); ++row) {
      for (const std::size_t column : parameters_) {
        const auto cell = block.CellAt(row, column);
        nulls_[i] = cell ? 0 : 1;
        lengths_[i] = cell ? cell->size() : 0;
        binds_[i++].buffer = const_cast<char*>(cell.value_or("").data());
      }
    }
    MYSQL_STMT* const statement = handle_.get();
    connection_.NoteActivity();
    if (mysql_stmt_bind_param(statement, binds_.data()) == 0 &&
        mysql_stmt_execute(statement) == 0) {
      found_rows_ = mysql_stmt_affected_rows(statement);
      connection_.CheckTransaction();
      return WarningOf(connection_);
    }
    const unsigned int number = mysql_stmt_errno(statement);
    if (IsServersTrouble(number)) connection_.Fail(number, mysql_stmt_error(statement));
    connection_.FailUnlessRefusal(number, mysql_stmt_error(statement));
    return Complaint{number, mysql_stmt_error(statement)};
  }

  std::size_t found_rows() const { return found_rows_; }

 private:
  Connection& connection_;
  StatementHandle handle_;
  std::vector<std::size_t> parameters_;
  std::vector<MYSQL_BIND> binds_;
  std::vector<unsigned long> lengths_;
  std::vector<my_bool> nulls_;
  std::size_t found_rows_ = 0;
};

BlockSender::BlockSender(Connection& connection, const WritePlan& plan)
    : connection_(connection), plan_(plan) {
  packet_max_bytes_ =
      ParseInteger(connection.Query("SELECT @@max_allowed_packet").at(0).at(0)).value_or(0);
  // Prepared now, so that a missing right shows before any work.
  if (plan.mode != WriteMode::kUpdate) {
    insert_ = std::make_unique<Prepared>(connection, plan, InsertStatement(plan, 1), 1);
  }
  if (!plan.key.empty()) {
    update_ = std::make_unique<Prepared>(connection, plan, UpdateStatement(plan), 1);
  }
  // LOAD DATA LOCAL goes on after a bad row, and makes up values for required columns.
  if (connection.server().loads_in_transaction && plan.key.empty() && plan.can_roll_back &&
      !plan.lacks_required_column) {
    load_statement_ = LoadStatement(plan);
  }
}

BlockSender::~BlockSender() = default;

void BlockSender::Send(const RowBlock& block) {
  if (loads() && !has_load_failed_ && block.json_decimals().empty()) {
    if (Load(block)) {
      // A server that commits and then starts anew still reports an open transaction.
      if (!std::exchange(has_loaded_, true)) UseSavepoint("RELEASE SAVEPOINT");
      return;
    }
    has_load_failed_ = true;
  }
  for (std::size_t row = 0; row < block.rows();) {
    const std::size_t count = GroupSize(block, row);
    const bool is_sent = count > 1 && SendGroup(block, row, count);
    for (std::size_t i = 0; i < count && !is_sent; ++i) SendRow(block, row + i);
    row += count;
  }
}

bool BlockSender::Attempt(const std::function<bool()>& send) {
  connection_.Execute("SAVEPOINT forage_attempt");
  if (send()) return true;
  UseSavepoint("ROLLBACK TO");
  return false;
}

// A savepoint is gone only if its transaction has ended.
void BlockSender::UseSavepoint(std::string_view verb) {
  if (connection_.Try(fmt::format("{} forage_attempt", verb))) return;
  if (mysql_errno(connection_.handle()) == ER_SP_DOES_NOT_EXIST) connection_.FailEndedTransaction();
  connection_.Fail();
}

bool BlockSender::Load(const RowBlock& block) {
  return Attempt([&] {
    if (connection_.TryLoad(load_statement_, block.lines())) {
      return mysql_affected_rows(connection_.handle()) == block.rows() && !WarningOf(connection_);
    }
    if (IsServersTrouble(mysql_errno(connection_.handle()))) connection_.Fail();
    return false;
  });
}

// A power of two, so that few statements are prepared.
std::size_t BlockSender::GroupSize(const RowBlock& block, std::size_t row) const {
  // ON DUPLICATE KEY UPDATE must be able to make a whole row, even where it only changes one, and
  // what it does by another key must be undone.
  if (plan_.mode == WriteMode::kUpdate ||
      (plan_.mode == WriteMode::kUpsert && (plan_.lacks_required_column || !plan_.can_roll_back))) {
    return 1;
  }
  // UpsertStatement() counts on the overflow that stops it from changing a row by another key.
  // OceanBase raises none, and TiDB is not known to.
  if (plan_.mode == WriteMode::kUpsert && plan_.has_other_keys &&
      !connection_.server().reports_overflow) {
    return 1;
  }
  const auto special = block.json_decimals().lower_bound(row);
  const std::size_t end = special == block.json_decimals().end() ? block.rows() : special->first;
  std::size_t count = std::bit_floor(std::min({std::max<std::size_t>(end - row, 1), kGroupRowsMax,
                                               kGroupValuesMax / plan_.columns.size()}));
  while (count > 1 &&
         block.WireBytes(row, count) > std::min(kGroupBytesMax, packet_max_bytes_ / 2)) {
    count /= 2;
  }
  return count;
}

bool BlockSender::SendGroup(const RowBlock& block, std::size_t row, std::size_t count) {
  const bool is_upsert = plan_.mode == WriteMode::kUpsert;
  std::unique_ptr<Prepared>& group = groups_[count];
  if (!group) {
    group = std::make_unique<Prepared>(
        connection_, plan_,
        is_upsert ? UpsertStatement(plan_, count) : InsertStatement(plan_, count), count);
  }
  if (plan_.can_roll_back) {
    // An upsert counts a row that it changes twice.
    return Attempt([&] { return !group->Run(block, row) && group->found_rows() >= count; });
  }
  if (const auto complaint = group->Run(block, row)) {
    throw Error(
        {fmt::format("{} or one of the next {}",
                     RowPlace(block.first_row() + static_cast<std::int64_t>(row)), count - 1),
         Printable(complaint->message), FixForRow(complaint->number)});
  }
  return true;
}

void BlockSender::SendRow(const RowBlock& block, std::size_t row) {
  constexpr std::size_t kHeaderBytes = 64;
  if (block.WireBytes(row, 1) + kHeaderBytes > packet_max_bytes_) {
    throw Error({RowPlace(block.first_row() + static_cast<std::int64_t>(row)),
                 fmt::format("the row takes {}, more than the server's max_allowed_packet of {}",
                             HumanBytes(static_cast<std::int64_t>(block.WireBytes(row, 1))),
                             HumanBytes(static_cast<std::int64_t>(packet_max_bytes_))),
                 "raise max_allowed_packet in MySQL"});
  }
  const auto decimals = block.json_decimals().find(row);
  for (Prepared* statement : {update_.get(), insert_.get()}) {
    if (statement == nullptr) continue;
    std::optional<Prepared> with_decimals;
    if (decimals != block.json_decimals().end()) {
      statement = &with_decimals.emplace(connection_, plan_,
                                         statement == update_.get()
                                             ? UpdateStatement(plan_, decimals->second)
                                             : InsertStatement(plan_, 1, decimals->second),
                                         1);
    }
    if (const auto complaint = statement->Run(block, row)) throw RowError(block, row, *complaint);
    if (statement->found_rows() > 0) return;
  }
  if (insert_) throw RowError(block, row, {.message = "the server did not store the row"});
  ++unmatched_rows_;
}

Error BlockSender::RowError(const RowBlock& block, std::size_t row,
                            const Complaint& complaint) const {
  const std::string message = ReplaceAll(complaint.message, " at row 1", "");
  std::vector<std::size_t> named;
  for (std::size_t i = 0; i < plan_.columns.size(); ++i) {
    const std::string& name = plan_.columns[i].name;
    for (const std::string& mention : {"olumn '" + name + "'", QuoteName(name)}) {
      if (message.find(mention) != std::string::npos) named.push_back(i);
    }
  }
  const std::string column = named.size() == 1 ? plan_.columns[named[0]].name : "";
  const std::size_t shown =
      named.empty() ? std::min(plan_.columns.size(), kShownValuesMax) : named.size();
  std::vector<std::string> values;
  for (std::size_t i = 0; i < shown; ++i) {
    const std::size_t index = named.empty() ? i : named[i];
    const auto cell = block.CellAt(row, index);
    values.push_back(plan_.columns[index].name + " = " + (cell ? Quoted(*cell) : "NULL"));
  }
  const bool is_other_key = complaint.number == ER_DUP_ENTRY && !plan_.key.empty();
  return Error({RowPlace(block.first_row() + static_cast<std::int64_t>(row), column),
                fmt::format("{} (the row has {})", Printable(message), Join(values, ", ")),
                is_other_key
                    ? "another row has this value of another unique key: correct one of the two"
                    : FixForRow(complaint.number)});
}

}  // namespace forage::mysql
