#pragma once

#include <optional>
#include <string>
#include <string_view>

// A pipe ends in the same way whether its writer finished or crashed. So a pipeline's shell step
// logs how the writers of its pipes ended, each before its reader sees the end of the input.
namespace forage {

// Holds the log's path. A line is "STATUS INPUT OUTPUT", with pipes named as in /proc: pipe:[123].
inline constexpr const char* kPipeLogVariable = "FORAGE_PIPE_LOG";

// Call this once `descriptor` has been read to its end. It throws if a command that fed the
// descriptor failed, directly or through other commands. `name` is the input's, for the message.
void CheckPipeWriters(int descriptor, std::string_view name);

// The status of a failed command whose output forage refused, where a further pipe hid the refusal
// from the shell, as in `produce | forage import - t | tee log`.
std::optional<std::string> HiddenWriterFailure(const std::string& log_path);

}  // namespace forage
