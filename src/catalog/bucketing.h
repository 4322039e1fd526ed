#pragma once

#include <string>
#include <string_view>

#include "catalog/table.h"
#include "types/hive_hash.h"

namespace forage {

inline constexpr int kBucketCountMax = 100'000;

// Keeps the CLUSTERED BY clause of a table whose files are not in buckets, where no other engine
// acts on it. Such a table has no Table::bucketing.
inline constexpr std::string_view kBucketingProperty = "forage.bucketing";
inline constexpr std::string_view kBucketingVersionProperty = "bucketing_version";

HiveHash::Version HashVersionOf(const Table& table);

// The whole clause on one line.
std::string BucketingText(const Bucketing& bucketing);

// The bucket columns, then the sort columns.
std::vector<std::string> KeyColumnsOf(const Bucketing& bucketing);
bool HasKeyColumns(const Schema& columns, const Bucketing& bucketing);

// Whether files that lie in the `held` buckets also lie in the `wanted` ones.
bool Satisfies(const std::optional<Bucketing>& held, const Bucketing& wanted);

// Whether files that were written with the `stored` columns give the same keys under the `present`
// ones, which `bucketing` names.
bool KeepsBucketKeys(const Schema& stored, const Schema& present, const StorageFormat& format,
                     const Bucketing& bucketing);

}  // namespace forage
