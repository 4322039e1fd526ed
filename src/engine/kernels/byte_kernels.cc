#include <openssl/evp.h>
#include <zlib.h>

#include <array>
#include <map>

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

constexpr auto TableOfBytes(auto value_of) {
  std::array<std::uint8_t, 256> table = {};
  for (std::size_t i = 0; i < table.size(); ++i) table[i] = value_of(static_cast<char>(i));
  return table;
}

constexpr auto kDigitValues = TableOfBytes(DigitValue);

// Both of base64's alphabets. Any other symbol has 64.
constexpr auto kBase64Values = TableOfBytes([](char symbol) {
  const int digit = DigitValue(symbol);
  if (digit < 36) return digit < 10 ? digit + 52 : digit - 10 + (symbol >= 'a' ? 26 : 0);
  return symbol == '+' || symbol == '-' ? 62 : symbol == '/' || symbol == '_' ? 63 : 64;
});

void FromHex(KernelCall& call) {
  MapRows(call, [&](std::string_view digits) -> std::optional<std::string_view> {
    const std::size_t size = (digits.size() + 1) / 2;
    char* const bytes = call.Scratch().Room(size);
    const unsigned char* next = UnsignedBytes(digits);
    for (std::size_t i = 0; i < size; ++i) {
      const int high = i == 0 && digits.size() % 2 == 1 ? 0 : kDigitValues[*next++];
      const int low = kDigitValues[*next++];
      if ((high | low) >= 16) return std::nullopt;
      bytes[i] = static_cast<char>(high * 16 + low);
    }
    return std::string_view(bytes, size);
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
  // OpenSSL takes longer to look a method up than to digest a short text, so each keeps its own.
  std::map<int, std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)>> contexts;
  MapRows(call, [&](std::string_view bytes, int bits) -> std::optional<std::string_view> {
    const EVP_MD* method = bits == 0 || bits == 256 ? EVP_sha256()
                           : bits == 224            ? EVP_sha224()
                           : bits == 384            ? EVP_sha384()
                           : bits == 512            ? EVP_sha512()
                                                    : nullptr;
    if (method == nullptr) return std::nullopt;
    const auto [entry, is_new] = contexts.try_emplace(bits, nullptr, EVP_MD_CTX_free);
    if (is_new) entry->second.reset(EVP_MD_CTX_new());
    EVP_MD_CTX* context = entry->second.get();
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest;
    unsigned size = 0;
    if (context == nullptr ||
        EVP_DigestInit_ex2(context, is_new ? method : nullptr, nullptr) != 1 ||
        EVP_DigestUpdate(context, bytes.data(), bytes.size()) != 1 ||
        EVP_DigestFinal_ex(context, digest.data(), &size) != 1) {
      throw Error({.place = "sha2", .cause = "OpenSSL cannot compute the digest"});
    }
    ByteBuffer& hex = call.Scratch();
    for (const unsigned char byte : std::span(digest).first(size)) AppendHexByte<false>(byte, hex);
    return hex.view();
  });
}

// Java's plain "AES": ECB with PKCS #5 padding. A wrong key gives NULL.
template <int kEncrypts>
void Aes(KernelCall& call) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context(EVP_CIPHER_CTX_new(),
                                                                           EVP_CIPHER_CTX_free);
  std::string_view last_key;
  const auto start = [&](std::string_view key) {
    const EVP_CIPHER* cipher = key.size() == 16   ? EVP_aes_128_ecb()
                               : key.size() == 24 ? EVP_aes_192_ecb()
                               : key.size() == 32 ? EVP_aes_256_ecb()
                                                  : nullptr;
    if (cipher == nullptr) return false;
    const bool is_new = key != last_key;  // Setting a key up takes longer than using it.
    const bool started =
        EVP_CipherInit_ex(context.get(), is_new ? cipher : nullptr, nullptr,
                          is_new ? UnsignedBytes(key) : nullptr, nullptr, kEncrypts) == 1;
    last_key = started ? key : "";
    return started;
  };
  MapRows(
      call, [&](std::string_view input, std::string_view key) -> std::optional<std::string_view> {
        char* const room = call.Scratch().Room(input.size() + EVP_MAX_BLOCK_LENGTH);
        auto* const output = reinterpret_cast<unsigned char*>(room);
        int size = 0;
        int last_size = 0;
        const bool succeeded = start(key) &&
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
  char* next = bytes.Room(text.size());
  for (const unsigned char symbol : text.substr(0, text.find('='))) {
    if (kBase64Values[symbol] == 64) continue;
    bits = bits << 6 | kBase64Values[symbol];
    bit_count += 6;
    if (bit_count < 8) continue;
    bit_count -= 8;
    *next++ = static_cast<char>(bits >> bit_count);
  }
  bytes.Keep(next);
}

std::span<const Kernel> ByteKernels() { return kByteKernels; }

}  // namespace forage::engine
