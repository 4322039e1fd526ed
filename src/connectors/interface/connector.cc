#include "connectors/interface/connector.h"

#include <limits>

#include "base/text.h"

namespace forage {

std::string SchemeOf(const std::string& address) {
  const std::size_t end = address.find("://");
  const std::string first_name = address.substr(0, address.find('/'));
  if (end == std::string::npos && first_name.find(':') < first_name.rfind('@') &&
      first_name.find('@') != std::string::npos) {
    throw UsageError({.cause = "an address with a password has no scheme",
                      .fix = "start it with mysql:// or https://, or a file's name with ./"});
  }
  return end == std::string::npos ? "" : ToLower(address.substr(0, end));
}

std::string MachinePathOf(const std::string& address) {
  return address.starts_with("file:") ? Path::Parse(address).absolute() : address;
}

const OptionGroup& ColumnsOption() {
  static const OptionGroup kGroup = {
      "", {OptionSpec::Text("columns", "A,B", "Only these columns").Excludes({"query"})}};
  return kGroup;
}

const OptionGroup& ModeOption() {
  static const OptionGroup kGroup = {
      "",
      {OptionSpec::Choice("mode", {"create", "append", "overwrite", "upsert"},
                          "create refuses a target that holds rows. It is the default, but an "
                          "export to a server appends")}};
  return kGroup;
}

const OptionGroup& KeyOption() {
  static const OptionGroup kGroup = {
      "",
      {OptionSpec::Text("key", "A,B",
                        "A row replaces the target's row with the same values in these. For HBase "
                        "it is the row key: a column or a HiveQL expression")}};
  return kGroup;
}

const OptionGroup& FollowOptions() {
  static const OptionGroup kGroup = {
      "FOLLOWING A STREAM",
      {OptionSpec::Switch("follow", "Go on taking new messages until a signal comes"),
       OptionSpec::Text("commit-every", "SPAN", "Commit at least this often (10s)").Needs("follow"),
       OptionSpec::Integer("commit-rows", "N", 1, std::numeric_limits<std::int64_t>::max(),
                           "Or as soon as this many messages wait (1000000)")
           .Needs("follow")}};
  return kGroup;
}

void CheckOverwritesAll(const InputFacts& input, const TransferOptions& options) {
  if (!input.is_filtered || options.force) return;
  throw UsageError(
      {.cause = "--mode overwrite replaces the whole table, not only the rows that --where picks",
       .fix = "use --replace-where for those rows, or add --force if the whole is meant"});
}

}  // namespace forage
