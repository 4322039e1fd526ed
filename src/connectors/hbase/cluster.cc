#include "connectors/hbase/cluster.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"
#include "connectors/hbase/region_scan.h"

namespace forage::hbase {
namespace {

using Clock = std::chrono::steady_clock;

// Longer than HBase takes to notice a dead region server and to open its regions elsewhere.
constexpr std::chrono::minutes kPatience{3};
constexpr std::chrono::seconds kSilentWait{5};
constexpr std::chrono::milliseconds kPauseMax{2000};
// Servers close a connection that has been idle for two minutes.
constexpr std::chrono::seconds kIdleTimeMax{30};

void CheckIsEnabled(const TableName& table, const ScannedCell& state) {
  constexpr std::uint64_t kDisabled = 1;
  if (Message(state.value).Number(1) != kDisabled) return;
  throw Error({.cause = fmt::format("the HBase table {} is disabled", table.ToString()),
               .fix = fmt::format("run enable '{}' in HBase's shell", table.ToString())});
}

// Nothing for a region that has split, whose row stays for a while.
std::optional<Region> RegionIn(const TableName& table, const ScannedRow& row) {
  Region region{.name = std::string(row.key)};
  bool is_live = false;
  for (const ScannedCell& cell : row.cells) {
    if (cell.family == "table" && cell.qualifier == "state") CheckIsEnabled(table, cell);
    if (cell.family != "info" || cell.value.empty()) continue;
    if (cell.qualifier == "server") region.server = Address::Parse(cell.value, 0);
    if (cell.qualifier != "regioninfo") continue;
    const Message info = Message::AfterMagic(cell.value);
    region.keys = {info.Bytes(3), info.Bytes(4)};
    is_live = info.Number(6) == 0;
  }
  return is_live ? std::optional(std::move(region)) : std::nullopt;
}

// hbase:meta has a row for the table, and then one for each region: "TABLE,START,ID".
std::vector<Region> ReadRegions(Cluster& cluster, const TableName& table) {
  RegionScan scan(cluster, cluster.MetaRegion(),
                  MessageWriter().Bytes(3, table.ToString()).Bytes(4, table.ToString() + " ,,"));
  std::vector<Region> regions;
  bool exists = false;
  while (!scan.has_ended()) {
    for (const ScannedRow& row : scan.Next()) {
      exists = true;
      if (std::optional<Region> region = RegionIn(table, row))
        regions.push_back(*std::move(region));
    }
  }
  if (!exists) {
    throw Refusal("TableNotFoundException",
                  {cluster.url(), "there is no HBase table " + Quoted(table.ToString())});
  }
  std::string next;
  for (const Region& region : regions) {
    if (region.keys.start != next || region.keys.end.empty() != (&region == &regions.back())) break;
    if (region.keys.end.empty()) return regions;
    next = region.keys.end;
  }
  throw TransientError({cluster.url(),
                        fmt::format("the regions of {} have a gap or an overlap after the key '{}'",
                                    table.ToString(), KeyText(next)),
                        "see the master's HBCK report"});
}

}  // namespace

std::size_t IndexOfRegion(const std::vector<Region>& regions, std::string_view key) {
  const auto after = std::ranges::upper_bound(
      regions, key, {}, [](const Region& region) -> std::string_view { return region.keys.start; });
  return after - regions.begin() - 1;
}

MessageWriter EncodeTableName(const TableName& table) {
  return MessageWriter().Bytes(1, table.space).Bytes(2, table.name);
}

Cluster::Cluster(Settings settings, std::string url)
    : settings_(std::move(settings)), registry_(std::move(url), settings_) {}

void Cluster::Persist(const std::function<void()>& attempt) {
  std::optional<Clock::time_point> first_failure;
  for (std::chrono::milliseconds pause{50};; pause = std::min(pause * 2, kPauseMax)) {
    try {
      ThrowIfCancelled();
      return attempt();
    } catch (const TransientError& error) {
      {
        const std::lock_guard lock(mutex_);
        found_.clear();
        regions_.clear();
        idle_.clear();
      }
      if (!registry_.has_answered()) throw;
      first_failure = first_failure.value_or(Clock::now());
      const Clock::duration waited = Clock::now() - *first_failure;
      const auto patience = SiteTimeout(settings_, "hbase.client.operation.timeout", kPatience);
      ErrorText text = error.text();
      if (waited >= patience) {
        text.cause += fmt::format(", for {} s", patience.count());
        if (text.fix.empty()) text.fix = "check HBase, and that this machine reaches its servers";
        throw TransientError(std::move(text));
      }
      if (waited >= kSilentWait && !has_told_of_wait_.exchange(true)) {
        PrintMessage(fmt::format("Waiting up to {} s: {}", patience.count(),
                                 Error({text.place, text.cause}).what()));
      }
    }
    SleepUnlessCancelled(pause);
  }
}

Reply Cluster::AskServer(const Address& server, const Call& call) {
  const std::pair key(server.ToString(), call.service);
  std::unique_ptr<Connection> connection;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(
        idle_, [](const auto& entry) { return Clock::now() - entry.second.since > kIdleTimeMax; });
    if (auto node = idle_.extract(key)) connection = std::move(node.mapped().connection);
  }
  if (!connection) connection = std::make_unique<Connection>(server, call.service, settings_);
  Reply reply = connection->Ask(call);
  const std::lock_guard lock(mutex_);
  idle_.emplace(key, IdleConnection{std::move(connection), Clock::now()});
  return reply;
}

Reply Cluster::Ask(const Region& region, const Call& call) {
  if (!region.server.host.empty()) return AskServer(region.server, call);
  throw TransientError(
      {url(), fmt::format("no server has the region {} open", KeyText(region.name))});
}

Message Cluster::AskMaster(const std::string& method, const MessageWriter& request) {
  return AskServer(Find(Role::kMaster), {Service::kMaster, method, request}).message;
}

Address Cluster::Find(Role role) {
  std::unique_lock lock(mutex_);
  if (found_.contains(role)) return found_[role];
  lock.unlock();
  const Address address = registry_.Find(role);
  lock.lock();
  return found_[role] = address;
}

Region Cluster::MetaRegion() {
  return {.name = "hbase:meta,,1", .server = Find(Role::kMetaServer)};
}

RegionList Cluster::Regions(const TableName& table) {
  std::unique_lock lock(mutex_);
  if (regions_.contains(table)) return regions_[table];
  lock.unlock();
  const auto regions = std::make_shared<const std::vector<Region>>(ReadRegions(*this, table));
  lock.lock();
  return regions_[table] = regions;
}

void Cluster::ForgetRegions(const TableName& table) {
  const std::lock_guard lock(mutex_);
  regions_.erase(table);
}

}  // namespace forage::hbase
