#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/write/target_table.h"

// A server lists no foreign key of a table that the user has no right on, yet enforces it. These
// find such children by trials in the open transaction, each undone at once.
namespace forage::mysql {

class HiddenChildError : public Error {
 public:
  using Error::Error;
};

// With foreign_key_checks off, before any row is deleted. False only if the user may read every
// table, or it is proved that no foreign key refers to the connection's table.
bool MayHaveHiddenChildren(Connection& connection, const TargetTable& table);

// Throws HiddenChildError if a child refers to a value of an index that a row matching `condition`
// had before the transaction, and that is gone. With `needs_proof` it also throws where a unique
// key's trial cannot tell.
void CheckHiddenChildren(Connection& connection, const TargetTable& table,
                         const std::string& condition, bool needs_proof);

}  // namespace forage::mysql
