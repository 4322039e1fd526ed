#include "catalog/metastore/metastore_lock.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/cancellation.h"

namespace forage {
namespace {

// Spark holds its lock for a moment at each commit, so even an impatient writer waits this long.
constexpr std::chrono::seconds kLockWaitMin{10};

// How forage's locks show in SHOW LOCKS.
constexpr const char* kLockAgent = "forage";

// The requests to check, renew and end a lock all start with its id.
thrift::Value NamingLock(std::int64_t id) {
  return thrift::Struct({{1, thrift::Struct({{1, thrift::I64(id)}})}});
}

MetastoreClient::LockState LockStateIn(const thrift::Value& response) {
  constexpr int kAcquired = 1;
  return {.id = response[1].number, .is_acquired = response[2].number == kAcquired};
}

}  // namespace

MetastoreClient::LockState MetastoreClient::Lock(const std::set<TableName>& tables) {
  constexpr int kExclusive = 3;
  constexpr int kTableLevel = 2;
  constexpr int kOutsideTransactions = 6;
  std::vector<thrift::Value> components;
  components.reserve(tables.size());
  for (const TableName& table : tables) {
    components.push_back(thrift::Struct({{1, thrift::I32(kExclusive)},
                                         {2, thrift::I32(kTableLevel)},
                                         {3, thrift::String(table.database)},
                                         {4, thrift::String(table.table)},
                                         {6, thrift::I32(kOutsideTransactions)}}));
  }
  std::array<char, HOST_NAME_MAX + 1> host = {};
  gethostname(host.data(), HOST_NAME_MAX);
  const thrift::Value request =
      thrift::Struct({{1, thrift::List(thrift::Type::kStruct, std::move(components))},
                      {3, thrift::String(CurrentUserName())},
                      {4, thrift::String(host.data())},
                      {5, thrift::String(kLockAgent)}});
  return LockStateIn(Change("lock", thrift::Struct({{1, request}})));
}

MetastoreClient::LockState MetastoreClient::CheckLock(std::int64_t id) {
  return LockStateIn(Read("check_lock", NamingLock(id)));
}

void MetastoreClient::Heartbeat(std::int64_t id) { Read("heartbeat", NamingLock(id)); }

void MetastoreClient::Unlock(std::int64_t id) { Change("unlock", NamingLock(id)); }

std::set<std::int64_t> MetastoreClient::LocksOfForage(const TableName& table) {
  constexpr int kAgent = 13;
  const thrift::Value request =
      thrift::Struct({{1, thrift::String(table.database)}, {2, thrift::String(table.table)}});
  const thrift::Value response = Read("show_locks", thrift::Struct({{1, request}}));
  std::set<std::int64_t> ids;
  for (const thrift::Value& lock : response[1].items) {
    // Older servers list all tables' locks.
    if (lock[kAgent].text == kLockAgent && TableName{lock[2].text, lock[3].text} == table)
      ids.insert(lock[1].number);
  }
  return ids;
}

MetastoreLock::MetastoreLock(MetastoreClient& client, const std::set<TableName>& tables,
                             std::chrono::seconds timeout)
    : client_(client), tables_(tables) {
  if (tables_.empty()) return;
  try {
    Acquire(std::max(timeout, kLockWaitMin));
  } catch (...) {
    Release();
    throw;
  }
}

void MetastoreLock::Acquire(std::chrono::seconds timeout) {
  const std::string place = tables_.begin()->ToString();
  MetastoreClient::LockState state;
  if (const auto refusal = RefusalOf([&] { state = client_.Lock(tables_); })) {
    throw Error({.place = place,
                 .cause = refusal->text().cause,
                 .fix = "give the Metastore's database its transaction tables, with schematool"});
  }
  id_ = state.id;
  if (!state.is_acquired) EndLocksOfDeadWriters();
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (std::chrono::milliseconds pause(10); !state.is_acquired; state = client_.CheckLock(*id_)) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw TransientError(
          {.place = place,
           .cause = fmt::format("another program has held the Metastore's lock for {} seconds",
                                timeout.count()),
           .fix = "see SHOW LOCKS in Hive, or raise the setting lock_timeout"});
    }
    SleepUnlessCancelled(pause);
    pause = std::min(pause * 2, std::chrono::milliseconds(500));
  }
}

// They would last until the Metastore's time-out, or for ever if it runs no housekeeping.
void MetastoreLock::EndLocksOfDeadWriters() {
  for (const TableName& table : tables_) {
    for (const std::int64_t id : client_.LocksOfForage(table)) {
      if (id != id_) RefusalOf([&] { client_.Unlock(id); });
    }
  }
}

void MetastoreLock::Heartbeat() {
  if (!id_) return;
  if (const auto refusal = RefusalOf([&] { client_.Heartbeat(*id_); })) {
    throw TransientError({.place = tables_.begin()->ToString(),
                          .cause = "the Metastore's lock has run out: " + refusal->text().cause,
                          .fix = "run the command again"});
  }
}

void MetastoreLock::Release() noexcept {
  if (tables_.empty()) return;
  try {
    if (id_) {
      try {
        return client_.Unlock(*id_);
      } catch (const TransientError&) {
        id_.reset();
      }
    }
    EndLocksOfDeadWriters();  // With its answer lost, our own lock is one of them.
  } catch (const std::exception&) {
    return;  // The next commit ends it.
  }
}

}  // namespace forage
