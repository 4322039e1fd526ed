#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/binlog/ddl/definition.h"
#include "connectors/mysql/binlog/events/event.h"

namespace forage::binlog {

struct MappedColumn {
  ColumnType type = ColumnType::kInt;
  std::uint32_t length = 0;  // As in ColumnDefinition, but bytes in place of characters.
  std::uint32_t scale = 0;
  bool is_nullable = false;
  // A value has a fixed size, or so many bytes before it that hold its size.
  std::uint32_t fixed_bytes = 0;
  std::uint32_t prefix_bytes = 0;
  // Only some servers and settings log these two.
  std::optional<bool> is_unsigned;
  std::string name;
};

// What the log itself says of a table, before each statement's rows.
struct TableMap {
  // Throws for a type whose values it cannot measure.
  explicit TableMap(std::string_view body);
  static TableName NameIn(std::string_view body);

  // The place of the definition's first column among these. Throws, naming the difference, if they
  // are not the same columns.
  std::size_t Match(const TableDefinition& definition) const;
  // 1 if it starts with a key that the server generated and that `first_column` is not.
  std::size_t HiddenColumnsBefore(const std::string& first_column) const;

  std::vector<MappedColumn> columns;
  bool has_generated_key = false;
};

// One value of a row, as it is logged.
struct Cell {
  enum class State : std::uint8_t { kValue, kNull, kAbsent, kJsonDiff };

  std::string_view bytes;
  State state = State::kAbsent;
};

// Splits an event's rows into cells, one for each column of the map.
class RowImages {
 public:
  RowImages(const TableMap& map, const RowsEvent& event);

  bool AtEnd() const { return in_.AtEnd(); }
  // Both cells of an update follow each other.
  void ReadFirst(Cell* cells) { Read(event_.first_columns, first_count_, cells); }
  void ReadSecond(Cell* cells);

 private:
  void Read(std::string_view present, std::size_t present_count, Cell* cells);

  const TableMap& map_;
  const RowsEvent& event_;
  PacketCursor in_;
  std::size_t first_count_ = 0;
  std::size_t second_count_ = 0;
};

}  // namespace forage::binlog
