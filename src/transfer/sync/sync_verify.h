#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "transfer/sync/sync.h"
#include "transfer/verify/table_pairs.h"
#include "transfer/verify/verify.h"

namespace forage {

// Compares a source that is being written with its synced copy. It leaves out the rows that the log
// has changed since the copy's position, so what differs is what the sync would not mend.
class SyncVerifier {
 public:
  // The table differs, but the log does not tell which of its rows the sync has yet to bring.
  class Behind : public Error {
   public:
    explicit Behind(const std::string& why);
  };

  // Null unless a sync feeds the target from this source. Both may also be one table of a synced
  // database. The warehouse must outlive the result.
  static std::unique_ptr<SyncVerifier> Find(Warehouse& warehouse, const Endpoint& source,
                                            const TableName& target);

  SyncVerifier(Warehouse& warehouse, Endpoint source, const SyncState& state,
               std::string only_table);

  // The source's tables that the sync takes, and their copies.
  TablePairs Pairs(const TableChoice& choice);
  // `table` is the source's name for it, and is empty unless the source is a database. It may
  // throw Behind.
  VerifyReport Compare(std::string table, Input& target, const VerifyOptions& options);
  // Whether the sync has tried to copy the table, and could not.
  bool HasFailed(const std::string& table) const;
  // Refuses one table of a synced database.
  void CheckMayRepair() const;
  // Has the sync reload the tables, and returns when it has.
  void Repair(std::vector<std::string> tables, const SyncListener& listener);

 private:
  // Nothing if the table's changes cannot be told row by row. `why_not` then says why.
  std::optional<VerifyReport> TryCompare(const std::string& table, Input& source, Input& target,
                                         VerifyOptions options, std::string& why_not);
  // False once there is no follower that is worth waiting for.
  bool AwaitFollower();
  SyncState ReadState() const;

  Warehouse& warehouse_;
  const Endpoint source_;
  const TableName target_;
  const std::string only_table_;  // Empty if the source is a database.
  const std::unique_ptr<Input> input_;
  const std::shared_ptr<ChangeLog> log_;
  int waits_ = 0;  // For all tables together.
};

}  // namespace forage
