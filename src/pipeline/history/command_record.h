#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/secret_mask.h"
#include "pipeline/history/recorder.h"

namespace forage::pipeline {

// Puts a single command in the history. Nothing that goes wrong with that reaches the command.
class CommandRecord {
 public:
  // The arguments start with the command's name. The options say what is secret in them.
  CommandRecord(const std::vector<std::string>& arguments, const std::vector<OptionSpec>& options);

  void Finish(int exit_code, const std::string& error);

 private:
  // False if the command goes unrecorded.
  bool Start();

  SecretMask mask_;
  RunRecord run_;
  std::unique_ptr<RunRecorder> recorder_;
};

}  // namespace forage::pipeline
