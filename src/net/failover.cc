#include "net/failover.h"

#include <vector>

#include "base/text.h"

namespace forage::net {

void TryInTurn(std::size_t count, const std::function<void(std::size_t)>& attempt) {
  std::vector<std::string> failures;
  std::string fix;
  for (std::size_t i = 0; i < count; ++i) {
    try {
      return attempt(i);
    } catch (const TransientError& error) {
      const ErrorText& text = error.text();
      failures.push_back(text.place.empty() ? text.cause : text.place + ": " + text.cause);
      if (fix.empty()) fix = text.fix;
    }
  }
  throw TransientError({.cause = Join(failures, ", and "),
                        .fix = fix.empty() ? "check the address, and that the server runs" : fix});
}

Error WithFix(const Error& error, const std::string& fix) {
  ErrorText text = error.text();
  if (text.fix.empty() && error.kind() != ErrorKind::kCancelled) text.fix = fix;
  return Error(text, error.kind());
}

}  // namespace forage::net
