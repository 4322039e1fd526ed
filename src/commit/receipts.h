#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "commit/intent.h"

// An append leaves a receipt, named by a token that is equal for every run of the same request.
// A run that ends well gives up its receipts as its very last step. So a receipt that outlives its
// run shows a rerun that the rows are in the target already. docs/storage.md has the layout.
namespace forage {

struct UnsettledRun {
  std::string id;
  std::vector<std::string> descriptions;
};

// Held by a Store. A run has ended well if this is destroyed with no exception under way.
class Receipts {
 public:
  Receipts() = default;
  ~Receipts();
  Receipts(const Receipts&) = delete;
  Receipts& operator=(const Receipts&) = delete;

  // On a cluster, only time tells a dead run from one that is still going. Call this before taking
  // other locks.
  void AwaitRunWith(const Store& store, const std::string& token) const;
  // Returns if the append is to be made. If an interrupted run made it, this throws CommitUnknown.
  // It throws AlreadyCommitted instead if the user has said to skip it, or that run had this batch.
  void Check(const Store& store, const std::string& token, const std::string& batch = "");
  bool WasMade(const Store& store, const std::string& token) const;

  // A batch is a series of appends whose rerun goes on by itself. Check() all of them between
  // these two calls. What an earlier run then has left is no longer skipped unasked.
  void BeginBatch(const Store& store, const std::string& batch);
  void EndEarlierBatches(const Store& store, const std::string& batch) const;

  // Starts this run's folder if needed, and returns its id.
  const std::string& Open(const Store& store);
  // For rows that are about to be committed outside the warehouse. Returns the receipt.
  Path Write(const Store& store, const Intent& intent);

  // The receipts of interrupted runs whose rows are gone once the paths are removed and the changes
  // are made.
  std::vector<Path> VoidedBy(const Store& store, const std::set<Path>& removed,
                             const std::vector<CatalogChange>& changes) const;
  // An overwrite may put back rows that this run has read, so their receipts must stay.
  void NoteRead(const std::vector<Resource>& resources);
  bool HasRead(const std::vector<Resource>& resources) const;

  std::vector<UnsettledRun> ListUnsettled(const Store& store) const;
  // Has the rerun skip the run's appends, or make them again. False if there is no such run.
  bool Settle(const Store& store, const std::string& id, bool skips) const;

  // Replaces the token of every append that follows, where the front knows the request better.
  std::optional<std::string> token_override;

 private:
  std::vector<Path> InterruptedRuns(const Store& store) const;

  std::string id_;
  std::unique_ptr<FileLock> lock_;
  Path open_file_;
  std::string machine_path_;  // Of open_file_. Empty on a cluster.
  mutable std::mutex read_mutex_;
  std::set<Resource> read_;
};

// Where the commit put files of the user's.
std::vector<Path> AddedPaths(const Store& store, const Intent& intent);

// Turns the record of a finished append into its receipt, or removes it if its run ended well.
void KeepAsReceipt(const Store& store, const Intent& header, const Path& record);

// The last thing that the program does: from here on, the same command appends again.
void GiveUpReceiptsOfEndedRuns();

// For statements that someone types: what they type again, they mean again.
void KeepNoReceipts();
bool KeepsReceipts();

// What the user may answer to a rerun that has stopped.
std::string HowToSettle(const std::string& id);

}  // namespace forage
