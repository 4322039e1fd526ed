#include "iceberg/format/known_properties.h"

#include "base/text.h"

namespace forage::iceberg {

bool MayCollectGarbage(const Properties& table_properties) {
  return EqualsIgnoreCase(FindProperty(table_properties, kGarbageProperty).value_or("true"),
                          "true");
}

std::optional<std::int64_t> SummaryNumber(const Snapshot& snapshot, std::string_view name) {
  return ParseInteger(FindProperty(snapshot.summary, name).value_or(""));
}

}  // namespace forage::iceberg
