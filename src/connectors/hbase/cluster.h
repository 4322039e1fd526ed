#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "connectors/hbase/client.h"
#include "connectors/hbase/registry.h"

namespace forage::hbase {

struct Region {
  std::string name;
  KeyRange keys;
  Address server;  // Without a host while none has opened the region.

  // A request's first field.
  MessageWriter Specifier() const { return MessageWriter().Number(1, 1).Bytes(2, name); }
};

// They cover every key once, in order.
using RegionList = std::shared_ptr<const std::vector<Region>>;

std::size_t IndexOfRegion(const std::vector<Region>& regions, std::string_view key);
MessageWriter EncodeTableName(const TableName& table);

// Where the servers and the regions are, and connections to them. Safe from any thread.
// Each call is one try, to be made inside Persist().
class Cluster {
 public:
  Cluster(Settings settings, std::string url);

  // Repeats `attempt` while it throws TransientError, for hbase.client.operation.timeout from the
  // first. Before each repeat, it forgets where everything is.
  void Persist(const std::function<void()>& attempt);

  Reply Ask(const Region& region, const Call& call);
  Message AskMaster(const std::string& method, const MessageWriter& request);

  Address Find(Role role);
  Region MetaRegion();
  // As last seen. A server refuses a region that has moved or split since.
  RegionList Regions(const TableName& table);
  void ForgetRegions(const TableName& table);

  const Settings& settings() const { return settings_; }
  const std::string& url() const { return registry_.url(); }

 private:
  struct IdleConnection {
    std::unique_ptr<Connection> connection;
    std::chrono::steady_clock::time_point since;
  };

  Reply AskServer(const Address& server, const Call& call);

  const Settings settings_;
  Registry registry_;
  std::atomic<bool> has_told_of_wait_ = false;
  std::mutex mutex_;
  std::map<Role, Address> found_;
  std::map<TableName, RegionList> regions_;
  std::multimap<std::pair<std::string, Service>, IdleConnection> idle_;
};

}  // namespace forage::hbase
