#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hiveql/analysis/columns.h"
#include "hiveql/syntax/tree.h"

namespace forage::hiveql {

struct NamedColumn {
  enum class Visibility {
    kAlways,
    kQualifiedOnly,  // One side of a USING column: a.id and a.* have it, id and * do not.
    kByNameOnly,     // INPUT__FILE__NAME and ROW__POSITION: no star has them.
  };

  std::string qualifier;  // The table's alias. May be empty.
  std::string name;
  ColumnId id = 0;
  Visibility visibility = Visibility::kAlways;
  // The name that it lost to an earlier column of its subquery, and which is now ambiguous.
  std::string repeated_name;
};

// The columns that one clause can name.
class Scope {
 public:
  explicit Scope(std::vector<NamedColumn> columns);

  // The column that `name` or `alias.name` means here. Refuses an ambiguous one.
  const NamedColumn* Find(const Expression& reference) const;

  // What * or t.* stands for.
  std::vector<NamedColumn> Expand(const Expression& star) const;
  // The columns that `regex` or t.`regex` matches; none if it is not such a reference.
  std::vector<NamedColumn> ExpandRegex(const Expression& reference) const;

  // Whether each of these is the only column that its alias and name reach.
  bool CanName(const std::vector<NamedColumn>& columns) const;
  bool HasQualifier(const std::string& qualifier) const;

  // For a reference that Find() did not find.
  Error NotFound(const Expression& reference) const;

 private:
  std::vector<NamedColumn> StarColumns(const std::string& qualifier) const;

  std::vector<NamedColumn> columns_;
  std::multimap<std::string, std::size_t> by_name_;
};

// The alias of `alias.name`, or empty for any other expression.
std::string QualifierOf(const Expression& reference);

}  // namespace forage::hiveql
