#pragma once

#include <chrono>
#include <string>

#include "connectors/http/endpoint.h"
#include "connectors/http/reply_headers.h"
#include "formats/records/record_input.h"
#include "formats/records/scratch_file.h"
#include "net/http_client.h"

namespace forage::http {

// The server's last word was a status other than success.
class StatusError : public Error {
 public:
  StatusError(ErrorText text, int status) : Error(std::move(text)), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

struct Reply {
  Url url;  // After redirects.
  bool has_content = true;
  std::string content_type;
  Headers headers;
  bool is_unframed = false;  // It has no stated length, so may have been cut off.
  RecordInput body;          // Its format is not yet known.
};

// Gets successful replies: it follows redirects, keeps to the rate, and retries passing faults.
class Client {
 public:
  // The arguments must outlive it, and `bodies` its replies.
  Client(const WebRequest& request, const Endpoint& endpoint, ScratchFile& bodies);

  // Errors have `name` as their place. A call that `may_be_invalid` gets a StatusError for 500 too,
  // with no retry, as that is how many servers refuse a page that does not exist.
  Reply Fetch(const Call& call, const std::string& name, bool may_be_invalid = false);

  // The call that a redirect or a next link leads to. Refuses one that would drop TLS, or carry the
  // body to another host.
  Call Follow(const Call& from, const std::string& target) const;

  int retries() const { return retries_; }

 private:
  Reply FetchOnce(Call call);
  // Appends the body, as it was sent, to the scratch file. Credentials go only to the endpoint's
  // own origin.
  HttpReply Send(const Call& call);
  RecordInput BodyFrom(const HttpReply& reply, std::size_t begin_byte) const;
  [[noreturn]] void Refuse(const HttpReply& reply, const RecordInput& body);
  void WaitToRetry(int attempt, const TransientError& fault, const std::string& name);

  const WebRequest& request_;
  const Endpoint& endpoint_;
  ScratchFile& bodies_;
  HttpClient http_;
  std::chrono::steady_clock::time_point next_start_;
  std::chrono::seconds asked_wait_{0};
  int retries_ = 0;
  bool may_be_invalid_ = false;
};

}  // namespace forage::http
