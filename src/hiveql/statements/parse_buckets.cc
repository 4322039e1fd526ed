#include "hiveql/statements/parse_buckets.h"

#include "base/text.h"
#include "catalog/bucketing.h"
#include "hiveql/statements/clauses.h"

namespace forage::hiveql {
namespace {

Bucketing::SortColumn ParseBucketSortColumn(TokenCursor& cursor) {
  Bucketing::SortColumn column = {cursor.ExpectName("a column name")};
  column.descending = !cursor.Accept("ASC") && cursor.Accept("DESC");
  if (!cursor.Accept(column.descending ? "NULLS LAST" : "NULLS FIRST") && cursor.At("NULLS")) {
    throw ErrorAt(cursor.Here(), "in a bucket, NULL always sorts as the smallest value",
                  "remove NULLS FIRST or NULLS LAST");
  }
  return column;
}

// From after INTO.
int ParseBucketCount(TokenCursor& cursor) {
  const Position start = cursor.Here();
  const std::int64_t count = cursor.ExpectInteger("the number of buckets");
  if (count < 1 || count > kBucketCountMax) {
    throw ErrorAt(start, "a table has from 1 to " + Counted(kBucketCountMax, "bucket"));
  }
  cursor.Expect("BUCKETS");
  return static_cast<int>(count);
}

}  // namespace

Bucketing ParseBucketing(TokenCursor& cursor) {
  Bucketing bucketing;
  for (const Name& name : ParseNameList(cursor)) bucketing.columns.push_back(name.text);
  if (cursor.Accept("SORTED BY (")) {
    do {
      bucketing.sorted_by.push_back(ParseBucketSortColumn(cursor));
    } while (cursor.Accept(","));
    cursor.Expect(")");
  }
  cursor.Expect("INTO");
  bucketing.count = ParseBucketCount(cursor);
  return bucketing;
}

std::optional<AlterBuckets> AcceptAlterBuckets(TokenCursor& cursor, const TablePart& target) {
  using enum AlterBuckets::Kind;
  if (cursor.Accept("CLUSTERED BY")) return AlterBuckets{target, kCluster, ParseBucketing(cursor)};
  if (cursor.Accept("NOT CLUSTERED")) return AlterBuckets{target, kUncluster};
  if (cursor.Accept("NOT SORTED")) return AlterBuckets{target, kUnsort};
  if (!cursor.Accept("INTO")) return std::nullopt;
  return AlterBuckets{target, kCount, {.count = ParseBucketCount(cursor)}};
}

std::optional<Bucketing> WantedBucketing(const Table& table) {
  const std::optional<std::string> clause = FindProperty(table.properties, kBucketingProperty);
  if (table.bucketing || !clause) return table.bucketing;
  try {
    TokenCursor cursor({*clause});
    cursor.Expect("CLUSTERED BY");
    Bucketing bucketing = ParseBucketing(cursor);
    if (HasKeyColumns(table.columns, bucketing)) return bucketing;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // Anyone may set a property to anything.
  }
}

}  // namespace forage::hiveql
