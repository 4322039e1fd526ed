#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "net/thrift/transport.h"
#include "net/thrift/value.h"

namespace forage::thrift {

// The server failed on the call itself, as when it has no such method.
class CallFailed : public Error {
 public:
  using Error::Error;
};

// One logged-in connection. Use it from one thread at a time.
class Connection {
 public:
  // To the first of the service's servers that answers, trying from the one at `first`.
  // `while_waiting` is called as long as a server is silent, and may throw to end the wait.
  static std::unique_ptr<Connection> Open(const Service& service, std::size_t first,
                                          const std::function<void()>& while_waiting);
  Connection(const Service& service, std::size_t position,
             const std::function<void()>& while_waiting);

  // Field 0 of the answer is the result, and any other is an exception that the method declares.
  // A TransientError leaves it unknown whether the server acted.
  Value Call(std::string_view method, Value arguments);

  // True once a call on a socket has been cut short. No other can follow.
  bool is_broken() const { return is_broken_; }
  std::size_t position() const { return position_; }
  const std::string& url() const { return url_; }

 private:
  std::size_t position_;
  std::string url_;
  std::string login_fix_;
  bool uses_http_;  // Then each call stands alone.
  std::unique_ptr<Transport> transport_;
  std::int32_t sequence_ = 0;
  bool is_broken_ = false;
};

}  // namespace forage::thrift
