#include "connectors/mysql/write/row_block.h"

#include <fmt/format.h>

#include <charconv>
#include <utility>

#include "base/text.h"
#include "connectors/mysql/write/cell.h"
#include "types/value_format.h"
#include "types/value_text.h"

namespace forage::mysql {
namespace {

std::string_view TextOfValue(const ColumnView& source, std::int64_t row, const TargetColumn& target,
                             ByteBuffer& text) {
  constexpr std::size_t kNumberMaxBytes = 512;  // Of any double with no exponent.
  if (source.type().IsText() || source.kind() == TypeKind::kBinary) return source.Bytes(row);
  if (source.kind() == TypeKind::kBoolean && target.HoldsNumbers()) {
    return source.Boolean(row) ? "1" : "0";
  }
  text.Truncate(0);
  char* const room = text.Room(kNumberMaxBytes);
  if (source.type().IsNested()) {
    AppendJsonValue(source, row, text);
  } else if (source.type().IsFloating() && target.kind == StoredKind::kInteger) {
    const double value =
        source.kind() == TypeKind::kFloat ? source.Value<float>(row) : source.Value<double>(row);
    text.Keep(std::to_chars(room, room + kNumberMaxBytes, value, std::chars_format::fixed).ptr);
  } else {
    text.Keep(WriteScalar(source, row, room));
  }
  return text.view();
}

}  // namespace

void RowBlock::Reset(std::size_t columns, std::int64_t first_row) {
  columns_ = columns;
  first_row_ = first_row;
  bytes_.Truncate(0);
  bytes_.Room(0);  // An empty value needs an address too.
  bounds_.assign(1, 0);
  is_null_.clear();
  json_decimals_.clear();
  json_decimal_bytes_ = 0;
  lines_.Truncate(0);
}

void RowBlock::EndCell(bool is_null) {
  bounds_.push_back(bytes_.size());
  is_null_.push_back(is_null ? 1 : 0);
}

void RowBlock::AddJsonDecimals(std::string arguments) {
  json_decimal_bytes_ += arguments.size();
  json_decimals_[rows()][is_null_.size() % columns_] = std::move(arguments);
}

std::optional<std::string_view> RowBlock::CellAt(std::size_t row, std::size_t column) const {
  const std::size_t cell = row * columns_ + column;
  if (is_null_[cell] != 0) return std::nullopt;
  return bytes_.view().substr(bounds_[cell], bounds_[cell + 1] - bounds_[cell]);
}

std::size_t RowBlock::WireBytes(std::size_t row, std::size_t count) const {
  constexpr std::size_t kCellOverheadBytes = 12;
  return bounds_[(row + count) * columns_] - bounds_[row * columns_] +
         count * columns_ * kCellOverheadBytes;
}

void RowBlock::RenderLines() {
  char* end = lines_.Room(2 * bytes_.size() + 3 * is_null_.size());
  for (std::size_t row = 0, count = rows(); row < count; ++row) {
    for (std::size_t column = 0; column < columns_; ++column) {
      const auto cell = CellAt(row, column);
      if (!cell) end = std::ranges::copy(std::string_view("\\N"), end).out;
      for (const char byte : cell.value_or("")) {
        if (byte == '\\' || byte == '\t' || byte == '\n') [[unlikely]] {
          *end++ = '\\';
        }
        *end++ = byte;
      }
      *end++ = column + 1 < columns_ ? '\t' : '\n';
    }
  }
  lines_.Keep(end);
}

RowChecker::RowChecker(Connection& connection, const WritePlan& plan) : plan_(plan) {
  for (const TargetColumn& column : plan.columns) {
    repertoires_.push_back(
        column.HoldsText() && column.charset != "utf8mb4"
            ? &by_charset_.try_emplace(column.charset, connection, column.charset).first->second
            : nullptr);
  }
}

void RowChecker::Add(std::span<const ColumnView> source, std::int64_t row, RowBlock& block) {
  std::size_t i = 0;
  try {
    for (; i < plan_.columns.size(); ++i) {
      const TargetColumn& column = plan_.columns[i];
      const ColumnView& values = source[plan_.source_columns[i]];
      const bool is_null = values.IsNull(row);
      if (is_null && !column.is_nullable) {
        throw Error({.cause = "the value is NULL, but the column is NOT NULL",
                     .fix = column.is_required
                                ? "allow NULL in MySQL, or give a value with nvl() in --query"
                                : "give a value with nvl() in --query, or leave the column out "
                                  "with --columns to have MySQL fill it"});
      }
      if (!is_null) {
        AppendCell(TextOfValue(values, row, column, text_), column, repertoires_[i], block.bytes(),
                   &json_decimals_);
        if (!json_decimals_.empty()) [[unlikely]] {
          block.AddJsonDecimals(std::exchange(json_decimals_, {}));
        }
      }
      block.EndCell(is_null);
    }
  } catch (const Error& error) {
    error.ThrowAt(RowPlace(block.first_row() + static_cast<std::int64_t>(block.rows()),
                           plan_.columns[i].name));
  }
}

}  // namespace forage::mysql
