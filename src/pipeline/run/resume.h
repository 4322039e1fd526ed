#pragma once

#include <cstdint>

#include "pipeline/file/plan.h"

// What a resumed run keeps of its earlier attempts.
namespace forage::pipeline {

// Notes how the step is defined as it starts, so that a resume can tell if it has been edited.
void RecordDefinition(const Pipeline& pipeline, std::int64_t run, const PlannedStep& step);

// Marks the steps that have succeeded in `run`. Throws if the file has changed in a way that would
// skip work, or do it twice.
void TakeOverEarlierSteps(const Pipeline& pipeline, const RunRecord& run, Plan& plan);

}  // namespace forage::pipeline
