#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace forage::sqoop {

// One tool's command line.
struct Arguments {
  std::string tool;
  std::map<std::string, std::string> flags;       // By their long names, with no dashes.
  std::map<std::string, std::string> properties;  // Of -D and -conf.
  std::vector<std::string> extra;                 // What follows "--".
  std::vector<std::string> warnings;

  bool Has(const std::string& flag) const { return flags.contains(flag); }
  std::string Get(const std::string& flag, const std::string& otherwise = "") const;
  // Throws if the flag is missing.
  std::string Required(const std::string& flag) const;
  // Refuses what is not a number, or is negative.
  std::int64_t Count(const std::string& flag, std::int64_t otherwise) const;
  // The first of the names that is set.
  std::optional<std::string> Property(const std::vector<std::string>& names) const;

  // These throw if `flag` comes with one of `others`, or without `needed`.
  void RefuseWith(const std::string& flag, const std::vector<std::string>& others,
                  const std::string& fix = "leave one out") const;
  void RefuseWithout(const std::string& flag, const std::string& needed) const;
};

// `words` follow the tool's name. `tool_bit` is as in flags.h.
Arguments ParseArguments(const std::string& tool, unsigned tool_bit,
                         const std::vector<std::string>& words);

// Puts the lines of each --options-file in its place.
std::vector<std::string> ExpandOptionsFiles(const std::vector<std::string>& words);

// The lines of a small file on this machine, trimmed, without blank lines and comments.
std::vector<std::string> ReadSettingLines(const std::string& file);

}  // namespace forage::sqoop
