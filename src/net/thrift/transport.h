#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "net/sasl.h"
#include "net/socket.h"
#include "net/trust_store.h"

namespace forage::thrift {

using net::Address;
using net::Login;
using net::ParseProtection;

// Each call is the body of a POST.
struct HttpEndpoint {
  std::string path;                  // With its leading slash.
  std::vector<std::string> headers;  // "Name: value"
  std::string cookies;               // "a=1; b=2", sent beside those that the server sets.
  bool keeps_cookies = true;
};

struct Service {
  std::string scheme;              // For messages.
  std::vector<Address> addresses;  // Of servers that can stand in for each other.
  Login login;
  std::string login_fix;  // What to check when a server and forage do not understand each other.
  bool is_framed = false;
  std::chrono::seconds timeout = std::chrono::minutes(10);
  std::optional<net::Trust> tls;
  std::optional<HttpEndpoint> http;
};

// Carries encoded calls to one server, and their answers back.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual void Send(std::string call) = 0;
  // The next bytes of the answer.
  virtual void Fill(std::span<char> into) = 0;
};

// `while_waiting` is called as long as the server is silent, and may throw to end the wait.
std::unique_ptr<Transport> OpenSocketTransport(const Service& service, const Address& address,
                                               const std::function<void()>& while_waiting);
// It connects and logs in with its first call.
std::unique_ptr<Transport> OpenHttpTransport(const Service& service, const Address& address,
                                             const std::function<void()>& while_waiting);

}  // namespace forage::thrift
