#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/secret_mask.h"
#include "net/http_client.h"

namespace forage {

// What the setting `catalog` says of a REST catalog.
struct RestAddress {
  static RestAddress Parse(const std::string& setting);

  std::string base_url;  // Up to /v1, with no last slash.
  std::string warehouse;
  std::string prefix;
  std::string scope = "catalog";
  std::string token_url;
  std::string trust_store;
};

struct RestReply {
  int status = 0;
  nlohmann::json body;  // Always an object.
  std::string error_type;
  ErrorText refusal;

  bool ok() const { return status / 100 == 2; }
  // A TransientError if the server is only busy or broken.
  void ThrowUnlessOk() const;
};

// Requests to Iceberg's REST catalog. Paths are below /v1/PREFIX/.
class RestClient {
 public:
  explicit RestClient(const std::string& setting);

  const RestAddress& address() const { return address_; }
  // While this is false, Ctrl-C does not end the wait for an answer.
  void SetCancellable(bool is_cancellable) { is_cancellable_ = is_cancellable; }
  // As the server lists it: "POST /v1/{prefix}/transactions/commit".
  bool Offers(const std::string& endpoint);

  // It is tried again a few times while the server is busy.
  RestReply Get(const std::string& path);
  // The items of `member` on all the pages. None if the list's owner is missing.
  std::vector<nlohmann::json> List(const std::string& path, const char* member);
  // It is sent again only if the server says that it did nothing. After a TransientError or a
  // status from 500, the outcome is unknown.
  RestReply Change(const char* method, const std::string& path, const nlohmann::json& body = {});

 private:
  void Configure();
  void FetchToken();
  std::string UrlOf(const std::string& path);
  RestReply GetUrl(const std::string& url);
  RestReply SendAuthorized(HttpRequest request);
  RestReply Send(const HttpRequest& request);
  void Pause(int attempt) const;

  RestAddress address_;
  bool is_cancellable_ = true;
  HttpClient http_;
  std::string token_;
  std::string credential_;
  SecretMask mask_;
  bool is_configured_ = false;
  std::set<std::string> endpoints_;
};

}  // namespace forage
