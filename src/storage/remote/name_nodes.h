#pragma once

#include <atomic>
#include <string>

#include "net/http_pool.h"
#include "storage/remote/file_server.h"

namespace forage::remote {

// WebHDFS requests, to whichever NameNode is active. Safe from any thread.
class NameNodes {
 public:
  NameNodes(const ServerUrl& url, const Settings& settings);

  // `operation` is WebHDFS's, with any parameters: "OPEN&offset=0". A refusal is returned.
  HttpReply Ask(const std::string& method, const Path& path, const std::string& operation);
  // One try, for a caller that repeats more than this request.
  HttpReply AskOnce(const std::string& method, const Path& path, const std::string& operation);
  // Sends `body` to the DataNode that the NameNode's reply names.
  HttpReply Follow(const std::string& method, const HttpReply& redirect,
                   std::string_view body = {});
  // A page of the active NameNode's own.
  HttpReply Page(const std::string& address);

  std::string Url(const Path& path) const;
  std::chrono::seconds patience() const { return patience_; }

 private:
  HttpReply AskActive(const std::string& method, const std::string& address);

  ServerUrl url_;
  std::string user_;
  std::chrono::seconds patience_;
  HttpPool pool_;
  std::atomic<std::size_t> active_ = 0;
  // Until one has answered, a wrong address is likelier than a fail-over.
  std::atomic<bool> has_answered_ = false;
};

// The Java exception that a refusal names, or empty.
std::string ExceptionOf(const HttpReply& reply);
// Throws unless the request succeeded.
void CheckReply(const HttpReply& reply, const std::string& place);

}  // namespace forage::remote
