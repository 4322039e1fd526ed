#include "hiveql/analysis/table_sample.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/bucketing.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/functions/functions.h"
#include "hiveql/statements/parse_buckets.h"

namespace forage::hiveql {
namespace {

// Null unless the item names a table that has rows of its own.
ScanStep* ScanOfItem(Relation& relation, const FromItem& item) {
  if (!item.table) return nullptr;
  Plan* plan = &relation.plan;
  while (std::holds_alternative<SelectStep>(plan->step)) plan = &plan->inputs.front();
  return std::get_if<ScanStep>(&plan->step);
}

// Hive then hashes them in the table's order, whatever the order after ON.
bool NamesBucketColumns(const std::vector<Expression>& on, const Bucketing& bucketing) {
  return on.size() == bucketing.columns.size() &&
         std::ranges::all_of(on, [&](const Expression& key) {
           return key.kind == ExpressionKind::kName &&
                  std::ranges::count(bucketing.columns, key.text) > 0;
         });
}

void SampleBucket(Analysis& analysis, Relation& relation, ScanStep* scan, const TableSample& sample,
                  const Surroundings& surroundings) {
  const auto bucketing = scan != nullptr ? WantedBucketing(scan->table) : std::nullopt;
  std::vector<Typed> keys;
  if (bucketing && HasKeyColumns(scan->table.columns, *bucketing) &&
      (sample.on.empty() || NamesBucketColumns(sample.on, *bucketing))) {
    for (const std::string& name : bucketing->columns)
      keys.push_back(analysis.Value(scan->columns[*FindColumn(scan->table.columns, name)]));
    scan->sample = {sample.count - 1, sample.buckets};
  } else if (sample.on.empty()) {
    throw ErrorAt(sample.position, "only a table that is CLUSTERED BY columns has buckets",
                  "add ON and the columns to sample by, or ON rand()");
  } else {
    const Scope scope(relation.columns);
    Binder binder(analysis, surroundings, {.name = "TABLESAMPLE", .scope = &scope});
    for (const Expression& key : sample.on) keys.push_back(binder.Bind(key));
  }
  const bool is_murmur =
      scan != nullptr && HashVersionOf(scan->table) == HiveHash::Version::kMurmur;
  const Typed hash = Located(sample.position,
                             [&] { return CallScalar(is_murmur ? "murmur_hash" : "hash", keys); });
  AddFilter(relation.plan, {.sql = fmt::format("({} & 2147483647) % {} = {}", hash.sql,
                                               sample.buckets, sample.count - 1)});
}

TableSample SampleOfTestMode(const Table& table, const Position& position) {
  if (const std::optional<Bucketing> bucketing = WantedBucketing(table))
    return {.position = position, .count = 1, .buckets = bucketing->count};
  throw ErrorAt(position, "under hive.test.mode, reading a random sample is not supported",
                fmt::format("add {} to hive.test.mode.nosamplelist, or SET hive.test.mode=false",
                            table.name.table));
}

}  // namespace

void SampleItem(Analysis& analysis, Relation& relation, const FromItem& item,
                const Surroundings& surroundings) {
  ScanStep* scan = ScanOfItem(relation, item);
  if (!item.sample) {
    if (scan == nullptr || !TestModeSamples(*analysis.resolver(), scan->table.name.table)) return;
    SampleBucket(analysis, relation, scan, SampleOfTestMode(scan->table, item.position),
                 surroundings);
  } else if (item.sample->kind == TableSample::Kind::kRows) {
    AddOrderAndLimit(relation.plan, {}, item.sample->count);
  } else if (item.sample->kind == TableSample::Kind::kPercent) {
    AddFilter(relation.plan, {.sql = fmt::format("random() * 100 < {}", item.sample->percent)});
  } else {
    SampleBucket(analysis, relation, scan, *item.sample, surroundings);
  }
}

bool TestModeSamples(NameResolver& resolver, std::string_view table) {
  if (!EqualsIgnoreCase(resolver.FindSetting("hive.test.mode").value_or(""), "true")) return false;
  return std::ranges::none_of(
      Split(resolver.FindSetting("hive.test.mode.nosamplelist").value_or(""), ','),
      [&](const std::string& name) { return EqualsIgnoreCase(name, table); });
}

}  // namespace forage::hiveql
