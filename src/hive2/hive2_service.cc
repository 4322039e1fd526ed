#include <fmt/format.h>

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "hive2/hive2_url.h"
#include "net/http_client.h"
#include "storage/path.h"

// The half of Hive2Url that turns JDBC's parameters into a way to reach a server.
namespace forage {
namespace {

using HadoopProperties = std::map<std::string, std::string>;

bool HasValue(const Hive2Url& url, std::string_view name, std::string_view value) {
  return EqualsIgnoreCase(url.Parameter(name), value);
}

void RefuseUnsupported(const Hive2Url& url) {
  const auto allow = [&](const char* name, std::initializer_list<const char*> values,
                         const char* fix) {
    const auto is_given = [&](const char* value) { return HasValue(url, name, value); };
    if (is_given("") || std::ranges::any_of(values, is_given)) return;
    throw Error(
        {.cause = fmt::format("{}={} is not supported", name, Printable(url.Parameter(name))),
         .fix = fix});
  };
  allow("transportMode", {"binary", "http"}, "write binary or http");
  allow("ssl", {"true", "false"}, "write ssl=true or ssl=false");
  allow("twoWay", {"false"}, "log in with a password or with Kerberos, not with a certificate");
  allow("auth", {"noSasl", "none", "ldap", "kerberos"}, "log in with a password or with Kerberos");
  allow("serviceDiscoveryMode", {"none", "zooKeeper", "zooKeeperHA"},
        "write zooKeeper or zooKeeperHA");
  allow("zooKeeperSSLEnable", {"false"}, "use ZooKeeper's plain port, or list the servers");
  if (url.authorities.empty())
    throw Error({.cause = "the URL names no server", .fix = "write hive2://HOST:10000"});
}

net::Login LoginOf(const Hive2Url& url, const HadoopProperties& site) {
  using Mechanism = net::Login::Mechanism;
  const auto of_site = [&](const std::string& name) {
    return site.contains(name) ? site.at(name) : "";
  };
  const std::string auth = ToLower(url.Parameter("auth", of_site("hive.server2.authentication")));
  const std::string password = url.Parameter("password", VariableOrEmpty("FORAGE_ENGINE_PASSWORD"));
  net::Login login;
  login.mechanism = auth == "nosasl" ? Mechanism::kNone : Mechanism::kPlain;
  login.user = url.Parameter("user", CurrentUserName());
  // A server that checks no password still refuses an empty one.
  login.password = Secret(password.empty() ? "anonymous" : password);
  login.principal = url.Parameter("principal");
  login.protection_min = net::ParseProtection(url.Parameter("saslQop", "auth"));
  if (login.principal.empty() && auth == "kerberos")
    login.principal = of_site("hive.server2.authentication.kerberos.principal");
  if (!login.principal.empty()) {
    login.mechanism = Mechanism::kKerberos;
  } else if (auth == "kerberos" || login.protection_min != net::Protection::kAuthentication) {
    throw Error({.cause = "Kerberos needs the server's principal",
                 .fix = "add ;principal=hive/_HOST@REALM to the URL"});
  }
  return login;
}

thrift::HttpEndpoint HttpEndpointOf(const Hive2Url& url) {
  constexpr std::string_view kHeader = "http.header.";
  constexpr std::string_view kCookie = "http.cookie.";
  thrift::HttpEndpoint endpoint;
  endpoint.path = UrlEncoded(PercentDecode(url.Parameter("httpPath", "cliservice")), true);
  if (!endpoint.path.starts_with('/')) endpoint.path.insert(0, "/");
  endpoint.keeps_cookies = !HasValue(url, "cookieAuth", "false");
  std::vector<std::string> cookies;
  for (const auto& [name, value] : url.parameters) {
    const bool is_header = name.starts_with(kHeader);
    if (!is_header && !name.starts_with(kCookie)) continue;
    if ((name + value).find_first_of("\r\n") != std::string::npos)
      throw Error({.cause = Quoted(name) + " holds a line break", .fix = "remove it"});
    if (is_header) {
      endpoint.headers.push_back(fmt::format("{}: {}", name.substr(kHeader.size()), value));
    } else {
      cookies.push_back(fmt::format("{}={}", name.substr(kCookie.size()), value));
    }
  }
  endpoint.cookies = Join(cookies, "; ");
  return endpoint;
}

}  // namespace

void Hive2Url::Check(const HadoopProperties& hadoop_properties) const {
  RefuseUnsupported(*this);
  // A server that ZooKeeper lists may yet supply what is missing.
  if (!UsesZooKeeper()) ToService(hadoop_properties);
}

thrift::Service Hive2Url::ToService(const HadoopProperties& hadoop_properties) const {
  RefuseUnsupported(*this);
  thrift::Service service;
  service.scheme = "hive2";
  service.login = LoginOf(*this, hadoop_properties);
  service.login_fix =
      "check the user and password, or whether the URL needs ;principal=hive/_HOST@REALM, "
      ";ssl=true, ;transportMode=http or ;auth=noSasl";
  if (HasValue(*this, "ssl", "true")) {
    service.tls =
        net::TrustOfUrl(Parameter("sslTrustStore"), Secret(Parameter("trustStorePassword")));
  }
  if (HasValue(*this, "transportMode", "http")) service.http = HttpEndpointOf(*this);
  if (service.http && !service.tls &&
      service.login.protection_min != net::Protection::kAuthentication) {
    throw Error({.cause = "saslQop protects nothing over HTTP",
                 .fix = "add ;ssl=true, or leave saslQop out"});
  }
  for (const std::string& authority : authorities)
    service.addresses.push_back(net::Address::Parse(authority, service.http ? 10001 : 10000));
  return service;
}

}  // namespace forage
