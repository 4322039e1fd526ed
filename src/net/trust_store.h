#pragma once

#include <filesystem>
#include <string>

#include "base/secret.h"

namespace forage::net {

// Whom to believe about a server's name. The name itself is always checked.
struct Trust {
  std::string certificates;  // In PEM. If empty, this machine's or those in SSL_CERT_FILE count.
  std::string fix = "name its authority's certificate in SSL_CERT_FILE";  // For a refused server.
};

// The certificates of a PEM, JKS or PKCS12 file, in PEM. As in Java, a JKS file opens without its
// password, but not with a wrong one.
std::string ReadTrustStore(const std::filesystem::path& file, const Secret& password);

// From a URL's sslTrustStore, which may be empty, and its trustStorePassword.
Trust TrustOfUrl(const std::string& file, const Secret& password);

}  // namespace forage::net
