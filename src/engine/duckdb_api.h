#pragma once

#include <duckdb.h>

#include <memory>
#include <type_traits>

#include "types/hive_type.h"

// DuckDB 1.5 has these, but the build may have only the header of 1.4.
extern "C" {
void duckdb_unsafe_vector_assign_string_element_len(duckdb_vector vector, idx_t index,
                                                    const char* str, idx_t str_len);
void duckdb_scalar_function_set_init(duckdb_scalar_function scalar_function,
                                     void (*init)(duckdb_init_info));
void duckdb_scalar_function_init_set_state(duckdb_init_info info, void* state,
                                           duckdb_delete_callback_t destroy);
void* duckdb_scalar_function_get_state(duckdb_function_info info);
}

namespace forage::engine {

template <auto kDestroy>
struct HandleDestroyer {
  void operator()(auto* handle) const { kDestroy(&handle); }
};

template <typename Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, HandleDestroyer<kDestroy>>;

using OwnedType = Owned<duckdb_logical_type, duckdb_destroy_logical_type>;
using OwnedChunk = Owned<duckdb_data_chunk, duckdb_destroy_data_chunk>;

// The type that hiveql::DuckDbTypeName() names.
OwnedType LogicalTypeOf(const HiveType& type);

// For a state that DuckDB owns.
template <typename State>
void DeleteState(void* state) {
  delete static_cast<State*>(state);
}

}  // namespace forage::engine
