#include "connectors/hbase/cells/row_decoder.h"

#include <algorithm>

#include "connectors/hbase/cells/value_encoder.h"
#include "formats/read/map_keys.h"
#include "formats/text/delimited_values.h"
#include "types/column_builder.h"
#include "types/value_parse.h"

namespace forage::hbase {
namespace {

Schema WantedSchema(const Schema& schema, const std::vector<std::size_t>& wanted) {
  Schema columns;
  for (const std::size_t index : wanted) columns.push_back(schema[index]);
  return columns;
}

// Hive reads the first bytes of a longer value, and so gives a wrong number where this gives NULL.
bool AppendFromBigEndian(std::string_view bytes, ColumnBuilder& column) {
  const TypeKind kind = column.type().kind;
  if (kind == TypeKind::kBinary) {
    column.AppendBytes(bytes);
    return true;
  }
  if (bytes.size() != (kind == TypeKind::kBoolean ? 1 : FixedWidthOf(kind))) return false;
  std::uint64_t bits = 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<std::uint8_t>(byte);
  if (kind == TypeKind::kBoolean) {
    column.AppendBoolean(bits != 0);
  } else if (bytes.size() == 1) {
    column.Append<std::uint8_t>(bits);
  } else if (bytes.size() == 2) {
    column.Append<std::uint16_t>(bits);
  } else if (bytes.size() == 4) {
    column.Append<std::uint32_t>(bits);
  } else {
    column.Append(bits);
  }
  return true;
}

}  // namespace

class RowDecoder::State {
 public:
  State(ColumnMapping mapping, std::vector<std::size_t> wanted, std::atomic<bool>* met_invalid_text)
      : mapping_(std::move(mapping)),
        wanted_(std::move(wanted)),
        builder_(WantedSchema(mapping_.schema, wanted_)),
        text_({.layout = std::make_shared<FileLayout>(
                   FileLayout{.properties = mapping_.properties, .timezone = "UTC"}),
               .met_invalid_text = met_invalid_text}),
        repair_(met_invalid_text) {
    for (const std::size_t index : wanted_) text_.CheckNesting(mapping_.schema[index]);
  }

  void Append(std::string_view key, std::span<const CellView> cells) {
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      const MappedColumn& mapped = mapping_.columns[wanted_[i]];
      ColumnBuilder& column = builder_.columns()[i];
      if (mapped.role == ColumnRole::kKey) {
        AppendValue(key, mapped.is_binary, kCellLevel, column);
      } else if (mapped.role == ColumnRole::kTimestamp) {
        AppendNewestTime(cells, column);
      } else if (const auto rest = CellsFrom(cells, mapped); mapped.role == ColumnRole::kFamily) {
        AppendFamily(rest, mapped, column);
      } else if (!rest.empty() && PlaceOf(rest[0]) == PlaceOf(mapped)) {
        AppendValue(rest[0].value, mapped.is_binary, kCellLevel, column);
      } else {
        column.AppendNull();
      }
    }
    ++rows_;
  }

  Batch Finish() { return builder_.Finish(std::exchange(rows_, 0)); }

 private:
  using Place = std::pair<std::string_view, std::string_view>;
  static Place PlaceOf(const auto& cell) { return {cell.family, cell.qualifier}; }

  static std::span<const CellView> CellsFrom(std::span<const CellView> cells,
                                             const MappedColumn& mapped) {
    return {std::ranges::lower_bound(cells, PlaceOf(mapped), {}, PlaceOf<CellView>), cells.end()};
  }

  // Only inside a nested value does \N stand for NULL.
  void AppendValue(std::string_view bytes, bool is_binary, std::size_t level,
                   ColumnBuilder& column) {
    if (is_binary) {
      if (!AppendFromBigEndian(bytes, column)) column.AppendNull();
    } else if (column.type().IsText() && (!text_.layout().escape || bytes.empty())) {
      if (!AppendParsed(repair_.AsUtf8(bytes), column)) column.AppendNull();
    } else {
      text_.Append(bytes, column, level);
    }
  }

  // False, with nothing appended, where the qualifier is no value of the keys' type.
  bool AppendMapKey(std::string_view bytes, bool is_binary, ColumnBuilder& keys) {
    if (is_binary) return AppendFromBigEndian(bytes, keys);
    const bool may_be_encoded = keys.type().IsText() || keys.type().kind == TypeKind::kBinary;
    if (!may_be_encoded || bytes == text_.layout().null_text) return AppendParsed(bytes, keys);
    text_.Append(bytes, keys);
    return true;
  }

  void AppendFamily(std::span<const CellView> cells, const MappedColumn& mapped,
                    ColumnBuilder& column) {
    ColumnBuilder& keys = column.children()[0];
    DistinctKeys distinct(keys);
    for (const CellView& cell : cells) {
      if (cell.family != mapped.family || !cell.qualifier.starts_with(mapped.qualifier)) break;
      const auto name = cell.qualifier.substr(mapped.hides_prefix ? mapped.qualifier.size() : 0);
      if (AppendMapKey(name, mapped.has_binary_qualifiers, keys) && distinct.KeepLast())
        AppendValue(cell.value, mapped.is_binary, kFamilyCellLevel, column.children()[1]);
    }
    column.EndValue();
  }

  static void AppendNewestTime(std::span<const CellView> cells, ColumnBuilder& column) {
    constexpr std::int64_t kYear10000Milliseconds = 253'402'300'800'000;
    if (cells.empty()) return column.AppendNull();
    const std::int64_t newest = std::ranges::max(cells, {}, &CellView::timestamp).timestamp;
    if (column.type().kind == TypeKind::kBigInt) return column.Append(newest);
    if (newest >= kYear10000Milliseconds) return column.AppendNull();
    column.Append(static_cast<Int128>(newest) * 1'000'000);
  }

  ColumnMapping mapping_;
  std::vector<std::size_t> wanted_;
  BatchBuilder builder_;
  DelimitedValues text_;
  TextRepair repair_;
  std::int64_t rows_ = 0;
};

RowDecoder::RowDecoder(const ColumnMapping& mapping, std::vector<std::size_t> wanted,
                       std::atomic<bool>* met_invalid_text)
    : state_(std::make_unique<State>(mapping, std::move(wanted), met_invalid_text)) {}

RowDecoder::~RowDecoder() = default;

void RowDecoder::Append(std::string_view key, std::span<const CellView> cells) {
  state_->Append(key, cells);
}

Batch RowDecoder::Finish() { return state_->Finish(); }

}  // namespace forage::hbase
