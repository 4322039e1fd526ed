#include "net/tls.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "base/authorities.h"
#include "base/error.h"
#include "base/text.h"

namespace forage::net {
namespace {

std::string TakeTlsFailure() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason == nullptr ? "the server closed the connection" : reason;
}

SSL* NewVerifyingSsl(const Trust& trust) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()),
                                                                  SSL_CTX_free);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  X509_STORE* store = SSL_CTX_get_cert_store(context.get());
  // As in Java and libcurl, any trusted certificate ends a chain, whoever signed it.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  const std::string pem = trust.certificates.empty() && !AuthorityBundle().empty()
                              ? ReadTrustStore(AuthorityBundle(), Secret(""))
                              : trust.certificates;
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  while (X509* certificate = PEM_read_bio_X509_AUX(text.get(), nullptr, nullptr, nullptr)) {
    X509_STORE_add_cert(store, certificate);
    X509_free(certificate);
  }
  return SSL_new(context.get());
}

}  // namespace

TlsStream::TlsStream(Below below, const std::string& host, const Trust& trust)
    : below_(std::move(below)), ssl_(NewVerifyingSsl(trust), SSL_free), buffer_(64 << 10, '\0') {
  SSL* ssl = ssl_.get();
  SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  const bool is_ip = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) == 1;
  if (!is_ip &&
      (SSL_set1_host(ssl, host.c_str()) != 1 || SSL_set_tlsext_host_name(ssl, host.c_str()) != 1)) {
    throw Error({.cause = Quoted(host) + " is not a name that TLS can check"});
  }
  if (Drive([&] { return SSL_connect(ssl); })) return;
  const std::string failure = TakeTlsFailure();
  const long verdict = SSL_get_verify_result(ssl);
  if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
    throw Error({.cause = "the server's certificate is not for " + Quoted(host),
                 .fix = "reach the server by the name in its certificate"});
  }
  if (verdict != X509_V_OK) {
    throw Error({.cause = fmt::format("the server's certificate is not trusted: {}",
                                      X509_verify_cert_error_string(verdict)),
                 .fix = trust.fix});
  }
  throw Error({.cause = fmt::format("TLS could not start ({})", failure),
               .fix = "check that this port uses TLS, of version 1.2 or later"});
}

bool TlsStream::Drive(const std::function<int()>& call) {
  const int buffer_bytes = static_cast<int>(buffer_.size());
  for (;;) {
    ERR_clear_error();
    const int state = SSL_get_error(ssl_.get(), call());
    if (state != SSL_ERROR_NONE && state != SSL_ERROR_WANT_READ) return false;
    for (int count = 0;
         (count = BIO_read(SSL_get_wbio(ssl_.get()), buffer_.data(), buffer_bytes)) > 0;) {
      below_.write({buffer_.data(), static_cast<std::size_t>(count)});
    }
    if (state == SSL_ERROR_NONE) return true;
    const std::size_t count = below_.read_some(buffer_);
    BIO_write(SSL_get_rbio(ssl_.get()), buffer_.data(), static_cast<int>(count));
  }
}

std::size_t TlsStream::ReadSome(std::span<char> into) {
  std::size_t count = 0;
  if (Drive([&] { return SSL_read_ex(ssl_.get(), into.data(), into.size(), &count); }))
    return count;
  if (ERR_peek_error() == 0) return 0;
  throw TransientError({.cause = fmt::format("TLS failed ({})", TakeTlsFailure())});
}

void TlsStream::Write(std::string_view bytes) {
  std::size_t count = 0;
  if (!Drive([&] { return SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &count); }))
    throw TransientError({.cause = fmt::format("TLS failed ({})", TakeTlsFailure())});
}

}  // namespace forage::net
