#pragma once

#include "connectors/interface/native_table.h"
#include "connectors/mysql/connection.h"

namespace forage::mysql {

inline constexpr const char* kDialect = "mysql";

// Of the table's columns that `rows` has, in the types in which they are read.
NativeTable ReadNativeTable(Connection& connection, const Address& table, const Schema& rows);

// Makes one shard's definition hold for the rows of all. `shard_column` may be empty.
void SpanShards(NativeTable& table, const std::string& shard_column);

}  // namespace forage::mysql
