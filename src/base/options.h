#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

// An option is declared once. Its flag, its help, its key in a pipeline and the masking of its
// value all follow from the declaration.

namespace forage {

enum class OptionKind {
  kSwitch,
  kText,
  kInteger,
  kChoice,  // One of a few words, in any letter case.
  kFile,    // A path. In a pipeline it is relative to the pipeline's file.
  kSql,     // In a pipeline it takes :name parameters.
};

// What the history and messages hide of a value.
enum class Secrecy {
  kNone,
  kWhole,
  kAfterName,  // Of NAME=VALUE or "Name: value".
};

// The argument of `forage export` that may be left out if the option is given.
enum class Replaces { kNothing, kSource, kTarget };

struct OptionSpec {
  static OptionSpec Switch(std::string name, std::string help);
  static OptionSpec Text(std::string name, std::string value_name, std::string help);
  static OptionSpec Integer(std::string name, std::string value_name, std::int64_t min,
                            std::int64_t max, std::string help);
  static OptionSpec Choice(std::string name, std::vector<std::string> choices, std::string help);
  static OptionSpec File(std::string name, std::string help);
  // `quote` writes a string literal of the SQL's dialect.
  static OptionSpec Sql(std::string name, std::string value_name,
                        std::string (*quote)(std::string_view), std::string help);

  // Each of these returns the declaration with one thing changed.
  OptionSpec Letter(char short_name) &&;
  OptionSpec Repeats() &&;
  OptionSpec MayBeBlank() &&;
  OptionSpec Needs(std::string other) &&;
  OptionSpec Excludes(std::vector<std::string> others) &&;
  OptionSpec Secret(Secrecy part, bool (*only_if_named)(std::string_view) = nullptr) &&;
  OptionSpec InPlaceOf(Replaces argument) &&;

  std::string name;  // Without its dashes.
  OptionKind kind = OptionKind::kText;
  std::string value_name;
  std::string help;
  char letter = 0;
  bool repeats = false;
  // Otherwise a blank value is refused: an unset shell variable must not turn a partial copy into a
  // whole one.
  bool may_be_blank = false;
  std::int64_t min = 0;
  std::int64_t max = 0;
  std::vector<std::string> choices;
  std::string (*quote)(std::string_view) = nullptr;
  std::string needs;
  std::vector<std::string> excludes;
  Secrecy secrecy = Secrecy::kNone;
  bool (*is_secret_name)(std::string_view) = nullptr;  // Narrows Secrecy::kAfterName.
  Replaces replaces = Replaces::kNothing;
};

// Options that go together. Several connectors may share a group.
struct OptionGroup {
  std::string title;  // In the help. Empty for the command's main options.
  std::vector<OptionSpec> options;
};

using OptionGroups = std::vector<const OptionGroup*>;

// The values that were given for some groups. Asking for an option that they lack is a bug.
class Options {
 public:
  // `flag` is how the user spells the option. A switch that was given has one value.
  void Declare(const std::string& name, std::string flag, std::vector<std::string> values);

  bool Has(std::string_view name) const { return !Texts(name).empty(); }
  // Empty if it was not given. A choice comes as it was declared.
  std::string Text(std::string_view name) const;
  const std::vector<std::string>& Texts(std::string_view name) const;
  // Of a list such as "a, `b`".
  std::vector<std::string> Names(std::string_view name) const;
  std::optional<std::int64_t> Integer(std::string_view name) const;
  const std::string& Flag(std::string_view name) const;

  // Throws if one of these was given. `what` is "a file" or the like.
  void Refuse(const std::vector<std::string>& names, std::string_view what,
              const std::string& fix = "leave it out") const;
  void RefuseGroup(const OptionGroup& group, std::string_view what,
                   const std::string& fix = "leave it out") const;

 private:
  struct Given {
    std::string flag;
    std::vector<std::string> values;
  };

  const Given& Find(std::string_view name) const;

  std::map<std::string, Given, std::less<>> given_;
};

UsageError DoesNotApply(std::string_view flag, std::string_view what,
                        const std::string& fix = "leave it out");

// "a, `b`". Empty for empty text.
std::vector<std::string> ColumnList(const std::string& text);

}  // namespace forage
