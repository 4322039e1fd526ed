#include "base/site_engine.h"

#include <fmt/format.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/hadoop_properties.h"
#include "base/text.h"

namespace forage {
namespace {

constexpr std::string_view kNamedUrlPrefix = "beeline.hs2.jdbc.url.";
constexpr const char* kBindHost = "hive.server2.thrift.bind.host";
constexpr const char* kHiveQuorum = "hive.zookeeper.quorum";

std::string ServerProperty(const Settings& settings, const std::string& name,
                           const std::string& otherwise = "") {
  const std::string value = HadoopProperty(settings, "hive.server2." + name);
  return value.empty() ? otherwise : value;
}

bool ServerUsesHttp(const Settings& settings) {
  return EqualsIgnoreCase(ServerProperty(settings, "transport.mode"), "http");
}

std::string ServerParameters(const Settings& settings) {
  const bool uses_http = ServerUsesHttp(settings);
  const std::string login = ToLower(ServerProperty(settings, "authentication"));
  std::string parameters;
  if (login == "kerberos") {
    parameters += ";principal=" + ServerProperty(settings, "authentication.kerberos.principal");
    if (!uses_http) parameters += ";saslQop=" + ServerProperty(settings, "thrift.sasl.qop", "auth");
  } else if (!login.empty()) {
    parameters += login == "nosasl" ? ";auth=noSasl" : ";auth=none";
  }
  if (uses_http) {
    parameters += ";transportMode=http;httpPath=";
    parameters += ServerProperty(settings, "thrift.http.path", "cliservice");
  }
  if (EqualsIgnoreCase(ServerProperty(settings, "use.SSL"), "true")) parameters += ";ssl=true";
  return parameters;
}

// The parameters are there for old servers, which publish only their address.
std::string DiscoveryUrl(const Settings& settings) {
  const std::string port = HadoopProperty(settings, "hive.zookeeper.client.port");
  return fmt::format("hive2://{}/;serviceDiscoveryMode=zooKeeper;zooKeeperNamespace={}{}",
                     ZooKeeperServers(HadoopProperty(settings, kHiveQuorum), port),
                     ServerProperty(settings, "zookeeper.namespace", "hiveserver2"),
                     ServerParameters(settings));
}

// As in Beeline, the user's own file hides the machine's. Returns the path, if there is one.
std::string LoadBeelineSite(Settings& settings) {
  const std::filesystem::path folder = VariableOrEmpty("HIVE_CONF_DIR");
  if (folder.empty()) return "";
  for (const std::filesystem::path& candidate :
       {std::filesystem::path(VariableOrEmpty("HOME") + "/.beeline"), folder}) {
    const std::filesystem::path file = candidate / "beeline-site.xml";
    const std::map<std::string, std::string> properties = ReadHadoopProperties(file);
    for (const auto& [name, value] : properties) {
      if (name.starts_with(kNamedUrlPrefix)) settings.hadoop_properties[name] = value;
    }
    if (!properties.empty()) return file.string();
  }
  return "";
}

std::string FindNamedUrl(const Settings& settings, const std::string& name) {
  return HadoopProperty(settings, std::string(kNamedUrlPrefix) + name);
}

}  // namespace

std::string HiveServerUrl(const Settings& settings) {
  const std::string port = ServerUsesHttp(settings)
                               ? ServerProperty(settings, "thrift.http.port", "10001")
                               : ServerProperty(settings, "thrift.port", "10000");
  return fmt::format("hive2://{}:{}/{}", HadoopProperty(settings, kBindHost), port,
                     ServerParameters(settings));
}

std::optional<GivenSetting> ReadSiteEngine(Settings& settings,
                                           const std::map<std::string, std::string>& origins) {
  const std::string beeline_site = LoadBeelineSite(settings);
  const std::string named = FindNamedUrl(settings, FindNamedUrl(settings, "default"));
  if (!named.empty() && !beeline_site.empty()) return GivenSetting{named, beeline_site};
  if (EqualsIgnoreCase(ServerProperty(settings, "support.dynamic.service.discovery"), "true") &&
      !HadoopProperty(settings, kHiveQuorum).empty()) {
    return GivenSetting{DiscoveryUrl(settings), origins.at(kHiveQuorum)};
  }
  const std::string host = HadoopProperty(settings, kBindHost);
  if (host.empty() || host == "0.0.0.0") return std::nullopt;
  return GivenSetting{HiveServerUrl(settings), origins.at(kBindHost)};
}

std::string NamedBeelineUrl(const Settings& settings, const std::string& name) {
  if (std::string url = FindNamedUrl(settings, name); !url.empty()) return url;
  throw UsageError({.cause = "beeline-site.xml has no URL named " + Quoted(name),
                    .fix = "check the name, and that HIVE_CONF_DIR is set"});
}

}  // namespace forage
