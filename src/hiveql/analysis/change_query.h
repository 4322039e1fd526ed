#pragma once

#include <cstddef>
#include <vector>

#include "hiveql/analysis/translator.h"
#include "hiveql/statements/statement.h"

namespace forage::hiveql {

// The query that finds what an UPDATE, DELETE or MERGE changes. Its columns are the three below,
// then the key, then the new row's values under AllColumns(), unless every action deletes.
struct ChangeQuery {
  // An INT: the position of the row's action in ChangeRows::actions, or kNoAction.
  static constexpr std::size_t kActionColumn = 0;
  // INPUT__FILE__NAME and ROW__POSITION of the old row. They mean nothing for an INSERT.
  static constexpr std::size_t kFileColumn = 1;
  static constexpr std::size_t kPositionColumn = 2;
  static constexpr std::size_t kFirstKeyColumn = 3;
  // Of a matched row that no clause takes. It is given so that a second match is noticed.
  static constexpr int kNoAction = -1;

  TranslatedQuery query;
  std::size_t target_scan = 0;  // A position in query.scans.
  // The target's columns that ON uses, by which a message names a row.
  std::size_t key_count = 0;
  // For each action: the positions in AllColumns() whose old values its new row keeps. The query
  // gives NULL there, because reading them for only the changed rows is far quicker.
  std::vector<std::vector<std::size_t>> carried_columns;
  // The statement deletes every row of the partitions that pass the target scan's predicate.
  bool deletes_whole_partitions = false;
};

// The target must be a table, and not a view.
ChangeQuery TranslateChange(const ChangeRows& change, NameResolver& resolver);

}  // namespace forage::hiveql
