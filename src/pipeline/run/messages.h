#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/file/plan.h"

// What a runner and a step's process send each other: one Job, then one JobReport. A socket carries
// them, so no secret shows among the process's arguments.
namespace forage::pipeline {

// The hidden command that a step's process runs, and the descriptors that it starts with.
inline constexpr const char* kOwnProgram = "/proc/self/exe";
inline constexpr const char* kStepCommand = "step";
inline constexpr int kRunnerSocket = 3;
inline constexpr int kInheritedLock = 4;

struct JobReport {
  int exit_code = 0;
  bool may_retry = false;
  std::int64_t rows = -1;  // Negative if it counts none.
  std::string error;
};

// A failure to send shows on the other side, as a message that is missing.
void Send(int socket, const Job& job);
void Send(int socket, const JobReport& report);

// Nothing unless the bytes are a whole message.
std::optional<Job> DecodeJob(const std::string& bytes);
std::optional<JobReport> DecodeReport(const std::string& bytes);

// Appends what one read gives. False at the end.
bool ReadSome(int descriptor, std::string& bytes);

}  // namespace forage::pipeline
