#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/settings.h"
#include "catalog/table.h"
#include "formats/hive_release.h"
#include "net/thrift/connection.h"

namespace forage {

// The servers, and how to log in, from the `catalog` setting and Hadoop's properties.
thrift::Service MetastoreService(const Settings& settings);

// Makes the calls, and returns the server's refusal rather than throw it.
std::optional<Error> RefusalOf(const std::function<void()>& calls);

// The Metastore's calls, in the forms that the server's version takes. Objects are its own structs.
// A read that loses its connection is tried again on the next server. A change is sent once: a
// TransientError leaves its outcome unknown, and any other Error is the server's refusal. No
// change lets the Metastore delete or move files.
class MetastoreClient {
 public:
  using Object = thrift::Value;
  using Visit = std::function<void(const Object&)>;
  // How many objects one call should carry.
  static constexpr std::size_t kBatchSize = 500;

  explicit MetastoreClient(thrift::Service service) : service_(std::move(service)) {}

  // While this is false, Ctrl-C does not end the wait for an answer.
  void SetCancellable(bool is_cancellable) { is_cancellable_ = is_cancellable; }
  std::string Url() { return Connected().url(); }

  std::string Version();
  // The server is asked these three only when they are first needed.
  HiveRelease Release();
  // Whether a new managed table must be ACID, as from Hive 4 on. Others are then external tables
  // marked to be purged.
  bool TranslatesManagedTables();
  // Whether that holds for the tables that it has already, too.
  bool HasStrictManagedTables();

  std::vector<std::string> DatabaseNames();
  std::optional<Object> FindDatabase(std::string_view name);
  std::vector<std::string> TableNames(std::string_view database);
  std::optional<Object> FindTable(const TableName& name);
  void VisitTables(std::string_view database, const Visit& visit);
  // Such as "year=2021/city=a%2Fb".
  std::vector<std::string> PartitionNames(const TableName& table);
  // Those that exist, in any order.
  void VisitPartitions(const TableName& table, const std::vector<std::string>& names,
                       const Visit& visit);
  std::vector<std::string> FunctionNames(std::string_view database);
  std::optional<Object> FindFunction(std::string_view database, std::string_view name);

  void CreateDatabase(const Object& database);
  void AlterDatabase(std::string_view name, const Object& database);
  void DropDatabase(std::string_view name);
  void CreateTable(const Object& table);
  // Columns may take any new type: the caller has seen to it that the files still read.
  // Given `expected_pointer`, a server that has HIVE-26882 refuses any other metadata_location.
  void AlterTable(const TableName& name, const Object& before, const Object& after,
                  const std::string& expected_pointer = "");
  void DropTable(const TableName& name);
  void CreateFunction(const Object& function);
  void DropFunction(std::string_view database, std::string_view name);
  // Each of these three is one call, made whole or not at all.
  void AddPartitions(const TableName& table, std::vector<Object> partitions);
  void AlterPartitions(const TableName& table, std::vector<Object> partitions);
  void DropPartitions(const TableName& table, const std::vector<std::string>& names);

  struct LockState {
    std::int64_t id = 0;
    bool is_acquired = false;
  };

  // Asks for one exclusive lock on all the tables, which then is held or waits its turn.
  LockState Lock(const std::set<TableName>& tables);
  LockState CheckLock(std::int64_t id);
  void Heartbeat(std::int64_t id);
  void Unlock(std::int64_t id);
  // The locks that any forage has asked for. Hive 1 does not tell.
  std::set<std::int64_t> LocksOfForage(const TableName& table);

  // Hive 3 and later answer these. `valid_transactions` is the text of a ValidReadTxnList.
  Object OpenTransactions();
  Object ValidWriteIds(const TableName& table, const std::string& valid_transactions);

 private:
  thrift::Connection& Connected();
  // Nothing if the server does not show such a setting.
  const std::optional<std::string>& Setting(const std::string& name);
  bool IsBeforeHive3();
  // Calls `call` with `method`, and returns false if the server is too old to have that.
  bool IfKnown(const char* method, const std::function<void(const char*)>& call);
  void SendTable(const TableName& name, const Object& table, const std::string& expected_pointer);
  // `missing_id` is the method's NoSuchObjectException, which gives a missing value.
  thrift::Value Read(std::string_view method, const thrift::Value& arguments, int missing_id = -1);
  thrift::Value Change(std::string_view method, thrift::Value arguments);
  thrift::Value ResultOf(std::string_view method, thrift::Value answer, int missing_id);

  thrift::Service service_;
  std::unique_ptr<thrift::Connection> connection_;
  std::map<std::string, std::optional<std::string>> settings_;
  std::map<std::string_view, bool> knows_method_;
  std::optional<HiveRelease> release_;
  bool is_cancellable_ = true;
};

}  // namespace forage
