#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/storage_format.h"
#include "hiveql/syntax/source.h"

namespace forage::hiveql {

inline constexpr int kVariableNestingMax = 40;
inline constexpr std::size_t kSubstitutedBytesMax = std::size_t{16} << 20;

// Hive's namespaces of variables.
struct Variables {
  Properties hivevar;
  Properties hiveconf;
  Properties system;
  Properties env;
  // The variables whose values were made from a secret one, by their full names.
  std::set<std::string> derived_secrets;

  // "hivevar:x", "hiveconf:x", "system:x", "env:x", or a bare name, which is a hivevar.
  std::optional<std::string> Find(std::string_view name) const;
  // By its name, or by what its value was made from.
  bool IsSecret(std::string_view name) const;
};

struct Substitution {
  SourceText source;  // Its positions lead back to the text as written.
  // As in Hive, a reference to one of these stays as it is.
  std::vector<std::string> undefined;
  Properties secrets;  // The secret variables that were replaced, with their values.
};

// Replaces each ${name}, also inside quotes, inside another name and inside a variable's value.
Substitution Substitute(SourceText source, const Variables& variables);

}  // namespace forage::hiveql
