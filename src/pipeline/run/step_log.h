#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/secret_mask.h"
#include "pipeline/history/run_files.h"

namespace forage::pipeline {

// Takes what a step prints, masks its secrets, and writes it to a file and to standard error. Of a
// long output the file gets the first megabyte and the end.
class StepLog {
 public:
  // With no file it keeps only tail(). With no label it prints nothing.
  StepLog(const std::filesystem::path& file, std::string label, SecretMask mask);

  void AddOutput(std::string_view bytes);
  // The runner's own words, for the file only. It first completes the output so far.
  void AddNote(std::string_view text);

  // The last lines of the output.
  std::string Tail(int lines) const;

 private:
  std::string WithoutSecrets(std::string line);
  void AddLine(std::string line);
  void Write(std::string_view text) const;

  Descriptor file_;
  std::string label_;
  SecretMask mask_;  // Its own copy, which learns from what the step prints.
  std::string open_line_;
  std::string tail_;
  std::size_t written_bytes_ = 0;
  std::size_t unwritten_bytes_ = 0;
};

}  // namespace forage::pipeline
