#include "engine/kernels/registry.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "engine/aggregates/aggregates.h"
#include "engine/aggregates/partitions.h"
#include "engine/java/kernel.h"

namespace forage::engine {
namespace {

struct RegisteredKernel {
  hiveql::NativeSignature signature;
  const Kernel* kernel;
  const QueryClock* clock;
  const QueryStopper* stopper;
  CallbackFailures* failures;
  std::shared_ptr<const void> prepared;
};

const Kernel& FindKernel(std::string_view name) {
  for (const std::span<const Kernel> table :
       {ArithmeticKernels(), ArrayKernels(),      BitmapKernels(),       ByteKernels(),
        CastKernels(),       CollectionKernels(), DateKernels(),         FormatKernels(),
        HashKernels(),       JsonKernels(),       JsonValueKernels(),    MaskKernels(),
        MathKernels(),       MembershipKernels(), NumberFormatKernels(), RegexKernels(),
        CollectKernels(),    MomentKernels(),     NgramKernels(),        PercentileKernels(),
        SketchKernels(),     SubstringKernels(),  SumKernels(),          TextKernels(),
        TimeKernels(),       TryKernels(),        UrlKernels(),          WordKernels(),
        XPathKernels()}) {
    const auto found = std::ranges::find(table, name, &Kernel::name);
    if (found != table.end()) return *found;
  }
  throw Error({.cause = "the engine has no kernel " + Quoted(name)});
}

void StartKernel(duckdb_init_info info) {
  duckdb_scalar_function_init_set_state(info, new KernelMemory(), DeleteState<KernelMemory>);
}

void RunKernel(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  const auto& registered =
      *static_cast<RegisteredKernel*>(duckdb_scalar_function_get_extra_info(info));
  const auto run = [&] {
    registered.stopper->ThrowIfStopped();
    KernelCall call{.out = {registered.signature.result, output},
                    .row_count = duckdb_data_chunk_get_size(input),
                    .clock = *registered.clock,
                    .stopper = *registered.stopper,
                    .memory = *static_cast<KernelMemory*>(duckdb_scalar_function_get_state(info)),
                    .prepared = registered.prepared.get()};
    call.in.reserve(registered.signature.parameters.size());
    for (const HiveType& type : registered.signature.parameters) {
      call.in.emplace_back(type, duckdb_data_chunk_get_vector(input, call.in.size()),
                           call.row_count);
    }
    registered.kernel->run(call);
  };
  registered.failures->Guard(run,
                             [&](const char* why) { duckdb_scalar_function_set_error(info, why); });
}

}  // namespace

OwnedScalarFunction DeclareScalarFunction(const hiveql::NativeSignature& signature) {
  OwnedScalarFunction owner(duckdb_create_scalar_function());
  duckdb_scalar_function function = owner.get();
  duckdb_scalar_function_set_name(function, signature.name.c_str());
  for (const HiveType& type : signature.parameters) {
    duckdb_scalar_function_add_parameter(function, LogicalTypeOf(type).get());
  }
  duckdb_scalar_function_set_return_type(function, LogicalTypeOf(signature.result).get());
  duckdb_scalar_function_set_special_handling(function);
  return owner;
}

void RegisterKernel(duckdb_connection connection, hiveql::NativeSignature signature,
                    const QueryClock& clock, const QueryStopper& stopper,
                    CallbackFailures& failures) {
  if (RegisterJavaKernel(connection, signature, stopper, failures)) return;
  if (auto aggregate = signature.kernel == "partition" ? MakePartitionAggregate()
                                                       : MakeMomentAggregate(signature.kernel)) {
    return RegisterAggregateFunction(connection, std::move(signature), std::move(aggregate),
                                     failures);
  }
  const Kernel& kernel = FindKernel(signature.kernel);
  const OwnedScalarFunction owner = DeclareScalarFunction(signature);
  duckdb_scalar_function function = owner.get();
  // For the argument of hiveql::FallibleMark(), which the kernel never sees.
  duckdb_scalar_function_set_varargs(function, LogicalTypeOf({TypeKind::kTinyInt}).get());
  if (kernel.is_volatile) duckdb_scalar_function_set_volatile(function);
  duckdb_scalar_function_set_init(function, StartKernel);
  duckdb_scalar_function_set_function(function, RunKernel);
  auto prepared = kernel.prepare != nullptr ? kernel.prepare(signature) : nullptr;
  duckdb_scalar_function_set_extra_info(
      function,
      new RegisteredKernel{std::move(signature), &kernel, &clock, &stopper, &failures,
                           std::move(prepared)},
      DeleteState<RegisteredKernel>);
  if (duckdb_register_scalar_function(connection, function) == DuckDBError) {
    throw Error({.cause = "DuckDB refused the kernel " + Quoted(kernel.name)});
  }
}

void CheckTextSize(Int128 bytes) {
  constexpr std::int64_t kTextMaxBytes = 256 << 20;
  if (bytes <= kTextMaxBytes) return;
  throw Error({.cause = "a function would make a value longer than " + HumanBytes(kTextMaxBytes)});
}

}  // namespace forage::engine
