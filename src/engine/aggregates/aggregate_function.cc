#include "engine/aggregates/aggregate_function.h"

#include "base/error.h"
#include "base/text.h"

namespace forage::engine {
namespace {

struct RegisteredAggregate {
  hiveql::NativeSignature signature;
  std::unique_ptr<AggregateFunction> function;
  CallbackFailures* failures;
};

RegisteredAggregate& AggregateOf(duckdb_function_info info) {
  return *static_cast<RegisteredAggregate*>(duckdb_aggregate_function_get_extra_info(info));
}

void UseAggregate(duckdb_function_info info, const auto& use) {
  RegisteredAggregate& registered = AggregateOf(info);
  registered.failures->Guard(
      [&] { use(*registered.function, registered.signature); },
      [&](const char* why) { duckdb_aggregate_function_set_error(info, why); });
}

idx_t AggregateStateBytes(duckdb_function_info info) {
  return AggregateOf(info).function->StateBytes();
}

void StartAggregate(duckdb_function_info info, duckdb_aggregate_state state) {
  std::memset(state, 0, AggregateStateBytes(info));
}

void UpdateAggregate(duckdb_function_info info, duckdb_data_chunk input,
                     duckdb_aggregate_state* states) {
  UseAggregate(info, [&](AggregateFunction& function, const hiveql::NativeSignature& signature) {
    std::vector<VectorReader> in;
    in.reserve(signature.parameters.size());
    for (const HiveType& type : signature.parameters) {
      in.emplace_back(type, duckdb_data_chunk_get_vector(input, in.size()),
                      duckdb_data_chunk_get_size(input));
    }
    function.Update(in, states);
  });
}

void CombineAggregate(duckdb_function_info info, duckdb_aggregate_state* sources,
                      duckdb_aggregate_state* targets, idx_t count) {
  UseAggregate(info, [&](AggregateFunction& function, const auto& /*signature*/) {
    function.Combine({sources, count}, {targets, count});
  });
}

void FinalizeAggregate(duckdb_function_info info, duckdb_aggregate_state* states,
                       duckdb_vector output, idx_t count, idx_t first) {
  UseAggregate(info, [&](AggregateFunction& function, const hiveql::NativeSignature& signature) {
    VectorWriter out(signature.result, output);
    function.Finalize({states, count}, out, first);
  });
}

}  // namespace

void RegisterAggregateFunction(duckdb_connection connection, hiveql::NativeSignature signature,
                               std::unique_ptr<AggregateFunction> function,
                               CallbackFailures& failures) {
  const Owned<duckdb_aggregate_function, duckdb_destroy_aggregate_function> owner(
      duckdb_create_aggregate_function());
  duckdb_aggregate_function declared = owner.get();
  duckdb_aggregate_function_set_name(declared, signature.name.c_str());
  for (const HiveType& type : signature.parameters)
    duckdb_aggregate_function_add_parameter(declared, LogicalTypeOf(type).get());
  duckdb_aggregate_function_set_return_type(declared, LogicalTypeOf(signature.result).get());
  duckdb_aggregate_function_set_special_handling(declared);
  duckdb_aggregate_function_set_functions(declared, AggregateStateBytes, StartAggregate,
                                          UpdateAggregate, CombineAggregate, FinalizeAggregate);
  if (const auto destructor = function->Destructor())
    duckdb_aggregate_function_set_destructor(declared, destructor);
  const std::string name = signature.kernel;
  duckdb_aggregate_function_set_extra_info(
      declared, new RegisteredAggregate{std::move(signature), std::move(function), &failures},
      DeleteState<RegisteredAggregate>);
  if (duckdb_register_aggregate_function(connection, declared) == DuckDBError)
    throw Error({.cause = "DuckDB refused the aggregate " + Quoted(name)});
}

}  // namespace forage::engine
