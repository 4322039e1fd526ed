#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <array>

#include "base/error.h"
#include "engine/kernels/byte_kernels.h"
#include "engine/kernels/characters.h"
#include "engine/kernels/charset.h"
#include "engine/kernels/registry.h"

namespace forage::engine {
namespace {

const unsigned char* UnsignedBytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

void FromHex(KernelCall& call) {
  MapRows(call, [&](std::string_view digits) -> std::optional<std::string_view> {
    ByteBuffer& bytes = call.Scratch();
    int byte = 0;
    for (std::size_t i = 0; i < digits.size(); ++i) {
      if (DigitValue(digits[i]) >= 16) return std::nullopt;
      byte = byte * 16 + DigitValue(digits[i]);
      if ((digits.size() - i) % 2 == 1)
        bytes.AppendValue(static_cast<char>(std::exchange(byte, 0)));
    }
    return bytes.view();
  });
}

void FromBase64(KernelCall& call) {
  MapRows(call, [&](std::string_view text) {
    AppendFromBase64(text, call.Scratch());
    return call.memory.scratch.view();
  });
}

template <bool kEncodes>
void ConvertCharset(KernelCall& call) {
  auto& charsets = call.Kept<CompiledCache<Charset>>();
  MapRows(call, [&](std::string_view bytes, std::string_view name) {
    return kEncodes ? charsets.Get(name).Encode(bytes) : charsets.Get(name).Decode(bytes, true);
  });
}

void Crc32(KernelCall& call) {
  MapRows(call,
          [](std::string_view bytes) { return crc32_z(0, UnsignedBytes(bytes), bytes.size()); });
}

void Sha2(KernelCall& call) {
  MapRows(call, [](std::string_view bytes, int bits) -> std::optional<std::string> {
    const EVP_MD* method = bits == 0 || bits == 256 ? EVP_sha256()
                           : bits == 224            ? EVP_sha224()
                           : bits == 384            ? EVP_sha384()
                           : bits == 512            ? EVP_sha512()
                                                    : nullptr;
    if (method == nullptr) return std::nullopt;
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest;
    unsigned size = 0;
    if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, method, nullptr) != 1) {
      throw Error({.place = "sha2", .cause = "OpenSSL cannot compute the digest"});
    }
    return fmt::format("{:02x}", fmt::join(std::span(digest).first(size), ""));
  });
}

// Java's plain "AES": ECB with PKCS #5 padding. A wrong key gives NULL.
template <int kEncrypts>
void Aes(KernelCall& call) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context(EVP_CIPHER_CTX_new(),
                                                                           EVP_CIPHER_CTX_free);
  MapRows(
      call, [&](std::string_view input, std::string_view key) -> std::optional<std::string_view> {
        const EVP_CIPHER* cipher = key.size() == 16   ? EVP_aes_128_ecb()
                                   : key.size() == 24 ? EVP_aes_192_ecb()
                                   : key.size() == 32 ? EVP_aes_256_ecb()
                                                      : nullptr;
        char* const room = call.Scratch().Room(input.size() + EVP_MAX_BLOCK_LENGTH);
        auto* const output = reinterpret_cast<unsigned char*>(room);
        int size = 0;
        int last_size = 0;
        const bool succeeded = cipher != nullptr &&
                               EVP_CipherInit_ex(context.get(), cipher, nullptr, UnsignedBytes(key),
                                                 nullptr, kEncrypts) == 1 &&
                               EVP_CipherUpdate(context.get(), output, &size, UnsignedBytes(input),
                                                static_cast<int>(input.size())) == 1 &&
                               EVP_CipherFinal_ex(context.get(), output + size, &last_size) == 1;
        return succeeded ? std::optional(std::string_view(room, size + last_size)) : std::nullopt;
      });
}

constexpr auto kByteKernels = std::to_array<Kernel>({
    {"aes_decrypt", Aes<0>},
    {"aes_encrypt", Aes<1>},
    {"crc32", Crc32},
    {"decode", ConvertCharset<false>},
    {"encode", ConvertCharset<true>},
    {"sha2", Sha2},
    {"unbase64", FromBase64},
    {"unhex", FromHex},
});

}  // namespace

void AppendFromBase64(std::string_view text, ByteBuffer& bytes) {
  std::uint32_t bits = 0;
  int bit_count = 0;
  for (const char symbol : text.substr(0, text.find('='))) {
    int value = DigitValue(symbol) < 10 ? symbol - '0' + 52
                                        : DigitValue(symbol) - 10 + (symbol >= 'a' ? 26 : 0);
    if (DigitValue(symbol) == 36) {
      const std::size_t mark = std::string_view("+/-_").find(symbol);
      if (mark == std::string_view::npos) continue;
      value = 62 + static_cast<int>(mark % 2);
    }
    bits = bits << 6 | value;
    bit_count += 6;
    if (bit_count < 8) continue;
    bit_count -= 8;
    bytes.AppendValue(static_cast<char>(bits >> bit_count));
  }
}

std::span<const Kernel> ByteKernels() { return kByteKernels; }

}  // namespace forage::engine
