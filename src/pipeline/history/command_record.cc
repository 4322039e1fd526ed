#include "pipeline/history/command_record.h"

#include "base/cancellation.h"
#include "base/job.h"
#include "base/settings.h"

namespace forage::pipeline {

CommandRecord::CommandRecord(const std::vector<std::string>& arguments,
                             const std::vector<OptionSpec>& options) {
  mask_.AddEnvironment();
  const std::string line = mask_.HideArguments(arguments, options);
  run_ = {.name = arguments.front(),
          .command = mask_.Masked(line),
          .outcome = {.status = Status::kRunning, .started_millis = NowMillis()}};
  Start();
}

bool CommandRecord::Start() {
  try {
    // A home is not made just for this. If the command makes one, it is recorded at its end.
    const std::filesystem::path home = LoadSettings().home;
    if (exists(home))
      recorder_ = std::make_unique<RunRecorder>(home, run_, std::vector<StepRecord>());
    return recorder_ != nullptr;
  } catch (const std::exception&) {
    return false;
  }
}

void CommandRecord::Finish(int exit_code, const std::string& error) {
  Outcome& outcome = run_.outcome;
  outcome.status = exit_code == 1 && IsCancelled() ? Status::kInterrupted : StatusOfExit(exit_code);
  outcome.rows = forage::Job::Current().tallied_rows();
  outcome.ended_millis = NowMillis();
  if (exit_code != 0) {
    outcome.error = error.empty() ? "it ended with code " + std::to_string(exit_code)
                                  : mask_.MaskedMessage(error);
  }
  if (!recorder_) {
    Start();
    return;
  }
  try {
    recorder_->Finish(outcome);
  } catch (const Error&) {
    recorder_.reset();  // It will show as interrupted.
  }
}

}  // namespace forage::pipeline
