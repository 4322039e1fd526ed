#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/cancellation.h"
#include "engine/engine.h"
#include "engine/java/bound_call.h"
#include "hiveql/analysis/columns.h"
#include "java/worker.h"

namespace forage::engine {
namespace {

// As FunctionService.Kind in the worker.
constexpr std::array kJavaKinds = {hiveql::FunctionKind::kScalar, hiveql::FunctionKind::kTable,
                                   hiveql::FunctionKind::kAggregate};

// The present time is not one, since it is fixed only when the query starts.
bool IsConstantArgument(const hiveql::Typed& argument) {
  const auto reads_clock = [](const hiveql::NativeSignature& call) {
    return call.parameters.empty() &&
           (call.kernel == "current_date" || call.kernel.ends_with("_timestamp"));
  };
  return argument.deterministic && hiveql::MentionedColumns(argument.sql).empty() &&
         std::ranges::none_of(hiveql::FindNativeCalls(argument.sql), reads_clock);
}

class LoadedFunction : public hiveql::JavaFunction {
 public:
  LoadedFunction(std::shared_ptr<JavaRuntime> runtime, const FunctionDefinition& definition,
                 const std::vector<std::string>& jars, std::vector<std::string> hive_settings)
      : runtime_(std::move(runtime)), hive_settings_(std::move(hive_settings)) {
    identity_.WriteText(definition.FullName());
    identity_.WriteText(definition.class_name);
    identity_.WriteTexts(jars);
    java::MessageReader reply = Ask(JavaRequest::kInspect, identity_.bytes());
    database = definition.database;
    kind = kJavaKinds.at(reply.ReadInt());
    summary = reply.ReadText();
    details = reply.ReadText();
  }

  std::shared_ptr<const hiveql::JavaCall> Bind(
      const hiveql::JavaCallRequest& request) const override {
    const auto call = std::make_shared<BoundJavaCall>();
    java::MessageWriter plan;
    plan.WriteMessage(identity_.bytes());
    plan.WriteTexts(hive_settings_);
    for (const bool flag : {request.is_outer, request.is_distinct, request.is_window,
                            request.has_star, request.takes_whole_groups}) {
      plan.WriteBoolean(flag);
    }
    WriteArguments(request.arguments, plan, call->passed);
    call->plan = plan.bytes();
    std::shared_ptr<const hiveql::JavaCall>& known = calls_[{call->plan, request.follows_sort}];
    if (known) return known;

    java::MessageReader reply = Ask(JavaRequest::kDescribe, call->plan);
    call->result = reply.ReadType();
    call->is_deterministic = reply.ReadBoolean();
    const bool is_stateful = reply.ReadBoolean();
    call->may_forward_on_close = reply.ReadBoolean();
    call->needs_one_thread = is_stateful || call->may_forward_on_close ||
                             (request.follows_sort && !call->passed.empty());
    call->runtime = runtime_;
    call->kind = kind;
    call->takes_whole_groups = request.takes_whole_groups;
    BoundJavaCall::Publish(call);
    known = call;
    return call;
  }

 private:
  java::MessageReader Ask(JavaRequest what, std::string_view bytes) const {
    java::MessageWriter request;
    request.WriteInt(static_cast<int>(what));
    request.WriteMessage(bytes);
    return runtime_->RunningWorker()->Call(request, ThrowIfCancelled);
  }

  void WriteArguments(const std::vector<hiveql::Typed>& arguments, java::MessageWriter& plan,
                      std::vector<std::size_t>& passed) const {
    plan.WriteInt(static_cast<std::int32_t>(arguments.size()));
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Batch value = IsConstantArgument(arguments[i]) ? ValueOf(arguments[i]) : nullptr;
      plan.WriteType(arguments[i].type);
      plan.WriteBoolean(value != nullptr);
      if (value) {
        plan.WriteColumn(ColumnView(arguments[i].type, *value->column_data(0)), 0, 1);
      } else {
        passed.push_back(i);
      }
    }
  }

  // Null if it fails. The query then fails only if a row reaches the call.
  Batch ValueOf(const hiveql::Typed& constant) const {
    const auto [entry, is_new] = constants_.try_emplace(constant.sql);
    if (!is_new) return entry->second;
    try {
      entry->second =
          Calculator(runtime_->settings(), {}, {{constant.sql, constant.type}}).ComputeOnce();
    } catch (const Error&) {
      ThrowIfCancelled();
    }
    return entry->second;
  }

  std::shared_ptr<JavaRuntime> runtime_;
  std::vector<std::string> hive_settings_;
  java::MessageWriter identity_;
  // A statement is translated several times.
  mutable std::map<std::string, Batch> constants_;
  mutable std::map<std::pair<std::string, bool>, std::shared_ptr<const hiveql::JavaCall>> calls_;
};

}  // namespace

std::shared_ptr<const hiveql::JavaFunction> LoadJavaFunction(
    std::shared_ptr<JavaRuntime> runtime, const FunctionDefinition& definition,
    const std::vector<std::string>& jars, std::vector<std::string> hive_settings) {
  return std::make_shared<LoadedFunction>(std::move(runtime), definition, jars,
                                          std::move(hive_settings));
}

}  // namespace forage::engine
