#include "base/url.h"

#include <algorithm>

#include "base/text.h"

namespace forage {
namespace {

// Returns what follows the first `separator`, and leaves what precedes it.
std::string_view CutAt(std::string_view& text, char separator) {
  const std::size_t at = text.find(separator);
  const std::string_view tail = at == std::string_view::npos ? "" : text.substr(at + 1);
  text = text.substr(0, at);
  return tail;
}

// Takes "user:password@" off the front. An @ in the value of an account's option does not count.
void TakeAccount(std::string_view& rest, Url& url) {
  const std::size_t options =
      std::min({rest.find("?password="), rest.find("&password="), rest.find("?user=")});
  const std::size_t at = rest.rfind('@', options);
  if (at == std::string_view::npos) return;
  std::string_view user = rest.substr(0, at);
  if (user.find(':') != std::string_view::npos) url.password = PercentDecode(CutAt(user, ':'));
  url.user = PercentDecode(user);
  rest.remove_prefix(at + 1);
}

Url::Host HostOf(std::string_view text) {
  std::string_view port;
  if (text.starts_with('[')) {
    text.remove_prefix(1);
    std::string_view after = CutAt(text, ']');
    port = CutAt(after, ':');
  } else {
    port = CutAt(text, ':');
  }
  return {std::string(text), std::string(port)};
}

}  // namespace

Url Url::Split(std::string_view text) {
  Url url;
  if (const std::size_t end = text.find("://"); end != std::string_view::npos) {
    url.scheme = ToLower(text.substr(0, end));
    text.remove_prefix(end + 3);
  }
  TakeAccount(text, url);
  for (const std::string& option : forage::Split(CutAt(text, '?'), '&')) {
    std::string_view name = option;
    const std::string_view value = CutAt(name, '=');
    if (!option.empty()) url.options.emplace_back(name, PercentDecode(value));
  }
  url.path = CutAt(text, '/');
  for (const std::string& host : forage::Split(text, ',')) url.hosts.push_back(HostOf(host));
  if (url.hosts.empty()) url.hosts.emplace_back();
  return url;
}

std::optional<int> ParsePort(std::string_view text) {
  const std::int64_t port = ParseInteger(text).value_or(0);
  return port >= 1 && port <= 65535 ? std::optional<int>(port) : std::nullopt;
}

}  // namespace forage
