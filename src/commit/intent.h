#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commit/locks.h"

namespace forage {

inline constexpr std::string_view kStagingPrefix = ".forage-staging-";

inline bool IsStaged(const Path& path) {
  return path.absolute().find(kStagingPrefix) != std::string::npos;
}

// Renames `from` to `to`, or with no `from` makes the folder `to`.
struct Step {
  std::optional<Path> from;
  Path to;
};

// All that is needed to finish a commit, or to undo it, without its writer.
struct Intent {
  std::string id;
  std::string description;
  std::string token;  // Of an append. See Receipts.
  std::string run;    // The id of the run whose receipt this becomes.
  std::vector<Resource> resources;
  std::vector<Step> steps;
  std::vector<CatalogChange> changes;
  std::vector<Path> swap_folders;
  // Why the swaps among the changes are void. Their writer is planning them again.
  std::string conflict;
  bool has_swapped_some = false;
};

// One JSON line for the header and one for each step and change, handed over in pieces.
void WriteIntent(const Intent& intent, const std::function<void(std::string_view)>& write);
Intent ParseIntent(std::string_view text);

// Each of these ends by syncing the folders that it changed.
void RunSteps(FileSystem& files, const std::vector<Step>& steps);
// These two may start from any point at which another run of the three stopped.
void FinishSteps(FileSystem& files, const std::vector<Step>& steps);
void UndoSteps(FileSystem& files, const std::vector<Step>& steps);

}  // namespace forage
