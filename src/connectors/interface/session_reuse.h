#pragma once

#include <memory>
#include <string>

namespace forage {

// While one lives, connectors may hand a session that they are done with to the next table, which
// spares it the handshake and the sign-in. The last one to end closes them. Safe from any thread.
class SessionReuse {
 public:
  SessionReuse();
  ~SessionReuse();
  SessionReuse(const SessionReuse&) = delete;
  SessionReuse& operator=(const SessionReuse&) = delete;

  static bool IsOn();
  // Sessions with one key must be interchangeable. Destroying a session closes it.
  static void Keep(std::string key, std::shared_ptr<void> session);
  // Null if there is none that was in use a moment ago.
  static std::shared_ptr<void> Take(const std::string& key);
  // For a server that takes no more connections. False if none was kept.
  static bool CloseAll();
};

}  // namespace forage
