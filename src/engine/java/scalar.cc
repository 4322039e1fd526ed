#include <arrow/array/data.h>

#include <mutex>
#include <optional>

#include "base/error.h"
#include "engine/batches.h"
#include "engine/java/bound_call.h"
#include "engine/kernels/registry.h"

// What DuckDB runs as a scalar function: a UDF, a table function, which gives an array of rows, and
// an aggregate over an array of rows.
namespace forage::engine {
namespace {

using OptionalInstance = std::optional<JavaInstance>;

struct ScalarKernel {
  JavaKernel kernel;
  // For a call that needs one instance. Any other has one for each thread.
  std::mutex mutex;
  OptionalInstance shared;
};

void RunOnRows(const JavaInstance& instance, std::span<const VectorReader> in, std::size_t count,
               VectorWriter& out) {
  ColumnBuilder results(out.type());
  for (Row next = 0; next < count; next += MoveResults(results, out, next)) {
    const RowRange rows = RowsForOneRequest(in, {next, count});
    java::MessageWriter request = instance.NewRequest();
    request.WriteInt(static_cast<std::int32_t>(rows.size()));
    WriteVectors(in, rows, request);
    instance.Run(request, results);
  }
}

// Neighbours in a window often have the same frame, which is then computed once.
void RunOnGroups(const JavaInstance& instance, const VectorReader& groups, VectorWriter& out) {
  ColumnBuilder sent(groups.type());
  ColumnBuilder results(out.type());
  for (Row next = 0; next < groups.size();) {
    const RowRange rows = RowsForOneRequest({&groups, 1}, {next, groups.size()});
    std::vector<Row> starts;
    for (const Row row : rows) {
      if (row > next && CompareValues(groups, row - 1, groups, row) == 0) continue;
      starts.push_back(row);
      AppendVector(groups, {row, row + 1}, sent);
    }
    java::MessageWriter request = instance.NewRequest();
    request.WriteInt(static_cast<std::int32_t>(starts.size()));
    request.WriteColumn(sent);
    instance.Run(request, results);
    starts.push_back(rows.back() + 1);
    const std::shared_ptr<arrow::ArrayData> values = results.Finish();
    const ColumnView view(results.type(), *values);
    for (std::int64_t i = 0; i < values->length; ++i) {
      for (; next < starts.at(i + 1); ++next) FillVector(view, i, 1, out, next);
    }
  }
}

void StartJavaScalar(duckdb_init_info info) {
  duckdb_scalar_function_init_set_state(info, new OptionalInstance(),
                                        DeleteState<OptionalInstance>);
}

void RunJavaScalar(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  auto& scalar = *static_cast<ScalarKernel*>(duckdb_scalar_function_get_extra_info(info));
  const JavaKernel& kernel = scalar.kernel;
  const BoundJavaCall& call = *kernel.call;
  const auto run = [&] {
    std::unique_lock lock(scalar.mutex, std::defer_lock);
    if (call.needs_one_thread) lock.lock();
    OptionalInstance& instance =
        call.needs_one_thread
            ? scalar.shared
            : *static_cast<OptionalInstance*>(duckdb_scalar_function_get_state(info));
    if (!instance) instance.emplace(call, *kernel.stopper);
    VectorWriter out(kernel.signature.result, output);
    if (call.takes_whole_groups) return RunOnGroups(*instance, kernel.Arguments(input, 1)[0], out);
    const std::size_t width = call.passed.size() + (call.may_forward_on_close ? 2 : 0);
    RunOnRows(*instance, kernel.Arguments(input, width), duckdb_data_chunk_get_size(input), out);
  };
  kernel.failures->Guard(run,
                         [&](const char* why) { duckdb_scalar_function_set_error(info, why); });
}

}  // namespace

void RegisterJavaScalar(duckdb_connection connection, JavaKernel kernel) {
  const OwnedScalarFunction function = DeclareScalarFunction(kernel.signature);
  if (!kernel.call->is_deterministic || kernel.call->needs_one_thread)
    duckdb_scalar_function_set_volatile(function.get());
  duckdb_scalar_function_set_init(function.get(), StartJavaScalar);
  duckdb_scalar_function_set_function(function.get(), RunJavaScalar);
  duckdb_scalar_function_set_extra_info(function.get(), new ScalarKernel{std::move(kernel)},
                                        DeleteState<ScalarKernel>);
  if (duckdb_register_scalar_function(connection, function.get()) == DuckDBError) {
    throw Error({.cause = "DuckDB refused a Java function"});
  }
}

}  // namespace forage::engine
