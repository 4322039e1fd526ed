#pragma once

#include <memory>

#include "connectors/mysql/innodb/physical_source.h"

namespace forage::innodb {

// With a server, keys and second reads go through SQL.
std::unique_ptr<Input> NewPhysicalInput(PhysicalRequest request);

}  // namespace forage::innodb
