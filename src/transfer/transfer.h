#pragma once

#include "connectors/interface/output.h"

namespace forage {

// Refuses ends that do not go together, with no I/O.
void CheckTransfer(const InputFacts& input, const Output& output, const TransferOptions& options);

// The one flow: copies the input's rows to the output, all or none, with their checkpoint.
Report Transfer(Warehouse& warehouse, Input& input, Output& output, const TransferOptions& options);

}  // namespace forage
