#pragma once

#include "engine/callback_failures.h"
#include "engine/duckdb_api.h"
#include "warehouse/direct_read.h"

namespace forage::engine {

// Makes the read's filter a function of DuckDB. `read` must outlive the connection.
void RegisterPositionFilter(duckdb_connection connection, const DirectRead& read,
                            CallbackFailures& failures);

// Makes `name`() a condition that every row passes, and that tells `count` of them on any thread.
void RegisterRowCounter(duckdb_connection connection, const std::string& name,
                        std::function<void(std::int64_t rows)> count, CallbackFailures& failures);

}  // namespace forage::engine
