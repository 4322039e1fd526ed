#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commit/once.h"
#include "commit/receipts.h"

namespace forage {

// What the warehouse knows of a --once export whose commit has begun and is not on record yet.
// It is the file exports/ID.STATE.
struct CommitNote {
  enum class State {
    kPreparing,   // XA PREPARE may have been sent. XA COMMIT has not.
    kPrepared,    // The server has promised to commit.
    kPublishing,  // The new table may have been renamed.
    kUnknown,     // Only the user can tell.
    kSkip,        // These two are the user's answers.
    kRepeat,
  };

  std::string id;
  State state = State::kUnknown;
  std::string description;
  OutsideKey key;
  std::string commit_id;

  void Write(const Store& store) const;
  void Advance(const Store& store, State next);
  void Remove(const Store& store) const;
};

// A note of forage 0.2 comes with only its id and its state.
std::vector<CommitNote> ListCommitNotes(const Store& store);
std::optional<CommitNote> FindCommitNote(const Store& store, const std::string& id);

// As Receipts::ListUnsettled() and Receipts::Settle().
std::vector<UnsettledRun> ListUnsettledExports(const Store& store);
bool SettleExport(const Store& store, const std::string& id, bool skips);

}  // namespace forage
