#pragma once

#include <optional>
#include <string>

#include "connectors/interface/output.h"

namespace forage {

// The checkpoint of a target outside the warehouse, which cannot commit it with the rows. So the
// next checkpoint is written down before the rows are committed, under the key of that commit, and
// counts once the output confirms the key. For any other transfer, the methods do nothing.
class HomeCheckpoint {
 public:
  // Waits for other transfers to the target, and settles one that was interrupted.
  HomeCheckpoint(Warehouse& warehouse, Output& output, const InputFacts& input);

  const std::optional<StoredCheckpoint>& stored() const { return stored_; }
  void SetByHand(nlohmann::json header);

  // The rest are a transfer's steps, in their order.

  // The user's key, or one for this commit alone.
  std::string KeyOfCommit(const std::string& once);
  // Refuses a target that the checkpoint does not describe.
  void Resume(ReadPlan& plan);
  void Prepare(const std::optional<Checkpoint>& reached, const TargetFacts& target,
               std::int64_t rows);
  // After a failure that changed nothing.
  void Discard();
  void Committed(Report& report);

 private:
  Path Beside(std::string_view suffix) const;
  void Publish(const Checkpoint& checkpoint, const Path& to);
  void Confirm();
  void SettleInterruptedRun(Warehouse& warehouse, Output& output);

  const Store& store_;
  const InputFacts& input_;
  const bool is_outside_;
  const bool is_active_;
  Path file_;
  Locks locks_;
  std::optional<StoredCheckpoint> stored_;
  std::string key_;
  bool has_given_rows_ = false;  // To the target, in the runs up to the stored checkpoint.
  bool is_pending_ = false;
};

}  // namespace forage
