#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "catalog/metastore/metastore_client.h"

namespace forage {
namespace {

// The URL's parameters, and the Hadoop property that each overrides.
const std::map<std::string, std::string> kMetastoreParameters = {
    {"principal", "hive.metastore.kerberos.principal"},
    {"saslQop", "hadoop.rpc.protection"},
    {"ssl", "hive.metastore.use.SSL"},
    {"sslTrustStore", "hive.metastore.truststore.path"},
    {"framed", "hive.metastore.thrift.framed.transport.enabled"},
    {"timeout", "hive.metastore.client.socket.timeout"}};

// Hive 3 also spells each property without its "hive.".
Properties MetastoreProperties(const Settings& settings, std::string_view parameters) {
  Properties properties(settings.hadoop_properties.begin(), settings.hadoop_properties.end());
  for (const auto& [name, value] : settings.hadoop_properties) {
    if (name.starts_with("metastore.")) properties["hive." + name] = value;
  }
  for (const std::string& parameter : Split(ReplaceAll(parameters, "&", ";"), ';')) {
    if (parameter.empty()) continue;
    const std::size_t equals = parameter.find('=');
    const auto known = kMetastoreParameters.find(parameter.substr(0, equals));
    if (known == kMetastoreParameters.end() || equals == std::string::npos) {
      throw Error({.cause = Quoted(parameter.substr(0, equals)) + " is not a parameter here",
                   .fix = "use principal=, saslQop=, ssl=, sslTrustStore=, framed= or timeout="});
    }
    properties[known->second] = PercentDecode(parameter.substr(equals + 1));
    if (known->first == "principal") properties["hive.metastore.sasl.enabled"] = "true";
  }
  return properties;
}

void RefuseOtherTransports(const Properties& properties) {
  for (const auto& [name, value] :
       {std::pair("hive.metastore.thrift.compact.protocol.enabled", "true"),
        std::pair("hive.metastore.client.transport.mode", "http"),
        std::pair("hive.metastore.service.discovery.mode", "zookeeper")}) {
    if (!EqualsIgnoreCase(FindProperty(properties, name).value_or(""), value)) continue;
    throw Error({.cause = fmt::format("{}={} is not supported", name, value),
                 .fix = "name a Metastore's own binary Thrift port"});
  }
  if (FindProperty(properties, "hive.metastore.catalog.default").value_or("hive") != "hive") {
    throw Error({.cause = "metastore.catalog.default names another catalog than 'hive'",
                 .fix = "use a configuration without it"});
  }
}

std::chrono::seconds ParseHiveDuration(const std::string& text) {
  const std::size_t unit_start = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string unit = ToLower(text.substr(unit_start));
  const std::int64_t count =
      unit_start > 9 ? 0 : ParseInteger(text.substr(0, unit_start)).value_or(0);
  if (count > 0) {
    if (unit.starts_with("ms")) return std::chrono::seconds((count + 999) / 1000);
    if (unit.empty() || unit.starts_with('s')) return std::chrono::seconds(count);
    if (unit.starts_with('m')) return std::chrono::minutes(count);
    if (unit.starts_with('h')) return std::chrono::hours(count);
  }
  throw Error({.cause = Quoted(text) + " is not a time-out", .fix = "write it as 600s or 10m"});
}

thrift::Login MetastoreLogin(const Properties& properties) {
  const auto protection = FindProperty(properties, "hadoop.rpc.protection");
  if (!IsTrueProperty(properties, "hive.metastore.sasl.enabled")) return {};
  const auto principal = FindProperty(properties, "hive.metastore.kerberos.principal");
  if (principal.value_or("").empty()) {
    throw Error({.cause = "the Metastore uses Kerberos, and its principal is not given",
                 .fix = "add ;principal=hive/_HOST@REALM to the URL"});
  }
  return {.mechanism = thrift::Login::Mechanism::kKerberos,
          .principal = *principal,
          .protection_min = thrift::ParseProtection(protection.value_or("auth"))};
}

std::optional<net::Trust> MetastoreTrust(const Properties& properties) {
  const auto value_of = [&](const std::string& name) {
    return FindProperty(properties, "hive.metastore." + name).value_or("");
  };
  const std::string uses_tls = ToLower(value_of("use.SSL"));
  if (uses_tls.empty() || uses_tls == "false") return std::nullopt;
  if (uses_tls != "true")
    throw Error({.cause = "ssl is " + Quoted(uses_tls), .fix = "write true or false"});
  return net::TrustOfUrl(value_of("truststore.path"), Secret(value_of("truststore.password")));
}

}  // namespace

thrift::Service MetastoreService(const Settings& settings) try {
  constexpr int kMetastorePort = 9083;
  const std::string_view url = settings.catalog;
  const std::size_t end = std::min(url.find_first_of(";?"), url.size());
  const std::string_view parameters = url.substr(std::min(end + 1, url.size()));
  const Properties properties = MetastoreProperties(settings, parameters);
  RefuseOtherTransports(properties);
  thrift::Service service = {
      .scheme = "thrift",
      .login = MetastoreLogin(properties),
      .login_fix =
          "check that this is a Metastore, and that ;principal=hive/_HOST@REALM is in "
          "the URL if, and only if, it uses Kerberos, and likewise ;ssl=true for TLS",
      .is_framed = IsTrueProperty(properties, kMetastoreParameters.at("framed")),
      .timeout = ParseHiveDuration(
          FindProperty(properties, kMetastoreParameters.at("timeout")).value_or("600"))};
  service.tls = MetastoreTrust(properties);
  if (service.login.principal.empty() && parameters.find("saslQop=") != std::string_view::npos) {
    throw Error({.cause = "saslQop needs Kerberos", .fix = "add ;principal=hive/_HOST@REALM"});
  }
  for (const std::string& server : Split(ReplaceAll(url.substr(0, end), "thrift://", ""), ',')) {
    std::string_view authority = Trim(server);
    if (authority.ends_with('/')) authority.remove_suffix(1);
    service.addresses.push_back(thrift::Address::Parse(authority, kMetastorePort));
  }
  return service;
} catch (const Error& error) {
  error.ThrowAt("the setting catalog");
}

}  // namespace forage
