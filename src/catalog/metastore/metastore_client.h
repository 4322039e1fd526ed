#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/settings.h"
#include "catalog/table.h"
#include "net/thrift/connection.h"

namespace forage {

// The servers, and how to log in, from the `catalog` setting and Hadoop's properties.
thrift::Service MetastoreService(const Settings& settings);

// The Metastore's calls, in forms that Hive 2.3, 3 and 4 all take. Objects are its own structs.
// A read that loses its connection is tried again on the next server. A change is sent once: a
// PassingError leaves its outcome unknown, and any other Error is the server's refusal. No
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
  // Whether a managed table must be ACID, as from Hive 4 on. Others are then external tables
  // marked to be purged.
  bool TranslatesManagedTables();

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

  void CreateDatabase(const Object& database);
  void AlterDatabase(std::string_view name, const Object& database);
  void DropDatabase(std::string_view name);
  void CreateTable(const Object& table);
  void AlterTable(const TableName& name, const Object& table);
  void DropTable(const TableName& name);
  // Each of these three is one call, made whole or not at all.
  void AddPartitions(const TableName& table, std::vector<Object> partitions);
  void AlterPartitions(const TableName& table, std::vector<Object> partitions);
  void DropPartitions(const TableName& table, const std::vector<std::string>& names);

 private:
  thrift::Connection& Connected();
  // `missing_id` is the method's NoSuchObjectException, which gives a missing value.
  thrift::Value Read(std::string_view method, const thrift::Value& arguments, int missing_id = -1);
  void Change(std::string_view method, thrift::Value arguments);
  thrift::Value ResultOf(std::string_view method, thrift::Value answer, int missing_id);

  thrift::Service service_;
  std::unique_ptr<thrift::Connection> connection_;
  std::optional<bool> translates_managed_tables_;
  bool is_cancellable_ = true;
};

}  // namespace forage
