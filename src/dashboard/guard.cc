#include "dashboard/guard.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace forage::dashboard {
namespace {

constexpr int kWrongTriesPerMinuteMax = 10;
constexpr std::size_t kSessionsMax = 1000;
constexpr std::chrono::seconds kSessionLength = std::chrono::days(7);

// Secrets are compared by their digests, so that the time taken tells nothing of them.
std::string DigestOf(std::string_view secret) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

std::string RandomHex(int byte_count) {
  std::vector<unsigned char> bytes(byte_count);
  if (RAND_bytes(bytes.data(), byte_count) != 1) throw Error({.cause = "there is no randomness"});
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string CookieOf(const Request& request, const std::string& name) {
  for (const std::string& pair : Split(request.Header("cookie"), ';')) {
    if (Trim(pair).starts_with(name + '=')) return std::string(Trim(pair).substr(name.size() + 1));
  }
  return "";
}

}  // namespace

bool IsLoopback(const std::string& host) {
  in_addr address = {};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
  return host == "::1" || EqualsIgnoreCase(host, "localhost");
}

Guard::Guard(const std::optional<Secret>& password)
    : password_digest_(password ? DigestOf(password->Reveal()) : ""),
      cookie_name_("forage_" + RandomHex(4)) {}

void Guard::CheckAccount(const Request& request) const {
  if (HasPassword() || request.account == geteuid()) return;
  throw HttpError(
      403, {.cause = fmt::format("with no password, forage answers only the account that runs it{}",
                                 request.account ? "" : ", and cannot tell whose this request is"),
            .fix = "to let others in, serve with --password-file or FORAGE_SERVE_PASSWORD"});
}

void Guard::CheckHost(const Request& request) const {
  if (HasPassword()) return;
  std::string_view host = request.Header("host");
  // Any port will do, as a tunnel has its own.
  const std::size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  if (host == "[::1]" || IsLoopback(std::string(host))) return;
  throw HttpError(403, {.cause = "with no password, forage answers only as localhost or 127.0.0.1",
                        .fix = "use that address, or serve with --password-file"});
}

void Guard::CheckSameOrigin(const Request& request) {
  const std::string_view site = request.Header("sec-fetch-site");
  const std::string_view origin = request.Header("origin");
  const bool is_own =
      site.empty()
          ? origin.empty() || origin.ends_with(fmt::format("://{}", request.Header("host")))
          : site == "same-origin" || site == "none";
  if (!is_own) throw HttpError(403, {.cause = "the request comes from another site"});
}

void Guard::CheckSignedIn(const Request& request) {
  if (!HasPassword()) return;
  constexpr std::string_view kBearer = "Bearer ";
  const std::string_view authorization = request.Header("authorization");
  if (EqualsIgnoreCase(authorization.substr(0, kBearer.size()), kBearer)) {
    return CheckPassword(authorization.substr(kBearer.size()), request.client);
  }
  const std::string digest = DigestOf(CookieOf(request, cookie_name_));
  const std::lock_guard lock(mutex_);
  const auto session = std::ranges::find(sessions_, digest, &Session::digest);
  if (session != sessions_.end() && Clock::now() < session->ends) return;
  throw HttpError(401, {.cause = "this site needs a password",
                        .fix = "sign in, or send it as 'Authorization: Bearer …'"});
}

std::string Guard::SignIn(const Request& request) {
  if (HasPassword()) CheckPassword(request.body, request.client);
  const std::string token = RandomHex(32);
  const std::lock_guard lock(mutex_);
  if (sessions_.size() == kSessionsMax) sessions_.pop_front();
  sessions_.push_back({DigestOf(token), Clock::now() + kSessionLength});
  return fmt::format("{}={}; Path=/api; Max-Age={}; HttpOnly; SameSite=Strict{}", cookie_name_,
                     token, kSessionLength.count(),
                     request.Header("origin").starts_with("https:") ? "; Secure" : "");
}

std::string Guard::SignOut(const Request& request) {
  const std::string digest = DigestOf(CookieOf(request, cookie_name_));
  const std::lock_guard lock(mutex_);
  std::erase_if(sessions_, [&](const Session& session) { return session.digest == digest; });
  return cookie_name_ + "=; Path=/api; Max-Age=0";
}

void Guard::CheckPassword(std::string_view given, const std::string& client) {
  const std::lock_guard lock(mutex_);
  if (Clock::now() - tries_counted_from_ >= std::chrono::minutes(1)) {
    wrong_tries_.clear();
    tries_counted_from_ = Clock::now();
  }
  int& wrong_tries = wrong_tries_[client];
  if (wrong_tries >= kWrongTriesPerMinuteMax) {
    throw HttpError(429, {.cause = "too many wrong passwords", .fix = "wait a minute"});
  }
  if (CRYPTO_memcmp(DigestOf(given).data(), password_digest_.data(), SHA256_DIGEST_LENGTH) == 0)
    return;
  ++wrong_tries;
  throw HttpError(401, {.cause = "that is not the password"});
}

}  // namespace forage::dashboard
