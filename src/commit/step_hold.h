#pragma once

#include <string>

// A pipeline's shell step starts again from its beginning when it is retried or resumed. So the
// commands in it do not give up their receipts: the step holds them until it has succeeded. A note
// beside the receipts says which step that is. Only later attempts of that step heed them.
namespace forage {

// A file on this machine that stands for the step. The step removes it to end its hold.
inline constexpr const char* kStepHoldVariable = "FORAGE_STEP_HOLD";
// Differs for each attempt.
inline constexpr const char* kStepAttemptVariable = "FORAGE_STEP_ATTEMPT";

// Starts the hold, and gives its note. Empty outside a shell step.
std::string StartStepHold();

// These take a note. An empty one is that of a command that was interrupted.
bool HasStepHoldEnded(const std::string& note);
bool ConcernsThisCommand(const std::string& note);

// Equal for all attempts of one shell step while the files of this name or pattern stay unchanged,
// which proves that an import of them is a repetition. Empty outside a shell step, or for a pipe.
std::string UnchangedFilesKey(const std::string& location);

}  // namespace forage
