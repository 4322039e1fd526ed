#pragma once

#include <string>
#include <vector>

#include "types/hive_type.h"

namespace forage {

struct NativeColumn {
  std::string name;
  std::string hive_type;  // In which its values are read.
  std::string type;       // As its server spells it.
  std::string collation;
  bool is_nullable = true;
};

struct NativeKey {
  enum class Kind { kPrimary, kUnique, kIndex };  // The numbers are stored.

  std::string name;
  Kind kind = Kind::kIndex;
  std::vector<std::string> columns;
  std::vector<int> prefix_lengths;  // For each column. 0 for all of it.
};

// A table as its own server defines it, so that a server of the same kind can make one like it.
struct NativeTable {
  std::string dialect;  // Empty if nothing is known.
  std::vector<NativeColumn> columns;
  std::vector<NativeKey> keys;
  // The server itself holds the rows to the definition. Otherwise they may have changed since.
  bool is_enforced = false;

  const NativeColumn* Find(std::string_view name) const;

  // What still describes rows with these columns.
  NativeTable For(const Schema& rows) const;

  // For a table's property. Text that is no definition gives an empty one.
  std::string ToText() const;
  static NativeTable FromText(const std::string& text);
};

}  // namespace forage
