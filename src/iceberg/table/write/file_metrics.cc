#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>
#include <utf8proc.h>

#include <array>

#include "base/text.h"
#include "iceberg/table/write/parquet_file.h"

namespace forage::iceberg {
namespace {

constexpr std::size_t kUncut = SIZE_MAX;

// What the table wants recorded of one column.
struct MetricsMode {
  bool has_counts = true;
  std::size_t bound_length = 16;  // 0 for no bounds.
};

std::optional<MetricsMode> ParseMetricsMode(std::string_view text) {
  const std::string mode = ToLower(text);
  if (mode == "full") return MetricsMode{true, kUncut};
  if (mode == "none" || mode == "counts") return MetricsMode{mode == "counts", 0};
  constexpr std::string_view kTruncate = "truncate(";
  if (!mode.starts_with(kTruncate) || !mode.ends_with(')')) return std::nullopt;
  const std::int64_t length =
      ParseInteger(mode.substr(kTruncate.size(), mode.size() - kTruncate.size() - 1)).value_or(0);
  if (length <= 0) return std::nullopt;
  return MetricsMode{true, static_cast<std::size_t>(length)};
}

MetricsMode ModeOf(const Field& field, std::size_t position, const Properties& properties) {
  // Readers pair a delete file with its data by these bounds.
  if (field.id == kDeletePathFieldId || field.id == kDeletePositionFieldId) return {true, kUncut};
  auto given = FindProperty(properties, "write.metadata.metrics.column." + field.name);
  if (!given) given = FindProperty(properties, "write.metadata.metrics.default");
  // As in Java, the first 100 columns have metrics, so that a wide table's manifests stay small.
  return ParseMetricsMode(given.value_or(position < 100 ? "truncate(16)" : "none"))
      .value_or(MetricsMode());
}

// Parquet's plain encoding is Iceberg's too, but for decimals that are stored as integers.
Value StatisticValue(const std::string& bytes, const parquet::ColumnDescriptor& stored,
                     const Type& type) {
  const bool is_integer = stored.physical_type() == parquet::Type::INT32 ||
                          stored.physical_type() == parquet::Type::INT64;
  if (type.kind == Kind::kDecimal && is_integer)
    return Int128{std::get<std::int64_t>(DecodeValue(bytes, {Kind::kLong}))};
  return DecodeValue(bytes, type);
}

std::string CutBound(const std::string& bytes, const Type& type, std::size_t length) {
  if (type.kind == Kind::kString) return std::string(FirstCharacters(bytes, length));
  return type.kind == Kind::kBinary ? bytes.substr(0, length) : bytes;
}

// The least text that is above all that start with `text`. Nothing if there is none.
std::optional<std::string> RaisedText(std::string text) {
  while (!text.empty()) {
    const std::size_t start = FirstCharacters(text, CountCharacters(text) - 1).size();
    utf8proc_int32_t last = 0;
    utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[start]),
                     static_cast<utf8proc_ssize_t>(text.size() - start), &last);
    text.resize(start);
    const utf8proc_int32_t next = last == 0xD7FF ? 0xE000 : last + 1;  // Past the surrogates.
    if (last < 0 || !utf8proc_codepoint_valid(next)) continue;
    std::array<utf8proc_uint8_t, 4> encoded{};
    return text.append(encoded.begin(),
                       encoded.begin() + utf8proc_encode_char(next, encoded.data()));
  }
  return std::nullopt;
}

std::optional<std::string> UpperBound(const std::string& bytes, const Type& type,
                                      std::size_t length) {
  std::string cut = CutBound(bytes, type, length);
  if (cut.size() == bytes.size()) return cut;
  if (type.kind == Kind::kString) return RaisedText(std::move(cut));
  cut.resize(cut.find_last_not_of('\xFF') + 1);
  if (cut.empty()) return std::nullopt;
  cut.back() = static_cast<char>(static_cast<std::uint8_t>(cut.back()) + 1);
  return cut;
}

ColumnMetrics MetricsOfColumn(const parquet::FileMetaData& footer, int column, const Field& field,
                              std::size_t bound_length) {
  const parquet::ColumnDescriptor& stored = *footer.schema()->Column(column);
  std::int64_t size_bytes = 0;
  std::int64_t nulls = 0;
  bool knows_nulls = true;
  bool knows_range = bound_length > 0;
  Value lower;
  Value upper;
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    const auto chunk = footer.RowGroup(group)->ColumnChunk(column);
    const auto statistics = chunk->statistics();
    size_bytes += chunk->total_compressed_size();
    const bool has_null_count = statistics && statistics->HasNullCount();
    knows_nulls &= has_null_count;
    if (has_null_count) nulls += statistics->null_count();
    if (has_null_count && statistics->null_count() == chunk->num_values()) continue;
    knows_range &= statistics && statistics->HasMinMax();
    if (!knows_range) continue;
    Value least = StatisticValue(statistics->EncodeMin(), stored, field.type);
    Value greatest = StatisticValue(statistics->EncodeMax(), stored, field.type);
    if (IsNull(lower) || std::is_lt(Compare(least, lower))) lower = std::move(least);
    if (std::is_gt(Compare(greatest, upper))) upper = std::move(greatest);
  }
  ColumnMetrics metrics{field.id, size_bytes, footer.num_rows()};
  if (knows_nulls) metrics.null_count = nulls;
  if (!knows_range || IsNull(lower)) return metrics;
  metrics.lower_bound = CutBound(EncodeValue(lower, field.type), field.type, bound_length);
  metrics.upper_bound = UpperBound(EncodeValue(upper, field.type), field.type, bound_length);
  return metrics;
}

}  // namespace

bool IsMetricsMode(std::string_view text) { return ParseMetricsMode(text).has_value(); }

std::vector<ColumnMetrics> MetricsOfFooter(const parquet::FileMetaData& footer,
                                           const TableSchema& schema,
                                           const Properties& table_properties) {
  std::vector<ColumnMetrics> metrics;
  for (int column = 0; column < footer.num_columns(); ++column) {
    const parquet::schema::Node& node = *footer.schema()->Column(column)->schema_node();
    if (&node != footer.schema()->GetColumnRoot(column) || node.is_repeated()) continue;
    // A file from before its table was converted has only names.
    const auto position =
        node.field_id() >= 0 ? schema.PositionOf(node.field_id()) : schema.PositionOf(node.name());
    if (!position) continue;
    const Field& field = schema.fields[*position];
    const MetricsMode mode = ModeOf(field, *position, table_properties);
    if (mode.has_counts)
      metrics.push_back(MetricsOfColumn(footer, column, field, mode.bound_length));
  }
  return metrics;
}

}  // namespace forage::iceberg
