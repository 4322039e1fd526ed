#include "hive2/hive2_session.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/text.h"
#include "hive2/hive2_discovery.h"
#include "hive2/hive2_rows.h"
#include "net/failover.h"

namespace forage {
namespace {

using namespace std::chrono_literals;

// HIVE_CLI_SERVICE_PROTOCOL_V6, the first to send rows as columns. A server refuses a version that
// is newer than its own.
constexpr int kProtocolOfColumns = 5;
constexpr int kFirstFailedStatus = 3;
// HiveServer2 holds a question about a statement for up to five seconds, and only after its answer
// can the statement be cancelled.
constexpr auto kCancelGrace = 7s;

enum OperationState { kNew, kRunning, kFinished, kStopped, kClosed, kFailed, kLost, kQueued };

// Without the Java stack and the query plan that follow it.
std::string ServersMessage(std::string_view text) {
  constexpr std::size_t kShownBytesMax = 1500;
  constexpr std::string_view kWrapper = "org.apache.hive.service.cli.HiveSQLException: ";
  if (text.starts_with(kWrapper)) text.remove_prefix(kWrapper.size());
  text = text.substr(
      0, std::min({text.find("\n\tat "), text.find("\n\n"), text.find(";\n"), kShownBytesMax}));
  return Printable(ReplaceAll(ReplaceAll(Trim(text), " \n", " "), "\n", " "));
}

// A response that reports a failure gives its message.
std::optional<std::string> FailureIn(const thrift::Value& response) {
  if (response[1][1].number < kFirstFailedStatus) return std::nullopt;
  return ServersMessage(response[1][5].text);
}

// Hive puts a statement's files in place, gathers statistics and runs its hooks, and undoes none of
// that. Its message names the task that failed, and calls a hook's failure an internal error.
bool FailedAfterWriting(std::string_view message) {
  return std::ranges::any_of(
      std::array{".MoveTask", ".StatsTask", ".StatsNoJobTask", ".ColumnStatsTask",
                 "Hive Internal Error"},
      [&](const char* task) { return message.find(task) != std::string_view::npos; });
}

thrift::StringMap SessionConfiguration(const Hive2Url& url) {
  thrift::StringMap configuration;
  for (const auto& [prefix, pairs] :
       {std::pair("set:hiveconf:", &url.hiveconfs), std::pair("set:hivevar:", &url.hivevars)}) {
    for (const std::string& pair : *pairs) {
      const std::size_t equals = pair.find('=');
      if (equals == std::string::npos) {  // Not shown: it may be the rest of a password.
        throw Error({.cause = "what follows ? or # in the URL is not name=value",
                     .fix = "give a password that holds ?, # or ; in FORAGE_ENGINE_PASSWORD"});
      }
      configuration[prefix + pair.substr(0, equals)] = pair.substr(equals + 1);
    }
  }
  if (const auto proxy = url.parameters.find("hive.server2.proxy.user");
      proxy != url.parameters.end()) {
    configuration.insert(*proxy);
  }
  return configuration;
}

}  // namespace

Hive2Session::Hive2Session(const Hive2Url& url, const Settings& settings,
                           std::function<void()> check_wanted)
    : check_wanted_(std::move(check_wanted)) {
  url.Check(settings.hadoop_properties);
  const std::vector<Hive2Url> servers = ServersOf(url, check_wanted_);
  net::TryInTurn(servers.size(),
                 [&](std::size_t index) { Open(servers[index], settings, servers.size() > 1); });
  try {
    if (!url.database.empty()) Use(url.database);
  } catch (const std::exception&) {
    CallIfAble("CloseSession", handle_);  // Over HTTP, a session outlives its connection.
    throw;
  }
}

void Hive2Session::Open(const Hive2Url& server, const Settings& settings, bool has_others) {
  const thrift::Service service = server.ToService(settings.hadoop_properties);
  thrift::Value request = thrift::Struct(
      {{1, thrift::I32(kProtocolOfColumns)}, {4, thrift::Map(SessionConfiguration(server))}});
  if (service.login.mechanism == thrift::Login::Mechanism::kNone) {
    request.Set(2, thrift::String(service.login.user));
  }
  connection_ = std::make_unique<thrift::Connection>(service, 0, [this] { WhileServerIsSilent(); });
  const thrift::Value response = CallUnchecked("OpenSession", request);
  if (const std::optional<std::string> failure = FailureIn(response)) {
    if (has_others) throw TransientError({.place = url(), .cause = *failure});
    throw Error({.place = url(), .cause = *failure});
  }
  handle_ = response[3];
}

Hive2Session::~Hive2Session() { CallIfAble("CloseSession", handle_); }

void Hive2Session::WhileServerIsSilent() {
  try {
    check_wanted_();
  } catch (const std::exception&) {
    const auto now = std::chrono::steady_clock::now();
    if (!unwanted_since_) unwanted_since_ = now;
    if (!handle_ || now - *unwanted_since_ > kCancelGrace) throw;
  }
}

thrift::Value Hive2Session::CallUnchecked(std::string_view method, const thrift::Value& request) {
  unwanted_since_.reset();
  thrift::Value answer = connection_->Call(method, thrift::Struct({{1, request}}));
  if (answer.items.empty()) throw Error({.place = url(), .cause = "the answer is empty"});
  return std::move(answer.items.front());
}

thrift::Value Hive2Session::Call(std::string_view method, const thrift::Value& request) {
  thrift::Value response = CallUnchecked(method, request);
  if (const std::optional<std::string> failure = FailureIn(response))
    throw Error({.place = url(), .cause = *failure});
  return response;
}

void Hive2Session::CallIfAble(std::string_view method, const thrift::Value& handle) noexcept {
  try {
    Call(method, thrift::Struct({{1, handle}}));
  } catch (...) {
    return;  // The server tidies up itself when the connection ends.
  }
}

bool Hive2Session::AwaitEnd(const thrift::Value& operation, bool may_write) {
  for (std::chrono::milliseconds pause = 2ms;; pause = std::min(pause * 3 / 2, 200ms)) {
    thrift::Value status;
    try {
      status = Call("GetOperationStatus", thrift::Struct({{1, operation}}));
    } catch (const Error& error) {
      check_wanted_();
      throw TransientError(error.text());  // This says nothing of the statement itself.
    }
    const std::int64_t state = status[2].number;
    // A server that compiles in the background knows only now.
    if (state == kFinished) return operation[3].number != 0 || status[9].number != 0;
    if (state == kFailed) {
      const std::string message = ServersMessage(status[5].text);
      if (!may_write || !FailedAfterWriting(message)) throw Error({url(), message});
      throw CommitUnknown({.place = url(),
                           .cause = message + ", by when the rows may have been written",
                           .fix = "check the table before you run it again"});
    }
    if (state != kNew && state != kRunning && state != kQueued) {
      throw TransientError(
          {.place = url(), .cause = "the statement was cancelled or timed out on the server"});
    }
    std::this_thread::sleep_for(pause);
    try {
      check_wanted_();
    } catch (const std::exception&) {
      CallIfAble("CancelOperation", operation);
      throw;
    }
  }
}

std::unique_ptr<Hive2Result> Hive2Session::Execute(const std::string& sql, bool may_write) {
  check_wanted_();
  if (connection_->is_broken()) {
    throw TransientError({.place = url(),
                          .cause = "the connection was lost, and the session's settings with it",
                          .fix = "start again"});
  }
  const auto outcome_unknown = [&](const std::string& cause) {
    return CommitUnknown({.place = url(),
                          .cause = cause + ", so the statement may or may not have taken effect",
                          .fix = "check its table before you run it again"});
  };
  std::unique_ptr<Hive2Result> result;
  bool has_result = false;
  try {
    const thrift::Value is_asynchronous = thrift::Bool(true);
    result = std::make_unique<Hive2Result>(
        *this,
        Call("ExecuteStatement",
             thrift::Struct({{1, handle_}, {2, thrift::String(sql)}, {4, is_asynchronous}}))[2]);
    has_result = AwaitEnd(result->operation_, may_write);
  } catch (const Cancelled&) {
    if (may_write) throw outcome_unknown("it was interrupted while the server ran it");
    throw;
  } catch (const TransientError& error) {
    if (may_write) throw outcome_unknown(error.text().cause);
    throw;
  }
  try {
    if (has_result) {
      result->schema_ =
          SchemaOfResult(Call("GetResultSetMetadata", thrift::Struct({{1, result->operation_}})));
    }
  } catch (const Error&) {
    if (!may_write) throw;  // A change has been made by now, and must not pass for failed.
  }
  return result;
}

void Hive2Session::Use(std::string_view database) {
  Execute(fmt::format("USE `{}`", ReplaceAll(WithoutBackticks(database), "`", "``")));
}

std::string Hive2Session::Product() {
  constexpr int kProductName = 17;
  constexpr int kProductVersion = 18;
  const auto ask = [&](int fact) {
    return Printable(
        Call("GetInfo", thrift::Struct({{1, handle_}, {2, thrift::I32(fact)}}))[2][1].text);
  };
  return ask(kProductName) + ' ' + ask(kProductVersion);
}

std::string DescribeEngine(const Settings& settings) {
  Hive2Session session(Hive2Url::Parse(settings.engine), settings);
  return fmt::format("{} at {}", session.Product(), session.url());
}

}  // namespace forage
