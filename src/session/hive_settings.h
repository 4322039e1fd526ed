#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/settings.h"
#include "hiveql/statements/variables.h"

namespace forage {

// What SET sets: variables, and Hive's settings. A setting that only tunes Hive is kept and has no
// effect. One that would change a result is either honoured or refused.
class HiveSettings {
 public:
  explicit HiveSettings(const Settings& settings);

  // `name` may start with "hivevar:", "hiveconf:" or "system:". The value's own variables are
  // replaced now, where they are defined.
  void Set(std::string_view name, std::string_view value);
  // For a variable whose name does not show it. The name has its namespace.
  void MarkSecret(const std::string& name) { variables_.derived_secrets.insert(name); }
  // A server judges its own settings, so none is refused here.
  void SetIsForServer(bool is_for_server) { is_for_server_ = is_for_server; }
  // Makes the present settings the ones that Reset() restores.
  void KeepAsStart() { start_ = variables_.hiveconf; }
  void Reset() { variables_.hiveconf = start_; }
  void Reset(std::string_view name);

  // As SET name shows it: a bare name is a hivevar if there is one, and otherwise a setting.
  std::optional<std::string> Find(std::string_view name) const;
  // The same value for printing, with *** for a secret.
  std::string Shown(std::string_view name) const;
  // A setting's value, or its default.
  std::string Get(std::string_view name) const;
  bool IsTrue(std::string_view name) const;

  const hiveql::Variables& variables() const { return variables_; }

 private:
  hiveql::Variables variables_;
  Properties start_;
  bool is_for_server_ = false;
};

}  // namespace forage
