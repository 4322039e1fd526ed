#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "connectors/mysql/write/repertoire.h"
#include "connectors/mysql/write/row_statements.h"
#include "connectors/mysql/write/write_plan.h"
#include "types/column_view.h"
#include "types/stream.h"

namespace forage::mysql {

// A few megabytes of checked values, as text. A block is kept until the server has taken it, so
// that one which fails can be sent again in smaller parts to find the row.
class RowBlock {
 public:
  // Keeps the memory.
  void Reset(std::size_t columns, std::int64_t first_row);

  ByteBuffer& bytes() { return bytes_; }
  // Closes the value that was appended to bytes(). Rows are filled in turn.
  void EndCell(bool is_null);

  // For the cell that is being filled. See AppendJsonDocument().
  void AddJsonDecimals(std::string arguments);
  // By row. Each such row needs a statement of its own.
  const std::map<std::size_t, JsonDecimals>& json_decimals() const { return json_decimals_; }
  std::size_t json_decimal_bytes() const { return json_decimal_bytes_; }

  std::int64_t first_row() const { return first_row_; }
  std::size_t rows() const { return is_null_.size() / columns_; }
  std::optional<std::string_view> CellAt(std::size_t row, std::size_t column) const;
  // What the rows take in a statement, at most.
  std::size_t WireBytes(std::size_t row, std::size_t count) const;

  // Renders lines(), which are as LOAD DATA reads them by default.
  void RenderLines();
  std::string_view lines() const { return lines_.view(); }

 private:
  std::size_t columns_ = 1;
  std::int64_t first_row_ = 1;
  ByteBuffer bytes_;
  std::vector<std::size_t> bounds_;
  std::vector<std::uint8_t> is_null_;
  std::map<std::size_t, JsonDecimals> json_decimals_;
  std::size_t json_decimal_bytes_ = 0;
  ByteBuffer lines_;
};

// Checks a source's rows against the plan's columns.
class RowChecker {
 public:
  RowChecker(Connection& connection, const WritePlan& plan);

  // Adds a row to the block, or throws an Error that names the row and the column.
  void Add(std::span<const ColumnView> source, std::int64_t row, RowBlock& block);

 private:
  const WritePlan& plan_;
  std::map<std::string, Repertoire> by_charset_;
  std::vector<const Repertoire*> repertoires_;
  ByteBuffer text_;
  std::string json_decimals_;
};

}  // namespace forage::mysql
