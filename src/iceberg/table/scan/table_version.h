#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/settings.h"
#include "catalog/table.h"
#include "iceberg/format/file_io.h"

namespace forage::hiveql {
struct Expression;
}

// Which of a table's snapshots a query reads.
namespace forage::iceberg {

// A constant time, or its text, in the session's zone, as milliseconds since 1970.
std::int64_t MillisOf(const Settings& settings, const hiveql::Expression& time);

// These two throw if the table has no such snapshot, or has it no longer.

// The snapshot that was current then. The zone is for messages.
const Snapshot& SnapshotAtTime(const Metadata& metadata, std::int64_t millis,
                               const std::string& timezone);
// By its id, or by the name of a tag or a branch.
const Snapshot& SnapshotNamed(const Metadata& metadata, std::string_view name);

// What a Table stands for, be it the catalog's or one from IcebergTableAt().
struct TableState {
  TableState(const FileIo& io, const Table& table);

  std::shared_ptr<const Metadata> metadata;
  const Snapshot* snapshot = nullptr;  // Null if the table has none.
  const TableSchema* schema = nullptr;
  std::string metadata_table;  // Such as "snapshots". Empty for the table's rows.
};

}  // namespace forage::iceberg
