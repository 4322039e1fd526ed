#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "net/http_client.h"

namespace forage {

// Requests on connections that stay open between them. Safe from any thread. It goes on after a
// request to cancel, so that a command can clear up.
class HttpPool {
 public:
  // Throws TransientError if no whole reply came. No message shows the URL's query, which may hold
  // a token.
  HttpReply Send(HttpRequest request);

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<HttpClient>> idle_;
};

// Repeats an action, with growing pauses, while it throws TransientError and `patience` lasts.
HttpReply Persist(std::chrono::seconds patience, const std::function<HttpReply()>& action);

}  // namespace forage
