#pragma once

#include <string>
#include <vector>

#include "transfer/many_tables.h"

namespace forage {

// The chosen tables of two databases.
struct TablePairs {
  struct Pair {
    std::string source;
    std::string target;
  };

  std::vector<Pair> shared;
  std::vector<std::string> only_in_source;
  std::vector<std::string> only_in_target;
  std::vector<std::string> notes;
};

// Names match exactly, or else in another letter case, as a copy may have changed it.
TablePairs PairTables(const std::vector<SourceTable>& source,
                      const std::vector<SourceTable>& target, const TableChoice& choice);

}  // namespace forage
