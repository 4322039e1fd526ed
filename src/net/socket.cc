#include "net/socket.h"

#include <fmt/format.h>
#include <thrift/TOutput.h>
#include <thrift/transport/TSocket.h>

#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "net/big_endian.h"

namespace forage::net {
namespace {

using apache::thrift::transport::TSocket;
using apache::thrift::transport::TTransportException;

constexpr int kConnectTimeoutMillis = 10'000;
constexpr int kSendTimeoutMillis = 120'000;
constexpr int kReadSliceMillis = 200;
constexpr std::size_t kReadBufferBytes = 64 << 10;

TransientError ConnectionLost(std::string_view reason) {
  return TransientError({.cause = fmt::format("the connection was lost ({})", reason)});
}

}  // namespace

Address Address::Parse(std::string_view text, int default_port) {
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::int64_t port = colon == std::string_view::npos
                                ? default_port
                                : ParseInteger(text.substr(colon + 1)).value_or(0);
  if (host.empty() || host.find_first_of("/@ ") != std::string_view::npos || port < 1 ||
      port > 65535) {
    throw Error({.cause = "a server's address is not HOST or HOST:PORT",  // It may hold a password.
                 .fix = "check the URL"});
  }
  return {std::string(host), static_cast<int>(port)};
}

std::string Address::ToString() const {
  if (host.find(':') != std::string::npos) return fmt::format("[{}]:{}", host, port);
  return fmt::format("{}:{}", host, port);
}

Socket::Socket(const Address& address)
    : socket_(std::make_unique<TSocket>(address.host, address.port)),
      buffer_(kReadBufferBytes, '\0') {
  static std::once_flag silenced;  // libthrift prints each failure that it throws.
  std::call_once(silenced, [] { apache::thrift::GlobalOutput.setOutputFunction([](auto) {}); });
  socket_->setConnTimeout(kConnectTimeoutMillis);
  socket_->setSendTimeout(kSendTimeoutMillis);
  socket_->setRecvTimeout(kReadSliceMillis);
  socket_->setKeepAlive(true);
  try {
    socket_->open();
  } catch (const TTransportException& error) {
    const std::string_view reason = error.what();
    const std::size_t colon = reason.rfind(": ");
    throw TransientError(
        {.cause = fmt::format("cannot connect ({})",
                              reason.substr(colon == reason.npos ? 0 : colon + 2))});
  }
}

Socket::~Socket() = default;

void Socket::SetPatience(std::chrono::seconds timeout, std::function<void()> while_waiting) {
  timeout_ = timeout;
  while_waiting_ = std::move(while_waiting);
}

void Socket::StartTls(const std::string& host, const Trust& trust) {
  TlsStream::Below below = {[this](std::span<char> into) { return Receive(into); },
                            [this](std::string_view bytes) { Transmit(bytes); }};
  tls_ = std::make_unique<TlsStream>(std::move(below), host, trust);
}

std::size_t Socket::Receive(std::span<char> into) {
  const auto deadline = std::chrono::steady_clock::now() + timeout_;
  for (;;) {
    try {
      const std::size_t count =
          socket_->read(reinterpret_cast<std::uint8_t*>(into.data()), into.size());
      if (count == 0) throw ConnectionLost("the server closed it");
      return count;
    } catch (const TTransportException& error) {
      if (error.getType() != TTransportException::TIMED_OUT) throw ConnectionLost(error.what());
      if (while_waiting_) while_waiting_();
      if (std::chrono::steady_clock::now() < deadline) continue;
      throw TransientError({.cause = fmt::format("no answer came in {} s", timeout_.count())});
    }
  }
}

void Socket::Read(std::span<char> into) {
  while (!into.empty()) {
    if (unread_.empty())
      unread_ = {buffer_.data(), tls_ ? tls_->ReadSome(buffer_) : Receive(buffer_)};
    if (unread_.empty()) throw ConnectionLost("the server closed it");
    const std::size_t count = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(count);
    into = into.subspan(count);
  }
}

void Socket::Write(std::string_view bytes) { tls_ ? tls_->Write(bytes) : Transmit(bytes); }

void Socket::Transmit(std::string_view bytes) {
  try {
    socket_->write(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  } catch (const TTransportException& error) {
    throw ConnectionLost(error.what());
  }
}

std::string Socket::ReadFrame(std::int64_t bytes_max) {
  std::string head(4, '\0');
  Read(head);
  std::string_view rest = head;
  const auto length = static_cast<std::int64_t>(TakeBigEndian(rest, 4));
  if (length > bytes_max) {
    throw Error({.cause = fmt::format("the server announced {} in one piece, over the limit of {}",
                                      HumanBytes(length), HumanBytes(bytes_max))});
  }
  std::string payload(length, '\0');
  Read(payload);
  return payload;
}

std::string Socket::Framed(std::string_view payload) {
  return BigEndian32(payload.size()).append(payload);
}

}  // namespace forage::net
