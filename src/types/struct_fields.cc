#include "types/struct_fields.h"

#include "base/text.h"

namespace forage {

std::optional<std::size_t> FindStructField(const HiveType& type, std::string_view name) {
  for (std::size_t i = 0; i < type.field_names.size(); ++i) {
    if (EqualsIgnoreCase(type.field_names[i], name)) return i;
  }
  return std::nullopt;
}

HiveType WithFieldSpellingsOf(HiveType type, const HiveType& model) {
  const bool is_struct = type.kind == TypeKind::kStruct;
  for (std::size_t i = 0; type.kind == model.kind && i < type.children.size(); ++i) {
    const std::optional<std::size_t> twin =
        is_struct ? FindStructField(model, type.field_names[i]) : i;
    if (!twin) continue;
    if (is_struct) type.field_names[i] = model.field_names[*twin];
    type.children[i] = WithFieldSpellingsOf(type.children[i], model.children[*twin]);
  }
  return type;
}

}  // namespace forage
