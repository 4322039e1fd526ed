#pragma once

#include <string>
#include <vector>

#include "transfer/sync/sync_state.h"

// Which of the source's tables a sync takes.
namespace forage {

// `listed` are the source's tables of today. New ones wait for their copy, as do those whose
// choices have changed. Those that are gone or no longer chosen are kept as they are.
void SurveyTables(const std::vector<std::string>& listed, SyncState& state);

// Refuses a name in `given` that matches no table.
void CheckChosenNames(const SyncChoices& given, const SyncState& state,
                      std::vector<std::string> listed);

// The tables that --reload names.
std::vector<std::string> TablesMatching(const std::vector<std::string>& patterns,
                                        const SyncState& state);

// Refuses a table whose copy could not have its name, or would have that of another.
void CheckTargetNames(const SyncState& state, const std::string& table);

// The error, which also tells how to go on without these tables.
Error WithFixToLeaveOut(ErrorText text, const SyncState& state,
                        const std::vector<std::string>& tables);

}  // namespace forage
