#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "types/stream.h"

namespace forage {

struct PumpOptions {
  // Runs on the writing threads, several at once. `first_row` counts from 1. If it refuses a batch
  // of a source that names its rows, the rows at fault go back to their reader.
  std::function<Batch(const Batch& batch, std::int64_t first_row)> transform;
  // Reads the splits in turn into one writer.
  bool keeps_order = false;
  std::string progress_label;  // Empty for no progress.
  // For a sink whose writers each hold much memory. Otherwise there is one for each core.
  std::size_t writers_max = SIZE_MAX;
};

// Writes all of the source's rows to the sink, and returns their number. It does not commit.
std::int64_t Pump(Source& source, Sink& sink, const PumpOptions& options);

}  // namespace forage
