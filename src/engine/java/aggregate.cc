#include <limits>
#include <mutex>
#include <optional>
#include <span>

#include "base/error.h"
#include "engine/java/bound_call.h"

// An aggregate that takes its rows as they come. The worker keeps the function's buffers, and
// DuckDB's state for a part of a group is only the number of one.
namespace forage::engine {
namespace {

// 0 until the part has a row.
using PartNumber = std::int32_t;

// As PartialAggregateCall.Step in the worker.
enum class AggregateStep { kIterate, kJoin, kTerminate };

PartNumber& PartOf(duckdb_aggregate_state state) { return *reinterpret_cast<PartNumber*>(state); }

// Any thread may get any part, so all use one instance, in turn.
class AggregateKernel {
 public:
  explicit AggregateKernel(JavaKernel kernel)
      : kernel_(std::move(kernel)), results_(kernel_.signature.result) {}

  static void Use(duckdb_function_info info, const auto& use) {
    auto& self = *static_cast<AggregateKernel*>(duckdb_aggregate_function_get_extra_info(info));
    const std::lock_guard lock(self.mutex_);
    self.kernel_.failures->Guard(
        [&] { use(self); },
        [&](const char* why) { duckdb_aggregate_function_set_error(info, why); });
  }

  void Iterate(duckdb_data_chunk input, const duckdb_aggregate_state* states) {
    const std::vector<VectorReader> in = kernel_.Arguments(input, kernel_.call->passed.size());
    for (Row next = 0, count = duckdb_data_chunk_get_size(input); next < count;) {
      const RowRange rows = RowsForOneRequest(in, {next, count});
      for (; next <= rows.back(); ++next) {
        PartNumber& part = PartOf(states[next]);
        parts_.Append(part == 0 ? part = NewPart() : part);
      }
      java::MessageWriter request = NewRequest(AggregateStep::kIterate);
      WriteVectors(in, rows, request);
      instance_->Run(request, results_);
    }
  }

  void Join(const duckdb_aggregate_state* sources, const duckdb_aggregate_state* targets,
            std::size_t count) {
    ColumnBuilder others(parts_.type());
    for (std::size_t i = 0; i < count; ++i) {
      PartNumber& target = PartOf(targets[i]);
      const PartNumber source = PartOf(sources[i]);
      if (target == 0) {
        target = source;
      } else if (source != 0) {
        parts_.Append(target);
        others.Append(source);
      }
    }
    if (others.size() == 0) return;
    java::MessageWriter request = NewRequest(AggregateStep::kJoin);
    request.WriteColumn(others);
    instance_->Run(request, results_);
  }

  void Terminate(std::span<duckdb_aggregate_state> states, duckdb_vector output, Row first) {
    VectorWriter out(kernel_.signature.result, output);
    for (std::size_t next = 0; next < states.size();
         next += MoveResults(results_, out, first + next)) {
      for (duckdb_aggregate_state state : states.subspan(next)) parts_.Append(PartOf(state));
      const java::MessageWriter request = NewRequest(AggregateStep::kTerminate);
      instance_->Run(request, results_);
    }
  }

 private:
  PartNumber NewPart() {
    if (last_part_ == std::numeric_limits<PartNumber>::max())
      throw Error({.cause = "a Java aggregate has too many groups"});
    return ++last_part_;
  }

  // It takes the parts that have been listed.
  java::MessageWriter NewRequest(AggregateStep step) {
    if (!instance_) instance_.emplace(*kernel_.call, *kernel_.stopper);
    java::MessageWriter request = instance_->NewRequest();
    request.WriteInt(static_cast<int>(step));
    request.WriteColumn(parts_);
    return request;
  }

  JavaKernel kernel_;
  std::mutex mutex_;
  std::optional<JavaInstance> instance_;
  PartNumber last_part_ = 0;
  ColumnBuilder parts_{{TypeKind::kInt}};
  ColumnBuilder results_;
};

}  // namespace

void RegisterJavaAggregate(duckdb_connection connection, JavaKernel kernel) {
  const Owned<duckdb_aggregate_function, duckdb_destroy_aggregate_function> owner(
      duckdb_create_aggregate_function());
  duckdb_aggregate_function function = owner.get();
  duckdb_aggregate_function_set_name(function, kernel.signature.name.c_str());
  for (const HiveType& type : kernel.signature.parameters) {
    duckdb_aggregate_function_add_parameter(function, LogicalTypeOf(type).get());
  }
  duckdb_aggregate_function_set_return_type(function, LogicalTypeOf(kernel.signature.result).get());
  duckdb_aggregate_function_set_special_handling(function);
  using Info = duckdb_function_info;
  using State = duckdb_aggregate_state;
  duckdb_aggregate_function_set_functions(
      function,
      [](Info /*info*/) -> idx_t { return sizeof(std::int64_t); },  // Keeps the next state aligned.
      [](Info /*info*/, State state) { PartOf(state) = 0; },
      [](Info info, duckdb_data_chunk input, State* states) {
        AggregateKernel::Use(info, [&](AggregateKernel& self) { self.Iterate(input, states); });
      },
      [](Info info, State* sources, State* targets, idx_t count) {
        AggregateKernel::Use(info,
                             [&](AggregateKernel& self) { self.Join(sources, targets, count); });
      },
      [](Info info, State* states, duckdb_vector output, idx_t count, idx_t first) {
        AggregateKernel::Use(
            info, [&](AggregateKernel& self) { self.Terminate({states, count}, output, first); });
      });
  duckdb_aggregate_function_set_extra_info(function, new AggregateKernel(std::move(kernel)),
                                           DeleteState<AggregateKernel>);
  if (duckdb_register_aggregate_function(connection, function) == DuckDBError) {
    throw Error({.cause = "DuckDB refused a Java aggregate"});
  }
}

}  // namespace forage::engine
