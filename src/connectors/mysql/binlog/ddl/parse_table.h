#pragma once

#include <string>

#include "connectors/mysql/binlog/ddl/statement.h"

// The parts of CREATE TABLE and ALTER TABLE. `database` is for names that have none.
namespace forage::binlog {

// Throws UnknownSyntax.
TableName ParseTableName(Tokens& tokens, const std::string& database);

// Takes a MERGE table's list of parts. Throws UnknownSyntax.
bool AcceptUnion(Tokens& tokens, const std::string& database, Statement& statement);

// From after the table's name. These two note in the result what they cannot follow.
void ParseTableBody(Tokens& tokens, const std::string& database, Statement& statement);
void ParseAlterations(Tokens& tokens, const std::string& database, Statement& statement);

}  // namespace forage::binlog
