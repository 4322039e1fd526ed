#include "hive2/hive2_discovery.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <random>

#include "base/site_engine.h"
#include "base/text.h"
#include "net/failover.h"
#include "net/zookeeper.h"
#include "storage/path.h"

namespace forage {
namespace {

// Up to Hive 1.2 a node holds only HOST:PORT, and this is empty. Later ones hold name=value pairs,
// or JSON where one server is active and the others wait.
std::map<std::string, std::string> PublishedProperties(std::string_view node) {
  std::map<std::string, std::string> properties;
  if (const auto record = nlohmann::json::parse(node, nullptr, false); record.is_object()) {
    for (const auto& [name, value] : record.items()) {
      if (value.is_string()) properties[name] = value.get<std::string>();
    }
    return properties;
  }
  for (const std::string& pair : Split(node, ';')) {
    if (const std::size_t equals = pair.find('='); equals != std::string::npos)
      properties[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  return properties;
}

std::vector<Path> FoldersOfServers(const Hive2Url& url) {
  if (!EqualsIgnoreCase(url.Parameter("serviceDiscoveryMode"), "zooKeeperHA"))
    return {Path() / url.Parameter("zooKeeperNamespace", "hiveserver2")};
  const std::string name = url.Parameter("zooKeeperNamespace", "hs2ActivePassiveHA");
  return {Path() / (name + "-unsecure") / "instances", Path() / (name + "-sasl") / "instances"};
}

std::vector<Hive2Url> ListedServers(const Hive2Url& url, net::ZooKeeper& zookeeper) {
  const std::vector<Path> folders = FoldersOfServers(url);
  std::vector<Hive2Url> servers;
  for (const Path& folder : folders) {
    const auto names = zookeeper.Children(folder.absolute());
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      // A server may have stopped since the listing, and Hive keeps an empty "leader" node there.
      const std::string node = zookeeper.Read(folder.absolute() + '/' + name).value_or("");
      if (!node.empty()) servers.push_back(PublishedServer(url, node));
    }
  }
  if (!servers.empty()) return servers;
  throw TransientError({.cause = "no HiveServer2 is listed under " + Quoted(folders[0].absolute()),
                        .fix = "check zooKeeperNamespace, and that a server runs"});
}

}  // namespace

Hive2Url PublishedServer(const Hive2Url& url, std::string_view node) {
  Hive2Url server = url;
  Settings published;
  published.hadoop_properties = PublishedProperties(node);
  if (published.hadoop_properties.empty()) {
    server.authorities = {std::string(Trim(node))};
    return server;
  }
  Hive2Url own = Hive2Url::Parse(HiveServerUrl(published));
  server.authorities = own.authorities;
  if (!EqualsIgnoreCase(url.Parameter("auth", "kerberos"), "kerberos")) {
    own.parameters.erase("principal");
    own.parameters.erase("saslQop");
  }
  for (const auto& [name, value] : own.parameters) {
    if (url.Parameter(name).empty()) server.parameters[name] = value;
  }
  return server;
}

std::vector<Hive2Url> ServersOf(const Hive2Url& url, const std::function<void()>& while_waiting) {
  std::vector<Hive2Url> servers;
  if (!url.UsesZooKeeper()) {
    for (const std::string& authority : url.authorities)
      servers.emplace_back(url).authorities = {authority};
    return servers;
  }
  net::TryInTurn(url.authorities.size(), [&](std::size_t index) {
    const net::Address address = net::Address::Parse(url.authorities[index], kZooKeeperPort);
    try {
      net::ZooKeeper zookeeper(address, "list the servers themselves in the URL", while_waiting);
      servers = ListedServers(url, zookeeper);
    } catch (const Error& error) {
      error.ThrowAt("ZooKeeper at " + Printable(address.ToString()));
    }
  });
  std::ranges::shuffle(servers, std::random_device());
  return servers;
}

}  // namespace forage
