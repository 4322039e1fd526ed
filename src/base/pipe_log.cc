#include "base/pipe_log.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

// Stands in place of a status, in the line that forage adds for an input that it refused.
constexpr std::string_view kRefusedInput = "refused";

struct PipeFailures {
  std::map<std::string, std::string> status_by_pipe;
  std::optional<std::string> hidden_status;
};

// The order of the lines matters. In `a | head | forage`, a fails only after head has ended well,
// so its failure does not reach forage.
PipeFailures ReadPipeLog(const std::string& path) {
  PipeFailures failures;
  std::set<std::string> refused;
  std::ifstream log(path);
  for (std::string line; std::getline(log, line);) {
    const std::vector<std::string> fields = Split(line, ' ');
    if (fields.size() < 3) continue;
    const std::string& status = fields[0];
    const std::string& input = fields[1];
    const auto upstream = failures.status_by_pipe.find(input);
    if (status == kRefusedInput) {
      refused.insert(input);
    } else if (upstream != failures.status_by_pipe.end()) {
      if (status != "0" && refused.contains(input)) failures.hidden_status = upstream->second;
      failures.status_by_pipe[fields.back()] = upstream->second;
    } else if (status != "0") {
      failures.status_by_pipe[fields.back()] = status;
    }
  }
  return failures;
}

}  // namespace

void CheckPipeWriters(int descriptor, std::string_view name) {
  const std::string log_path = VariableOrEmpty(kPipeLogVariable);
  if (log_path.empty()) return;
  const std::string pipe =
      std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor));
  const PipeFailures failures = ReadPipeLog(log_path);
  const auto failure = failures.status_by_pipe.find(pipe);
  if (failure == failures.status_by_pipe.end()) return;
  std::ofstream(log_path, std::ios::app) << fmt::format("{} {} -\n", kRefusedInput, pipe);
  throw Error({std::string(name),
               fmt::format("a command that feeds it ended with code {}, so it may be cut short",
                           failure->second),
               "correct that command, or write { COMMAND || true; } if the code is no failure"});
}

std::optional<std::string> HiddenWriterFailure(const std::string& log_path) {
  return ReadPipeLog(log_path).hidden_status;
}

}  // namespace forage
