#include "net/sasl.h"

#include <fmt/format.h>
#include <gssapi/gssapi.h>
#include <gssapi/gssapi_krb5.h>
#include <openssl/evp.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace forage::net {
namespace {

constexpr std::int64_t kLoginMessageBytesMax = 1 << 20;

enum class SaslStatus : char { kStart = 1, kOk, kBad, kError, kComplete };

void SendSasl(Socket& socket, SaslStatus status, std::string_view payload) {
  socket.Write(static_cast<char>(status) + Socket::Framed(payload));
}

std::string ReceiveSasl(Socket& socket, SaslStatus expected) {
  char byte = 0;
  socket.Read({&byte, 1});
  const auto status = static_cast<SaslStatus>(byte);
  if (status == SaslStatus::kBad || status == SaslStatus::kError) {
    throw Error({.cause = "the server refused the login: " +
                          Printable(socket.ReadFrame(kLoginMessageBytesMax))});
  }
  if (status != expected) throw Error({.cause = "the server does not answer the login in SASL"});
  return socket.ReadFrame(kLoginMessageBytesMax);
}

gss_buffer_desc BufferOf(std::string& bytes) { return {bytes.size(), bytes.data()}; }

std::string TakeBuffer(gss_buffer_desc& buffer) {
  std::string bytes(static_cast<const char*>(buffer.value), buffer.length);
  OM_uint32 ignored = 0;
  gss_release_buffer(&ignored, &buffer);
  return bytes;
}

// SASL's GSSAPI mechanism, RFC 4752, with the ticket that kinit left.
class KerberosLayer : public SecurityLayer {
 public:
  KerberosLayer(const Login& login, const std::string& host)
      : principal_(ReplaceAll(login.principal, "_HOST", ToLower(host))) {
    gss_buffer_desc text = BufferOf(principal_);
    Check(gss_import_name(&detail_, &text, GSS_KRB5_NT_PRINCIPAL_NAME, &server_));
  }

  ~KerberosLayer() override {
    gss_delete_sec_context(&detail_, &context_, GSS_C_NO_BUFFER);
    gss_release_name(&detail_, &server_);
  }

  // The client's next token. The first answers an empty challenge.
  std::string Answer(std::string challenge) {
    gss_buffer_desc input = BufferOf(challenge);
    gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
    const OM_uint32 status = gss_init_sec_context(
        &detail_, GSS_C_NO_CREDENTIAL, &context_, server_, gss_mech_krb5,
        GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG, 0,
        GSS_C_NO_CHANNEL_BINDINGS, &input, nullptr, &output, nullptr, nullptr);
    std::string token = TakeBuffer(output);
    is_established_ = status != GSS_S_CONTINUE_NEEDED;
    if (is_established_) Check(status);
    return token;
  }

  KerberosAgreement Negotiate(const std::function<std::string(std::string_view)>& exchange,
                              Protection protection_min) {
    std::string challenge;
    while (!is_established_) challenge = exchange(Answer(challenge));
    const Protection chosen = Choose(Unwrap(std::move(challenge)), protection_min);
    const char buffer_size = chosen == Protection::kAuthentication ? '\0' : '\xFF';
    std::string last_token = Wrap(static_cast<char>(chosen) + std::string(3, buffer_size));
    protection_ = chosen;
    return {.protection = chosen, .last_token = std::move(last_token)};
  }

  std::string Wrap(std::string bytes) override {
    if (protection_ == Protection::kAuthentication) return bytes;
    gss_buffer_desc input = BufferOf(bytes);
    gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
    Check(gss_wrap(&detail_, context_, protection_ == Protection::kPrivacy ? 1 : 0,
                   GSS_C_QOP_DEFAULT, &input, nullptr, &output));
    return TakeBuffer(output);
  }

  std::string Unwrap(std::string bytes) override {
    if (protection_ == Protection::kAuthentication) return bytes;
    gss_buffer_desc input = BufferOf(bytes);
    gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
    int was_encrypted = 0;
    const OM_uint32 status =
        gss_unwrap(&detail_, context_, &input, &output, &was_encrypted, nullptr);
    bytes = TakeBuffer(output);
    Check(status);
    if (protection_ == Protection::kPrivacy && was_encrypted == 0) {
      throw Error({.cause = "the server agreed to encrypt, and did not"});
    }
    return bytes;
  }

 private:
  // The strongest on offer.
  static Protection Choose(std::string_view offer, Protection protection_min) {
    for (const auto protection :
         {Protection::kPrivacy, Protection::kIntegrity, Protection::kAuthentication}) {
      if (protection < protection_min || offer.empty()) break;
      if ((offer.front() & static_cast<int>(protection)) != 0) return protection;
    }
    throw Error(
        {.cause = "the server offers less protection than was asked for",
         .fix =
             "make saslQop, hadoop.rpc.protection or hbase.rpc.protection the same on both sides"});
  }

  void Check(OM_uint32 status) const {
    if (status == GSS_S_COMPLETE) return;
    OM_uint32 ignored = 0;
    OM_uint32 position = 0;
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    gss_display_status(&ignored, detail_ != 0 ? detail_ : status,
                       detail_ != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &position,
                       &text);
    throw Error({.cause = fmt::format("Kerberos failed for {}: {}", Printable(principal_),
                                      Printable(TakeBuffer(text))),
                 .fix = "run kinit, and check the server's principal"});
  }

  std::string principal_;
  OM_uint32 detail_ = 0;
  gss_name_t server_ = GSS_C_NO_NAME;
  gss_ctx_id_t context_ = GSS_C_NO_CONTEXT;
  bool is_established_ = false;
  Protection protection_ = Protection::kIntegrity;  // As the negotiation itself needs.
};

}  // namespace

Protection ParseProtection(std::string_view names) {
  static const std::map<std::string, Protection> known = {
      {"auth", Protection::kAuthentication}, {"authentication", Protection::kAuthentication},
      {"auth-int", Protection::kIntegrity},  {"integrity", Protection::kIntegrity},
      {"auth-conf", Protection::kPrivacy},   {"privacy", Protection::kPrivacy}};
  Protection weakest = Protection::kPrivacy;
  for (const std::string& name : Split(names, ',')) {
    const auto found = known.find(ToLower(Trim(name)));
    if (found == known.end()) {
      throw Error({.cause = Quoted(name) + " is not a quality of protection",
                   .fix = "write auth, auth-int or auth-conf"});
    }
    weakest = std::min(weakest, found->second);
  }
  return weakest;
}

KerberosAgreement NegotiateKerberos(const Login& login, const std::string& host,
                                    const std::function<std::string(std::string_view)>& exchange) {
  auto layer = std::make_unique<KerberosLayer>(login, host);
  KerberosAgreement agreed = layer->Negotiate(exchange, login.protection_min);
  agreed.layer = std::move(layer);
  return agreed;
}

std::string NegotiateToken(const Login& login, const std::string& host) {
  const std::string token = KerberosLayer(login, host).Answer("");
  std::string base64((token.size() + 2) / 3 * 4 + 1, '\0');
  base64.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(base64.data()),
                                reinterpret_cast<const unsigned char*>(token.data()),
                                static_cast<int>(token.size())));
  return base64;
}

std::unique_ptr<SecurityLayer> LogIn(Socket& socket, const Login& login, const std::string& host) {
  if (login.mechanism == Login::Mechanism::kNone) return nullptr;
  if (login.mechanism == Login::Mechanism::kKerberos) {
    SendSasl(socket, SaslStatus::kStart, "GSSAPI");
    KerberosAgreement agreed = NegotiateKerberos(login, host, [&](std::string_view token) {
      SendSasl(socket, SaslStatus::kOk, token);
      return ReceiveSasl(socket, SaslStatus::kOk);
    });
    SendSasl(socket, SaslStatus::kComplete, agreed.last_token);
    ReceiveSasl(socket, SaslStatus::kComplete);
    return std::move(agreed.layer);
  }
  SendSasl(socket, SaslStatus::kStart, "PLAIN");
  SendSasl(socket, SaslStatus::kComplete, '\0' + login.user + '\0' + login.password.Reveal());
  ReceiveSasl(socket, SaslStatus::kComplete);
  return std::make_unique<SecurityLayer>();
}

}  // namespace forage::net
