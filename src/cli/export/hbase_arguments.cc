#include "cli/export/hbase_arguments.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/options.h"
#include "connectors/hbase/cells/split_keys.h"

namespace forage {
namespace {

void ParseKeepRule(const std::string& text, HBaseExport& job) {
  if (text.empty()) return;
  const std::size_t colon = text.find(':');
  const std::string word = ToLower(Trim(text.substr(0, colon)));
  if (colon == std::string::npos && (word == "first" || word == "last")) {
    job.load.duplicates = word == "first" ? DuplicateRule::kFirst : DuplicateRule::kLast;
  } else if (colon < text.size() - 1 && (word == "max" || word == "min")) {
    job.load.duplicates = word == "max" ? DuplicateRule::kGreatest : DuplicateRule::kLeast;
    job.rank = Trim(text.substr(colon + 1));
  } else {
    throw UsageError({.cause = "--keep " + Quoted(text) + " names no rule",
                      .fix = "give first, last, max:COLUMN or min:COLUMN"});
  }
}

HBaseTarget HBaseTargetFor(const std::string& url, const HBaseArguments& arguments) {
  HBaseTarget target{.compression = hbase::FindCompression(arguments.compression)};
  if (!url.empty()) {
    const hbase::TableUrl parsed = hbase::TableUrl::Parse(url);
    target.server = parsed.cluster;
    target.table = parsed.table.ToString();
  }
  if (arguments.regions > 0) target.regions = arguments.regions;
  try {
    if (!arguments.split_keys.empty())
      target.split_keys = hbase::ParseSplitKeys(arguments.split_keys);
    if (!arguments.family.empty()) hbase::CheckFamilyName(arguments.family);
  } catch (const Error& error) {
    throw UsageError(error.text());
  }
  return target;
}

}  // namespace

void AddHBaseOptions(CLI::App& command, HBaseArguments& arguments) {
  const auto check_codec = [](const std::string& name) -> std::string {
    return hbase::FindCompression(name) ? "" : "give none, snappy or gz";
  };
  CLI::Option* mapping = AddText(command, "--mapping", arguments.mapping, "F:Q,…",
                                 "Hive's hbase.columns.mapping, in place of the columns' names");
  CLI::Option* regions =
      command.add_option("--regions", arguments.regions, "How many equal regions a new table gets");
  CLI::Option* staging = AddText(command, "--staging", arguments.staging, "DIR",
                                 "Where the files wait for HBase (hfiles/ in the home)");
  CLI::Option* deletes =
      command.add_flag("--delete-nulls", arguments.deletes_nulls,
                       "Write deletes with --hfiles too, and for a row of only NULLs");
  for (CLI::Option* option : {
           AddText(command, "--family", arguments.family, "NAME", "The columns' family (f)")
               ->excludes(mapping),
           mapping,
           command.add_flag("--binary", arguments.is_binary,
                            "Store numbers and booleans as Java's bytes, not as text"),
           regions->type_name("N")->check(CLI::Range(1, hbase::kRegionsMax).description("")),
           AddText(command, "--split-keys", arguments.split_keys, "A,B",
                   "Where a new table's regions meet")
               ->excludes(regions),
           command
               .add_option("--compression", arguments.compression,
                           "none, snappy or gz (the family's, or none)")
               ->type_name("CODEC")
               ->check(check_codec),
           AddText(command, "--keep", arguments.keep, "RULE",
                   "Which row of a repeated key wins: first, last, max:HIVEQL or min:HIVEQL"),
           command.add_flag("--skip-empty-rows", arguments.skips_empty_rows,
                            "Leave out rows whose values are all NULL"),
           deletes,
           command
               .add_flag("--keep-old-cells", arguments.keeps_old_cells,
                         "Let a NULL leave its cell's older value, as Hive does")
               ->excludes(deletes),
           staging,
           AddText(command, "--hfiles", arguments.hfiles, "DIR",
                   "Only write the HFiles and split keys, with no HBase")
               ->excludes(staging),
       }) {
    option->group(kToHBaseGroup);
  }
  AddText(command, "--from-hfiles", arguments.from_hfiles, "DIR",
          "Only hand over files that were written or kept earlier")
      ->group(kAdoptGroup);
}

HBaseExport HBaseExportFor(const std::string& url, const std::string& key,
                           const HBaseArguments& arguments) {
  if (key.empty() && arguments.mapping.empty() && arguments.from_hfiles.empty()) {
    throw UsageError({.cause = "an export to HBase needs a row key",
                      .fix = "add --key COLUMN, or --key with a HiveQL expression"});
  }
  HBaseExport job{
      .load = {.target = HBaseTargetFor(url, arguments),
               .deletes_null_cells = arguments.deletes_nulls ||
                                     (!arguments.keeps_old_cells && arguments.hfiles.empty()),
               .deletes_null_rows = arguments.deletes_nulls,
               .skips_empty_rows = arguments.skips_empty_rows,
               .duplicates_fix = "choose a --key that is unique, or say which row wins with "
                                 "--keep first, last, max:COLUMN or min:COLUMN",
               .empty_row_fix = "add --skip-empty-rows, or export a column that is never NULL"},
      .key = key,
      .mapping = arguments.mapping,
      .is_binary = arguments.is_binary,
      .files_folder = arguments.hfiles,
      .staging_folder = arguments.staging,
      .finished_folder = arguments.from_hfiles};
  if (!arguments.family.empty()) job.family = arguments.family;
  ParseKeepRule(std::string(Trim(arguments.keep)), job);
  return job;
}

}  // namespace forage
