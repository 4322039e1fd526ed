#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <chrono>
#include <cmath>
#include <map>
#include <utility>

#include "base/console.h"
#include "base/quoting.h"
#include "cli/commands.h"
#include "cli/pipeline/step_commands.h"
#include "cli/transfer/outside_ends.h"
#include "cli/transfer/transfer_command.h"
#include "cli/transfer/verify_ends.h"
#include "connectors/interface/session_reuse.h"
#include "connectors/interface/taken_files.h"
#include "transfer/sync/sync_verify.h"

namespace forage {
namespace {

constexpr int kDiffersExitCode = 4;

const OptionGroup& ComparisonOptions() {
  static const OptionGroup kGroup = {
      "",
      {OptionSpec::Sql("table-where", "HIVEQL", HiveLiteral,
                       "Only the Hive table's rows that match; --where picks the source's"),
       OptionSpec::Sql("partition-by", "SPEC", HiveLiteral,
                       "NAME=HIVEQL, where the table does not remember it from its import; repeats")
           .Repeats(),
       OptionSpec::Switch("repair", "Reload the synced tables that differ, and compare again"),
       OptionSpec::Switch("quiet", "Show only differences").Letter('q'),
       OptionSpec::Switch("json", "Print the result as JSON")}};
  return kGroup;
}

// A comparison takes all rows, so it has no use for the options of a checkpoint.
OptionGroups GroupsOfWholeReads() {
  OptionGroups groups = ReadOptionGroups();
  std::erase(groups, &IncrementOptions());
  std::erase(groups, &FollowOptions());
  std::erase(groups, &NewFilesOptions());
  return groups;
}

// One run of the command. It prints as it goes, unless it is to print JSON.
class VerifyRun {
 public:
  VerifyRun(Warehouse& warehouse, const VerifyEnds& ends, const Options& own)
      : warehouse_(warehouse), ends_(ends), as_json_(own.Has("json")), repairs_(own.Has("repair")) {
    if (ends.maybe_synced)
      sync_ = SyncVerifier::Find(warehouse, ends.maybe_synced->source, ends.maybe_synced->target);
    if (repairs_ && sync_ == nullptr) {
      throw UsageError({.cause = "--repair mends only what 'forage sync' has copied",
                        .fix = "give the sync's source and target, and pick no rows or columns"});
    }
    if (repairs_) sync_->CheckMayRepair();
    options_.shows_progress = !own.Has("quiet");
    for (const std::string& text : own.Texts("partition-by"))
      options_.partition_by.push_back(PartitionSpec::Parse(text));
  }

  // These return whether the sides agree.
  bool CompareTables() {
    try {
      const Json result = Compare(*ends_.source, *ends_.target, "");
      if (!repairs_ || result.at("agrees")) return Finish(result);
    } catch (const SyncVerifier::Behind&) {
      if (!repairs_) throw;
    }
    Repair({});
    return Finish(Compare(*ends_.source, *ends_.target, ""));
  }

  bool CompareDatabases(const TableChoice& choice) {
    TablePairs pairs = Pairs(choice);
    for (const std::string& note : pairs.notes) PrintMessage(note);
    std::map<std::string, Json> results;
    CompareMissing(pairs, results);
    std::vector<std::string> repaired;
    if (repairs_) {
      repaired = pairs.only_in_source;
      for (const auto& [name, result] : results) {
        if (!result.at("agrees")) repaired.push_back(name);
      }
      for (const auto& entry : std::exchange(behind_, {})) repaired.push_back(entry.first);
    }
    if (!repaired.empty()) {
      Repair(repaired);
      for (const std::string& name : repaired) results.erase(name);
      CompareMissing(pairs = Pairs(choice), results);
    }

    const std::vector<std::string> not_compared = LeaveOutTablesBehind(pairs);

    Json tables = Json::array();
    std::int64_t differing = 0;
    for (const TablePairs::Pair& pair : pairs.shared) {
      tables.push_back(results.at(pair.source));
      differing += tables.back().at("agrees") ? 0 : 1;
    }
    const bool agrees =
        differing == 0 && pairs.only_in_source.empty() && pairs.only_in_target.empty();
    const VerifyWords words = ends_.WordsFor(*ends_.source, *ends_.target);
    if (ShowsText(agrees)) PrintResult(DatabaseVerdictText(words, pairs, differing));
    return Finish({{"source", words.source.name},
                   {"target", words.target.name},
                   {"agrees", agrees},
                   {"tables", tables},
                   {"tables_only_in_source", pairs.only_in_source},
                   {"tables_only_in_target", pairs.only_in_target},
                   {"tables_not_compared", not_compared},
                   {"repaired", repaired},
                   {"seconds", Seconds(start_)},
                   {"notes", pairs.notes}});
  }

 private:
  using Json = nlohmann::ordered_json;
  using Clock = std::chrono::steady_clock;

  static double Seconds(Clock::time_point start) {
    return std::round(std::chrono::duration<double>(Clock::now() - start).count() * 1000) / 1000;
  }

  bool ShowsText(bool agrees) const { return !as_json_ && (options_.shows_progress || !agrees); }

  TablePairs Pairs(const TableChoice& choice) const {
    if (sync_ != nullptr) return sync_->Pairs(choice);
    return PairTables(ends_.source->ListTables(warehouse_), ends_.target->ListTables(warehouse_),
                      choice);
  }

  // Those that have no result yet.
  void CompareMissing(const TablePairs& pairs, std::map<std::string, Json>& results) {
    const SessionReuse reuse;
    for (const auto& [source, target] : pairs.shared) {
      if (results.contains(source)) continue;
      try {
        results[source] =
            Compare(*ends_.source->OfTable(source), *ends_.target->OfTable(target), source);
      } catch (const SyncVerifier::Behind& error) {
        behind_.emplace(source, error);
      } catch (const Error& error) {
        error.ThrowAt("table " + Printable(source));
      }
    }
  }

  // That a sync has yet to copy a table is no true difference. Returns those tables.
  std::vector<std::string> LeaveOutTablesBehind(TablePairs& pairs) {
    for (const std::string& name : pairs.only_in_source) {
      if (sync_ != nullptr && !sync_->HasFailed(name))
        behind_.emplace(name, SyncVerifier::Behind("it is new"));
    }
    std::erase_if(pairs.only_in_source, [&](const auto& name) { return behind_.contains(name); });
    std::erase_if(pairs.shared, [&](const auto& pair) { return behind_.contains(pair.source); });
    std::vector<std::string> names;
    for (const auto& [name, error] : behind_) {
      // With nothing compared, "agrees" would mean nothing.
      if (pairs.shared.empty() && pairs.only_in_source.empty())
        error.ThrowAt("table " + Printable(name));
      PrintMessage(fmt::format("{}: {}.", Printable(name), error.what()));
      names.push_back(name);
    }
    return names;
  }

  void Repair(const std::vector<std::string>& tables) const {
    sync_->Repair(tables, {.on_progress = [](const Report& report) {
                    if (!report.headline.empty()) PrintMessage(report.headline);
                    for (const std::string& note : report.notes) PrintMessage(note);
                  }});
  }

  // `table` is its name in the source's database, and is empty unless databases are compared.
  Json Compare(Input& source, Input& target, const std::string& table) {
    const std::string note_prefix = table.empty() ? "" : Printable(table) + ": ";
    const Clock::time_point start = Clock::now();
    const VerifyWords words = ends_.WordsFor(source, target);
    VerifyReport report = sync_ != nullptr ? sync_->Compare(table, target, options_)
                                           : Verify(warehouse_, source, target, options_);
    if (source.facts().is_filtered && !target.facts().is_filtered && !words.target.has_records &&
        report.target_rows > report.source_rows) {
      report.notes.push_back(fmt::format("--where picks only {}'s rows; {} picks {}'s.",
                                         words.source.phrase, ends_.target_filter(),
                                         words.target.phrase));
    }
    for (const std::string& note : report.notes) PrintMessage(note_prefix + note);
    if (ShowsText(report.Agrees())) PrintResult(VerifyReportText(words, report));
    Json json = VerifyReportJson(words, report);
    json.update({{"seconds", Seconds(start)}, {"notes", report.notes}});
    return json;
  }

  bool Finish(const Json& json) const {
    if (as_json_) PrintResult(json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
    return json.at("agrees");
  }

  Warehouse& warehouse_;
  const VerifyEnds& ends_;
  const bool as_json_;
  const bool repairs_;
  std::unique_ptr<SyncVerifier> sync_;   // Null unless a sync feeds the target.
  std::map<std::string, Error> behind_;  // Why each of these tables cannot be compared yet.
  const Clock::time_point start_ = Clock::now();
  VerifyOptions options_;
};

class VerifyCommand {
 public:
  explicit VerifyCommand(CLI::App& command)
      : own_flags(command, {&ComparisonOptions(), &DatabaseOptions()}),
        source_flags(command, GroupsOfWholeReads()),
        target_flags(command, GroupsOfWholeReads(), kTargetPrefix) {
    source_flags.Relate(command);
    target_flags.Relate(command);
    for (const OptionSpec& spec : target_flags.Specs())
      command.get_option("--" + spec.name)->group("");
    command.footer(
        "Where both sides are outside the warehouse, the second one's options start with "
        "--target-, as in --target-where.");
    command.add_option("source", first_, "[DATABASE.]TABLE, a whole DATABASE, a URL or a file")
        ->required();
    command.add_option("target", second_, "The same")->required();
  }

  void Check() const {
    const Options own = own_flags.TakeAll();
    TableChoiceOf(own, OpenEnds(nullptr).source->facts());
    for (const std::string& text : own.Texts("partition-by")) PartitionSpec::Parse(text);
  }

  void Run() const {
    const Options own = own_flags.TakeAll();
    Warehouse warehouse(LoadSettings());
    const VerifyEnds ends = OpenEnds(&warehouse.catalog());
    const TableChoice choice = TableChoiceOf(own, ends.source->facts());
    VerifyRun run(warehouse, ends, own);
    const bool agrees =
        ends.source->facts().is_database ? run.CompareDatabases(choice) : run.CompareTables();
    if (!agrees) throw CLI::RuntimeError(kDiffersExitCode);
  }

  const DeclaredFlags own_flags;
  const DeclaredFlags source_flags;
  const DeclaredFlags target_flags;

 private:
  VerifyEnds OpenEnds(Catalog* catalog) const {
    return {{first_, second_, source_flags, target_flags, own_flags.TakeAll()}, catalog};
  }

  std::string first_;
  std::string second_;
};

}  // namespace

void AddVerifyCommand(CLI::App& app) {
  CLI::App& command = *app.add_subcommand(
      "verify", "Compare every value of two tables, files or databases; exit 4 if they differ");
  const auto verify = std::make_shared<VerifyCommand>(command);
  AddStepHooks(command,
               {{&verify->own_flags, &verify->source_flags, &verify->target_flags}, [verify] {
                  verify->Check();
                  return std::string();
                }});
  command.callback([verify] { verify->Run(); });
}

}  // namespace forage
