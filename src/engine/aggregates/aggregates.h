#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "engine/aggregates/aggregate_function.h"
#include "engine/kernels/kernel.h"

// The aggregates that DuckDB lacks.
namespace forage::engine {

std::span<const Kernel> CollectKernels();
std::span<const Kernel> MomentKernels();
std::span<const Kernel> NgramKernels();
std::span<const Kernel> PercentileKernels();
std::span<const Kernel> SketchKernels();

// For "skewness" and "kurtosis". Null for any other name.
std::unique_ptr<AggregateFunction> MakeMomentAggregate(std::string_view name);

}  // namespace forage::engine
