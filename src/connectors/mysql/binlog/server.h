#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "connectors/mysql/binlog/events/dump.h"
#include "connectors/mysql/binlog/events/position.h"
#include "connectors/mysql/binlog/table_scope.h"
#include "connectors/mysql/read_request.h"

namespace forage::binlog {

struct BinlogSource {
  mysql::ReadRequest request;
  std::filesystem::path scratch_folder;
};

struct BinlogFile {
  std::string name;
  FilePoint end;
};

// A connection for questions about a server's binlog.
class Server {
 public:
  // The source must outlive it. Refuses a server that keeps no binlog.
  explicit Server(const BinlogSource& source);

  const BinlogSource& source() const { return source_; }
  mysql::Connection& connection() { return connection_; }
  const std::string& identity() const { return identity_; }
  bool is_mariadb() const { return is_mariadb_; }
  bool has_gtids() const { return is_mariadb_ || Setting("gtid_mode") == "ON"; }
  TableScope Scope() const;
  // As of connecting. Empty for one that the server lacks.
  std::string Setting(const std::string& name) const;
  std::string Status(const std::string& name);

  // After all that any session has seen. Every snapshot that starts afterwards holds all before it.
  Position End();
  // Where the log ends, which may be after transactions that nobody sees yet. It has no GTIDs.
  Position WrittenEnd();
  std::vector<BinlogFile> Files();
  GtidSet Executed();
  GtidSet Purged(const std::vector<BinlogFile>& files);

  // Throws if the server's settings leave this database out of the log.
  void CheckIsLogged(const std::string& database);

  std::unique_ptr<RawEvents> Dump(DumpRequest request);
  // Calls `visit` for each transaction of a stretch. Returns those that are prepared at its end.
  PreparedTransactions Scan(const Position& from, FilePoint to,
                            const std::function<void(const LoggedTransaction&)>& visit);

 private:
  std::vector<std::string> LogStatus();
  std::string Value(const std::string& expression);
  Position EndWithGtids(const Position& written);
  bool AreOwnedGtidsReleased();
  void AwaitAnonymous(const Position& written);
  void Await(const std::function<bool()>& is_done);

  const BinlogSource& source_;
  mysql::Connection connection_;
  bool is_mariadb_;
  std::string identity_;
  mysql::ServerVariables settings_;
};

// Throws an error that names a missing privilege or setting. Returns what answered.
std::string CheckServer(Server& server);

}  // namespace forage::binlog
