#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/secret.h"
#include "dashboard/http/message.h"

namespace forage::dashboard {

// "localhost", 127.x.x.x or ::1.
bool IsLoopback(const std::string& host);

// Decides who is answered. Each check throws an HttpError. Safe from any thread.
class Guard {
 public:
  explicit Guard(const std::optional<Secret>& password);

  bool HasPassword() const { return !password_digest_.empty(); }

  // With no password, only the account that runs the server is answered.
  void CheckAccount(const Request& request) const;
  // With no password, only a loopback name will do: another site's name can be pointed at this
  // machine, and its scripts could then read the answers.
  void CheckHost(const Request& request) const;
  // Refuses what a page of another site has the browser send.
  static void CheckSameOrigin(const Request& request);
  // Takes a session's cookie, or the password as a bearer token.
  void CheckSignedIn(const Request& request);

  // These give the value of a Set-Cookie header. The body is the password.
  std::string SignIn(const Request& request);
  std::string SignOut(const Request& request);

 private:
  using Clock = std::chrono::steady_clock;

  struct Session {
    std::string digest;
    Clock::time_point ends;
  };

  void CheckPassword(std::string_view given, const std::string& client);

  const std::string password_digest_;
  const std::string cookie_name_;  // Its own, as servers on one host share their cookies.
  std::mutex mutex_;
  std::deque<Session> sessions_;
  std::map<std::string, int> wrong_tries_;  // By client, since `tries_counted_from_`.
  Clock::time_point tries_counted_from_;
};

}  // namespace forage::dashboard
