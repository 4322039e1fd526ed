#include "connectors/hbase/hbase_connector.h"

#include <fmt/format.h>

#include "base/text.h"
#include "connectors/hbase/cells/split_keys.h"
#include "connectors/hbase/hbase_output.h"
#include "connectors/hbase/store/hbase_store.h"

namespace forage::hbase {
namespace {

const OptionGroup& LoadOptions() {
  static const OptionGroup kGroup = {
      "TO HBASE",
      {OptionSpec::Text("family", "NAME", "The columns' family (f)").Excludes({"mapping"}),
       OptionSpec::Text("mapping", "F:Q,…",
                        "Hive's hbase.columns.mapping, in place of the columns' names"),
       OptionSpec::Switch("binary", "Store numbers and booleans as Java's bytes, not as text"),
       OptionSpec::Integer("regions", "N", 1, kRegionsMax,
                           "How many equal regions a new table gets"),
       OptionSpec::Text("split-keys", "A,B", "Where a new table's regions meet")
           .Excludes({"regions"}),
       OptionSpec::Text("compression", "CODEC", "none, snappy or gz (the family's, or none)"),
       OptionSpec::Text("keep", "RULE",
                        "Which row of a repeated key wins: first, last, max:HIVEQL or min:HIVEQL"),
       OptionSpec::Switch("skip-empty-rows", "Leave out rows whose values are all NULL"),
       OptionSpec::Switch("delete-nulls",
                          "Write deletes with --hfiles too, and for a row of only NULLs"),
       OptionSpec::Switch("keep-old-cells", "Let a NULL leave its cell's older value, as Hive does")
           .Excludes({"delete-nulls"}),
       OptionSpec::Text("staging", "DIR", "Where the files wait for HBase (hfiles/ in the home)"),
       OptionSpec::Text("hfiles", "DIR", "Only write the HFiles and split keys, with no HBase")
           .Excludes({"staging"})
           .InPlaceOf(Replaces::kTarget)}};
  return kGroup;
}

const OptionGroup& HandOverOptions() {
  static const OptionGroup kGroup = {
      "FROM HFILES TO HBASE",
      {OptionSpec::Text("from-hfiles", "DIR",
                        "Only hand over files that were written or kept earlier")
           .InPlaceOf(Replaces::kSource)}};
  return kGroup;
}

void ParseKeepRule(const std::string& text, OutputRequest& request) {
  if (text.empty()) return;
  const std::size_t colon = text.find(':');
  const std::string word = ToLower(Trim(text.substr(0, colon)));
  if (colon == std::string::npos && (word == "first" || word == "last")) {
    request.load.duplicates = word == "first" ? DuplicateRule::kFirst : DuplicateRule::kLast;
  } else if (colon < text.size() - 1 && (word == "max" || word == "min")) {
    request.load.duplicates = word == "max" ? DuplicateRule::kGreatest : DuplicateRule::kLeast;
    request.rank = Trim(text.substr(colon + 1));
  } else {
    throw UsageError({.cause = "--keep " + Quoted(text) + " names no rule",
                      .fix = "give first, last, max:COLUMN or min:COLUMN"});
  }
}

// The address may be empty with --hfiles.
HBaseTarget TargetOf(const Endpoint& endpoint) {
  const auto& [url, options] = endpoint;
  HBaseTarget target;
  target.compression = FindCompression(options.Text("compression"));
  if (options.Has("compression") && !target.compression) {
    throw UsageError({"--compression", "there is no codec " + Quoted(options.Text("compression")),
                      "give none, snappy or gz"});
  }
  if (!url.empty()) {
    const TableUrl parsed = TableUrl::Parse(url);
    target.server = parsed.cluster;
    target.table = parsed.table.ToString();
  }
  target.regions = options.Integer("regions");
  try {
    if (options.Has("split-keys")) target.split_keys = ParseSplitKeys(options.Text("split-keys"));
    if (options.Has("family")) CheckFamilyName(options.Text("family"));
  } catch (const Error& error) {
    throw UsageError(error.text());
  }
  return target;
}

std::unique_ptr<Output> OpenHBaseOutput(const Endpoint& endpoint) {
  const Options& options = endpoint.options;
  if (options.Has("from-hfiles")) options.RefuseGroup(LoadOptions(), "--from-hfiles");
  if (options.Has("mode") && options.Text("mode") != "append") {
    throw DoesNotApply("--mode " + options.Text("mode"), "HBase",
                       "leave it out: a load adds rows, and replaces the cells that it has");
  }

  OutputRequest request;
  HBaseLoad& load = request.load;
  load.target = TargetOf(endpoint);
  load.deletes_null_rows = options.Has("delete-nulls");
  load.deletes_null_cells =
      load.deletes_null_rows || (!options.Has("keep-old-cells") && !options.Has("hfiles"));
  load.skips_empty_rows = options.Has("skip-empty-rows");
  load.duplicates_fix =
      "choose a --key that is unique, or say which row wins with --keep first, last, max:COLUMN or "
      "min:COLUMN";
  load.empty_row_fix =
      fmt::format("add {}, or export a column that is never NULL", options.Flag("skip-empty-rows"));
  request.key = options.Text("key");
  request.mapping = options.Text("mapping");
  if (options.Has("family")) request.family = options.Text("family");
  request.is_binary = options.Has("binary");
  request.files_folder = options.Text("hfiles");
  request.staging_folder = options.Text("staging");
  request.finished_folder = options.Text("from-hfiles");
  ParseKeepRule(std::string(Trim(options.Text("keep"))), request);
  return NewOutput(std::move(request));
}

std::string PingHBase(const Settings& settings) { return Client(settings).Ping(); }

}  // namespace

const Connector& HBaseConnector() {
  static const Connector kConnector = {
      "HBase",
      {"hbase"},
      "",
      {},
      {"hbase://HOST/[NAMESPACE:]TABLE",
       {&ModeOption(), &KeyOption(), &LoadOptions(), &HandOverOptions()},
       OpenHBaseOutput},
      {},
      &HBaseStore(),
      {"hbase", &Settings::hbase, PingHBase}};
  return kConnector;
}

}  // namespace forage::hbase
