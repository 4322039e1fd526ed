#pragma once

#include <string>

#include "connectors/mysql/binlog/ddl/definition.h"
#include "connectors/mysql/binlog/ddl/tokens.h"

// These throw UnknownSyntax.
namespace forage::binlog {

struct ParsedColumn {
  ColumnDefinition column;
  bool is_primary_key = false;
  bool is_unique = false;
};

// A name, a type and its attributes, up to the item's end or to FIRST or AFTER.
ParsedColumn ParseColumn(Tokens& tokens);
// What follows DEFAULT.
void ParseDefault(Tokens& tokens, ColumnDefinition& column);

// Takes CHARACTER SET or COLLATE with its name, and sets `charset` to the one that it implies.
bool AcceptCharset(Tokens& tokens, std::string& charset);

}  // namespace forage::binlog
