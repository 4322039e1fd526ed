#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/row_stream.h"
#include "connectors/mysql/shards.h"
#include "connectors/mysql/table_parts.h"

namespace forage::mysql {

// Decides which statements read a request's rows, and on how many connections.
class ScanPlan {
 public:
  // Connects, checks the tables and prepares the first statement. The request must outlive it.
  explicit ScanPlan(const ReadRequest& request);

  // Opens the other connections and their snapshot, or falls back to one connection and notes why.
  void Begin();

  const std::vector<std::unique_ptr<RowStream>>& streams() const { return streams_; }
  // Executes on the stream the next statement that none has taken. Safe from any thread.
  bool StartNextScan(RowStream& stream);

  // Empty for a query.
  const std::vector<ListedTable>& tables() const { return tables_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  void PlanTables();
  Scan ScanOf(std::size_t table, const TablePart& part) const;
  std::optional<std::string> BeginParts(std::size_t jobs);
  void BeginShards(std::size_t jobs);
  std::vector<Address> Addresses() const;
  void OpenStreams(std::size_t count);
  std::optional<std::string> OpenSnapshot();
  std::optional<std::string> WhyNoSnapshot() const;

  const ReadRequest& request_;
  std::vector<std::string> notes_;
  std::vector<ListedTable> tables_;
  std::vector<std::shared_ptr<const ColumnPlan>> column_plans_;  // One for each table.
  std::vector<std::unique_ptr<RowStream>> streams_;
  std::mutex mutex_;
  std::unique_ptr<TableParts> parts_;  // Null where each table takes one scan.
  std::size_t scans_started_ = 0;
  bool holds_lock_ = false;  // The one stream has locked the tables.
};

}  // namespace forage::mysql
