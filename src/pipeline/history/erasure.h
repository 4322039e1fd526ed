#pragma once

#include <filesystem>

#include "catalog/table.h"

namespace forage::pipeline {

// The statement that deletes a value often quotes it. This blanks the commands, errors and logs
// that may quote the table's values in the history of runs, and drops the SQL shell's lines about
// it. The runs themselves stay on record.
void EraseFromHistories(const std::filesystem::path& home, const TableName& table);

}  // namespace forage::pipeline
