#pragma once

#include <memory>
#include <string>

#include "connectors/interface/output.h"
#include "connectors/mysql/write/commit_record.h"

namespace forage::mysql {

// A write with all that the user left open decided.
struct WriteJob {
  RecordedWrite write;
  std::string mode;  // As --mode spells it.
  ReadPlan plan;
};

// Refuses a table that holds rows, for the mode create.
void CheckHoldsNoRows(Connection& connection);

std::unique_ptr<Write> BeginWrite(Warehouse& warehouse, const InputFacts& input, WriteJob job);

}  // namespace forage::mysql
