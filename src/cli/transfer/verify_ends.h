#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/transfer/declared_flags.h"
#include "cli/transfer/verify_output.h"
#include "connectors/interface/connector.h"

namespace forage {

struct VerifyArguments {
  std::string first;
  std::string second;
  const DeclaredFlags& source_flags;
  const DeclaredFlags& target_flags;
  Options own;
};

// The two sides of `forage verify`. If only one is in the warehouse, that one is the target.
class VerifyEnds {
 public:
  // The catalog settles what a bare name means. It is null where the command is only checked.
  VerifyEnds(const VerifyArguments& arguments, Catalog* catalog);

  // For these ends, or for a pair of their tables.
  VerifyWords WordsFor(const Input& of_source, const Input& of_target) const;
  // The option that picks the target's rows.
  std::string_view target_filter() const {
    return is_target_stored_ ? "--table-where" : "--target-where";
  }

  std::unique_ptr<Input> source;
  std::unique_ptr<Input> target;

  // Set if all of a database's table, or tables, are compared with the warehouse's.
  struct MaybeSynced {
    Endpoint source;
    TableName target;
  };
  std::optional<MaybeSynced> maybe_synced;

 private:
  bool is_target_stored_ = false;
  bool is_mysql_with_table_ = false;
};

}  // namespace forage
