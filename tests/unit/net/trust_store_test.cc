#include "net/trust_store.h"

#include <gtest/gtest.h>
#include <openssl/x509.h>

#include <fstream>
#include <random>

#include "net/big_endian.h"
#include "net/socket.h"
#include "support/temporary_folder.h"

namespace forage::net {
namespace {

std::string NewCertificateInDer() {
  EVP_PKEY* key = EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519");
  X509* certificate = X509_new();
  X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 60);
  X509_set_pubkey(certificate, key);
  X509_sign(certificate, key, nullptr);
  std::string der(i2d_X509(certificate, nullptr), '\0');
  auto* start = reinterpret_cast<unsigned char*>(der.data());
  i2d_X509(certificate, &start);
  X509_free(certificate);
  EVP_PKEY_free(key);
  return der;
}

TEST(TrustStore, ADamagedJksFileGivesCertificatesOrAnError) {
  using namespace std::string_literals;
  const std::string whole = "\xFE\xED\xFE\xED" + BigEndian32(2) + BigEndian32(1) + BigEndian32(2) +
                            "\0\1a"s + std::string(8, '\0') + "\0\5X.509"s +
                            Socket::Framed(NewCertificateInDer());
  const TemporaryFolder folder;
  const auto read = [&](const std::string& bytes) {
    std::ofstream(folder.path() / "trust.jks", std::ios::binary) << bytes;
    return ReadTrustStore(folder.path() / "trust.jks", Secret(""));
  };
  EXPECT_TRUE(read(whole).starts_with("-----BEGIN CERTIFICATE-----"));
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THROW(read(whole.substr(0, size)), Error) << size;

  std::mt19937 random(16);
  for (int round = 0; round < 300; ++round) {
    std::string damaged = whole;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      EXPECT_TRUE(read(damaged).starts_with("-----BEGIN CERTIFICATE-----"));
    } catch (const Error& error) {
      EXPECT_NE(error.text().fix.find("keytool"), std::string::npos);
    }
  }
}

}  // namespace
}  // namespace forage::net
