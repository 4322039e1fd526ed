#include "catalog/metastore/metastore_buckets.h"

#include "base/text.h"
#include "catalog/metastore/metastore_objects.h"

namespace forage {
namespace {

namespace order_field {
enum { kColumn = 1, kAscending };
}

}  // namespace

std::optional<Bucketing> BucketingIn(const thrift::Value& storage) {
  Bucketing bucketing = {.count = static_cast<int>(storage[storage_field::kBucketCount].number)};
  for (const thrift::Value& name : storage[storage_field::kBucketColumns].items)
    bucketing.columns.push_back(ToLower(name.text));
  for (const thrift::Value& order : storage[storage_field::kSortColumns].items) {
    bucketing.sorted_by.push_back(
        {ToLower(order[order_field::kColumn].text), order[order_field::kAscending].number == 0});
  }
  if (bucketing.count <= 0 || bucketing.columns.empty()) return std::nullopt;
  return bucketing;
}

void SetBucketing(thrift::Value& storage, const std::optional<Bucketing>& bucketing) {
  const Bucketing buckets = bucketing.value_or(Bucketing{.count = -1});
  std::vector<thrift::Value> order;
  order.reserve(buckets.sorted_by.size());
  for (const auto& [name, descending] : buckets.sorted_by) {
    order.push_back(thrift::Struct({{order_field::kColumn, thrift::String(name)},
                                    {order_field::kAscending, thrift::I32(descending ? 0 : 1)}}));
  }
  storage.Set(storage_field::kBucketCount, thrift::I32(buckets.count));
  storage.Set(storage_field::kBucketColumns, thrift::Strings(buckets.columns));
  storage.Set(storage_field::kSortColumns, thrift::List(thrift::Type::kStruct, std::move(order)));
}

}  // namespace forage
