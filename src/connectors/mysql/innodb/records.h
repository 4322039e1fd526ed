#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/innodb/tablespace.h"

// The records of index pages, in the COMPACT and DYNAMIC formats.
namespace forage::innodb {

struct FieldShape {
  static constexpr int kNever = std::numeric_limits<int>::max();

  std::uint32_t fixed_bytes = 0;  // 0 where each record states the length.
  bool is_nullable = false;
  bool may_be_long = false;  // Its length may take two bytes, and its value may lie off the page.
  // The table's versions, as instant ADD and DROP COLUMN count them since 8.0.29.
  int added_in = 0;
  int dropped_in = kNever;
  // For the records that are older than the column.
  bool is_null_by_default = false;
  std::optional<std::string> default_value;
};

struct IndexShape {
  std::vector<FieldShape> fields;  // In the records' order.
  std::size_t key_fields = 0;
  // The last fields of version 0 that were added instantly, as before 8.0.29.
  std::size_t appended_fields = 0;
};

// Where one value of one record lies.
struct Cell {
  enum class State : std::uint32_t { kWhole, kNull, kOffPage };

  const char* data = nullptr;
  std::uint32_t size = 0;
  State state = State::kNull;

  std::string_view bytes() const { return {data, size}; }
};

inline std::uint32_t LevelOf(const Page& page) { return Read16(page.at(64)); }
inline std::uint64_t IndexIdOf(const Page& page) { return Read64(page.at(66)); }
inline std::uint32_t RecordCountOf(const Page& page) { return Read16(page.at(54)); }

// For one thread. Its errors do not name the page.
class RecordParser {
 public:
  // A row has a cell for each of the `wanted` fields, which are distinct. The shape must outlive
  // it.
  RecordParser(const IndexShape& shape, const std::vector<std::size_t>& wanted);

  // The pages below one that is no leaf, in key order.
  std::vector<std::uint32_t> Children(const Page& page);

  // Finds a leaf's records that are not marked as deleted, and returns their count.
  std::size_t ParseLeaf(const Page& page);
  // The cells of a row are stride() after those of the one before.
  const Cell* Row(std::size_t row) const { return cells_.data() + row * stride_; }
  std::size_t stride() const { return stride_; }
  // True if the leaf's values may take much more room than the leaf.
  bool has_large_values() const { return has_large_values_; }

 private:
  struct Step {
    std::uint32_t skipped_bytes;  // Before the field.
    std::uint32_t fixed_bytes;
    std::uint32_t cell;
    bool is_nullable;
    bool may_be_long;
  };

  // Of the records that were written under one form of the table.
  struct Layout {
    std::vector<Step> steps;
    std::uint32_t last_skipped_bytes = 0;
    std::size_t null_bytes = 0;
    std::vector<std::pair<std::uint32_t, Cell>> defaults;
    std::vector<ByteBuffer> default_bytes;  // With their slack.
    bool has_large_default = false;
  };

  Layout MakeLayout(int version, std::size_t field_count) const;
  const Layout& MarkedLayout(const Page& page, std::size_t origin, std::size_t& header_start);
  std::size_t ReadFields(const Page& page, std::size_t origin, std::size_t header_start,
                         const Layout& layout, Cell* row);

  const IndexShape& shape_;
  std::size_t stride_;                  // One more than wanted: the last cell takes all others.
  std::vector<std::uint32_t> cell_of_;  // By field.
  std::size_t first_version_fields_ = 0;
  Layout unmarked_;
  std::vector<std::optional<Layout>> by_version_;
  std::vector<std::optional<Layout>> by_field_count_;
  std::vector<Cell> cells_;
  bool has_large_values_ = false;
};

}  // namespace forage::innodb
