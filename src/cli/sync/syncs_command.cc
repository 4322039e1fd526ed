#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "base/console.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "transfer/sync/sync_status.h"

namespace forage {
namespace {

using StatusJson = nlohmann::ordered_json;

std::string SyncStatusText(const StatusJson& status) {
  const auto text_of = [](const StatusJson& json, const char* key) {
    return Printable(json.at(key).get<std::string>());
  };
  std::vector<std::vector<std::string>> facts;
  for (const char* key : {"target", "source", "state", "position"})
    facts.push_back({key, text_of(status, key)});
  facts.push_back({"lag", fmt::format("{:.1f} s", status.at("lag_seconds").get<double>())});
  if (!text_of(status, "error").empty()) facts.push_back({"error", text_of(status, "error")});

  std::vector<std::vector<std::string>> tables = {{"table", "state", "copies", "reason"}};
  for (const StatusJson& table : status.at("tables")) {
    tables.push_back({text_of(table, "name"), text_of(table, "state"), table.at("copies").dump(),
                      text_of(table, "reason")});
  }
  return AlignColumns(facts, "ll") + '\n' + AlignColumns(tables, "llrl");
}

void ShowSyncs(const std::string& target, bool as_json) {
  StatusJson shown = SyncStatuses(Warehouse(LoadSettings()).store());
  std::vector<std::string> names;
  std::vector<std::string> texts;
  for (const StatusJson& status : StatusJson(shown)) {
    names.push_back(status.at("target"));
    if (!target.empty() && names.back() != ToLower(target)) continue;
    texts.push_back(SyncStatusText(status));
    if (!target.empty()) shown = status;
  }
  if (!target.empty() && texts.empty()) {
    throw Error({.cause = "nothing is synced into " + Quoted(target),
                 .fix = NearNameHint(target, names, "see 'forage syncs'")});
  }
  PrintResult(as_json ? shown.dump(-1, ' ', false, StatusJson::error_handler_t::replace) + '\n'
                      : Join(texts, "\n"));
}

}  // namespace

void AddSyncsCommand(CLI::App& app) {
  const auto target = std::make_shared<std::string>();
  const auto as_json = std::make_shared<bool>(false);
  CLI::App& command =
      *app.add_subcommand("syncs", "Show each sync's lag and position, and its tables' states");
  AddText(command, "target", *target, "TEXT", "Only the sync of this DATABASE");
  command.add_flag("--json", *as_json, "Print JSON");
  command.callback([target, as_json] { ShowSyncs(*target, *as_json); });
}

}  // namespace forage
