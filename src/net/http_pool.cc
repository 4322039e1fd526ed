#include "net/http_pool.h"

#include <algorithm>
#include <thread>

#include "base/cancellation.h"

namespace forage {

HttpReply HttpPool::Send(HttpRequest request) {
  std::unique_ptr<HttpClient> client;
  {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) idle_.push_back(std::make_unique<HttpClient>(HttpOptions()));
    client = std::move(idle_.back());
    idle_.pop_back();
  }
  request.headers.emplace_back("Content-Type: application/octet-stream");
  try {
    HttpReply reply = client->Send(request);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(client));
    return reply;
  } catch (const Error& error) {
    const std::string& url = request.url;
    error.ThrowAt(url.substr(0, url.find('/', url.find("//") + 2)));
  }
}

HttpReply Persist(std::chrono::seconds patience, const std::function<HttpReply()>& action) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (auto pause = std::chrono::milliseconds(100);;
       pause = std::min(pause * 2, std::chrono::milliseconds(2000))) {
    try {
      return action();
    } catch (const TransientError&) {
      if (IsCancelled() || std::chrono::steady_clock::now() + pause > deadline) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace forage
