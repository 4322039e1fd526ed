#include "hiveql/analysis/casts.h"

#include "base/text.h"
#include "hiveql/functions/conversions.h"

namespace forage::hiveql {

Typed CastInSession(NameResolver* resolver, const Typed& value, const HiveType& type) {
  const bool is_whole = value.type.IsInteger() || value.type.kind == TypeKind::kBoolean;
  if (resolver == nullptr || !is_whole || type.kind != TypeKind::kTimestamp) {
    return Cast(value, type);
  }
  const auto in_seconds = resolver->FindSetting("hive.int.timestamp.conversion.in.seconds");
  if (!EqualsIgnoreCase(in_seconds.value_or(""), "true")) return Cast(value, type);
  // A decimal always counts seconds.
  return Cast(Cast(value, DecimalTypeFor({TypeKind::kBigInt})), type);
}

}  // namespace forage::hiveql
