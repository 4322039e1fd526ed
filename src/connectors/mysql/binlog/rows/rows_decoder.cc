#include "connectors/mysql/binlog/rows/rows_decoder.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/binlog/rows/json_diff.h"

namespace forage::binlog {

RowsDecoder::RowsDecoder(const TableMap& map, const TableDefinition& definition,
                         const LoggedTable& table, std::optional<std::string> shard_name,
                         const ZoneSource& zone)
    : map_(map),
      table_(table),
      shard_name_(std::move(shard_name)),
      fields_(table.columns.size() - (shard_name_ ? 1 : 0)),
      first_(map.columns.size()),
      second_(map.columns.size()) {
  const std::size_t first_cell = map.Match(definition);
  const auto is_in_key = [&](const std::string& name) {
    return std::ranges::count(table.key, name) > 0;
  };
  const bool has_counter =
      std::ranges::any_of(definition.columns, [&](const ColumnDefinition& column) {
        return column.is_auto_increment && is_in_key(column.name);
      });
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const std::string& name = table.columns[i].name;
    const auto index = definition.Find(name);
    if (!index) continue;
    fields_[i].name = table.name + '.' + name;
    fields_[i].cell = first_cell + *index;
    fields_[i].decoder.emplace(definition.columns[*index], map.columns[fields_[i].cell], zone);
    fields_[i].identifies_row = table.key.empty() || is_in_key(name);
    if (is_in_key(name) && !has_counter) fields_[i].decoder->RefuseRepeatedTimes();
  }
}

void RowsDecoder::Decode(const RowsEvent& event, PendingChanges& out) {
  const RowKind first_kind = event.kind == RowsEvent::Kind::kInsert   ? RowKind::kInsert
                             : event.kind == RowsEvent::Kind::kDelete ? RowKind::kDelete
                                                                      : RowKind::kUpdateBefore;
  for (RowImages images(map_, event); !images.AtEnd();) {
    images.ReadFirst(first_.data());
    AppendRow(first_kind, first_.data(), out);
    if (first_kind != RowKind::kUpdateBefore) continue;
    images.ReadSecond(second_.data());
    AppendRow(RowKind::kUpdateAfter, second_.data(), out);
  }
}

void RowsDecoder::AppendRow(RowKind kind, const Cell* cells, PendingChanges& out) {
  ColumnBuilder* columns = out.columns();
  const std::size_t count = fields_.size();
  std::size_t i = 0;
  try {
    for (; i < count; ++i) {
      Field& field = fields_[i];
      const Cell& cell = cells[field.cell];
      if (!field.decoder || cell.state == Cell::State::kNull) {
        columns[i].AppendNull();
      } else if (cell.state == Cell::State::kValue) [[likely]] {
        field.decoder->Append(cell.bytes, columns[i]);
      } else {
        AppendUnusual(kind, i, cell, out);
      }
    }
  } catch (const Error& error) {
    throw error.At("column " + Printable(table_.columns[i].name));
  }
  if (shard_name_) columns[count].AppendBytes(*shard_name_);
  out.EndRow(kind);
}

// A column that the log leaves out of the row, or of which it has only the changes.
void RowsDecoder::AppendUnusual(RowKind kind, std::size_t column, const Cell& cell,
                                PendingChanges& out) {
  Field& field = fields_[column];
  ColumnBuilder& builder = out.columns()[column];
  const Cell& before = first_[field.cell];
  if (kind == RowKind::kInsert) return field.decoder->AppendDefault(builder);
  if (cell.state == Cell::State::kJsonDiff && before.state == Cell::State::kValue) {
    AppendPatchedJson(before.bytes, cell.bytes, builder.bytes());
    return builder.EndValue();
  }
  if (before.state == Cell::State::kValue) return field.decoder->Append(before.bytes, builder);
  if (cell.state == Cell::State::kAbsent) {
    if (before.state == Cell::State::kNull) return builder.AppendNull();
    if (!field.identifies_row) return out.AppendAbsent(column);
  }
  throw Error({.cause = "the log lacks an old value, as binlog_row_image is not FULL"});
}

void RowsDecoder::CountZeroDates(std::map<std::string, std::int64_t>& counts) {
  for (Field& field : fields_) {
    const std::int64_t all = field.decoder ? field.decoder->zero_dates() : 0;
    if (all == field.counted_zero_dates) continue;
    counts[field.name] += all - std::exchange(field.counted_zero_dates, all);
  }
}

std::int64_t CountRows(const TableMap& map, const RowsEvent& event) {
  std::vector<Cell> cells(map.columns.size());
  std::int64_t count = 0;
  for (RowImages images(map, event); !images.AtEnd(); ++count) images.ReadFirst(cells.data());
  return count;
}

bool ChangesColumns(const TableMap& map, const RowsEvent& event,
                    const std::vector<std::size_t>& places, std::size_t first_place) {
  static thread_local std::vector<Cell> cells;
  const std::size_t count = map.columns.size();
  cells.resize(2 * count);
  const auto is_changed = [&](std::size_t place) {
    if (first_place + place >= count) return true;
    const Cell& before = cells[first_place + place];
    const Cell& after = cells[count + first_place + place];
    return after.state != Cell::State::kAbsent &&
           (after.state != before.state || after.bytes != before.bytes);
  };
  for (RowImages images(map, event); !images.AtEnd();) {
    images.ReadFirst(cells.data());
    images.ReadSecond(&cells[count]);
    if (std::ranges::any_of(places, is_changed)) return true;
  }
  return false;
}

}  // namespace forage::binlog
