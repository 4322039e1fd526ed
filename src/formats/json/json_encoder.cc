#include "formats/json/json_encoder.h"

#include <cmath>
#include <string>
#include <vector>

#include "formats/json/json_layout.h"
#include "types/value_format.h"

namespace forage {
namespace {

// The keys within a type, spelled once.
struct JsonKeys {
  std::string lead;                // Of a struct's field: its key in quotes, and a colon.
  std::vector<JsonKeys> children;  // As the type's.
};

JsonKeys JsonKeysOf(const HiveType& type, const JsonLayout& layout) {
  JsonKeys keys;
  for (const HiveType& child : type.children) keys.children.push_back(JsonKeysOf(child, layout));
  for (std::size_t i = 0; i < type.field_names.size(); ++i) {
    ByteBuffer key;
    AppendJsonLiteral(layout.KeyOf(type.field_names[i]), key);
    keys.children[i].lead = std::string(key.view()) + ':';
  }
  return keys;
}

class JsonEncoder : public RowEncoder {
 public:
  // `type` is a struct of the columns if `writes_lines`, and otherwise that of the only column.
  JsonEncoder(const JsonLayout& layout, const HiveType& type, bool writes_lines)
      : keys_(JsonKeysOf(type, layout)),
        writes_nulls_(layout.writes_nulls),
        writes_lines_(writes_lines) {}

  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    if (!writes_lines_) return EncodeValue(keys_, columns[0], row, out);
    EncodeObject(keys_, columns, row, out);
    out.AppendValue('\n');
  }

 private:
  void EncodeValue(const JsonKeys& keys, const ColumnView& column, std::int64_t row,
                   ByteBuffer& out) const {
    if (column.IsNull(row)) return out.Append("null");
    if (column.kind() == TypeKind::kStruct) return EncodeObject(keys, column.children(), row, out);
    if (!column.type().IsNested()) return EncodeScalar(column, row, !IsBare(column, row), out);
    const bool is_map = column.kind() == TypeKind::kMap;
    out.AppendValue(is_map ? '{' : '[');
    for (std::int32_t item = column.Begin(row); item < column.End(row); ++item) {
      if (item != column.Begin(row)) out.AppendValue(',');
      if (is_map) {
        EncodeScalar(column.children()[0], item, true, out);
        out.AppendValue(':');
      }
      EncodeValue(keys.children.back(), column.children().back(), item, out);
    }
    out.AppendValue(is_map ? '}' : ']');
  }

  void EncodeObject(const JsonKeys& keys, std::span<const ColumnView> fields, std::int64_t row,
                    ByteBuffer& out) const {
    out.AppendValue('{');
    const std::size_t empty_size = out.size();
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].IsNull(row) && !writes_nulls_) continue;
      if (out.size() > empty_size) out.AppendValue(',');
      out.Append(keys.children[i].lead);
      EncodeValue(keys.children[i], fields[i], row, out);
    }
    out.AppendValue('}');
  }

  // JSON has no NaN or Infinity, so those go in quotes.
  static bool IsBare(const ColumnView& column, std::int64_t row) {
    if (column.kind() == TypeKind::kFloat) return std::isfinite(column.Value<float>(row));
    if (column.kind() == TypeKind::kDouble) return std::isfinite(column.Value<double>(row));
    return column.type().IsNumeric() || column.kind() == TypeKind::kBoolean;
  }

  static void EncodeScalar(const ColumnView& column, std::int64_t row, bool is_quoted,
                           ByteBuffer& out) {
    if (column.type().IsText()) return AppendJsonLiteral(column.Bytes(row), out);
    if (is_quoted) out.AppendValue('"');
    if (column.kind() == TypeKind::kBinary) {
      AppendBase64(column.Bytes(row), out);
    } else {
      out.Keep(WriteScalar(column, row, out.Room(kScalarTextMaxBytes)));
    }
    if (is_quoted) out.AppendValue('"');
  }

  JsonKeys keys_;
  bool writes_nulls_;
  bool writes_lines_;
};

}  // namespace

std::unique_ptr<RowEncoder> NewJsonEncoder(FileFormat format, const Schema& schema,
                                           const Properties& properties) {
  HiveType row{.kind = TypeKind::kStruct, .field_names = ColumnNames(schema)};
  for (const Column& column : schema) row.children.push_back(column.type);
  return std::make_unique<JsonEncoder>(JsonLayout::From(format, properties), row, true);
}

std::unique_ptr<RowEncoder> NewJsonValueEncoder(const HiveType& type) {
  return std::make_unique<JsonEncoder>(JsonLayout(), type, false);
}

}  // namespace forage
