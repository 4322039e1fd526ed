#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engine/callback_failures.h"
#include "engine/java/runtime.h"
#include "engine/query_stopper.h"
#include "engine/vectors.h"
#include "hiveql/functions/native.h"
#include "java/message.h"

namespace forage::engine {

// Any DuckDB in this process can run it while it lives, so it also prunes partitions and files.
struct BoundJavaCall : hiveql::JavaCall {
  // Gives it its `kernel`.
  static void Publish(const std::shared_ptr<BoundJavaCall>& call);
  static std::shared_ptr<const BoundJavaCall> Find(std::string_view kernel);
  ~BoundJavaCall() override;

  std::shared_ptr<JavaRuntime> runtime;
  std::string plan;  // What JavaRequest::kOpen takes.
  hiveql::FunctionKind kind = hiveql::FunctionKind::kScalar;
  bool takes_whole_groups = false;
};

// An instance of the function in the worker. It is closed with this object.
class JavaInstance {
 public:
  JavaInstance(const BoundJavaCall& call, const QueryStopper& stopper);
  ~JavaInstance();
  JavaInstance(const JavaInstance&) = delete;
  JavaInstance& operator=(const JavaInstance&) = delete;

  // For the caller to add a batch to.
  java::MessageWriter NewRequest() const;
  // Appends the results to `results`.
  void Run(const java::MessageWriter& request, ColumnBuilder& results) const;

 private:
  java::MessageReader Call(const java::MessageWriter& request) const;

  const QueryStopper& stopper_;
  std::shared_ptr<java::Worker> worker_;
  std::int32_t number_ = 0;
};

// What one name in a query's SQL stands for.
struct JavaKernel {
  hiveql::NativeSignature signature;
  std::shared_ptr<const BoundJavaCall> call;
  const QueryStopper* stopper;
  CallbackFailures* failures;

  // The first `count` of the input's vectors.
  std::vector<VectorReader> Arguments(duckdb_data_chunk input, std::size_t count) const;
};

// The first rows of `rows` that are few enough bytes for one request. It is never empty.
RowRange RowsForOneRequest(std::span<const VectorReader> vectors, RowRange rows);
void WriteVectors(std::span<const VectorReader> vectors, RowRange rows,
                  java::MessageWriter& request);
// Empties `results` into the rows of `to` from `row` on, and returns their count.
std::size_t MoveResults(ColumnBuilder& results, VectorWriter& to, Row row);

void RegisterJavaScalar(duckdb_connection connection, JavaKernel kernel);
void RegisterJavaAggregate(duckdb_connection connection, JavaKernel kernel);

}  // namespace forage::engine
