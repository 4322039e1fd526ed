#pragma once

#include <memory>

#include "connectors/interface/change_log.h"
#include "connectors/mysql/binlog/server.h"

namespace forage::binlog {

std::unique_ptr<LogReader> OpenReader(const BinlogSource& source, const LogRequest& request);

}  // namespace forage::binlog
