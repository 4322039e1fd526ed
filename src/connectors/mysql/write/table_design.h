#pragma once

#include <string>
#include <vector>

#include "connectors/interface/native_table.h"
#include "connectors/mysql/connection.h"

namespace forage::mysql {

// What a new table is to be like.
struct TableDesign {
  Schema columns;
  std::vector<std::string> key;  // Its primary key, in place of the source's. May be empty.
  NativeTable native;            // A column that it lacks gets a type that holds any value.
  std::string comment;
};

// CREATE TABLE's text after the table's name. It adds notes on what the server cannot keep.
std::string DefinitionSql(Connection& connection, const TableDesign& design,
                          std::vector<std::string>& notes);

bool IsStorableComment(const std::string& comment);

// A string literal for where the server takes no hexadecimal one.
std::string EscapedLiteral(Connection& connection, std::string_view text);

}  // namespace forage::mysql
