#include "catalog/bucketing.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/quoting.h"
#include "base/text.h"
#include "formats/format_table.h"

namespace forage {
namespace {

bool HashesAlike(const HiveType& stored, const HiveType& present) {
  if (stored.kind != present.kind || stored.IsNested()) return stored == present;
  return stored.length <= present.length && stored.precision <= present.precision &&
         stored.scale == present.scale;
}

}  // namespace

HiveHash::Version HashVersionOf(const Table& table) {
  return FindProperty(table.properties, kBucketingVersionProperty) == "2"
             ? HiveHash::Version::kMurmur
             : HiveHash::Version::kJava;
}

std::string BucketingText(const Bucketing& bucketing) {
  std::vector<std::string> columns = bucketing.columns;
  std::ranges::transform(columns, columns.begin(), QuoteName);
  std::vector<std::string> order;
  order.reserve(bucketing.sorted_by.size());
  for (const auto& [name, descending] : bucketing.sorted_by)
    order.push_back(QuoteName(name) + (descending ? " DESC" : ""));
  return fmt::format("CLUSTERED BY ({}){} INTO {} BUCKETS", Join(columns, ", "),
                     order.empty() ? "" : " SORTED BY (" + Join(order, ", ") + ')',
                     bucketing.count);
}

std::vector<std::string> KeyColumnsOf(const Bucketing& bucketing) {
  std::vector<std::string> names = bucketing.columns;
  for (const Bucketing::SortColumn& column : bucketing.sorted_by) names.push_back(column.name);
  return names;
}

bool HasKeyColumns(const Schema& columns, const Bucketing& bucketing) {
  return std::ranges::all_of(KeyColumnsOf(bucketing), [&](const std::string& name) {
    return FindColumn(columns, name).has_value();
  });
}

bool Satisfies(const std::optional<Bucketing>& held, const Bucketing& wanted) {
  return held && held->columns == wanted.columns && held->count == wanted.count &&
         std::ranges::mismatch(wanted.sorted_by, held->sorted_by).in1 == wanted.sorted_by.end();
}

bool KeepsBucketKeys(const Schema& stored, const Schema& present, const StorageFormat& format,
                     const Bucketing& bucketing) {
  const FormatSpec* spec = FindFormatOfSerde(format.serde);
  const bool is_by_position = spec != nullptr && spec->is_always_read_by_position;
  return std::ranges::all_of(KeyColumnsOf(bucketing), [&](const std::string& name) {
    const std::size_t place = FindColumn(present, name).value_or(stored.size());
    return place < stored.size() && HashesAlike(stored[place].type, present[place].type) &&
           (is_by_position || EqualsIgnoreCase(stored[place].name, name));
  });
}

}  // namespace forage
