#include "engine/duckdb_api.h"

#include <array>
#include <string>
#include <vector>

#include "hiveql/functions/typed.h"

namespace forage::engine {
namespace {

// In the order of TypeKind.
constexpr std::array kScalarTypeIds = {
    DUCKDB_TYPE_BOOLEAN, DUCKDB_TYPE_BOOLEAN, DUCKDB_TYPE_TINYINT, DUCKDB_TYPE_SMALLINT,
    DUCKDB_TYPE_INTEGER, DUCKDB_TYPE_BIGINT,  DUCKDB_TYPE_FLOAT,   DUCKDB_TYPE_DOUBLE,
    DUCKDB_TYPE_DECIMAL, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR,
    DUCKDB_TYPE_BLOB,    DUCKDB_TYPE_DATE,    DUCKDB_TYPE_HUGEINT, DUCKDB_TYPE_INTEGER,
    DUCKDB_TYPE_HUGEINT};

OwnedType StructTypeOf(const std::vector<HiveType>& fields) {
  std::vector<OwnedType> owners(fields.size());
  std::vector<std::string> names(fields.size());
  std::vector<duckdb_logical_type> types(fields.size());
  std::vector<const char*> name_pointers(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    owners[i] = LogicalTypeOf(fields[i]);
    names[i] = hiveql::DuckDbFieldName(i);
    types[i] = owners[i].get();
    name_pointers[i] = names[i].c_str();
  }
  return OwnedType(duckdb_create_struct_type(types.data(), name_pointers.data(), fields.size()));
}

}  // namespace

OwnedType LogicalTypeOf(const HiveType& type) {
  switch (type.kind) {
    case TypeKind::kDecimal:
      return OwnedType(duckdb_create_decimal_type(type.precision, type.scale));
    case TypeKind::kArray:
      return OwnedType(duckdb_create_list_type(LogicalTypeOf(type.children[0]).get()));
    case TypeKind::kMap:
      return OwnedType(duckdb_create_list_type(StructTypeOf(type.children).get()));
    case TypeKind::kStruct:
      return StructTypeOf(type.children);
    default:
      return OwnedType(duckdb_create_logical_type(kScalarTypeIds.at(static_cast<int>(type.kind))));
  }
}

}  // namespace forage::engine
