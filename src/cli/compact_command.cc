#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "pipeline/history/erasure.h"
#include "transfer/compact/compact.h"
#include "transfer/compact/erase.h"
#include "transfer/table/table_argument.h"

namespace forage {
namespace {

struct CompactArguments {
  std::string table;
  CompactRequest request;
  bool erases = false;
  bool is_quiet = false;
  bool as_json = false;
};

nlohmann::ordered_json CompactJson(const CompactRequest& request, const CompactSummary& summary) {
  return {{"table", request.table.ToString()},
          {"partitions", summary.partitions},
          {"files_merged", summary.files_merged},
          {"files_written", summary.files_written},
          {"bytes_merged", summary.bytes_merged},
          {"bytes_written", summary.bytes_written},
          {"notes", summary.notes}};
}

void RunErase(Warehouse& warehouse, const CompactRequest& request,
              const CompactArguments& arguments) {
  const EraseSummary summary = EraseOldValues(warehouse, request);
  pipeline::EraseFromHistories(warehouse.settings().home, request.table);
  const std::string name = ShownName(request.table);
  if (!summary.obstacles.empty()) {
    throw Error({.place = fmt::format("the erasure of {} is not final", name),
                 .cause = Join(summary.obstacles, ". Also, ")});
  }
  if (arguments.as_json) {
    nlohmann::ordered_json document = CompactJson(request, summary.rewritten);
    document["snapshots_removed"] = summary.snapshots_removed;
    document["files_removed"] = summary.files_removed;
    document["trash_items_removed"] = summary.trash_items_removed;
    return PrintCommitted(document.dump());
  }
  if (arguments.is_quiet) return;
  PrintMessage(fmt::format("Erased the old values of {}: deleted {}, {} and {} of the trash.", name,
                           Counted(summary.snapshots_removed, "snapshot"),
                           Counted(summary.files_removed, "file"),
                           Counted(summary.trash_items_removed, "item")));
}

void RunCompact(const CompactArguments& arguments) {
  CompactRequest request = arguments.request;
  request.table = TableArgument(arguments.table);
  if (!arguments.is_quiet) request.progress_label = request.table.ToString();
  Warehouse warehouse(LoadSettings());
  if (arguments.erases) return RunErase(warehouse, request, arguments);
  // A table that lists its own files is safe to compact beside other writers.
  const Table table = warehouse.catalog().GetTable(request.table);
  if (table.kind == TableKind::kExternal && !request.force && StoreOf(table).upkeep() == nullptr) {
    throw Error({.place = request.table.ToString(),
                 .cause = "it is external, so other programs may still write or track its files",
                 .fix = "add --force if none does"});
  }
  const CompactSummary summary = Compact(warehouse, request);
  for (const std::string& note : summary.notes) PrintMessage(note);
  if (!arguments.is_quiet && !arguments.as_json) PrintMessage(summary.Sentence(request));
  if (arguments.as_json) PrintCommitted(CompactJson(request, summary).dump());
}

}  // namespace

void AddCompactCommand(CLI::App& app) {
  const auto arguments = std::make_shared<CompactArguments>();
  CompactRequest& request = arguments->request;
  CLI::App& command = *app.add_subcommand("compact", "Merge a table's small files");
  AddText(command, "table", arguments->table, "", "[DATABASE.]TABLE")->required();
  AddText(command, "--where", request.where, "HIVEQL",
          "Only the partitions that match, as in \"dt < current_date\"");
  command
      .add_option("--smaller-than", request.small_file_bytes,
                  "Leave files of this size alone (128MB)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 40).description(""))
      ->type_name("SIZE");
  command.add_flag("--force", request.force,
                   "Also in an external table, and in folders that are shared or lie elsewhere");
  command.add_flag("--dry-run", request.is_dry_run, "Only say what would be merged");
  command
      .add_flag("--erase", arguments->erases,
                "Remove deleted and replaced values for good, with all snapshots and the trash")
      ->excludes("--where", "--dry-run");
  command.add_flag("-q,--quiet", arguments->is_quiet, "Show no progress and no summary");
  command.add_flag("--json", arguments->as_json, "Print the summary as JSON");
  command.callback([arguments] { RunCompact(*arguments); });
}

}  // namespace forage
