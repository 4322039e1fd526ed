#include "connectors/hbase/procedure.h"

#include <fmt/format.h>

#include <random>

#include "base/cancellation.h"

namespace forage::hbase {
namespace {

constexpr std::chrono::minutes kProcedureTimeMax{10};  // As HBase's own client waits.

std::uint64_t NewNonce() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>(1, INT64_MAX)(random);
}

Message AwaitResult(Cluster& cluster, std::uint64_t id) {
  constexpr std::uint64_t kRunning = 1;
  constexpr std::uint64_t kFinished = 2;
  const auto deadline = std::chrono::steady_clock::now() + kProcedureTimeMax;
  for (std::chrono::milliseconds pause{10}; std::chrono::steady_clock::now() < deadline;
       pause = std::min(pause + pause / 4, std::chrono::milliseconds(1000))) {
    SleepUnlessCancelled(pause);
    Message result;
    cluster.Persist(
        [&] { result = cluster.AskMaster("getProcedureResult", MessageWriter().Number(1, id)); });
    if (result.Number(1) == kFinished) return result;
    if (result.Number(1) != kRunning) throw Error({.cause = "the master has forgotten it"});
  }
  throw Error({.cause = fmt::format("it still ran after {} minutes", kProcedureTimeMax.count())});
}

Message StartAndAwait(Cluster& cluster, const Procedure& procedure) {
  bool may_have_begun = false;
  try {
    std::uint64_t id = 0;
    cluster.Persist([&] {
      cluster.Find(Role::kMaster);
      const bool had_begun = std::exchange(may_have_begun, true);
      try {
        id = cluster.AskMaster(procedure.method, procedure.request).Number(1);
      } catch (const ReplyLost&) {
        throw;
      } catch (const TransientError&) {
        may_have_begun = had_begun;
        throw;
      } catch (const Refusal&) {
        may_have_begun = false;
        throw;
      }
    });
    return AwaitResult(cluster, id);
  } catch (const Error& error) {
    if (!may_have_begun) throw;
    throw CommitUnknown(
        {cluster.url(),
         fmt::format("the outcome of {} for {} is unknown: {}", procedure.method, procedure.subject,
                     IsCancelled() ? "interrupted" : error.text().cause),
         "look at it in HBase's shell"});
  }
}

}  // namespace

bool RunProcedure(Cluster& cluster, Procedure procedure, std::string_view tolerated) {
  // By these the master knows a request that is sent again after a lost reply.
  procedure.request.Number(procedure.nonce_group_field, NewNonce())
      .Number(procedure.nonce_group_field + 1, NewNonce());
  try {
    const Message result = StartAndAwait(cluster, procedure);
    if (!result.Has(5)) return true;
    const Message failure = result.Nested(5).Nested(2);
    ThrowJavaException(cluster.url(), failure.Bytes(1), failure.Bytes(2));
  } catch (const Refusal& refusal) {
    if (refusal.Is(tolerated)) return false;
    throw;
  }
}

}  // namespace forage::hbase
