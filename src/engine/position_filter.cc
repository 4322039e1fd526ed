#include "engine/position_filter.h"

#include <algorithm>

#include "base/error.h"

namespace forage::engine {
namespace {

struct RegisteredFilter {
  const DirectRead* read;
  CallbackFailures* failures;
};

void RunPositionFilter(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  const auto& registered =
      *static_cast<RegisteredFilter*>(duckdb_scalar_function_get_extra_info(info));
  const auto argument = [&](idx_t index) {
    return static_cast<const std::int64_t*>(
        duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, index)));
  };
  const auto run = [&] {
    const std::size_t count = duckdb_data_chunk_get_size(input);
    const std::int64_t* files = argument(0);
    const std::int64_t* positions = argument(1);
    auto* marks = static_cast<std::uint8_t*>(duckdb_vector_get_data(output));
    std::fill_n(marks, count, 1);
    // A chunk is one run of one file, unless DuckDB has moved the filter above a join.
    for (std::size_t begin = 0, end = 0; begin < count; begin = end) {
      do {
        ++end;
      } while (end < count && files[end] == files[begin] && positions[end] > positions[end - 1]);
      registered.read->filter(files[begin], {positions + begin, end - begin}, marks + begin);
    }
  };
  registered.failures->Guard(run,
                             [&](const char* why) { duckdb_scalar_function_set_error(info, why); });
}

}  // namespace

void RegisterPositionFilter(duckdb_connection connection, const DirectRead& read,
                            CallbackFailures& failures) {
  const Owned<duckdb_scalar_function, duckdb_destroy_scalar_function> owner(
      duckdb_create_scalar_function());
  duckdb_scalar_function function = owner.get();
  duckdb_scalar_function_set_name(function, read.filter_name.c_str());
  const OwnedType number = LogicalTypeOf({TypeKind::kBigInt});
  duckdb_scalar_function_add_parameter(function, number.get());
  duckdb_scalar_function_add_parameter(function, number.get());
  duckdb_scalar_function_set_return_type(function, LogicalTypeOf({TypeKind::kBoolean}).get());
  duckdb_scalar_function_set_function(function, RunPositionFilter);
  duckdb_scalar_function_set_extra_info(function, new RegisteredFilter{&read, &failures},
                                        DeleteState<RegisteredFilter>);
  if (duckdb_register_scalar_function(connection, function) == DuckDBError) {
    throw Error({.cause = "DuckDB refused the function " + read.filter_name});
  }
}

}  // namespace forage::engine
