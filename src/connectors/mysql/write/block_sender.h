#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "connectors/mysql/write/row_block.h"

namespace forage::mysql {

// An error or a warning of the server's.
struct Complaint {
  unsigned int number = 0;
  std::string message;
};

// The last statement's first warning or note that concerns its rows.
std::optional<Complaint> WarningOf(Connection& connection);

// Writes blocks in the connection's open transaction, the fastest way that works: LOAD DATA, then
// prepared statements of many rows, then of one. What draws an error, a warning or a wrong count
// is undone and sent the next way, so the last way either succeeds or names the row.
class BlockSender {
 public:
  BlockSender(Connection& connection, const WritePlan& plan);
  ~BlockSender();

  // Whether blocks should come with their lines rendered.
  bool loads() const { return !load_statement_.empty(); }
  void Send(const RowBlock& block);

  std::int64_t unmatched_rows() const { return unmatched_rows_; }

 private:
  class Prepared;

  bool Attempt(const std::function<bool()>& send);
  void UseSavepoint(std::string_view verb);
  bool Load(const RowBlock& block);
  std::size_t GroupSize(const RowBlock& block, std::size_t row) const;
  bool SendGroup(const RowBlock& block, std::size_t row, std::size_t count);
  void SendRow(const RowBlock& block, std::size_t row);
  Error RowError(const RowBlock& block, std::size_t row, const Complaint& complaint) const;

  Connection& connection_;
  const WritePlan& plan_;
  std::size_t packet_max_bytes_ = 0;
  std::string load_statement_;
  bool has_loaded_ = false;
  bool has_load_failed_ = false;
  std::map<std::size_t, std::unique_ptr<Prepared>> groups_;  // By their rows.
  std::unique_ptr<Prepared> insert_;
  std::unique_ptr<Prepared> update_;
  std::int64_t unmatched_rows_ = 0;
};

}  // namespace forage::mysql
