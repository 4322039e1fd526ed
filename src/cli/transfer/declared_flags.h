#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/options.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace forage {

// Before an option of the second end, where the first has one of that name.
inline constexpr const char* kTargetPrefix = "target-";

// A command's flags for declared options: those of one of its ends, or its own.
class DeclaredFlags {
 public:
  // An option whose name the command has already gets `prefix` before it.
  DeclaredFlags(CLI::App& command, const OptionGroups& groups, const std::string& prefix = "");

  // Call it once the command has all its flags, as they may need or exclude each other.
  void Relate(CLI::App& command) const;

  // The values for these groups. Any other flag that was given does not apply to `what`.
  Options Take(const OptionGroups& groups, std::string_view what) const;
  Options TakeAll() const { return Take(groups_, ""); }

  // The group of an option that was given in place of this argument, or null.
  const OptionGroup* StandIn(Replaces argument) const;

  // Under the names of their flags.
  std::vector<OptionSpec> Specs() const;

 private:
  struct Flag {
    const OptionGroup* group;
    const OptionSpec* spec;
    std::string name;
    CLI::Option* option = nullptr;
    std::vector<std::string> values;
  };

  const Flag* Find(const OptionSpec& spec) const;
  std::string FlagFor(const std::string& option) const;

  OptionGroups groups_;
  std::deque<Flag> flags_;  // CLI11 keeps pointers to them.
};

// The groups' options, with no values.
Options NoValuesFor(const OptionGroups& groups);

}  // namespace forage
