#pragma once

#include "iceberg/table/write/table_update.h"

// A rollback leaves a table's properties as they are, which is wrong for those that describe its
// rows. A snapshot can keep their former values, for forage's rollback to put back.
namespace forage::iceberg {

void KeepFormerProperty(TableUpdate& update, const std::string& name, const std::string& value);

// `undone` are the snapshots that a rollback undoes, the newest first.
void RevertProperties(const std::vector<const Snapshot*>& undone, Metadata& metadata);

}  // namespace forage::iceberg
