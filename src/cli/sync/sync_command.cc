#include <fmt/chrono.h>
#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <limits>

#include "base/console.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/pipeline/step_commands.h"
#include "cli/sync/sync_source.h"
#include "cli/transfer/outside_ends.h"
#include "cli/transfer/report_printer.h"
#include "transfer/sync/sync.h"
#include "transfer/table/table_argument.h"

namespace forage {
namespace {

const OptionGroup& SyncRunOptions() {
  static const OptionGroup kGroup = {
      "",
      {OptionSpec::Switch("follow", "Go on taking changes until a signal comes"),
       OptionSpec::Text("commit-every", "SPAN", "Commit at least this often (10s)").Needs("follow"),
       OptionSpec::Integer("commit-rows", "N", 1, std::numeric_limits<std::int64_t>::max(),
                           "Or as soon as this many changes wait (1000000)"),
       OptionSpec::Switch("catch-up",
                          "Do not follow; if a follower is running, wait until it has caught up"),
       OptionSpec::Text("reload", "A,B*", "Copy these tables again"),
       OptionSpec::Switch("quiet", "Show no progress and no summary").Letter('q'),
       OptionSpec::Switch("json", "Print the summary as JSON")}};
  return kGroup;
}

std::string ChangesText(const Report& report) {
  if (report.rows == 0) return "0 changes";
  return fmt::format(
      "{} ({}, {}, {})", Counted(report.rows, "change"), Counted(report.Count("inserts"), "insert"),
      Counted(report.Count("updates"), "update"), Counted(report.Count("deletes"), "delete"));
}

// Sentences on standard error as the sync goes, and a summary at its end.
class SyncPrinter {
 public:
  SyncPrinter(const Options& own, bool follows)
      : as_json_(own.Has("json")),
        is_quiet_(own.Has("quiet")),
        follows_(follows),
        summary_({"sync", "synced", "into"}, as_json_, is_quiet_) {}
  ~SyncPrinter() { ClearStatusLine(); }

  SyncListener Listener() {
    return {[this](const Report& report) { PrintProgress(report); },
            [this](const SyncState& state, const SyncActivity& activity) {
              ShowActivity(state, activity);
            }};
  }

  void PrintTotal(Report total) const {
    ClearStatusLine();
    if (total.headline.empty()) {
      const std::int64_t copied = total.Count("copied_rows");
      const std::string start = follows_      ? "Stopped after"
                                : copied == 0 ? "Applied"
                                              : "Copied " + Counted(copied, "row") + " and applied";
      total.headline = fmt::format("{} {}; {} is at {}.", start, ChangesText(total), total.target,
                                   total.fields.at("position").get<std::string>());
    }
    if (as_json_) return summary_.PrintAsJson(total, notes_);
    summary_.Print(total);
  }

 private:
  static constexpr std::size_t kKeptNotesMax = 1000;

  bool HasStatusLine() const { return follows_ && !is_quiet_ && MessagesGoToTerminal(); }
  void ClearStatusLine() const {
    if (HasStatusLine()) ShowStatusLine("");
  }

  void PrintProgress(const Report& report) {
    if (!is_quiet_ && !report.headline.empty()) PrintMessage(report.headline);
    for (const std::string& note : report.notes) {
      PrintMessage(note);
      if (notes_.size() < kKeptNotesMax) notes_.push_back(note);
    }
    if (is_quiet_ || !follows_ || report.Count("commits") == 0) return;
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    PrintMessage(fmt::format("{:%FT%TZ} Committed {} up to {}; the lag is {:.1f} s.", now,
                             ChangesText(report), report.fields.at("position").get<std::string>(),
                             report.fields.at("lag_seconds").get<double>()));
  }

  void ShowActivity(const SyncState& state, const SyncActivity& activity) const {
    if (!HasStatusLine()) return;
    const auto count = [&](auto holds) {
      return std::ranges::count_if(state.tables, holds,
                                   [](const auto& entry) -> auto& { return entry.second; });
    };
    const std::int64_t waiting = count(&SyncedTable::NeedsCopy);
    ShowStatusLine(
        fmt::format("Following {}{}{}; {} in hand; the lag is {:.1f} s",
                    Counted(count(&SyncedTable::IsLive), "table"),
                    waiting == 0 ? "" : fmt::format(", {} to copy", waiting),
                    activity.copying.empty() ? "" : ", now " + Printable(activity.copying),
                    Counted(activity.waiting_changes, "change"), LagSeconds(state, activity)));
  }

  const bool as_json_;
  const bool is_quiet_;
  const bool follows_;
  const ReportPrinter summary_;
  std::vector<std::string> notes_;
};

class SyncCommand {
 public:
  explicit SyncCommand(CLI::App& command)
      : own_flags(command, {&SyncRunOptions(), &SyncOptions()}),
        source_flags(command, LogOptionGroups()) {
    own_flags.Relate(command);
    source_flags.Relate(command);
    command.add_option("source", source_, "mysql://USER@HOST:PORT/DATABASE")->required();
    command.add_option("target", target_, "A DATABASE of the warehouse")->required();
  }

  // With no I/O.
  SyncRequest Request() const {
    const Options own = own_flags.TakeAll();
    SyncRequest request{.source = SyncEndpoint(source_, source_flags),
                        .reloads = own.Names("reload"),
                        .pace = FollowPace::Of(own),
                        .has_commit_rows = own.Has("commit-rows"),
                        .waits_for_follower = own.Has("catch-up"),
                        .shows_progress = !own.Has("quiet")};
    const bool is_database = OpenSyncSource(request.source, {})->facts().is_database;
    request.target =
        is_database ? TableName{DatabaseArgument(target_), ""} : TableArgument(target_);
    request.choices = SyncChoices::Given(own, request.source.options, is_database);
    return request;
  }

  void Run() const {
    const Options own = own_flags.TakeAll();
    const SyncRequest request = Request();
    const bool follows = own.Has("follow") && !own.Has("catch-up");
    SyncPrinter printer(own, follows);
    Warehouse warehouse(LoadSettings());
    printer.PrintTotal((follows ? FollowLog : CatchUp)(warehouse, request, printer.Listener()));
  }

  const DeclaredFlags own_flags;
  const DeclaredFlags source_flags;

 private:
  std::string source_;
  std::string target_;
};

}  // namespace

void AddSyncCommand(CLI::App& app) {
  CLI::App& command = *app.add_subcommand(
      "sync", "Copy a whole database into the warehouse, and keep it live from its log");
  const auto sync = std::make_shared<SyncCommand>(command);
  AddStepHooks(command, {{&sync->own_flags, &sync->source_flags}, [sync] {
                           const TableName target = sync->Request().target;
                           return target.table.empty() ? "" : target.ToString();
                         }});
  command.callback([sync] { sync->Run(); });
}

}  // namespace forage
