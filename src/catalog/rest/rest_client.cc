#include "catalog/rest/rest_client.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "base/cancellation.h"
#include "base/environment.h"
#include "base/text.h"
#include "base/url.h"

namespace forage {
namespace {

using nlohmann::json;

constexpr const char* kTokenVariable = "FORAGE_CATALOG_TOKEN";
constexpr const char* kCredentialVariable = "FORAGE_CATALOG_CREDENTIAL";
constexpr int kRestAttemptsMax = 4;
constexpr int kTooManyRequests = 429;

std::string HowToLogIn() {
  return fmt::format("put a bearer token in {}, or CLIENT_ID:SECRET in {}", kTokenVariable,
                     kCredentialVariable);
}

bool IsUnauthorized(int status) { return status == 401 || status == 419; }

std::string TextAt(const json& document, const char* pointer) {
  const json::json_pointer place(pointer);
  return document.contains(place) && document[place].is_string() ? document[place] : "";
}

void SetOption(const std::string& name, const std::string& value, RestAddress& address) {
  const std::map<std::string, std::string*> options = {{"warehouse", &address.warehouse},
                                                       {"prefix", &address.prefix},
                                                       {"scope", &address.scope},
                                                       {"oauth2-server-uri", &address.token_url},
                                                       {"sslTrustStore", &address.trust_store}};
  if (options.contains(name)) {
    *options.at(name) = value;
    return;
  }
  if (NamesSecret(name)) throw Error({.cause = "a secret has no place here", .fix = HowToLogIn()});
  throw Error({.cause = "a REST catalog has no option " + Quoted(name),
               .fix = "use warehouse, prefix, scope, oauth2-server-uri or sslTrustStore"});
}

}  // namespace

RestAddress RestAddress::Parse(const std::string& setting) try {
  const Url url = Url::Split(setting);
  if (url.user) throw Error({.cause = "a REST catalog takes no user", .fix = HowToLogIn()});
  const auto& [host, port] = url.hosts.front();
  if (url.hosts.size() > 1 || host.empty() || (!port.empty() && !ParsePort(port))) {
    throw Error({.cause = "the URL does not name one server", .fix = "write http://HOST:PORT"});
  }
  RestAddress address{.base_url = setting.substr(0, setting.find('?'))};
  for (const std::string_view ending : {"/", "/v1"}) {
    if (address.base_url.ends_with(ending))
      address.base_url.resize(address.base_url.size() - ending.size());
  }
  address.token_url = address.base_url + "/v1/oauth/tokens";
  for (const auto& [name, value] : url.options) SetOption(name, value, address);
  if (!address.token_url.starts_with("http://") && !address.token_url.starts_with("https://"))
    throw Error({.cause = "oauth2-server-uri does not start with https:// or http://"});
  return address;
} catch (const Error& error) {
  error.ThrowAt("the setting catalog");
}

void RestReply::ThrowUnlessOk() const {
  if (ok()) return;
  if (status >= 500 || status == kTooManyRequests) throw TransientError(refusal);
  throw Error(refusal);
}

RestClient::RestClient(const std::string& setting)
    : address_(RestAddress::Parse(setting)),
      http_({.trust = net::TrustOfUrl(address_.trust_store, Secret("")),
             .connection_fix = "check the setting catalog, or try later",
             .while_waiting =
                 [this] {
                   if (is_cancellable_) ThrowIfCancelled();
                 }}),
      token_(Trim(VariableOrEmpty(kTokenVariable))),
      credential_(Trim(VariableOrEmpty(kCredentialVariable))) {
  mask_.Add(token_);
  mask_.Add(credential_.substr(credential_.find(':') + 1));
}

// Of the server's settings only the prefix counts, so that no secret goes to a host that it names.
void RestClient::Configure() {
  const std::string query =
      address_.warehouse.empty() ? "" : "?warehouse=" + UrlEncoded(address_.warehouse);
  RestReply reply = GetUrl(address_.base_url + "/v1/config" + query);
  const bool is_catalog = reply.body.contains("defaults") || reply.body.contains("overrides");
  if (reply.error_type.empty() && !is_catalog && (reply.status == 404 || reply.status < 400)) {
    throw Error({.place = address_.base_url,
                 .cause = fmt::format("this is no Iceberg REST catalog: /v1/config answers {} with "
                                      "no settings",
                                      reply.status),
                 .fix = "give the catalog's URL up to /v1"});
  }
  reply.ThrowUnlessOk();
  if (address_.prefix.empty()) address_.prefix = TextAt(reply.body, "/defaults/prefix");
  if (std::string prefix = TextAt(reply.body, "/overrides/prefix"); !prefix.empty())
    address_.prefix = std::move(prefix);
  for (const json& endpoint : reply.body["endpoints"]) {
    if (endpoint.is_string()) endpoints_.insert(endpoint.get<std::string>());
  }
  is_configured_ = true;
}

bool RestClient::Offers(const std::string& endpoint) {
  if (!is_configured_) Configure();
  return endpoints_.contains(endpoint);
}

// The server gives its prefix as it stands in a URL.
std::string RestClient::UrlOf(const std::string& path) {
  if (!is_configured_) Configure();
  const std::string& prefix = address_.prefix;
  return fmt::format("{}/v1/{}{}{}", address_.base_url, ReplaceAll(prefix, "|", "%7C"),
                     prefix.empty() ? "" : "/", path);
}

void RestClient::FetchToken() {
  const std::size_t colon = credential_.find(':');
  std::string form =
      fmt::format("grant_type=client_credentials&scope={}&client_secret={}",
                  UrlEncoded(address_.scope), UrlEncoded(credential_.substr(colon + 1)));
  if (colon != std::string::npos) form += "&client_id=" + UrlEncoded(credential_.substr(0, colon));
  RestReply reply = Send({.method = "POST",
                          .url = address_.token_url,
                          .headers = {"Content-Type: application/x-www-form-urlencoded"},
                          .body = form});
  reply.refusal.fix = fmt::format("check {}, and the option scope", kCredentialVariable);
  reply.ThrowUnlessOk();
  token_ = TextAt(reply.body, "/access_token");
  if (token_.empty())
    throw Error({.place = address_.base_url, .cause = "the log-in gave no access_token"});
  mask_.Add(token_);
}

RestReply RestClient::Send(const HttpRequest& request) {
  HttpReply answer;
  try {
    answer = http_.Send(request);
  } catch (const Error& error) {
    if (!error.text().place.empty()) throw;
    error.ThrowAt(address_.base_url);
  }
  RestReply reply{.status = answer.status, .body = json::parse(answer.body, nullptr, false)};
  if (!reply.body.is_object()) reply.body = json::object();
  if (reply.ok()) return reply;
  reply.error_type = TextAt(reply.body, "/error/type");
  std::string message = TextAt(reply.body, "/error/message") + TextAt(reply.body, "/error") + ' ' +
                        TextAt(reply.body, "/error_description");
  constexpr std::size_t kShownBytesMax = 600;
  message = Printable(Trim(mask_.Masked(std::move(message)).substr(0, kShownBytesMax)));
  reply.refusal = {.place = address_.base_url,
                   .cause = fmt::format("the REST catalog answered {}{}{}", reply.status,
                                        message.empty() ? "" : ": ", message),
                   .fix = IsUnauthorized(reply.status) ? HowToLogIn() : ""};
  return reply;
}

// A token that has run out is replaced once.
RestReply RestClient::SendAuthorized(HttpRequest request) {
  if (token_.empty() && !credential_.empty()) FetchToken();
  request.headers = {"Accept: application/json", "Content-Type: application/json"};
  for (bool may_renew = !credential_.empty();; may_renew = false) {
    if (token_ != Printable(token_))
      throw Error({.place = address_.base_url, .cause = "the token has a control character"});
    request.headers.resize(2);
    if (!token_.empty()) request.headers.push_back("Authorization: Bearer " + token_);
    RestReply reply = Send(request);
    if (!IsUnauthorized(reply.status) || !may_renew) return reply;
    FetchToken();
  }
}

void RestClient::Pause(int attempt) const {
  const std::chrono::milliseconds pause(100 << attempt);
  is_cancellable_ ? SleepUnlessCancelled(pause) : std::this_thread::sleep_for(pause);
}

RestReply RestClient::GetUrl(const std::string& url) {
  for (int attempt = 1;; Pause(attempt++)) {
    try {
      RestReply reply = SendAuthorized({.method = "GET", .url = url});
      const bool is_busy = reply.status > 500 || reply.status == kTooManyRequests;
      if (!is_busy || attempt == kRestAttemptsMax) return reply;
    } catch (const TransientError&) {
      if (attempt == kRestAttemptsMax) throw;
    }
  }
}

RestReply RestClient::Get(const std::string& path) { return GetUrl(UrlOf(path)); }

std::vector<json> RestClient::List(const std::string& path, const char* member) {
  std::vector<json> items;
  std::set<std::string> tokens;
  for (std::string token; tokens.insert(token).second;) {
    RestReply reply = Get(path + "?pageSize=1000&pageToken=" + UrlEncoded(token));
    if (reply.status == 404 && token.empty()) break;
    reply.ThrowUnlessOk();
    for (json& item : reply.body[member]) items.push_back(std::move(item));
    token = TextAt(reply.body, "/next-page-token");
  }
  return items;
}

RestReply RestClient::Change(const char* method, const std::string& path, const json& body) {
  const std::string text = body.is_null() ? "" : body.dump();
  for (int attempt = 1;; Pause(attempt++)) {
    RestReply reply =
        SendAuthorized({.method = method, .url = UrlOf(path), .body = text, .may_repeat = false});
    if (reply.status != kTooManyRequests || attempt == kRestAttemptsMax) return reply;
  }
}

}  // namespace forage
