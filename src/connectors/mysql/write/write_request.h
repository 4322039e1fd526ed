#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "connectors/interface/native_table.h"
#include "connectors/mysql/address.h"

namespace forage::mysql {

enum class WriteMode {
  kAppend,
  kOverwrite,
  kUpsert,  // Updates the row that has the key, or else adds one.
  kUpdate,  // Updates the rows that have the key, and counts the keys that no row has.
};

// Rows for the address's table, in one transaction.
struct WriteRequest {
  Address address;
  WriteMode mode = WriteMode::kAppend;
  // With kAppend. A MySQL condition: the rows that match are replaced, and every new row must
  // match.
  std::string replace_where;
  // Any columns for kUpdate. For kUpsert those of a NOT NULL unique key, or none to have it found.
  // In any mode, a table that has to be created gets it as its primary key.
  std::vector<std::string> key;
  bool last_row_wins = false;  // Otherwise kUpsert refuses a key that the source repeats.
  // The source's columns fill `columns` in turn, or with none the table's visible columns.
  // Otherwise they match by name.
  bool matches_by_position = false;
  std::vector<std::string> columns;
  bool must_exist = false;  // Otherwise a missing table is created.
  NativeTable native;       // These two are for such a table.
  std::string table_comment;
  std::string time_zone;  // Of TIMESTAMP values. Empty for the server's.
  // Allows a table that cannot roll back, and replacing rows with none.
  bool force = false;
  // Sqoop's --validate: the table must end up with as many rows as the source has.
  bool validates_row_count = false;
  bool allows_xa = true;
  // Unique, and only of letters, digits and dashes. With it, another session can find out how the
  // commit ended: see commit_outcome.h.
  std::string commit_id;
  std::chrono::seconds lock_timeout = std::chrono::hours(1);  // For another export to the table.
};

}  // namespace forage::mysql
