#include "connectors/mysql/tls.h"

#include <errmsg.h>
#include <fmt/format.h>
#include <mysql.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

namespace forage::mysql {
namespace {

// How the connector's MARIADB_TLS starts. Its header, ma_tls.h, includes one that is not installed.
struct ConnectorTlsSession {
  void* data;
  void* io;
  SSL* tls;
};

std::string CertificateProblem(SSL* tls, const char* host, TlsMode mode) {
  if (mode < TlsMode::kVerifyCa) return "";
  X509* certificate = SSL_get0_peer_certificate(tls);
  if (certificate == nullptr) return "the server sent none";
  const long trust = SSL_get_verify_result(tls);
  if (trust != X509_V_OK) return X509_verify_cert_error_string(trust);
  if (mode == TlsMode::kVerifyIdentity && X509_check_host(certificate, host, 0, 0, nullptr) != 1 &&
      X509_check_ip_asc(certificate, host, 0) != 1) {
    return fmt::format("it is not for the host {}", host);
  }
  return "";
}

// The connector calls this after the handshake, and before it sends the user's name.
template <TlsMode Mode>
int CheckCertificate(const ConnectorTlsSession* session, unsigned int /*flags*/) {
  SSL* tls = session->tls;
  auto* handle = static_cast<MYSQL*>(SSL_get_app_data(tls));
  const std::string problem = CertificateProblem(tls, handle->host, Mode);
  NET& net = handle->net;
  net.tls_verify_status = problem.empty() ? MARIADB_TLS_VERIFY_OK : MARIADB_TLS_VERIFY_ERROR;
  net.last_errno = problem.empty() ? 0 : CR_SSL_CONNECTION_ERROR;
  if (problem.empty()) return 0;
  *fmt::format_to_n(net.last_error, sizeof net.last_error - 1,
                    "the server's TLS certificate is refused: {}", problem)
       .out = '\0';
  return 1;
}

}  // namespace

void ConfigureTls(st_mysql* handle, const Address& address) {
  const TlsMode mode = address.tls_mode;
  // A socket never leaves the machine, and the connector does not encrypt it.
  const auto tries_tls = static_cast<my_bool>(mode != TlsMode::kDisabled && address.socket.empty());
  // This is also what makes the connector refuse a server with no TLS.
  const auto needs_tls = static_cast<my_bool>(tries_tls != 0 && mode >= TlsMode::kRequired);
  mysql_optionsv(handle, MYSQL_OPT_SSL_ENFORCE, &tries_tls);
  mysql_optionsv(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &needs_tls);
  if (tries_tls == 0) return;
  mysql_optionsv(handle, MARIADB_OPT_TLS_VERIFICATION_CALLBACK,
                 mode == TlsMode::kVerifyIdentity ? &CheckCertificate<TlsMode::kVerifyIdentity>
                 : mode == TlsMode::kVerifyCa     ? &CheckCertificate<TlsMode::kVerifyCa>
                                                  : &CheckCertificate<TlsMode::kRequired>);
  // Given no certificates, the connector parses all of the system's, which takes longer than the
  // handshake. This folder has none, and the weaker modes check none.
  if (mode < TlsMode::kVerifyCa) mysql_optionsv(handle, MYSQL_OPT_SSL_CAPATH, "/dev/null");
  for (const auto& [option, file] : {std::pair{MYSQL_OPT_SSL_CA, &address.tls_ca_file},
                                     {MYSQL_OPT_SSL_CERT, &address.tls_certificate_file},
                                     {MYSQL_OPT_SSL_KEY, &address.tls_key_file}}) {
    if (!file->empty()) mysql_optionsv(handle, option, file->c_str());
  }
}

}  // namespace forage::mysql
