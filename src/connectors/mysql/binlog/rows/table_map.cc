#include "connectors/mysql/binlog/rows/table_map.h"

#include <fmt/format.h>

#include <bit>

#include "base/text.h"
#include "connectors/mysql/innodb/packed_values.h"

namespace forage::binlog {
namespace {

constexpr std::uint16_t kHasGeneratedKey = 0x4;
constexpr std::size_t kMappedColumnsMax = 4096;

bool HasBit(std::string_view bits, std::size_t index) {
  return (bits[index / 8] >> (index % 8) & 1) != 0;
}

std::size_t CountBits(std::string_view bits, std::size_t count) {
  std::size_t set = 0;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    const unsigned mask = count >= 8 * (i + 1) ? 0xFF : (1U << count % 8) - 1;
    set += std::popcount(static_cast<std::uint8_t>(bits[i]) & mask);
  }
  return set;
}

std::string TakeMappedName(PacketCursor& in) {
  std::string name(in.TakeCounted());
  in.Take(1);
  return name;
}

// CHAR, ENUM and SET share a type. The first byte tells them apart, and has two bits of the length.
void ReadStringShape(PacketCursor& in, MappedColumn& column) {
  const std::uint32_t first = in.Take<std::uint8_t>();
  column.type = static_cast<ColumnType>(first | 0x30);
  column.length = (~first & 0x30) << 4 | in.Take<std::uint8_t>();
  if (column.type == ColumnType::kChar) {
    column.prefix_bytes = column.length > 255 ? 2 : 1;
    return;
  }
  const bool has_members = column.type == ColumnType::kEnum || column.type == ColumnType::kSet;
  if (!has_members || column.length > 8) FailMalformed();
  column.fixed_bytes = column.length;
}

std::uint32_t FixedBytes(PacketCursor& in, MappedColumn& column) {
  const auto with_fraction = [&](std::uint32_t whole_bytes) {
    column.length = in.Take<std::uint8_t>();
    return whole_bytes + (column.length + 1) / 2;
  };
  switch (column.type) {
    case ColumnType::kFloat:
    case ColumnType::kDouble:
      in.Take(1);
      return column.type == ColumnType::kFloat ? 4 : 8;
    case ColumnType::kYear:
      return 1;
    case ColumnType::kDate:
    case ColumnType::kOldTime:
      return 3;
    case ColumnType::kOldTimestamp:
      return 4;
    case ColumnType::kOldDateTime:
      return 8;
    case ColumnType::kTime:
      return with_fraction(3);
    case ColumnType::kTimestamp:
      return with_fraction(4);
    case ColumnType::kDateTime:
      return with_fraction(5);
    case ColumnType::kBit:
      column.length = in.Take<std::uint8_t>();
      column.length += 8 * in.Take<std::uint8_t>();
      return (column.length + 7) / 8;
    case ColumnType::kDecimal: {
      const innodb::DecimalShape shape{in.Take<std::uint8_t>(), in.Take<std::uint8_t>()};
      if (!shape.IsValid()) FailMalformed();
      column.length = shape.precision;
      column.scale = shape.scale;
      return shape.Bytes();
    }
    default:
      if (IntegerBytes(column.type) != 0) return IntegerBytes(column.type);
      throw Error({.cause = fmt::format("it has a column of type number {}, which forage cannot "
                                        "read from the log",
                                        static_cast<int>(column.type))});
  }
}

void ReadShape(PacketCursor& in, MappedColumn& column) {
  switch (column.type) {
    case ColumnType::kChar:
      return ReadStringShape(in, column);
    case ColumnType::kVarchar:
      column.length = in.Take<std::uint16_t>();
      column.prefix_bytes = column.length > 255 ? 2 : 1;
      return;
    case ColumnType::kBlob:
    case ColumnType::kJson:
    case ColumnType::kGeometry:
    case ColumnType::kVector:
      column.length = column.prefix_bytes = in.Take<std::uint8_t>();
      if (column.length < 1 || column.length > 4) FailMalformed();
      return;
    default:
      column.fixed_bytes = FixedBytes(in, column);
  }
}

// A bit for each number, the highest first. Servers disagree on whether a YEAR is one.
void ReadSigns(std::string_view bits, std::vector<MappedColumn>& columns) {
  std::size_t count = 0;
  for (MappedColumn& column : columns) {
    if (column.type == ColumnType::kYear || count == 8 * bits.size()) return;
    if (IntegerBytes(column.type) != 0 || column.type == ColumnType::kDecimal ||
        column.type == ColumnType::kFloat || column.type == ColumnType::kDouble) {
      column.is_unsigned = HasBit(bits, count++ ^ 7);
    }
  }
}

bool HasSameType(const MappedColumn& mapped, const ColumnDefinition& defined) {
  const auto is_bytes = [&](std::uint32_t size) {
    return mapped.type == ColumnType::kChar && mapped.length == size;
  };
  const auto is_moment = [&](ColumnType old_form) {
    return (mapped.type == defined.type || mapped.type == old_form) &&
           mapped.length == defined.length;
  };
  switch (defined.type) {
    case ColumnType::kUuid:
    case ColumnType::kInet6:
      return is_bytes(16);
    case ColumnType::kInet4:
      return is_bytes(4);
    case ColumnType::kTime:
      return is_moment(ColumnType::kOldTime);
    case ColumnType::kTimestamp:
      return is_moment(ColumnType::kOldTimestamp);
    case ColumnType::kDateTime:
      return is_moment(ColumnType::kOldDateTime);
    case ColumnType::kChar:
    case ColumnType::kVarchar:
      return mapped.type == defined.type && mapped.length == defined.BytesMax();
    case ColumnType::kBlob:
    case ColumnType::kBit:
    case ColumnType::kDecimal:
      return mapped.type == defined.type && mapped.length == defined.length &&
             mapped.scale == defined.scale;
    default:
      return mapped.type == defined.type;
  }
}

bool IsSameColumn(const MappedColumn& mapped, const ColumnDefinition& defined) {
  return HasSameType(mapped, defined) &&
         (!mapped.is_nullable || defined.is_nullable || defined.is_generated) &&
         mapped.is_unsigned.value_or(defined.is_unsigned) == defined.is_unsigned &&
         (mapped.name.empty() || IsSameColumnName(mapped.name, defined.name));
}

}  // namespace

TableMap::TableMap(std::string_view body) {
  constexpr int kSignsField = 1;
  constexpr int kNamesField = 4;
  PacketCursor in(body);
  has_generated_key = (in.Take<std::uint64_t>() >> 48 & kHasGeneratedKey) != 0;
  TakeMappedName(in);
  TakeMappedName(in);
  const std::string_view types = in.TakeCounted();
  if (types.empty() || types.size() > kMappedColumnsMax) FailMalformed();
  PacketCursor shapes(in.TakeCounted());
  const std::string_view nullable = in.Take((types.size() + 7) / 8);
  for (std::size_t i = 0; i < types.size(); ++i) {
    columns.push_back({.type = static_cast<ColumnType>(static_cast<std::uint8_t>(types[i])),
                       .is_nullable = HasBit(nullable, i)});
    ReadShape(shapes, columns.back());
  }
  while (!in.AtEnd()) {
    const int field = in.Take<std::uint8_t>();
    PacketCursor value(in.TakeCounted());
    if (field == kSignsField) ReadSigns(value.rest(), columns);
    for (std::size_t i = 0; field == kNamesField && i < columns.size() && !value.AtEnd(); ++i)
      columns[i].name = value.TakeCounted();
  }
}

TableName TableMap::NameIn(std::string_view body) {
  PacketCursor in(body);
  in.Take(8);
  return {TakeMappedName(in), TakeMappedName(in)};
}

std::size_t TableMap::HiddenColumnsBefore(const std::string& first_column) const {
  return has_generated_key && first_column != "my_row_id" ? 1 : 0;
}

std::size_t TableMap::Match(const TableDefinition& definition) const {
  const std::vector<ColumnDefinition>& defined = definition.columns;
  const std::size_t first = HiddenColumnsBefore(defined.empty() ? "" : defined[0].name);
  const std::size_t end = first + defined.size();
  // Aliyun's RDS gives a table with no key a hidden one.
  const bool has_row_id = definition.key.columns.empty() && columns.size() == end + 1 &&
                          columns.back().type == ColumnType::kBigInt && !columns.back().is_nullable;
  if (columns.size() < end ||
      (columns.size() > end && !has_row_id && !definition.may_log_more_columns)) {
    throw Error({.cause = fmt::format("the log shows it with {}, not {}",
                                      Counted(std::ssize(columns), "column"), defined.size())});
  }
  for (std::size_t i = 0; i < defined.size(); ++i) {
    if (IsSameColumn(columns[first + i], defined[i])) continue;
    throw Error(
        {.cause = "the log shows its column " + Quoted(defined[i].name) + " in another form"});
  }
  return first;
}

RowImages::RowImages(const TableMap& map, const RowsEvent& event)
    : map_(map), event_(event), in_(event.rows) {
  if (event.column_count != map.columns.size()) FailMalformed();
  first_count_ = CountBits(event.first_columns, event.column_count);
  second_count_ = CountBits(event.second_columns, event.column_count);
  if (first_count_ + second_count_ == 0) throw Error({.cause = "the log has rows with no values"});
}

void RowImages::Read(std::string_view present, std::size_t present_count, Cell* cells) {
  PacketCursor in = in_;
  const std::string_view nulls = in.Take((present_count + 7) / 8);
  const std::size_t count = map_.columns.size();
  const MappedColumn* columns = map_.columns.data();
  for (std::size_t i = 0, read = 0; i < count; ++i) {
    if (present_count != count && !HasBit(present, i)) {
      cells[i] = {};
    } else if (HasBit(nulls, read++)) {
      cells[i] = {{}, Cell::State::kNull};
    } else {
      const std::uint32_t prefix = columns[i].prefix_bytes;
      const std::size_t size = prefix == 0   ? columns[i].fixed_bytes
                               : prefix == 1 ? in.Take<std::uint8_t>()
                               : prefix == 2 ? in.Take<std::uint16_t>()
                                             : LittleEndian(in.Take(prefix));
      cells[i] = {in.Take(size), Cell::State::kValue};
    }
  }
  in_ = in;
}

// It may start with a bit for each JSON column, which is set if only the changes are logged.
void RowImages::ReadSecond(Cell* cells) {
  if (!event_.may_have_json_diffs || (in_.TakeCount() & 1) == 0)
    return Read(event_.second_columns, second_count_, cells);
  const std::size_t json_count =
      std::ranges::count(map_.columns, ColumnType::kJson, &MappedColumn::type);
  const std::string_view diffs = in_.Take((json_count + 7) / 8);
  Read(event_.second_columns, second_count_, cells);
  for (std::size_t i = 0, json = 0; i < map_.columns.size(); ++i) {
    if (map_.columns[i].type != ColumnType::kJson || !HasBit(diffs, json++)) continue;
    if (cells[i].state == Cell::State::kValue) cells[i].state = Cell::State::kJsonDiff;
  }
}

}  // namespace forage::binlog
