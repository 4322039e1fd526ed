#include "base/secret_mask.h"

#include <unistd.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>
#include <utility>

#include "base/text.h"

namespace forage {
namespace {

constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// The digits that depend on the secret alone, when a Base64 text has it inside a longer value such
// as user:password. They differ by where in a digit the secret starts: `skipped_bits` is 0, 2 or 4.
std::string Base64Part(std::string_view secret, int skipped_bits) {
  std::string part;
  unsigned bits = 0;
  int count = -skipped_bits;
  for (const unsigned char byte : secret) {
    bits = bits << 8 | byte;
    for (count += 8; count >= 6; count -= 6) part += kBase64Digits[bits >> (count - 6) & 63];
  }
  return part;
}

// The whole word goes, as the digits around the part hold the secret's first and last bits.
void MaskBase64(std::string& text, const std::string& part) {
  const auto is_digit = [](char byte) {
    return kBase64Digits.find(byte) != std::string_view::npos || byte == '-' || byte == '_';
  };
  for (std::size_t begin = 0; (begin = text.find(part, begin)) != std::string::npos;) {
    std::size_t end = begin + part.size();
    while (begin > 0 && is_digit(text[begin - 1])) --begin;
    while (end < text.size() && (is_digit(text[end]) || text[end] == '=')) ++end;
    text.replace(begin, end - begin, kStars);
  }
}

// The number after `prefix`, if the text starts with that and so many hexadecimal digits.
std::optional<int> HexAfter(std::string_view text, std::string_view prefix, std::size_t digits) {
  if (!text.starts_with(prefix) || text.size() < prefix.size() + digits) return std::nullopt;
  const char* end = text.data() + prefix.size() + digits;
  unsigned number = 0;
  if (std::from_chars(end - digits, end, number, 16).ptr != end) return std::nullopt;
  return number;
}

// What an escape of a URL, JSON or the shell at the text's start stands for, and its length there.
std::pair<std::string, std::size_t> LeadingEscape(std::string_view text) {
  if (text.starts_with("'\\''")) return {"'", 4};
  if (text.starts_with('+')) return {" ", 1};
  if (text.starts_with("\\t")) return {"\t", 2};
  if (const auto byte = HexAfter(text, "%", 2)) return {{static_cast<char>(*byte)}, 3};
  if (const auto unit = HexAfter(text, "\\u", 4)) {
    const auto low = *unit >> 10 == 0x36 ? HexAfter(text.substr(6), "\\u", 4) : std::nullopt;
    std::array<utf8proc_uint8_t, 4> bytes = {};
    const auto size = utf8proc_encode_char(
        low ? 0x10000 + ((*unit & 0x3FF) << 10 | (*low & 0x3FF)) : *unit, bytes.data());
    return {{bytes.begin(), bytes.begin() + size}, low ? 12U : 6U};
  }
  if (text.size() > 1 && text[0] == '\\') return {{text[1]}, 2};
  return {};
}

// The length of the secret at the text's start, where any of its characters may be escaped. Zero if
// it is not there.
std::size_t EscapedLength(std::string_view text, std::string_view secret) {
  std::size_t length = 0;
  while (!secret.empty() && length < text.size()) {
    const auto [meaning, size] = LeadingEscape(text.substr(length));
    const bool is_escaped = size > 0 && secret.starts_with(meaning);
    if (!is_escaped && text[length] != secret[0]) return 0;
    length += is_escaped ? size : 1;
    secret.remove_prefix(is_escaped ? meaning.size() : 1);
  }
  return secret.empty() ? length : 0;
}

void MaskEscaped(std::string& text, const std::string& secret) {
  const std::string starts = secret[0] + std::string("%\\'");
  for (std::size_t at = 0; (at = text.find_first_of(starts, at)) != std::string::npos; ++at) {
    if (const std::size_t length = EscapedLength(std::string_view(text).substr(at), secret))
      text.replace(at, length, kStars);
  }
}

// NAME, if the text is $NAME or ${NAME}.
std::string ReferencedVariable(std::string_view text) {
  if (!text.starts_with('$')) return "";
  text = text.starts_with("${") ? text.substr(2, text.find_first_of(":}") - 2) : text.substr(1);
  const bool is_name = std::ranges::all_of(
      text, [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; });
  return is_name ? std::string(text) : "";
}

}  // namespace

void SecretMask::Add(std::string_view secret) {
  // Fewer digits than this turn up in any text by chance.
  constexpr std::size_t kBase64PartMinDigits = 6;
  for (const std::string& line : Split(secret, '\n')) {
    const std::string value(Trim(line));
    if (const std::string name = ReferencedVariable(value); !name.empty())
      shell_variables_.insert(name);
    if (value.size() < kSecretMinBytes || value == kStars || value == "true" || value == "false")
      continue;
    for (const std::string& form : {value, PercentDecode(value)}) {
      secrets_.insert(form);
      for (const int skipped_bits : {0, 2, 4}) {
        const std::string part = Base64Part(form, skipped_bits);
        if (part.size() < kBase64PartMinDigits) continue;
        base64_parts_.insert({part, ReplaceAll(ReplaceAll(part, "+", "-"), "/", "_")});
      }
    }
    if (value.starts_with("Bearer ") || value.starts_with("Basic ") || value.starts_with("Token "))
      Add(value.substr(value.find(' ')));
  }
}

void SecretMask::AddVariable(std::string_view name, std::string_view value) {
  if (NamesSecret(name) || shell_variables_.contains(std::string(name))) {
    Add(value);
  } else if (value.find("://") != std::string_view::npos) {
    Hide(value);
  }
}

void SecretMask::AddEnvironment() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos)
      AddVariable(text.substr(0, equals), text.substr(equals + 1));
  }
}

void SecretMask::AddShellScript(std::string_view script) {
  // With `P=abc; sqoop --password "$P"`, one pass learns of P, and the next one of its value.
  std::size_t known = 0;
  do {
    known = shell_variables_.size();
    Hide(script);
    // Hide() takes all the rest of a line for the value in `A_TOKEN=x B_TOKEN=y command`.
    HideCredentials(script);
  } while (shell_variables_.size() > known);
}

std::string SecretMask::Masked(std::string text) const {
  const bool has_escapes = text.find_first_of("%\\+") != std::string::npos;
  for (const std::string& secret : secrets_) {
    if (has_escapes) MaskEscaped(text, secret);
    if (text.find(secret) != std::string::npos) text = ReplaceAll(text, secret, kStars);
  }
  for (const std::string& part : base64_parts_) MaskBase64(text, part);
  return WithoutUrlPasswords(std::move(text));
}

std::string SecretMask::MaskedMessage(const std::string& message) const {
  const std::size_t quoted = std::min(message.find('\n'), message.size());
  return Masked(message.substr(0, quoted) + SecretMask().Hide(message.substr(quoted)));
}

Error SecretMask::Masked(const Error& error) const {
  const ErrorText& text = error.text();
  return Error({Masked(text.place), MaskedMessage(text.cause), MaskedMessage(text.fix)});
}

}  // namespace forage
