#include "storage/remote/s3/assumed_role.h"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>

#include "base/text.h"
#include "net/http_pool.h"
#include "storage/path.h"

namespace forage::remote {
namespace {

// Hadoop's form: a number of seconds, or a number with a unit.
std::chrono::seconds SessionDuration(const StoreProperty& property) {
  if (!property) return std::chrono::minutes(30);
  const std::map<std::string, int> unit_seconds = {{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}};
  const std::string& text = property.value;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto unit = unit_seconds.find(ToLower(text.substr(digits)));
  const std::int64_t count = ParseInteger(text.substr(0, digits)).value_or(0);
  if (unit == unit_seconds.end() || count < 1 || count > 1'000'000)
    throw property.Refusal(Quoted(text) + " is not a duration", "write it like 30m or 1h");
  return std::chrono::seconds(count * unit->second);
}

std::string SessionName(const StoreProperty& property) {
  if (property) return property.value;
  std::string name = CurrentUserName();
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return name;
}

class AssumedRole {
 public:
  AssumedRole(const StoreProperties& properties, HttpRequest blank_request, CredentialSource caller)
      : caller_(std::move(caller)), request_(std::move(blank_request)) {
    const auto find = [&](const std::string& name) {
      return properties.Find("assumed.role." + name);
    };
    role_ = find("arn");
    if (!role_) throw role_.Refusal("there is no role to assume", "set it to the role's ARN");
    duration_ = SessionDuration(find("session.duration"));
    std::string query = fmt::format(
        "Action=AssumeRole&Version=2011-06-15&RoleArn={}&RoleSessionName={}&DurationSeconds={}",
        UrlEncoded(role_.value), UrlEncoded(SessionName(find("session.name"))), duration_.count());
    if (const StoreProperty id = find("external.id"))
      query += "&ExternalId=" + UrlEncoded(id.value);
    if (const StoreProperty policy = find("policy")) query += "&Policy=" + UrlEncoded(policy.value);

    if (const StoreProperty region = find("sts.endpoint.region")) region_ = region.value;
    std::string server = find("sts.endpoint").value;
    if (server.empty())
      server =
          fmt::format("sts.{}.amazonaws.com{}", region_, region_.starts_with("cn-") ? ".cn" : "");
    if (server.find("://") == std::string::npos) server = "https://" + server;
    request_.method = "GET";
    request_.url = fmt::format("{}{}?{}", server, server.ends_with('/') ? "" : "/", query);
  }

  Credentials Current() {
    const std::lock_guard lock(mutex_);
    if (const auto now = std::chrono::system_clock::now(); now >= renewal_time_) {
      credentials_ = Ask();
      renewal_time_ = now + std::chrono::milliseconds(duration_) / 2;
    }
    return credentials_;
  }

 private:
  Credentials Ask() {
    HttpRequest request = request_;
    caller_().Sign(request, region_, "sts");
    const HttpReply reply = pool_.Send(request);
    pugi::xml_document document;
    document.load_buffer(reply.body.data(), reply.body.size());
    const pugi::xml_node keys =
        document.first_element_by_path("AssumeRoleResponse/AssumeRoleResult/Credentials");
    Credentials credentials{keys.child_value("AccessKeyId"), keys.child_value("SecretAccessKey"),
                            keys.child_value("SessionToken"), role_.name};
    if (!credentials.access_key.empty()) return credentials;
    const pugi::xml_node error = document.first_element_by_path("ErrorResponse/Error");
    const std::string code = error.child_value("Code");
    const std::string cause =
        fmt::format("STS did not grant the role (status {}): {} {}", reply.status, Printable(code),
                    Printable(error.child_value("Message")));
    if (reply.status >= 500 || code == "Throttling")
      throw TransientError({role_.name, cause, "try again later"});
    throw role_.Refusal(cause, "check whom the role trusts, and the fs.s3a.assumed.role settings");
  }

  CredentialSource caller_;
  HttpRequest request_;
  StoreProperty role_;
  std::string region_ = "us-east-1";
  std::chrono::seconds duration_{};
  HttpPool pool_;
  std::mutex mutex_;  // Guards the two below.
  Credentials credentials_;
  std::chrono::system_clock::time_point renewal_time_;
};

}  // namespace

CredentialSource AssumeRole(const StoreProperties& properties, const HttpRequest& blank_request,
                            CredentialSource caller) {
  return [role = std::make_shared<AssumedRole>(properties, blank_request, std::move(caller))] {
    return role->Current();
  };
}

}  // namespace forage::remote
