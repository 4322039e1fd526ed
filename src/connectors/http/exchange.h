#pragma once

#include <curl/curl.h>

#include <chrono>
#include <exception>
#include <memory>
#include <string>

#include "connectors/http/endpoint.h"
#include "connectors/http/reply_headers.h"
#include "formats/records/scratch_file.h"

namespace forage::http {

// Single requests and their replies, on connections that stay open between them.
class Exchange {
 public:
  // The arguments must outlive it.
  Exchange(const WebRequest& request, const Endpoint& endpoint, ScratchFile& bodies);

  // Appends the body, as it was sent, to the scratch file, and returns the status. Credentials go
  // only to the endpoint's own origin. Throws PassingError if another try may go better.
  int Perform(const Call& call);

  // Of the last reply. Repeated headers are joined by commas.
  std::string Header(const char* name) const;
  Headers AllHeaders() const;
  // Only a closed connection ended the last reply, so libcurl cannot tell if it was cut off.
  bool IsUnframed() const;

 private:
  using Clock = std::chrono::steady_clock;

  template <typename Value>
  void Set(CURLoption option, Value value);
  void OnBody(std::string_view bytes);
  void OnTick();
  template <typename Action>
  bool Guarded(const Action& action);
  [[noreturn]] void Fail(CURLcode code) const;

  const WebRequest& request_;
  const Endpoint& endpoint_;
  ScratchFile& bodies_;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_;
  std::string detail_ = std::string(CURL_ERROR_SIZE, '\0');
  std::exception_ptr failure_;  // Of a callback, which must not throw through libcurl.
  std::int64_t body_bytes_ = 0;
  Clock::time_point deadline_;
};

}  // namespace forage::http
