#include "connectors/interface/session_reuse.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <vector>

namespace forage {
namespace {

// A firewall may silently drop a session that idles, and a host's name may pass to another server.
constexpr std::chrono::seconds kSessionIdleMax(5);

struct IdleSession {
  std::string key;
  std::shared_ptr<void> session;
  std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
};

struct IdleSessions {
  std::mutex mutex;
  int users = 0;
  std::vector<IdleSession> sessions;
};

IdleSessions& Idle() {
  static IdleSessions idle;
  return idle;
}

}  // namespace

SessionReuse::SessionReuse() {
  const std::lock_guard lock(Idle().mutex);
  ++Idle().users;
}

SessionReuse::~SessionReuse() {
  const std::lock_guard lock(Idle().mutex);
  if (--Idle().users == 0) Idle().sessions.clear();
}

bool SessionReuse::IsOn() {
  const std::lock_guard lock(Idle().mutex);
  return Idle().users > 0;
}

void SessionReuse::Keep(std::string key, std::shared_ptr<void> session) {
  const std::lock_guard lock(Idle().mutex);
  if (Idle().users > 0) Idle().sessions.push_back({std::move(key), std::move(session)});
}

std::shared_ptr<void> SessionReuse::Take(const std::string& key) {
  const std::lock_guard lock(Idle().mutex);
  std::vector<IdleSession>& sessions = Idle().sessions;
  const auto oldest = std::chrono::steady_clock::now() - kSessionIdleMax;
  std::erase_if(sessions, [&](const IdleSession& idle) { return idle.since < oldest; });
  const auto found = std::ranges::find(sessions, key, &IdleSession::key);
  if (found == sessions.end()) return nullptr;
  std::shared_ptr<void> session = std::move(found->session);
  sessions.erase(found);
  return session;
}

bool SessionReuse::CloseAll() {
  const std::lock_guard lock(Idle().mutex);
  const bool had_some = !Idle().sessions.empty();
  Idle().sessions.clear();
  return had_some;
}

}  // namespace forage
