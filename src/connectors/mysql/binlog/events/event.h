#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/packet_cursor.h"

namespace forage::binlog {

using mysql::FailMalformed;
using mysql::LittleEndian;
using mysql::PacketCursor;

// A place in one server's files.
struct FilePoint {
  std::uint64_t file = 0;  // The number that ends the file's name.
  std::uint64_t offset = 0;

  auto operator<=>(const FilePoint&) const = default;
};

inline constexpr std::uint64_t kFirstEventOffset = 4;
inline constexpr std::size_t kEventHeaderBytes = 19;

std::uint64_t FileNumber(std::string_view file_name);

// Those from 160 on are MariaDB's.
enum class EventType : std::uint8_t {
  kQuery = 2,
  kStop = 3,
  kRotate = 4,
  kIntVariable = 5,
  kAppendBlock = 9,
  kDeleteFile = 11,
  kRandomSeed = 13,
  kUserVariable = 14,
  kFormat = 15,
  kCommit = 16,
  kBeginLoad = 17,
  kExecuteLoad = 18,
  kTableMap = 19,
  kInsertV1 = 23,
  kUpdateV1 = 24,
  kDeleteV1 = 25,
  kIncident = 26,
  kHeartbeat = 27,
  kIgnorable = 28,
  kRowsQuery = 29,
  kInsert = 30,
  kUpdate = 31,
  kDelete = 32,
  kGtid = 33,
  kAnonymousGtid = 34,
  kPreviousGtids = 35,
  kTransactionContext = 36,
  kViewChange = 37,
  kXaPrepare = 38,
  kPartialUpdate = 39,
  kPayload = 40,
  kHeartbeatV2 = 41,
  kTaggedGtid = 42,
  kAnnotation = 160,
  kCheckpoint = 161,
  kMariaGtid = 162,
  kGtidList = 163,
  kStartEncryption = 164,
  kCompressedQuery = 165,
  kCompressedInsertV1 = 166,
  kCompressedDeleteV1 = 168,
  kCompressedInsert = 169,
  kCompressedDelete = 171,
};

struct Event {
  static constexpr std::uint16_t kUsesTemporaryTable = 0x4;
  static constexpr std::uint16_t kIsArtificial = 0x20;
  static constexpr std::uint16_t kIsIgnorable = 0x80;

  EventType type = EventType::kIgnorable;
  std::uint16_t flags = 0;
  std::uint32_t seconds = 0;  // Since 1970, when its statement began.
  std::uint32_t server_id = 0;
  std::string_view body;  // Without the header and the checksum.

  bool IsStatement() const { return type == EventType::kQuery || type == EventType::kExecuteLoad; }
};

// What comes before the rows of an insert, an update or a delete.
struct RowsEvent {
  enum class Kind : std::uint8_t { kInsert, kUpdate, kDelete };
  static constexpr std::uint16_t kSkipsForeignKeys = 0x2;
  static constexpr std::uint16_t kLogsCascades = 0x10;

  explicit RowsEvent(const Event& event);

  Kind kind = Kind::kUpdate;
  bool may_have_json_diffs = false;
  std::uint64_t table_id = 0;
  std::uint16_t flags = 0;
  std::uint64_t column_count = 0;
  // A bit for each column that the first image of a row has, and the same for an update's second.
  std::string_view first_columns;
  std::string_view second_columns;
  std::string_view rows;
};

// A statement that is logged as text.
struct QueryEvent {
  explicit QueryEvent(const Event& event);

  struct Session {
    std::uint64_t sql_mode = 0;
    std::uint32_t client_collation = 0;
    bool has_explicit_defaults = false;  // For TIMESTAMP. False if the server does not say.
    // MySQL lists the databases of all tables that a statement opened, for triggers too.
    // Empty if there are too many, and on MariaDB.
    std::vector<std::string> databases;
  };
  Session ReadSession() const;

  std::uint16_t error_code = 0;  // It failed midway.
  std::string_view variables;
  std::string_view database;
  std::string_view text;
};

}  // namespace forage::binlog
