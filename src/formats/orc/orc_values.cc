#include "formats/orc/orc_values.h"

#include <map>

#include "base/error.h"
#include "base/text.h"

namespace forage {

std::vector<std::string> OrcFieldNames(const orc::Type& type) {
  std::vector<std::string> names;
  names.reserve(type.getSubtypeCount());
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) names.push_back(type.getFieldName(i));
  return names;
}

HiveType StoredOrcType(const orc::Type& type, int depth) {
  static const std::map<orc::TypeKind, TypeKind> kKinds = {
      {orc::BOOLEAN, TypeKind::kBoolean},     {orc::BYTE, TypeKind::kTinyInt},
      {orc::SHORT, TypeKind::kSmallInt},      {orc::INT, TypeKind::kInt},
      {orc::LONG, TypeKind::kBigInt},         {orc::FLOAT, TypeKind::kFloat},
      {orc::DOUBLE, TypeKind::kDouble},       {orc::STRING, TypeKind::kBinary},
      {orc::VARCHAR, TypeKind::kBinary},      {orc::CHAR, TypeKind::kBinary},
      {orc::BINARY, TypeKind::kBinary},       {orc::DATE, TypeKind::kDate},
      {orc::TIMESTAMP, TypeKind::kTimestamp}, {orc::TIMESTAMP_INSTANT, TypeKind::kTimestamp},
      {orc::LIST, TypeKind::kArray},          {orc::MAP, TypeKind::kMap},
      {orc::STRUCT, TypeKind::kStruct},
  };
  if (type.getKind() == orc::DECIMAL && type.getPrecision() <= kDecimalPrecisionMax &&
      type.getScale() <= type.getPrecision()) {
    // Hive 0.11 wrote no precision, and liborc then gives six decimal places.
    return type.getPrecision() == 0 ? HiveType::Decimal(kDecimalPrecisionMax, 6)
                                    : HiveType::Decimal(static_cast<int>(type.getPrecision()),
                                                        static_cast<int>(type.getScale()));
  }
  const auto kind = kKinds.find(type.getKind());
  if (kind == kKinds.end() || depth > kTypeNestingMax) {
    throw Error({.cause = "the ORC type " + Quoted(type.toString()) + " is not supported"});
  }
  HiveType stored = {kind->second};
  if (stored.kind == TypeKind::kStruct) stored.field_names = OrcFieldNames(type);
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    stored.children.push_back(StoredOrcType(*type.getSubtype(i), depth + 1));
  }
  return stored;
}

HiveType DeclaredOrcType(const orc::Type& type, HiveType stored) {
  if (stored.kind == TypeKind::kBinary && type.getKind() != orc::BINARY) return {TypeKind::kString};
  for (std::size_t i = 0; i < stored.children.size(); ++i) {
    stored.children[i] = DeclaredOrcType(*type.getSubtype(i), stored.children[i]);
  }
  return stored;
}

HiveType WithBinaryAsText(const orc::Type& type, HiveType stored, const HiveType& wanted,
                          FieldMatch match) {
  if (type.getKind() == orc::BINARY && wanted.IsText()) return {TypeKind::kString};
  for (std::size_t i = 0; stored.kind == wanted.kind && i < wanted.children.size(); ++i) {
    const std::optional<std::size_t> source =
        stored.kind == TypeKind::kStruct
            ? FindStoredColumn(stored.field_names, {i, {wanted.field_names[i]}}, match)
            : i;
    if (!source) continue;
    HiveType& child = stored.children[*source];
    child = WithBinaryAsText(*type.getSubtype(*source), child, wanted.children[i], match);
  }
  return stored;
}

}  // namespace forage
