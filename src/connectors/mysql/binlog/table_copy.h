#pragma once

#include <memory>
#include <string>

#include "connectors/interface/change_log.h"
#include "connectors/mysql/binlog/server.h"

namespace forage::binlog {

std::unique_ptr<TableCopy> NewTableCopy(const BinlogSource& source, const std::string& table);

}  // namespace forage::binlog
