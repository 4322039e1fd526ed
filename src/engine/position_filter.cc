#include "engine/position_filter.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/error.h"

namespace forage::engine {
namespace {

struct RegisteredFilter {
  // Clears the marks of the rows that fail.
  std::function<void(duckdb_data_chunk input, std::span<std::uint8_t> marks)> test;
  CallbackFailures* failures;
};

void RunFilter(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  const auto& registered =
      *static_cast<RegisteredFilter*>(duckdb_scalar_function_get_extra_info(info));
  const std::span marks(static_cast<std::uint8_t*>(duckdb_vector_get_data(output)),
                        duckdb_data_chunk_get_size(input));
  std::ranges::fill(marks, 1);
  registered.failures->Guard([&] { registered.test(input, marks); },
                             [&](const char* why) { duckdb_scalar_function_set_error(info, why); });
}

void RegisterFilter(duckdb_connection connection, const std::string& name, int number_count,
                    RegisteredFilter filter) {
  const Owned<duckdb_scalar_function, duckdb_destroy_scalar_function> owner(
      duckdb_create_scalar_function());
  duckdb_scalar_function function = owner.get();
  duckdb_scalar_function_set_name(function, name.c_str());
  const OwnedType number = LogicalTypeOf({TypeKind::kBigInt});
  for (int i = 0; i < number_count; ++i)
    duckdb_scalar_function_add_parameter(function, number.get());
  // DuckDB would take a call with no arguments for a constant.
  if (number_count == 0) duckdb_scalar_function_set_volatile(function);
  duckdb_scalar_function_set_return_type(function, LogicalTypeOf({TypeKind::kBoolean}).get());
  duckdb_scalar_function_set_function(function, RunFilter);
  duckdb_scalar_function_set_extra_info(function, new RegisteredFilter(std::move(filter)),
                                        DeleteState<RegisteredFilter>);
  if (duckdb_register_scalar_function(connection, function) == DuckDBError) {
    throw Error({.cause = "DuckDB refused the function " + name});
  }
}

}  // namespace

void RegisterPositionFilter(duckdb_connection connection, const DirectRead& read,
                            CallbackFailures& failures) {
  const auto test = [&read](duckdb_data_chunk input, std::span<std::uint8_t> marks) {
    const auto argument = [&](idx_t index) {
      return static_cast<const std::int64_t*>(
          duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, index)));
    };
    const std::size_t count = marks.size();
    const std::int64_t* files = argument(0);
    const std::int64_t* positions = argument(1);
    // A chunk is one run of one file, unless DuckDB has moved the filter above a join.
    for (std::size_t begin = 0, end = 0; begin < count; begin = end) {
      do {
        ++end;
      } while (end < count && files[end] == files[begin] && positions[end] > positions[end - 1]);
      read.filter(files[begin], {positions + begin, end - begin}, &marks[begin]);
    }
  };
  RegisterFilter(connection, read.filter_name, 2, {test, &failures});
}

void RegisterRowCounter(duckdb_connection connection, const std::string& name,
                        std::function<void(std::int64_t rows)> count, CallbackFailures& failures) {
  auto test = [count = std::move(count)](duckdb_data_chunk /*input*/,
                                         std::span<std::uint8_t> marks) {
    count(std::ssize(marks));
  };
  RegisterFilter(connection, name, 0, {std::move(test), &failures});
}

}  // namespace forage::engine
