#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/binlog/ddl/statement.h"

namespace forage::binlog {

// A table whose changes reach a followed table in a way that the log does not show.
struct Cascade {
  TableName parent;
  bool on_delete = false;
  bool on_update = false;
  // The parent is a MERGE table, and not the end of a foreign key. Any write to it counts.
  bool is_merge = false;
  // The places of the parent's columns whose update cascades, and the names of all its columns up
  // to the last of those. Both are empty if they are unknown.
  std::vector<std::size_t> places;
  std::vector<std::string> leading_columns;

  // From the key's parent to the table that has the key. `parent` is its definition, if known.
  static Cascade Of(const ForeignKey& key, const std::optional<TableDefinition>& parent);

  // Whether `places` is still right after this ALTER of the parent.
  bool KeepsPlaces(const Alteration& alteration) const;

  bool operator==(const Cascade&) const = default;
};

}  // namespace forage::binlog
