#pragma once

#include <filesystem>
#include <memory>

#include "connectors/mysql/read_request.h"

namespace forage::mysql {

// The request's rows that no run up to the plan's checkpoint has taken. The plan has an increment.
std::unique_ptr<Read> OpenNewRows(const ReadRequest& request, const ReadPlan& plan,
                                  const std::filesystem::path& scratch_folder);

}  // namespace forage::mysql
