#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/cancellation.h"
#include "base/settings.h"
#include "hive2/hive2_url.h"
#include "net/thrift/connection.h"
#include "types/stream.h"

namespace forage {

class Hive2Session;

// A finished statement's rows, fetched as they are read. Nested values come as the server's text.
// It must not outlive its session.
class Hive2Result : public Source {
 public:
  Hive2Result(Hive2Session& session, thrift::Value operation);
  ~Hive2Result() override;

  // Empty if the statement gives no rows.
  const Schema& schema() const override { return schema_; }
  std::size_t SplitCount() const override { return 1; }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index) override;

  // Before any row is read.
  bool HasRows();
  Batch Next();

 private:
  friend class Hive2Session;
  Batch Fetch();

  Hive2Session& session_;
  thrift::Value operation_;
  Schema schema_;
  Batch peeked_;
  std::int64_t fetch_rows_ = 1000;
  bool has_ended_ = false;
};

// A session on HiveServer2 or on a server with its protocol, such as Spark's or Impala's. Use it
// from one thread at a time.
class Hive2Session {
 public:
  // Once `check_wanted` throws, the running statement is cancelled on the server.
  Hive2Session(const Hive2Url& url, const Settings& settings,
               std::function<void()> check_wanted = ThrowIfCancelled);
  ~Hive2Session();

  // Waits until the statement has run. If it `may_write`, losing the server or cancelling it
  // throws CommitUnknown.
  std::unique_ptr<Hive2Result> Execute(const std::string& sql, bool may_write = false);
  void Use(std::string_view database);

  // Such as "Spark SQL 3.5.5".
  std::string Product();
  const std::string& url() const { return connection_->url(); }

 private:
  friend class Hive2Result;

  // With `has_others`, a server that opens no session counts as one that is down.
  void Open(const Hive2Url& server, const Settings& settings, bool has_others);
  thrift::Value CallUnchecked(std::string_view method, const thrift::Value& request);
  // Throws the server's error, if it reports one.
  thrift::Value Call(std::string_view method, const thrift::Value& request);
  // For a call that only tidies up.
  void CallIfAble(std::string_view method, const thrift::Value& handle) noexcept;
  // Whether the statement has a result.
  bool AwaitEnd(const thrift::Value& operation, bool may_write);
  void WhileServerIsSilent();

  std::function<void()> check_wanted_;
  std::optional<std::chrono::steady_clock::time_point> unwanted_since_;
  std::unique_ptr<thrift::Connection> connection_;
  thrift::Value handle_;
};

// Connects to the server that the `engine` setting names, and says in one line what answered.
std::string DescribeEngine(const Settings& settings);

}  // namespace forage
