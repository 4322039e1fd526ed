#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/mysql/row_decoder.h"
#include "connectors/mysql/select_statement.h"

struct st_mysql_field;

namespace forage::mysql {

// One statement of those that a source is read with.
struct Scan {
  std::string sql;
  std::shared_ptr<const ColumnPlan> plan;  // Of its first columns. Null for a query.
  std::string database;                    // For names that the SQL does not qualify.
  std::string place;                       // For messages. Empty if it is the only one.
};

struct WireBatch {
  Batch batch;
  std::size_t wire_bytes = 0;
};

// What finished scans have met.
struct ScanFindings {
  std::map<std::size_t, std::int64_t> zero_dates;  // By the column's number.
  std::int64_t warnings = 0;
  std::string first_warning;
  UnfitValues unfit;

  void Add(const ScanFindings& other);
};

// A connection that streams one statement after another on the binary protocol, or as text if
// the server has no prepared statements.
class RowStream {
 public:
  // The request must outlive it.
  RowStream(const Address& address, const ReadRequest& request);
  ~RowStream();

  Connection& connection() { return connection_; }

  // Has the server check the statement, and forecast its columns.
  void Prepare(Scan scan);
  // The server settles the types of computed columns only now.
  void Execute();
  const std::vector<ResultColumn>& columns() const { return columns_; }

  // Its batch is null at the end of the statement's rows, and before the first Execute().
  WireBatch Read();

  const Scan& scan() const { return scan_; }
  const ScanFindings& findings() const { return findings_; }

 private:
  std::vector<RowDecoder::Field> DescribeFields(std::span<const st_mysql_field> described);
  std::span<const st_mysql_field> StatementFields() const;
  void PrepareText();
  [[noreturn]] void FailStatement() const;
  void EndOfRows(std::string_view packet);
  void KeepFindings();

  const ReadRequest& request_;
  Connection connection_;
  Charsets charsets_;
  std::string database_;
  Scan scan_;
  const bool reads_text_;
  StatementHandle statement_{nullptr, nullptr};
  std::vector<ResultColumn> columns_;
  std::optional<RowDecoder> decoder_;
  bool is_streaming_ = false;
  ScanFindings findings_;
};

}  // namespace forage::mysql
