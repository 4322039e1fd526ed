#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "net/trust_store.h"

struct ssl_st;

namespace forage::net {

// A client's TLS, on any stream of bytes. The stream does the waiting, so its time-outs hold.
class TlsStream {
 public:
  struct Below {
    std::function<std::size_t(std::span<char>)> read_some;  // At least one byte, or it throws.
    std::function<void(std::string_view)> write;
  };

  // Shakes hands, and refuses a server whose certificate is not trusted or not for `host`.
  TlsStream(Below below, const std::string& host, const Trust& trust);

  // Zero once the server has closed its side.
  std::size_t ReadSome(std::span<char> into);
  void Write(std::string_view bytes);

 private:
  // Repeats an OpenSSL call while it needs more bytes. False if it failed.
  bool Drive(const std::function<int()>& call);

  Below below_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  std::string buffer_;
};

}  // namespace forage::net
