#pragma once

#include "connectors/interface/connector.h"

namespace forage::hbase {

const Connector& HBaseConnector();

}  // namespace forage::hbase
