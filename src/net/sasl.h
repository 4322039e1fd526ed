#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/secret.h"
#include "net/socket.h"

namespace forage::net {

// SASL's qualities of protection, weakest first, numbered as GSSAPI offers them.
enum class Protection { kAuthentication = 1, kIntegrity = 2, kPrivacy = 4 };

// SASL's names, as "auth-conf", or Hadoop's, as "privacy". Of a list, the weakest.
Protection ParseProtection(std::string_view names);

struct Login {
  enum class Mechanism { kNone, kPlain, kKerberos };
  Mechanism mechanism = Mechanism::kNone;
  std::string user;
  Secret password{""};
  std::string principal;  // The server's. _HOST stands for its host.
  Protection protection_min = Protection::kAuthentication;
};

// What a login has agreed to do to each frame.
class SecurityLayer {
 public:
  virtual ~SecurityLayer() = default;

  virtual std::string Wrap(std::string bytes) { return bytes; }
  virtual std::string Unwrap(std::string bytes) { return bytes; }
};

struct KerberosAgreement {
  std::unique_ptr<SecurityLayer> layer;
  Protection protection = Protection::kAuthentication;
  std::string last_token;  // Still to be sent.
};

// SASL's GSSAPI mechanism, in any framing: `exchange` sends a token and returns the server's next.
KerberosAgreement NegotiateKerberos(const Login& login, const std::string& host,
                                    const std::function<std::string(std::string_view)>& exchange);

// What follows "Authorization: Negotiate" in an HTTP request. A server takes each only once.
std::string NegotiateToken(const Login& login, const std::string& host);

// Null for Mechanism::kNone, after which messages travel without frames.
std::unique_ptr<SecurityLayer> LogIn(Socket& socket, const Login& login, const std::string& host);

}  // namespace forage::net
