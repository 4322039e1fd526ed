#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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
  // A partition column, named only by stars so far. Hive leaves it out of hash(*) and its kin.
  bool is_partition = false;
};

// The columns that one clause can name.
class Scope {
 public:
  explicit Scope(std::vector<NamedColumn> columns);

  // The column that `name` or `alias.name` means here. Refuses an ambiguous one.
  const NamedColumn* Find(const Expression& reference) const { return Find(reference, keys_); }
  // After GROUP BY only its keys are left, so a name that just one of them has is not ambiguous.
  void PreferKeys(ColumnSet keys) { keys_ = std::move(keys); }
  // As if PreferKeys() had not been called, for an aggregate's arguments.
  const NamedColumn* FindInRow(const Expression& reference) const { return Find(reference, {}); }

  // What * or t.* stands for.
  std::vector<NamedColumn> Expand(const Expression& star) const;
  // The columns that `regex` or t.`regex` matches; none if it is not such a reference. A
  // name counts as a regex if it holds one of `marks`.
  std::vector<NamedColumn> ExpandRegex(const Expression& reference, std::string_view marks) const;

  // Whether each of these is the only column that its alias and name reach.
  bool CanName(const std::vector<NamedColumn>& columns) const;
  bool HasName(const std::string& name) const { return by_name_.contains(name); }
  // Whether its columns come from more than one table, subquery or lateral view.
  bool has_several_tables() const { return has_several_tables_; }
  bool HasQualifier(const std::string& qualifier) const;

  // For a reference that Find() did not find.
  Error NotFound(const Expression& reference) const;

 private:
  const NamedColumn* Find(const Expression& reference, const ColumnSet& preferred) const;
  std::vector<NamedColumn> StarColumns(const std::string& qualifier) const;

  std::vector<NamedColumn> columns_;
  std::multimap<std::string, std::size_t> by_name_;
  ColumnSet keys_;
  bool has_several_tables_ = false;
};

// The alias of `alias.name`, or empty for any other expression.
std::string QualifierOf(const Expression& reference);

}  // namespace forage::hiveql
