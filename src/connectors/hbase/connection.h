#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/settings.h"
#include "connectors/hbase/wire.h"
#include "net/sasl.h"

namespace forage::hbase {

using net::Address;

// A Java exception that another try would meet again.
class Refusal : public Error {
 public:
  Refusal(std::string java_class, ErrorText text)
      : Error(std::move(text)), java_class_(std::move(java_class)) {}

  // The name is without its package.
  bool Is(std::string_view java_class) const { return java_class_ == java_class; }

 private:
  std::string java_class_;
};

// A request went out, and may have been carried out.
class ReplyLost : public TransientError {
 public:
  using TransientError::TransientError;
};

// Throws a TransientError or a Refusal. `text` is the exception's message or its stack trace.
[[noreturn]] void ThrowJavaException(const std::string& place, std::string_view java_class,
                                     std::string_view text);

enum class Service { kRegistry, kMaster, kRegions };

struct Call {
  Service service = Service::kRegions;
  std::string method;
  MessageWriter request;
  std::chrono::seconds timeout{};  // Zero for hbase.rpc.timeout.
  bool outlives_cancel = false;    // For clearing up.
};

struct Reply {
  Message message;
  std::shared_ptr<const std::string> frame;
  std::string_view cells;  // In the frame: KeyValues, each after its length.
};

// One service of one server, one call at a time. After a failure it is of no further use.
class Connection {
 public:
  Connection(const Address& server, Service service, const Settings& settings);

  Reply Ask(const Call& call);

 private:
  void LogIn(const Address& server, Service service, const Settings& settings);
  std::string ExchangeToken(std::string_view token);
  // A server that refuses the login closes at once. Only a single write is sure to get its reason.
  void Queue(std::string_view payload);
  void Send(std::string_view payload);
  std::string Receive();

  std::string place_;
  std::chrono::seconds timeout_;
  std::unique_ptr<net::Socket> socket_;
  std::unique_ptr<net::SecurityLayer> layer_;  // Null unless messages are signed or encrypted.
  std::string unsent_;
  std::string unwrapped_;
  std::uint32_t calls_ = 0;
};

// A site property in milliseconds, rounded up.
std::chrono::seconds SiteTimeout(const Settings& settings, const std::string& property,
                                 std::chrono::seconds otherwise);

}  // namespace forage::hbase
