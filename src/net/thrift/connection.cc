#include "net/thrift/connection.h"

#include <fmt/format.h>

#include "base/text.h"
#include "net/failover.h"
#include "net/thrift/codec.h"

namespace forage::thrift {

std::unique_ptr<Connection> Connection::Open(const Service& service, std::size_t first,
                                             const std::function<void()>& while_waiting) {
  std::unique_ptr<Connection> connection;
  const std::size_t count = service.addresses.size();
  net::TryInTurn(count, [&](std::size_t tried) {
    connection = std::make_unique<Connection>(service, (first + tried) % count, while_waiting);
  });
  return connection;
}

Connection::Connection(const Service& service, std::size_t position,
                       const std::function<void()>& while_waiting)
    : position_(position),
      url_(service.scheme + "://" + service.addresses[position].ToString()),
      login_fix_(service.login_fix),
      uses_http_(service.http.has_value()) {
  const auto open = uses_http_ ? OpenHttpTransport : OpenSocketTransport;
  try {
    transport_ = open(service, service.addresses[position], while_waiting);
  } catch (const Error& error) {
    error.ThrowAt(url_);
  }
}

Value Connection::Call(std::string_view method, Value arguments) {
  if (is_broken_) throw TransientError({.place = url_, .cause = "the connection was lost"});
  is_broken_ = !uses_http_;
  Message answer;
  try {
    transport_->Send(Encode(
        {.method = std::string(method), .sequence = ++sequence_, .body = std::move(arguments)}));
    answer = Decode([this](std::span<char> into) { transport_->Fill(into); });
    if (answer.sequence != sequence_) throw Error({.cause = "the answer is to another call"});
  } catch (const Error& error) {
    net::WithFix(error, sequence_ == 1 ? login_fix_ : "").ThrowAt(url_);
  }
  is_broken_ = false;
  if (answer.kind == Message::Kind::kException) {
    throw CallFailed({.place = url_,
                      .cause = fmt::format("{} failed: {}", method, Printable(answer.body[1].text)),
                      .fix = "see the server's log"});
  }
  return std::move(answer.body);
}

}  // namespace forage::thrift
