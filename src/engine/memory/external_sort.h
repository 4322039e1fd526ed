#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "types/stream.h"

// DuckDB's sort gives 2,048 rows at a time, so it cannot spill rows that are very large. A query's
// last sort can be done here instead, in the same order.
namespace forage::engine {

// The query without its last sort, and with that sort's key as one more column, of bytes. Empty
// unless the query ends in a sort with no LIMIT.
std::optional<std::string> WithKeyInsteadOfSort(std::string_view sql);

// Calls `keyed` until it gives null. Its batches have the schema's columns and then the key.
// The result has the rows in order, without the key. Equal rows keep their order.
std::unique_ptr<BatchReader> SortOnDisk(const std::function<Batch()>& keyed, const Schema& schema,
                                        const std::filesystem::path& scratch_folder,
                                        std::size_t memory_bytes);

// The schema of those batches.
Schema WithSortKey(Schema schema);

}  // namespace forage::engine
