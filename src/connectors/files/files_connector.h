#pragma once

#include "connectors/interface/connector.h"

namespace forage::files {

// CSV, JSON, Parquet and ORC, on this machine or in forage's file system.
const Connector& FilesConnector();

}  // namespace forage::files
