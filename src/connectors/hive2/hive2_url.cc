#include "connectors/hive2/hive2_url.h"

#include <fmt/format.h>

#include "base/environment.h"
#include "base/text.h"
#include "storage/path.h"

namespace forage {
namespace {

using Names = std::map<std::string, std::string>;

// Removes the mark and what follows it, and returns that as a list.
std::vector<std::string> CutOffList(std::string_view& text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return {};
  std::vector<std::string> items = Split(text.substr(at + 1), ';');
  std::erase(items, "");
  text = text.substr(0, at);
  return items;
}

std::string ValueOr(const Names& values, const std::string& name,
                    const std::string& otherwise = "") {
  const auto found = values.find(name);
  return found == values.end() ? otherwise : found->second;
}

void RefuseUnsupported(const Names& parameters) {
  const auto refuse = [&](const std::string& name, const char* fix) {
    throw Error(
        {.cause = fmt::format("{}={} is not supported", name, Printable(parameters.at(name))),
         .fix = fix});
  };
  const auto is = [&](const char* name, const char* value) {
    return EqualsIgnoreCase(ValueOr(parameters, name, value), value);
  };
  if (!is("transportMode", "binary")) refuse("transportMode", "use the server's binary port");
  if (!is("ssl", "false")) refuse("ssl", "use Kerberos with saslQop=auth-conf, or a TLS tunnel");
  if (!is("serviceDiscoveryMode", "none")) {
    refuse("serviceDiscoveryMode", "list the servers themselves, with commas");
  }
  if (!is("auth", "noSasl") && !is("auth", "none") && !is("auth", "ldap") &&
      !is("auth", "kerberos")) {
    refuse("auth", "log in with a password or with Kerberos");
  }
}

}  // namespace

Hive2Url Hive2Url::Parse(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  Hive2Url parsed = {.hivevars = CutOffList(url, '#')};
  parsed.hiveconfs = CutOffList(url, '?');
  for (const std::string& parameter : CutOffList(url, ';')) {
    const std::size_t equals = std::min(parameter.find('='), parameter.size());
    if (parameter.starts_with("hivevar:")) {
      parsed.hivevars.push_back(parameter.substr(parameter.find(':') + 1));
    } else if (parameter.starts_with("hiveconf:")) {
      parsed.hiveconfs.push_back(parameter.substr(parameter.find(':') + 1));
    } else {
      parsed.parameters[parameter.substr(0, equals)] =
          parameter.substr(std::min(equals + 1, parameter.size()));
    }
  }
  const std::vector<std::string> database = CutOffList(url, '/');
  if (!database.empty()) parsed.database = database.front();
  if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
    const std::size_t colon = std::min(url.find(':'), at);
    parsed.parameters.emplace("user", PercentDecode(url.substr(0, colon)));
    if (colon < at) {
      parsed.parameters.emplace("password", PercentDecode(url.substr(colon + 1, at - colon - 1)));
    }
    url.remove_prefix(at + 1);
  }
  if (!url.empty()) parsed.authorities = Split(url, ',');
  return parsed;
}

thrift::Service Hive2Url::ToService(const Names& hadoop_properties) const {
  using Mechanism = thrift::Login::Mechanism;
  constexpr int kHiveServerPort = 10000;
  RefuseUnsupported(parameters);
  const std::string auth = ToLower(
      ValueOr(parameters, "auth", ValueOr(hadoop_properties, "hive.server2.authentication")));
  thrift::Service service = {
      .scheme = "hive2",
      .login = {.mechanism = auth == "nosasl" ? Mechanism::kNone : Mechanism::kPlain,
                .user = ValueOr(parameters, "user", CurrentUserName()),
                .password = Secret(
                    ValueOr(parameters, "password", VariableOrEmpty("FORAGE_ENGINE_PASSWORD"))),
                .principal = ValueOr(parameters, "principal"),
                .protection_min = thrift::ParseProtection(
                    ValueOr(parameters, "saslQop", ValueOr(parameters, "sasl.qop", "auth")))},
      .login_fix =
          "check the user and password, or whether the URL needs "
          ";principal=hive/_HOST@REALM or ;auth=noSasl"};
  thrift::Login& login = service.login;
  if (login.principal.empty() && auth == "kerberos") {
    login.principal = ValueOr(hadoop_properties, "hive.server2.authentication.kerberos.principal");
  }
  if (!login.principal.empty()) {
    login.mechanism = Mechanism::kKerberos;
  } else if (auth == "kerberos" || login.protection_min != net::Protection::kAuthentication) {
    throw Error({.cause = "Kerberos needs the server's principal",
                 .fix = "add ;principal=hive/_HOST@REALM to the URL"});
  }
  // A server that checks no password still refuses an empty one.
  if (login.password.Reveal().empty()) login.password = Secret("anonymous");
  if (authorities.empty()) {
    throw Error({.cause = "the URL names no server", .fix = "write hive2://HOST:10000"});
  }
  for (const std::string& authority : authorities) {
    service.addresses.push_back(thrift::Address::Parse(authority, kHiveServerPort));
  }
  return service;
}

}  // namespace forage
