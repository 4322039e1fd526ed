#include "connectors/hbase/cells/row_packer.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "connectors/hbase/cells/split_keys.h"
#include "types/value_format.h"

namespace forage::hbase {

RowPacker::RowPacker(const ColumnMapping& mapping, std::int64_t timestamp, bool deletes_nulls,
                     bool deletes_rows)
    : mapping_(mapping),
      timestamp_(timestamp),
      deletes_nulls_(deletes_nulls),
      deletes_rows_(deletes_rows),
      families_(mapping.families.size()),
      keys_(mapping.properties),
      values_(mapping.properties) {
  for (std::size_t index = 0; index < mapping.columns.size(); ++index) {
    const MappedColumn& column = mapping.columns[index];
    if (column.role == ColumnRole::kTimestamp) timestamp_column_ = index;
    if (column.family.empty()) continue;
    FamilyPlan& family =
        families_[std::ranges::find(mapping.families, column.family) - mapping.families.begin()];
    family.columns.push_back(index);
    if (column.role == ColumnRole::kFamily) family.is_fixed = false;
  }
  const auto qualifier_of = [&](std::size_t index) -> std::string_view {
    return mapping.columns[index].qualifier;
  };
  for (FamilyPlan& family : families_) {
    std::ranges::sort(family.columns, {}, qualifier_of);
    if (std::ranges::adjacent_find(family.columns, {}, qualifier_of) != family.columns.end())
      family.is_fixed = false;
  }
  constexpr const char* kPutTimestamp = "hbase.put.timestamp";
  if (const auto text = FindProperty(mapping.properties, kPutTimestamp)) {
    const std::optional<std::int64_t> given = ParseInteger(*text);
    if (!given) throw Error({kPutTimestamp, "it is " + Quoted(*text), "give milliseconds"});
    if (*given < 0) return;
    timestamp_ = *given;
    timestamp_column_.reset();
  }
}

std::string_view RowPacker::Key(std::span<const ColumnView> columns, std::int64_t row) {
  const std::size_t index = mapping_.key_column;
  try {
    const bool is_null = columns[index].IsNull(row);
    const std::string_view key =
        is_null ? "" : keys_.Encode(columns[index], row, mapping_.columns[index].is_binary);
    if (key.empty()) {
      throw Error({.cause = is_null ? "the row key is NULL" : "the row key is empty",
                   .fix = "leave such rows out, or choose a key that every row has"});
    }
    if (key.size() <= kRowKeyBytesMax) return key;
    throw Error(
        {.cause = fmt::format("the row key {} has {}, and HBase allows {}", Quoted(key),
                              Counted(std::ssize(key), "byte"), WithThousands(kRowKeyBytesMax)),
         .fix = "choose a shorter key, such as its md5()"});
  } catch (const Error& error) {
    error.ThrowAt("column " + mapping_.schema[index].name);
  }
}

std::string_view RowPacker::Pack(std::span<const ColumnView> columns, std::int64_t row) {
  packed_.Truncate(0);
  has_cell_ = false;
  try {
    if (timestamp_column_) PackTimestamp(columns[column_ = *timestamp_column_], row);
    for (const FamilyPlan& family : families_) {
      if (!family.is_fixed) {
        PackLooseFamily(family, columns, row);
        continue;
      }
      for (const std::size_t index : family.columns) {
        column_ = index;
        PackValue(ValueOf(columns, row));
      }
    }
  } catch (const Error& error) {
    error.ThrowAt("column " + mapping_.schema[column_].name);
  }
  if (packed_.size() > kRowBytesMax) {
    throw Error({.cause = fmt::format("the row has {}, and the limit is {}",
                                      HumanBytes(packed_.size()), HumanBytes(kRowBytesMax)),
                 .fix = "spread its values over several rows"});
  }
  return has_cell_ ? packed_.view() : "";
}

std::optional<std::string_view> RowPacker::ValueOf(std::span<const ColumnView> columns,
                                                   std::int64_t row) {
  if (columns[column_].IsNull(row)) return std::nullopt;
  return values_.Encode(columns[column_], row, mapping_.columns[column_].is_binary);
}

void RowPacker::PackNumber(std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) packed_.AppendValue<std::uint8_t>(number | 0x80);
  packed_.AppendValue<std::uint8_t>(number);
}

void RowPacker::PackValue(std::optional<std::string_view> value) {
  has_cell_ = has_cell_ || value || (deletes_nulls_ && deletes_rows_);
  if (!value) return PackNumber(deletes_nulls_ ? kDeletedCell : kNoCell);
  PackNumber(kFirstSizeTag + value->size());
  packed_.Append(*value);
}

void RowPacker::PackTimestamp(const ColumnView& column, std::int64_t row) {
  if (column.IsNull(row)) return PackNumber(timestamp_);
  constexpr int kNanosPerMillisecond = 1'000'000;
  const bool is_number = column.kind() == TypeKind::kBigInt;
  const Int128 nanos = is_number ? Int128{column.Value<std::int64_t>(row)} * kNanosPerMillisecond
                                 : column.Value<Int128>(row);
  const Int128 milliseconds = nanos / kNanosPerMillisecond;
  // HBase takes the greatest number for "now".
  if (nanos < 0 || nanos % kNanosPerMillisecond != 0 ||
      milliseconds == std::numeric_limits<std::int64_t>::max()) {
    throw Error({.cause = ScalarText(column, row) + " cannot be a cell's timestamp",
                 .fix = "give whole milliseconds since 1970"});
  }
  PackNumber(static_cast<std::uint64_t>(milliseconds));
}

void RowPacker::CollectMap(const ColumnView& map, std::int64_t row) {
  const MappedColumn& mapped = mapping_.columns[column_];
  const ColumnView& values = map.children()[1];
  for (std::int32_t item = map.Begin(row); item < map.End(row); ++item) {
    std::string qualifier = mapped.hides_prefix ? mapped.qualifier : "";
    qualifier += values_.Encode(map.children()[0], item, mapped.has_binary_qualifiers);
    if (!qualifier.starts_with(mapped.qualifier)) {
      throw Error({.cause = fmt::format("the key {} lacks the mapping's prefix {}",
                                        Quoted(qualifier), Quoted(mapped.qualifier)),
                   .fix = "map the whole family, as " + mapped.family + ':'});
    }
    if (values.IsNull(item)) continue;
    loose_.push_back({std::move(qualifier),
                      std::string(values_.Encode(values, item, mapped.is_binary, kFamilyCellLevel)),
                      column_});
  }
}

void RowPacker::PackLooseFamily(const FamilyPlan& family, std::span<const ColumnView> columns,
                                std::int64_t row) {
  loose_.clear();
  for (const std::size_t index : family.columns) {
    column_ = index;
    const MappedColumn& mapped = mapping_.columns[index];
    if (mapped.role == ColumnRole::kFamily) {
      if (!columns[index].IsNull(row)) CollectMap(columns[index], row);
    } else if (const auto value = ValueOf(columns, row); value || deletes_nulls_) {
      loose_.push_back({mapped.qualifier, std::optional<std::string>(value), index});
    }
  }
  std::ranges::sort(loose_, {}, &LooseCell::qualifier);
  const auto twins = std::ranges::unique(loose_, [&](const LooseCell& one, const LooseCell& other) {
    if (one.qualifier != other.qualifier) return false;
    if (one.value == other.value) return true;
    column_ = std::max(one.column, other.column);
    throw Error({.cause = fmt::format("column {} has another value for the same qualifier, {}",
                                      mapping_.schema[std::min(one.column, other.column)].name,
                                      Quoted(one.qualifier)),
                 .fix = "give each column a qualifier or a family of its own"});
  });
  loose_.erase(twins.begin(), twins.end());
  PackNumber(loose_.size());
  for (const LooseCell& cell : loose_) {
    PackNumber(cell.qualifier.size());
    packed_.Append(cell.qualifier);
    PackValue(cell.value);
  }
}

}  // namespace forage::hbase
