#include <algorithm>

#include "net/failover.h"
#include "net/thrift/codec.h"
#include "net/thrift/transport.h"

namespace forage::thrift {
namespace {

// A server that expects no login waits in silence for the rest of what it takes for a message.
constexpr std::chrono::seconds kLoginTimeout{30};

class SocketTransport : public Transport {
 public:
  SocketTransport(const Service& service, const Address& address,
                  const std::function<void()>& while_waiting)
      : socket_(address) {
    socket_.SetPatience(std::min(service.timeout, kLoginTimeout), while_waiting);
    try {
      if (service.tls) socket_.StartTls(address.host, *service.tls);
      layer_ = LogIn(socket_, service.login, address.host);
    } catch (const Error& error) {
      throw net::WithFix(error, service.login_fix);
    }
    if (!layer_ && service.is_framed) layer_ = std::make_unique<net::SecurityLayer>();
    socket_.SetPatience(service.timeout, while_waiting);
  }

  void Send(std::string call) override {
    socket_.Write(layer_ ? net::Socket::Framed(layer_->Wrap(std::move(call))) : call);
  }

  void Fill(std::span<char> into) override {
    if (!layer_) return socket_.Read(into);
    while (!into.empty()) {
      if (frame_offset_ == frame_.size()) {
        frame_ = layer_->Unwrap(socket_.ReadFrame(kMessageBytesMax));
        frame_offset_ = 0;
      }
      const std::size_t count = frame_.copy(into.data(), into.size(), frame_offset_);
      frame_offset_ += count;
      into = into.subspan(count);
    }
  }

 private:
  net::Socket socket_;
  std::unique_ptr<net::SecurityLayer> layer_;  // Null when messages have no frames.
  std::string frame_;
  std::size_t frame_offset_ = 0;
};

}  // namespace

std::unique_ptr<Transport> OpenSocketTransport(const Service& service, const Address& address,
                                               const std::function<void()>& while_waiting) {
  return std::make_unique<SocketTransport>(service, address, while_waiting);
}

}  // namespace forage::thrift
