#include "warehouse/buckets/bucket_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "catalog/bucketing.h"
#include "types/arrow_form.h"
#include "warehouse/staged_partition.h"

namespace forage {
namespace {

std::optional<std::int64_t> TakeLeadingNumber(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return ParseInteger(digits);
}

// Java's hash of a timestamp depends on the zone of the program that wrote the file.
bool HashDependsOnZone(const Table& table, const Bucketing& bucketing) {
  return std::ranges::any_of(bucketing.columns, [&](const std::string& name) {
    return HoldsKind(table.columns[*FindColumn(table.columns, name)].type, TypeKind::kTimestamp);
  });
}

}  // namespace

std::optional<int> BucketOfFile(const Path& folder, const Path& file, int count) {
  const std::string name = file.Name();
  std::string_view rest = name;
  const std::optional<std::int64_t> bucket = TakeLeadingNumber(rest);
  if (!bucket || *bucket >= count || !rest.starts_with('_') || file.Parent() != folder)
    return std::nullopt;
  rest.remove_prefix(1);
  if (!TakeLeadingNumber(rest)) return std::nullopt;  // The attempt of the task that wrote it.
  return static_cast<int>(*bucket);
}

bool AreNamedForBuckets(const Path& folder, const std::vector<FileInfo>& files, int count) {
  return std::ranges::all_of(files, [&](const FileInfo& file) {
    return BucketOfFile(folder, file.path, count).has_value();
  });
}

BucketFileNames::BucketFileNames(Path folder, const std::vector<FileInfo>& listing)
    : folder_(std::move(folder)) {
  constexpr std::string_view kCopyMark = "_copy_";
  for (const FileInfo& entry : listing) {
    const std::optional<int> bucket = BucketOfFile(folder_, entry.path, INT32_MAX);
    if (!bucket) continue;
    const std::string name = entry.path.Name();
    const std::size_t mark = name.find(kCopyMark);
    std::string_view copy = name;
    copy.remove_prefix(mark == std::string::npos ? name.size() : mark + kCopyMark.size());
    std::int64_t& next = next_copies_[*bucket];
    next = std::max(next, TakeLeadingNumber(copy).value_or(0) % INT64_MAX + 1);
  }
}

Path BucketFileNames::Next(int bucket, std::string_view suffix) {
  const std::int64_t copy = next_copies_[bucket]++;
  return folder_ / DataFileName(bucket, copy == 0 ? std::string(suffix)
                                                  : fmt::format("_copy_{}{}", copy, suffix));
}

void SkipUnsampledBuckets(const TableRead& read, const Partition* partition,
                          std::vector<FileInfo>& files) {
  const Table& table = read.table;
  // Only a Metastore has transactions. Hive does not always keep to the buckets that it declares.
  if (!read.sample || !table.bucketing || read.transactions != nullptr) return;
  const Partition held =
      partition != nullptr
          ? *partition
          : Partition{
                {}, table.columns, table.format, table.location, table.statistics, table.bucketing};
  // The bytes show whether anyone has put files there since the rows were counted.
  std::int64_t bytes = 0;
  for (const FileInfo& file : files) bytes += file.size_bytes;
  if (!held.bucketing || held.bucketing->columns != table.bucketing->columns || !held.statistics ||
      held.statistics->bytes != bytes ||
      !KeepsBucketKeys(held.columns, table.columns, held.format, *held.bucketing) ||
      HashDependsOnZone(table, *held.bucketing) ||
      !AreNamedForBuckets(held.location, files, held.bucketing->count)) {
    return;
  }
  const std::int64_t common = std::gcd(read.sample->divisor, held.bucketing->count);
  std::erase_if(files, [&](const FileInfo& file) {
    return *BucketOfFile(held.location, file.path, held.bucketing->count) % common !=
           read.sample->remainder % common;
  });
}

}  // namespace forage
