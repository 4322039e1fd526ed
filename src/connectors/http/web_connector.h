#pragma once

#include "connectors/interface/connector.h"

namespace forage::http {

const Connector& WebConnector();

}  // namespace forage::http
