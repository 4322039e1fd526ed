#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/hbase/cells/mapping.h"
#include "connectors/hbase/cells/value_encoder.h"
#include "connectors/hbase/hfile/hfile.h"

namespace forage::hbase {

inline constexpr std::size_t kRowBytesMax = 256 << 20;

// Turns a table's rows into HBase's cells, by way of a packed form that is a fraction of their size
// and is what gets sorted. One per thread, except for Unpack(). Its errors name the column.
class RowPacker {
 public:
  // A NULL gets a delete marker with `deletes_nulls`, and otherwise no cell. A row of only markers
  // counts as having no cell, unless `deletes_rows`.
  RowPacker(const ColumnMapping& mapping, std::int64_t timestamp, bool deletes_nulls,
            bool deletes_rows = true);

  // Both results are valid until the next call of the same function.
  std::string_view Key(std::span<const ColumnView> columns, std::int64_t row);
  // Empty for a row that has no cell.
  std::string_view Pack(std::span<const ColumnView> columns, std::int64_t row);

  // Calls take(the index of the cell's family, the cell) for each cell, in HBase's order.
  void Unpack(std::string_view key, std::string_view packed, const auto& take) const {
    Cell cell{.row = key, .timestamp = timestamp_};
    const char* at = packed.data();
    if (timestamp_column_) cell.timestamp = static_cast<std::int64_t>(TakeNumber(at));
    for (std::size_t index = 0; index < families_.size(); ++index) {
      const FamilyPlan& family = families_[index];
      const std::size_t count = family.is_fixed ? family.columns.size() : TakeNumber(at);
      for (std::size_t i = 0; i < count; ++i) {
        cell.qualifier = family.is_fixed
                             ? std::string_view(mapping_.columns[family.columns[i]].qualifier)
                             : TakeBytes(at, TakeNumber(at));
        const std::uint64_t tag = TakeNumber(at);
        if (tag == kNoCell) continue;
        cell.type = tag == kDeletedCell ? CellType::kDeleteColumn : CellType::kPut;
        cell.value = TakeBytes(at, tag == kDeletedCell ? 0 : tag - kFirstSizeTag);
        take(index, cell);
      }
    }
  }

 private:
  // A packed cell starts with one of these, or with its value's size above them.
  static constexpr std::uint64_t kNoCell = 0;
  static constexpr std::uint64_t kDeletedCell = 1;
  static constexpr std::uint64_t kFirstSizeTag = 2;

  struct FamilyPlan {
    std::vector<std::size_t> columns;  // In their qualifiers' order.
    bool is_fixed = true;              // Every row has these qualifiers, so none is packed.
  };
  struct LooseCell {
    std::string qualifier;
    std::optional<std::string> value;
    std::size_t column;
  };

  static std::uint64_t TakeNumber(const char*& at) {
    std::uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*at++);
      number |= static_cast<std::uint64_t>(byte & 0x7F) << shift;
      if (byte < 0x80) return number;
    }
  }
  static std::string_view TakeBytes(const char*& at, std::size_t size) {
    return {std::exchange(at, at + size), size};
  }

  std::optional<std::string_view> ValueOf(std::span<const ColumnView> columns, std::int64_t row);
  void PackNumber(std::uint64_t number);
  void PackValue(std::optional<std::string_view> value);
  void PackTimestamp(const ColumnView& column, std::int64_t row);
  void PackLooseFamily(const FamilyPlan& family, std::span<const ColumnView> columns,
                       std::int64_t row);
  void CollectMap(const ColumnView& map, std::int64_t row);

  const ColumnMapping& mapping_;
  std::int64_t timestamp_;
  bool deletes_nulls_;
  bool deletes_rows_;
  std::optional<std::size_t> timestamp_column_;
  std::vector<FamilyPlan> families_;
  ValueEncoder keys_;
  ValueEncoder values_;
  ByteBuffer packed_;
  std::vector<LooseCell> loose_;
  std::size_t column_ = 0;  // The one being packed.
  bool has_cell_ = false;
};

}  // namespace forage::hbase
