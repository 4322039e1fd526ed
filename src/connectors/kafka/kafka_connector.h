#pragma once

#include "connectors/interface/connector.h"

namespace forage::kafka {

const Connector& KafkaConnector();

}  // namespace forage::kafka
