#include "formats/json/json_encoder.h"

#include <cmath>
#include <string>
#include <unordered_map>

#include "formats/json/json_layout.h"
#include "types/value_format.h"

namespace forage {
namespace {

class JsonEncoder : public RowEncoder {
 public:
  JsonEncoder(FileFormat format, const Schema& schema, const Properties& properties)
      : layout_(JsonLayout::From(format, properties)), names_(ColumnNames(schema)) {}

  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    EncodeObject(names_, columns, row, out);
    out.AppendValue('\n');
  }

  void EncodeValue(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
    if (column.IsNull(row)) return out.Append("null");
    if (column.kind() == TypeKind::kStruct) {
      return EncodeObject(column.type().field_names, column.children(), row, out);
    }
    if (!column.type().IsNested()) return EncodeScalar(column, row, !IsBare(column, row), out);
    const bool is_map = column.kind() == TypeKind::kMap;
    out.AppendValue(is_map ? '{' : '[');
    for (std::int32_t item = column.Begin(row); item < column.End(row); ++item) {
      if (item != column.Begin(row)) out.AppendValue(',');
      if (is_map) {
        EncodeScalar(column.children()[0], item, true, out);
        out.AppendValue(':');
      }
      EncodeValue(column.children().back(), item, out);
    }
    out.AppendValue(is_map ? '}' : ']');
  }

 private:
  void EncodeObject(const std::vector<std::string>& names, std::span<const ColumnView> fields,
                    std::int64_t row, ByteBuffer& out) {
    out.AppendValue('{');
    const std::size_t empty_size = out.size();
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].IsNull(row) && !layout_.writes_nulls) continue;
      if (out.size() > empty_size) out.AppendValue(',');
      const auto [key, is_new] = keys_.try_emplace(names[i]);
      if (is_new) AppendJsonLiteral(layout_.KeyOf(names[i]), key->second);
      out.Append(key->second.view());
      out.AppendValue(':');
      EncodeValue(fields[i], row, out);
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

  JsonLayout layout_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, ByteBuffer> keys_;
};

}  // namespace

void AppendJsonOfValue(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
  JsonEncoder(FileFormat::kHCatalogJson, {}, {}).EncodeValue(column, row, out);
}

std::unique_ptr<RowEncoder> NewJsonEncoder(FileFormat format, const Schema& schema,
                                           const Properties& properties) {
  return std::make_unique<JsonEncoder>(format, schema, properties);
}

}  // namespace forage
