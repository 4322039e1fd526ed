#pragma once

#include <optional>

#include "hiveql/statements/statement.h"
#include "hiveql/syntax/cursor.h"

namespace forage::hiveql {

// From after CLUSTERED BY: (…) [SORTED BY (…)] INTO n BUCKETS.
Bucketing ParseBucketing(TokenCursor& cursor);
// From after the table or partition of ALTER TABLE.
std::optional<AlterBuckets> AcceptAlterBuckets(TokenCursor& cursor, const TablePart& target);

// The table's buckets, or else those that kBucketingProperty asks for, if that is a valid clause.
std::optional<Bucketing> WantedBucketing(const Table& table);

}  // namespace forage::hiveql
