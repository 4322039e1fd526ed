#pragma once

#include <memory>
#include <string>

#include "connectors/interface/output.h"
#include "connectors/mysql/write/commit_record.h"
#include "connectors/mysql/write/design_limits.h"

namespace forage::mysql {

// A write with all that the user left open decided.
struct WriteJob {
  RecordedWrite write;
  std::string mode;  // As --mode spells it.
  ReadPlan plan;
};

// Refuses a table that holds rows, for the mode create.
void CheckHoldsNoRows(Connection& connection);

// The limits last from one try of a transfer to the next.
std::unique_ptr<Write> BeginWrite(Warehouse& warehouse, const InputFacts& input, WriteJob job,
                                  DesignLimits& limits);

}  // namespace forage::mysql
