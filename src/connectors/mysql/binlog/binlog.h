#pragma once

#include <filesystem>
#include <memory>

#include "connectors/interface/change_log.h"
#include "connectors/mysql/read_request.h"

namespace forage::binlog {

// The log of the request's tables. It does no I/O yet. The rows of a large transaction that may
// still be rolled back wait in `scratch_folder`.
std::shared_ptr<ChangeLog> OpenBinlog(const mysql::ReadRequest& request,
                                      const std::filesystem::path& scratch_folder);

}  // namespace forage::binlog
