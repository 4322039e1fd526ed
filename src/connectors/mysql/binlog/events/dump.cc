#include "connectors/mysql/binlog/events/dump.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>
#include <limits>
#include <random>

#include "base/text.h"

namespace forage::binlog {
namespace {

constexpr int kDumpCommand = 18;
constexpr int kDumpByGtidCommand = 30;
constexpr std::uint16_t kEndsAtEnd = 1;
constexpr std::uint16_t kHasGtidSet = 4;
constexpr std::int64_t kHeartbeatNanos = 100'000'000;
constexpr unsigned int kCannotReadBinlog = 1236;

class Dump : public RawEvents {
 public:
  Dump(mysql::Address address, const DumpRequest& request) : connection_(std::move(address)) {
    if (ServerIdentity(connection_) != request.server) {
      throw TransientError({connection_.address().ServerName(),
                            "two connections to this address reached different servers",
                            "name one server, not a proxy that spreads connections"});
    }
    // The server ends a dump when another one comes with the same identity.
    std::random_device random;
    const std::uint32_t replica_id = random() | 1U << 31;
    std::string uuid(16, '\0');
    std::ranges::generate(uuid, [&] { return static_cast<char>(random()); });
    // NONE says that we know of checksums. It leaves only the first, made-up event without one.
    connection_.Query(fmt::format(
        "SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', "
        "@master_heartbeat_period = {0}, @source_heartbeat_period = {0}, @slave_uuid = '{1}', "
        "@replica_uuid = '{1}', @mariadb_slave_capability = 4",
        kHeartbeatNanos, UuidText(uuid)));
    const std::uint16_t flags = request.waits_at_end ? 0 : kEndsAtEnd;
    if (request.file.empty() && mariadb_connection(connection_.handle()) == 0) {
      AskByGtids(request.skipped, flags, replica_id);
    } else {
      AskByFile(request, flags, replica_id);
    }
  }

  ~Dump() override { connection_.Abort(); }

  std::string_view Next() override {
    if (has_ended_) return {};
    MYSQL* handle = connection_.handle();
    const unsigned long size = mysql_net_read_packet(handle);
    if (size == packet_error) Fail();
    const std::string_view packet(reinterpret_cast<const char*>(handle->net.read_pos), size);
    if (size > kEventHeaderBytes && packet[0] == 0) {
      if (packet[5] == static_cast<char>(EventType::kHeartbeat)) connection_.NoteActivity();
      return packet.substr(1);
    }
    if (!packet.starts_with('\xFE')) FailMalformed();
    has_ended_ = true;
    return {};
  }

 private:
  void AskByGtids(const GtidSet& skipped, std::uint16_t flags, std::uint32_t replica_id) {
    const std::string set = skipped.Encode();
    ByteBuffer command;
    command.AppendValue<std::uint16_t>(flags | kHasGtidSet);
    command.AppendValue(replica_id);
    command.AppendValue<std::uint32_t>(0);  // The length of a file's name.
    command.AppendValue(kFirstEventOffset);
    command.AppendValue(static_cast<std::uint32_t>(set.size()));
    command.Append(set);
    Send(kDumpByGtidCommand, command.view());
  }

  void AskByFile(const DumpRequest& request, std::uint16_t flags, std::uint32_t replica_id) {
    if (request.file.empty())
      connection_.Query("SET @slave_connect_state = " +
                        mysql::QuotePlainText(request.skipped.Text()));
    const bool fits = request.offset <= std::numeric_limits<std::uint32_t>::max();
    ByteBuffer command;
    command.AppendValue(static_cast<std::uint32_t>(fits ? request.offset : kFirstEventOffset));
    command.AppendValue(flags);
    command.AppendValue(replica_id);
    command.Append(request.file);
    Send(kDumpCommand, command.view());
  }

  void Send(int code, std::string_view command) {
    MYSQL* handle = connection_.handle();
    if (handle->methods->db_command(handle, static_cast<enum_server_command>(code), command.data(),
                                    command.size(), 1, nullptr) != 0) {
      connection_.Fail();
    }
  }

  [[noreturn]] void Fail() const {
    const unsigned int number = mysql_errno(connection_.handle());
    if (number == ER_SPECIFIC_ACCESS_DENIED_ERROR || number == ER_ACCESS_DENIED_ERROR)
      throw MissingPrivilege(connection_.address(), "REPLICATION SLAVE");
    if (number != kCannotReadBinlog && number != ER_QUERY_INTERRUPTED) connection_.Fail();
    const std::string message = mysql_error(connection_.handle());
    ErrorText text{connection_.address().ServerName(),
                   "the server cannot send its binlog: " + Printable(message)};
    // The next read finds out what was purged just now.
    for (const char* sign :
         {"purged", "find first log", "open log", "find next log", "interrupt"}) {
      if (message.find(sign) != std::string::npos) throw TransientError(std::move(text));
    }
    throw Error(std::move(text));
  }

  mysql::Connection connection_;
  bool has_ended_ = false;
};

}  // namespace

std::string ServerIdentity(mysql::Connection& connection) {
  const bool is_mariadb = mariadb_connection(connection.handle()) != 0;
  return connection.Query(is_mariadb ? "SELECT @@server_id" : "SELECT @@server_uuid").at(0).at(0);
}

std::unique_ptr<RawEvents> OpenDump(mysql::Address address, const DumpRequest& request) {
  // With heartbeats, a silent server is a lost one much sooner than in a query.
  if (address.read_timeout == mysql::Address().read_timeout)
    address.read_timeout = std::chrono::minutes(1);
  return std::make_unique<Dump>(std::move(address), request);
}

Error MissingPrivilege(const mysql::Address& address, std::string_view privilege) {
  return Error({address.ServerName(),
                fmt::format("the user {} lacks the {} privilege, which reading the binlog needs",
                            Quoted(address.user), privilege),
                "run GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO that user"});
}

}  // namespace forage::binlog
