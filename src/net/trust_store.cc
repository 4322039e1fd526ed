#include "net/trust_store.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/sha.h>

#include <cerrno>
#include <fstream>
#include <memory>

#include "base/text.h"
#include "net/big_endian.h"

namespace forage::net {
namespace {

constexpr std::size_t kTrustStoreBytesMax = 16 << 20;
constexpr std::string_view kJksMagic = "\xFE\xED\xFE\xED";
constexpr std::string_view kJceksMagic = "\xCE\xCE\xCE\xCE";

const unsigned char* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

Error WrongStorePassword() {
  return Error({.cause = "the trust store's password is missing or wrong, or the file is damaged"});
}

std::string PemOf(const X509* certificate) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(BIO_new(BIO_s_mem()), BIO_free);
  if (certificate == nullptr || PEM_write_bio_X509(text.get(), certificate) != 1)
    throw Error({.cause = "a certificate in it is damaged"});
  char* start = nullptr;
  const long size = BIO_get_mem_data(text.get(), &start);
  return {start, static_cast<std::size_t>(size)};
}

// The file ends with SHA-1 of the password in UTF-16, a fixed phrase, and all that came before.
void CheckJksDigest(std::string_view bytes, const std::string& password) {
  unsigned char* wide = nullptr;
  int wide_bytes = 0;
  if (OPENSSL_utf82uni(password.c_str(), -1, &wide, &wide_bytes) == nullptr)
    throw WrongStorePassword();
  std::string input(reinterpret_cast<char*>(wide), wide_bytes - 2);  // Without the closing zero.
  OPENSSL_free(wide);
  input += "Mighty Aphrodite";
  input += TakeBytes(bytes, bytes.size() - SHA_DIGEST_LENGTH);
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  SHA1(Unsigned(input), input.size(), reinterpret_cast<unsigned char*>(digest.data()));
  if (digest != bytes) throw WrongStorePassword();
}

// Of a private key's chain, Java trusts only the key's own certificate.
std::string CertificatesOfJks(std::string_view bytes, const std::string& password) {
  constexpr std::uint64_t kPrivateKeyEntry = 1;
  constexpr std::uint64_t kCertificateEntry = 2;
  if (!password.empty()) CheckJksDigest(bytes, password);
  const auto take_counted = [&](std::size_t length_bytes) {
    return TakeBytes(bytes, TakeBigEndian(bytes, length_bytes));
  };
  TakeBytes(bytes, kJksMagic.size());
  const bool names_certificate_types = TakeBigEndian(bytes, 4) >= 2;
  std::string pem;
  for (std::uint64_t entries = TakeBigEndian(bytes, 4); entries > 0; --entries) {
    const std::uint64_t kind = TakeBigEndian(bytes, 4);
    if (kind != kPrivateKeyEntry && kind != kCertificateEntry)
      throw Error({.cause = "it holds an entry that only Java can read"});
    take_counted(2);      // The alias.
    TakeBytes(bytes, 8);  // The date.
    if (kind == kPrivateKeyEntry) take_counted(4);
    const std::uint64_t chain = kind == kPrivateKeyEntry ? TakeBigEndian(bytes, 4) : 1;
    for (std::uint64_t link = 0; link < chain; ++link) {
      if (names_certificate_types) take_counted(2);
      const std::string_view der = take_counted(4);
      if (link > 0) continue;
      const unsigned char* start = Unsigned(der);
      const std::unique_ptr<X509, decltype(&X509_free)> certificate(
          d2i_X509(nullptr, &start, std::ssize(der)), X509_free);
      pem += PemOf(certificate.get());
    }
  }
  return pem;
}

std::string CertificatesOfPkcs12(std::string_view bytes, const std::string& password) {
  const unsigned char* start = Unsigned(bytes);
  const std::unique_ptr<PKCS12, decltype(&PKCS12_free)> store(
      d2i_PKCS12(nullptr, &start, std::ssize(bytes)), PKCS12_free);
  if (!store) throw Error({.cause = "it is not a PEM, JKS or PKCS12 file"});
  STACK_OF(X509)* found = nullptr;
  const bool is_open = PKCS12_parse(store.get(), password.c_str(), nullptr, nullptr, &found) == 1;
  const auto release = [](STACK_OF(X509) * stack) { sk_X509_pop_free(stack, X509_free); };
  const std::unique_ptr<STACK_OF(X509), decltype(release)> certificates(found, release);
  if (!is_open && ERR_GET_REASON(ERR_peek_last_error()) == PKCS12_R_MAC_VERIFY_FAILURE)
    throw WrongStorePassword();
  if (!is_open) throw Error({.cause = "it is encrypted with a retired cipher, such as RC2"});
  std::string pem;
  for (int i = 0; i < sk_X509_num(found); ++i) pem += PemOf(sk_X509_value(found, i));
  return pem;
}

std::string CertificatesOf(const std::string& bytes, const std::string& password) {
  if (bytes.size() > kTrustStoreBytesMax)
    throw Error({.cause = "it is larger than " + HumanBytes(kTrustStoreBytesMax)});
  if (bytes.starts_with(kJksMagic) || bytes.starts_with(kJceksMagic))
    return CertificatesOfJks(bytes, password);
  if (bytes.find(" CERTIFICATE-----") != std::string::npos) return bytes;
  return CertificatesOfPkcs12(bytes, password);
}

}  // namespace

std::string ReadTrustStore(const std::filesystem::path& file, const Secret& password) {
  std::ifstream stream(file, std::ios::binary);
  std::string bytes;
  for (std::string piece(64 << 10, '\0'); stream && bytes.size() <= kTrustStoreBytesMax;) {
    stream.read(piece.data(), std::ssize(piece));
    bytes.append(piece, 0, stream.gcount());
  }
  if (!stream && !stream.eof())
    throw SystemError(file.string(), "cannot read the trusted certificates", errno);
  try {
    std::string pem = CertificatesOf(bytes, password.Reveal());
    if (pem.empty()) throw Error({.cause = "it holds no certificate"});
    return pem;
  } catch (const Error& error) {
    ERR_clear_error();
    const std::string name = file.string();
    throw Error(
        {name, error.text().cause,
         fmt::format("check it, or run 'keytool -list -rfc -keystore {} > ca.pem' and name ca.pem",
                     Printable(name))});
  }
}

Trust TrustOfUrl(const std::string& file, const Secret& password) {
  return {file.empty() ? "" : ReadTrustStore(file, password),
          "name its authority's certificate with ;sslTrustStore=FILE or in SSL_CERT_FILE"};
}

}  // namespace forage::net
