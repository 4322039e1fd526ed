#include "connectors/hbase/registry.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/site_settings.h"
#include "base/text.h"
#include "net/zookeeper.h"
#include "storage/path.h"

namespace forage::hbase {
namespace {

constexpr std::chrono::seconds kRegistryTimeout{15};

int SitePort(const Settings& settings, const std::string& property, int otherwise) {
  const std::int64_t port = ParseInteger(HadoopProperty(settings, property)).value_or(0);
  return port > 0 && port <= 65535 ? static_cast<int>(port) : otherwise;
}

}  // namespace

Registry::Registry(std::string url, const Settings& settings)
    : url_(std::move(url)),
      settings_(settings),
      znode_(HadoopProperty(settings, "zookeeper.znode.parent")) {
  constexpr std::string_view kZnodeOption = "?znode=";
  const std::size_t mark = std::min(url_.find('?'), url_.size());
  std::string hosts = url_.substr(0, mark).substr(std::string_view("hbase://").size());
  if (hosts.ends_with('/')) hosts.pop_back();
  if (const std::string option = url_.substr(mark); option.starts_with(kZnodeOption)) {
    znode_ = PercentDecode(option.substr(kZnodeOption.size()));
  } else if (!option.empty()) {
    throw Error({.cause = "an HBase URL has one option, znode",
                 .fix = "write hbase://HOST?znode=/PATH, or leave the ? off"});
  }
  znode_ = (Path() / (znode_.empty() ? "hbase" : znode_)).absolute();

  const int master_port = SitePort(settings, "hbase.master.port", 16000);
  const int zookeeper_port = SitePort(settings, "hbase.zookeeper.property.clientPort", 2181);
  for (const std::string& host : Split(hosts, ',')) {
    const Address as_master = Address::Parse(host, master_port);
    const Address as_zookeeper = Address::Parse(host, zookeeper_port);
    // A port that is neither's usual one is tried in both protocols.
    if (as_master.port != zookeeper_port) contacts_.push_back({as_master, false});
    if (as_zookeeper.port != master_port) contacts_.push_back({as_zookeeper, true});
  }
}

Message Registry::AskMaster(const Address& address, Role role) const {
  const Call call{.service = Service::kRegistry,
                  .method = role == Role::kMaster ? "GetActiveMaster" : "GetMetaRegionLocations",
                  .timeout = std::min(kRegistryTimeout, SiteTimeout(settings_, "hbase.rpc.timeout",
                                                                    kRegistryTimeout))};
  const Message reply = Connection(address, call.service, settings_).Ask(call).message;
  if (role == Role::kMaster) return reply.Nested(1);
  for (const Message& location : reply.Repeated(1)) {
    const bool is_replica = location.Nested(1).Number(7) != 0;
    if (!is_replica) return location.Nested(2);
  }
  return {};
}

Message Registry::AskZooKeeper(const Address& address, Role role) const {
  net::ZooKeeper zookeeper(address, "name HBase's master instead", ThrowIfCancelled);
  const std::optional<std::string> node =
      zookeeper.Read(znode_ + (role == Role::kMaster ? "/master" : "/meta-region-server"));
  if (!node && zookeeper.Read(znode_)) return {};
  if (!node) {
    throw Error({.cause = "ZooKeeper knows no HBase at " + Quoted(znode_),
                 .fix = "add ?znode=PATH to the URL, as in zookeeper.znode.parent"});
  }
  std::string_view rest = *node;
  if (rest.starts_with('\xFF')) {  // Then comes the name of the process that wrote the node.
    rest.remove_prefix(1);
    TakeBytes(rest, TakeBigEndian(rest, 4));
  }
  return Message::AfterMagic(rest).Nested(1);
}

Address Registry::Find(Role role) {
  std::vector<std::string> failures;
  std::string fix;
  const std::size_t first = last_answering_;
  for (std::size_t tried = 0; tried < contacts_.size(); ++tried) {
    const std::size_t index = (first + tried) % contacts_.size();
    const auto& [address, is_zookeeper] = contacts_[index];
    try {
      const Message server = is_zookeeper ? AskZooKeeper(address, role) : AskMaster(address, role);
      has_answered_ = true;
      last_answering_ = index;
      if (server.Has(1)) return {server.Bytes(1), static_cast<int>(server.Number(2))};
      throw TransientError(
          {.cause = role == Role::kMaster ? "no master is active" : "no server has hbase:meta open",
           .fix = "check that HBase is running"});
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      if (error.text().cause.starts_with("ServerNotRunningYet")) has_answered_ = true;
      failures.push_back(fmt::format("{} {}: {}", is_zookeeper ? "ZooKeeper" : "master",
                                     Printable(address.ToString()), error.text().cause));
      if (fix.empty()) fix = error.text().fix;
    }
  }
  throw TransientError(
      {.cause = fmt::format("cannot find HBase ({})", Join(failures, "; ")),
       .fix =
           fix.empty() ? "check that it is running, and name its master or its ZooKeeper" : fix});
}

}  // namespace forage::hbase
