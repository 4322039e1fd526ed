#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/mysql/write/write_plan.h"

// The SQL that writes a plan's rows.
namespace forage::mysql {

// Reads RowBlock::lines().
std::string LoadStatement(const WritePlan& plan);

struct RowStatement {
  std::string sql;
  std::vector<std::size_t> parameters;  // Of each row, as places in the plan's columns.
};

// One row's further arguments of JSON_REPLACE, by their places in the plan's columns.
using JsonDecimals = std::map<std::size_t, std::string>;

RowStatement InsertStatement(const WritePlan& plan, std::size_t rows,
                             const JsonDecimals& decimals = {});
// It fails where a row meets another one by a unique key that is not the plan's.
RowStatement UpsertStatement(const WritePlan& plan, std::size_t rows);
RowStatement UpdateStatement(const WritePlan& plan, const JsonDecimals& decimals = {});

}  // namespace forage::mysql
