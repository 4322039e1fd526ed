#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "net/tls.h"

namespace apache::thrift::transport {
class TSocket;
}

namespace forage::net {

struct Address {
  std::string host;
  int port = 0;

  // "host", "host:port" or "[::1]:port".
  static Address Parse(std::string_view text, int default_port);
  std::string ToString() const;
};

// A TCP connection. Its failures, a silent server among them, are TransientErrors.
class Socket {
 public:
  explicit Socket(const Address& address);
  ~Socket();

  // A read gives up after this much silence. Meanwhile it calls `while_waiting`, which may throw.
  void SetPatience(std::chrono::seconds timeout, std::function<void()> while_waiting);

  // Call it before the first read or write. All that follows is encrypted.
  void StartTls(const std::string& host, const Trust& trust);

  void Read(std::span<char> into);
  void Write(std::string_view bytes);

  // A frame is its length in four bytes, then that many.
  std::string ReadFrame(std::int64_t bytes_max);
  static std::string Framed(std::string_view payload);

 private:
  // These two work below TLS.
  std::size_t Receive(std::span<char> into);
  void Transmit(std::string_view bytes);

  std::unique_ptr<apache::thrift::transport::TSocket> socket_;
  std::unique_ptr<TlsStream> tls_;
  std::chrono::seconds timeout_{};
  std::function<void()> while_waiting_;
  std::string buffer_;
  std::string_view unread_;
};

}  // namespace forage::net
