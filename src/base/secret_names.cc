#include <algorithm>
#include <array>
#include <cctype>

#include "base/secret_mask.h"
#include "base/text.h"

namespace forage {
namespace {

constexpr auto kSecretEndings = std::to_array<std::string_view>(
    {"password", "passwd", "passphrase", "pwd", "secret", "token", "apikey", "accesskey",
     "secretkey", "credential", "credentials", "authorization", "cookie", "signature"});
constexpr auto kSecretWords = std::to_array<std::string_view>({"pass", "pw", "auth", "key", "sig"});
// Such a name tells where a secret is, or is about a table's keys.
constexpr auto kHarmlessWords =
    std::to_array<std::string_view>({"file", "path", "dir", "sock", "alias", "url", "ssl", "update",
                                     "merge", "primary", "row", "partition"});

// A key is a credential after one of these, and may be a table's key after any other word.
constexpr auto kCredentialKeyKinds = std::to_array<std::string_view>(
    {"access", "account", "aes",     "api",        "app",     "auth",        "cipher",
     "crypt",  "crypto",  "decrypt", "decryption", "enc",     "encrypt",     "encryption",
     "hmac",   "license", "private", "sign",       "signing", "subscription"});

std::vector<std::string> WordsOfName(std::string_view name) {
  std::string spaced = ToLower(name);
  std::ranges::replace_if(
      spaced, [](char byte) { return std::isalpha(static_cast<unsigned char>(byte)) == 0; }, ' ');
  std::vector<std::string> words = Split(spaced, ' ');
  std::erase(words, "");
  return words;
}

bool HasSecretEnding(const std::string& word) {
  return std::ranges::any_of(kSecretEndings, [&](auto ending) { return word.ends_with(ending); });
}

}  // namespace

bool NamesSecret(std::string_view name) {
  const std::vector<std::string> words = WordsOfName(name);
  if (name == "PWD" || name == "OLDPWD" || words == std::vector<std::string>{"key"}) return false;
  const auto is_secret = [](const std::string& word) {
    return std::ranges::find(kSecretWords, word) != kSecretWords.end() || HasSecretEnding(word);
  };
  if (std::ranges::none_of(words, is_secret)) return false;
  const auto is_harmless = [](const std::string& word) {
    return std::ranges::find(kHarmlessWords, word) != kHarmlessWords.end();
  };
  const bool ends_with_key = words.back() == "key" && is_harmless(words[words.size() - 2]);
  return !is_harmless(words.back()) && !ends_with_key;
}

bool NamesCredential(std::string_view name) {
  if (!NamesSecret(name)) return false;
  const std::vector<std::string> words = WordsOfName(name);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "password" || words[i] == "passwd" || words[i] == "secret") return true;
    if (i > 0 && words[i] == "key" && std::ranges::count(kCredentialKeyKinds, words[i - 1]) > 0)
      return true;
  }
  return HasSecretEnding(words.back()) || words.back() == "pass" || words.back() == "pw";
}

bool IsSecretClientProperty(std::string_view name) {
  return std::ranges::any_of(
      std::array{"password", "passphrase", "secret", "key.pem", "jaas", "oauthbearer.config",
                 "user.info"},
      [&](const char* word) { return ToLower(name).find(word) != std::string::npos; });
}

}  // namespace forage
