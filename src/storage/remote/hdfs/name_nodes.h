#pragma once

#include <atomic>
#include <string>

#include "net/http_pool.h"
#include "storage/remote/file_server.h"
#include "storage/remote/hdfs/path_encoding.h"
#include "storage/remote/hdfs/replies.h"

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
                   const InputFile* body = nullptr);
  // A page of the active NameNode's own.
  HttpReply Page(const std::string& address);

  std::string Url(const Path& path) const;
  std::chrono::seconds patience() const { return patience_; }

 private:
  // `ask` is given a server, as "http://HOST:PORT".
  HttpReply AskActive(const std::function<HttpReply(const std::string&)>& ask);
  HttpReply Send(const std::string& method, const std::string& url);
  std::string DataNodeUrl(const std::string& location);

  ServerUrl url_;
  std::vector<std::string> servers_;
  std::string user_;
  std::chrono::seconds patience_;
  HttpPool pool_;
  PathEncoding encoding_;
  static constexpr std::size_t kNoneYet = SIZE_MAX;
  std::atomic<std::size_t> active_ = kNoneYet;
  // Until one has answered, a wrong address is likelier than a fail-over.
  std::atomic<bool> has_answered_ = false;
};

}  // namespace forage::remote
