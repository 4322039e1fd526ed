#include "engine/java/bound_call.h"

#include <arrow/array/data.h>
#include <fmt/format.h>

#include <map>
#include <mutex>

#include "engine/batches.h"
#include "engine/java/kernel.h"
#include "engine/memory/vector_bytes.h"
#include "java/worker.h"

namespace forage::engine {
namespace {

struct PublishedCalls {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<const BoundJavaCall>, std::less<>> by_kernel;
  std::int64_t count = 0;
};

PublishedCalls& AllCalls() {
  static PublishedCalls calls;
  return calls;
}

}  // namespace

void BoundJavaCall::Publish(const std::shared_ptr<BoundJavaCall>& call) {
  const std::lock_guard lock(AllCalls().mutex);
  call->kernel = fmt::format("{}{}", hiveql::kJavaKernelPrefix, ++AllCalls().count);
  AllCalls().by_kernel[call->kernel] = call;
}

std::shared_ptr<const BoundJavaCall> BoundJavaCall::Find(std::string_view kernel) {
  const std::lock_guard lock(AllCalls().mutex);
  const auto found = AllCalls().by_kernel.find(kernel.substr(0, kernel.find(' ')));
  return found == AllCalls().by_kernel.end() ? nullptr : found->second.lock();
}

BoundJavaCall::~BoundJavaCall() {
  const std::lock_guard lock(AllCalls().mutex);
  AllCalls().by_kernel.erase(kernel);
}

JavaInstance::JavaInstance(const BoundJavaCall& call, const QueryStopper& stopper)
    : stopper_(stopper), worker_(call.runtime->RunningWorker()) {
  java::MessageWriter request;
  request.WriteInt(static_cast<int>(JavaRequest::kOpen));
  request.WriteMessage(call.plan);
  number_ = Call(request).ReadInt();
}

JavaInstance::~JavaInstance() {
  try {
    java::MessageWriter request;
    request.WriteInt(static_cast<int>(JavaRequest::kClose));
    request.WriteInt(number_);
    Call(request);
  } catch (const std::exception&) {
    return;  // The rows have been given, and Hive too goes on after a failed close().
  }
}

java::MessageWriter JavaInstance::NewRequest() const {
  java::MessageWriter request;
  request.WriteInt(static_cast<int>(JavaRequest::kRun));
  request.WriteInt(number_);
  return request;
}

void JavaInstance::Run(const java::MessageWriter& request, ColumnBuilder& results) const {
  stopper_.ThrowIfStopped();
  Call(request).ReadColumn(results);
}

java::MessageReader JavaInstance::Call(const java::MessageWriter& request) const {
  return worker_->Call(request, [this] { stopper_.CheckCauses(); });
}

std::vector<VectorReader> JavaKernel::Arguments(duckdb_data_chunk input, std::size_t count) const {
  std::vector<VectorReader> vectors;
  vectors.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    vectors.emplace_back(signature.parameters[i], duckdb_data_chunk_get_vector(input, i),
                         duckdb_data_chunk_get_size(input));
  }
  return vectors;
}

RowRange RowsForOneRequest(std::span<const VectorReader> vectors, RowRange rows) {
  constexpr std::size_t kRequestBytes = 8 << 20;
  return RowsWithin(vectors, rows, kRequestBytes);
}

void WriteVectors(std::span<const VectorReader> vectors, RowRange rows,
                  java::MessageWriter& request) {
  for (const VectorReader& vector : vectors) {
    ColumnBuilder column(vector.type());
    AppendVector(vector, rows, column);
    request.WriteColumn(column);
  }
}

std::size_t MoveResults(ColumnBuilder& results, VectorWriter& to, Row row) {
  const std::shared_ptr<arrow::ArrayData> values = results.Finish();
  FillVector(ColumnView(results.type(), *values), 0, values->length, to, row);
  return values->length;
}

bool RegisterJavaKernel(duckdb_connection connection, const hiveql::NativeSignature& signature,
                        const QueryStopper& stopper, CallbackFailures& failures) {
  JavaKernel kernel = {signature, BoundJavaCall::Find(signature.kernel), &stopper, &failures};
  if (!kernel.call) return false;
  if (kernel.call->kind == hiveql::FunctionKind::kAggregate && !kernel.call->takes_whole_groups) {
    RegisterJavaAggregate(connection, std::move(kernel));
  } else {
    RegisterJavaScalar(connection, std::move(kernel));
  }
  return true;
}

}  // namespace forage::engine
