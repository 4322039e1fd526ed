#include "hiveql/syntax/parse_properties.h"

namespace forage::hiveql {

Properties ParseProperties(TokenCursor& cursor) {
  Properties properties;
  cursor.Expect("(");
  if (cursor.Accept(")")) return properties;  // As SHOW CREATE TABLE prints none.
  do {
    const std::string name = cursor.ExpectString("a property's name in quotes");
    cursor.Expect("=");
    properties[name] = cursor.ExpectString("a value in quotes");
  } while (cursor.Accept(","));
  cursor.Expect(")");
  return properties;
}

}  // namespace forage::hiveql
