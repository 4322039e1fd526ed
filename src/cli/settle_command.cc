#include <fmt/format.h>

#include "base/console.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "commit/commit_note.h"
#include "commit/receipts.h"
#include "warehouse/warehouse.h"

namespace forage {
namespace {

struct SettleArguments {
  std::string id;
  bool skips = false;
  bool repeats = false;
};

void PrintUnsettled(const Store& store) {
  std::vector<std::vector<std::string>> rows = {{"id", "commits", "by"}};
  for (const auto& runs : {store.receipts->ListUnsettled(store), ListUnsettledExports(store)}) {
    for (const UnsettledRun& run : runs)
      rows.push_back({run.id, std::to_string(run.descriptions.size()), run.descriptions.front()});
  }
  if (rows.size() == 1) return PrintMessage("No interrupted run is waiting.");
  PrintResult(AlignColumns(rows, "lrl"));
}

void RunSettle(const SettleArguments& arguments) {
  if (!arguments.id.empty() && !arguments.skips && !arguments.repeats) {
    throw UsageError({.cause = "it is not said what the rerun should do",
                      .fix = "add --repeat to add the rows again, or --skip to go on without"});
  }
  Warehouse warehouse(LoadSettings());
  const Store& store = warehouse.store();
  if (arguments.id.empty()) return PrintUnsettled(store);
  if (!store.receipts->Settle(store, arguments.id, arguments.skips) &&
      !SettleExport(store, arguments.id, arguments.skips)) {
    throw Error({.cause = "no interrupted run has the id " + Quoted(arguments.id),
                 .fix = "'forage settle' lists them"});
  }
  PrintMessage(arguments.skips ? "The next run of that command will skip those rows."
                               : "The next run of that command will add its rows.");
}

}  // namespace

void AddSettleCommand(CLI::App& app) {
  const auto arguments = std::make_shared<SettleArguments>();
  CLI::App& command =
      *app.add_subcommand("settle", "Say what the rerun of an interrupted append should do");
  CLI::Option* id = AddText(command, "id", arguments->id, "",
                            "As the rerun named it; with none, it lists the interrupted runs");
  CLI::Option* skip =
      command.add_flag("--skip", arguments->skips, "The rows are there, so go on without them")
          ->needs(id);
  command.add_flag("--repeat", arguments->repeats, "Add the rows again")->needs(id)->excludes(skip);
  command.callback([arguments] { RunSettle(*arguments); });
}

}  // namespace forage
