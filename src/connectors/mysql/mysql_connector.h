#pragma once

#include "connectors/interface/connector.h"

namespace forage::mysql {

const Connector& MysqlConnector();
// A copy of a table's InnoDB file, with no server.
const Connector& IbdFileConnector();

}  // namespace forage::mysql
