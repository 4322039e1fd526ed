#pragma once

#include "pipeline/run/messages.h"

namespace forage::pipeline {

// Runs a shell step's text in /bin/sh -e, so that forage commands in it learn when a command that
// feeds them fails. Call it in the step's own process.
JobReport RunShellJob(const Job& job);

}  // namespace forage::pipeline
