#pragma once

#include <vector>

#include "formats/storage_format.h"
#include "hiveql/syntax/tree.h"

namespace forage::hiveql {

// The forms in FROM that put parentheses after a table.
struct TableFunction {
  enum class Kind {
    kNoop,        // noop(ON source PARTITION BY … ORDER BY …) and its kin, which only sort.
    kUniqueJoin,  // UNIQUEJOIN [PRESERVE] table (keys), …
    kProperties,  // table ('name' = 'value', …). The FromItem itself names the table.
  };
  struct Source {
    FromItem item;
    std::vector<SortKey> keys;
    bool is_preserved = false;
  };

  Kind kind = Kind::kNoop;
  std::vector<Source> sources;
  Properties properties;
};

}  // namespace forage::hiveql
