#include "connectors/mysql/binlog/events/event.h"

#include "base/text.h"

namespace forage::binlog {
namespace {

void ReadDatabaseList(PacketCursor& in, QueryEvent::Session& session) {
  constexpr int kTooMany = 254;
  const int count = in.Take<std::uint8_t>();
  for (int i = 0; i < count && count != kTooMany; ++i) {
    session.databases.emplace_back(in.Take(in.rest().find('\0')));
    in.Take(1);
  }
}

}  // namespace

std::uint64_t FileNumber(std::string_view file_name) {
  return ParseInteger(file_name.substr(file_name.rfind('.') + 1)).value_or(0);
}

RowsEvent::RowsEvent(const Event& event) {
  const EventType type = event.type;
  if (type == EventType::kInsert || type == EventType::kInsertV1) kind = Kind::kInsert;
  if (type == EventType::kDelete || type == EventType::kDeleteV1) kind = Kind::kDelete;
  may_have_json_diffs = type == EventType::kPartialUpdate;
  PacketCursor in(event.body);
  const auto id_and_flags = in.Take<std::uint64_t>();
  table_id = id_and_flags << 16 >> 16;
  flags = id_and_flags >> 48;
  // The length of the extra data counts its own two bytes.
  if (type >= EventType::kInsert) in.Take(std::size_t{in.Take<std::uint16_t>()} - 2);
  column_count = in.TakeCount();
  const std::size_t bitmap_bytes = column_count / 8 + (column_count % 8 != 0 ? 1 : 0);
  first_columns = in.Take(bitmap_bytes);
  if (kind == Kind::kUpdate) second_columns = in.Take(bitmap_bytes);
  rows = in.rest();
}

QueryEvent::QueryEvent(const Event& event) {
  PacketCursor in(event.body);
  in.Take(8);  // The thread, and the time taken.
  const std::size_t database_bytes = in.Take<std::uint8_t>();
  error_code = in.Take<std::uint16_t>();
  const std::size_t variable_bytes = in.Take<std::uint16_t>();
  if (event.type == EventType::kExecuteLoad) in.Take(13);
  variables = in.Take(variable_bytes);
  database = in.Take(database_bytes);
  in.Take(1);
  text = in.rest();
}

// Each variable is a code and a value whose length only the code tells. Servers write those that
// matter here before any newer ones.
QueryEvent::Session QueryEvent::ReadSession() const {
  Session session;
  for (PacketCursor in(variables); !in.AtEnd();) {
    switch (in.Take<std::uint8_t>()) {
      case 0:  // Flags, of which only MariaDB has this one.
        session.has_explicit_defaults = (in.Take<std::uint32_t>() & 1 << 24) != 0;
        break;
      case 3:   // Steps of AUTO_INCREMENT.
      case 10:  // A size, for relay logs.
        in.Take(4);
        break;
      case 1:
        session.sql_mode = in.Take<std::uint64_t>();
        break;
      case 4:
        session.client_collation = in.Take<std::uint16_t>();
        in.Take(4);
        break;
      case 11:  // A user and a host.
        in.Take(in.Take<std::uint8_t>());
        [[fallthrough]];
      case 5:  // The time zone.
      case 6:  // The catalog.
        in.Take(in.Take<std::uint8_t>());
        break;
      case 7:  // The locale.
      case 8:  // The database's collation.
        in.Take(2);
        break;
      case 9:  // The tables of an UPDATE, as bits.
        in.Take(8);
        break;
      case 12:
        ReadDatabaseList(in, session);
        break;
      case 13:  // Microseconds.
        in.Take(3);
        break;
      case 16:
        session.has_explicit_defaults = in.Take<std::uint8_t>() != 0;
        break;
      default:
        return session;
    }
  }
  return session;
}

}  // namespace forage::binlog
