#include <CLI/CLI.hpp>

#include <chrono>

#include "base/console.h"
#include "base/quoting.h"
#include "cli/commands.h"
#include "cli/pipeline/step_commands.h"
#include "cli/transfer/outside_ends.h"
#include "cli/transfer/verify_output.h"
#include "transfer/table/table_argument.h"

namespace forage {
namespace {

constexpr int kDiffersExitCode = 4;

const OptionGroup& VerifyOptions() {
  static const OptionGroup kGroup = {
      "",
      {OptionSpec::Sql("table-where", "HIVEQL", HiveLiteral,
                       "Only the Hive table's rows that match; --where picks the source's"),
       OptionSpec::Sql("partition-by", "SPEC", HiveLiteral,
                       "NAME=HIVEQL, where the table does not remember it from its import; repeats")
           .Repeats(),
       OptionSpec::Switch("quiet", "Show only differences").Letter('q'),
       OptionSpec::Switch("json", "Print the result as JSON")}};
  return kGroup;
}

// A comparison takes all rows, so it has no use for the options of a checkpoint.
OptionGroups GroupsOfWholeReads() {
  OptionGroups groups = ReadOptionGroups();
  std::erase(groups, &IncrementOptions());
  std::erase(groups, &FollowOptions());
  return groups;
}

class VerifyCommand {
 public:
  explicit VerifyCommand(CLI::App& command)
      : own_flags(command, {&VerifyOptions()}), read_flags(command, GroupsOfWholeReads()) {
    read_flags.Relate(command);
    command.add_option("source", source_, SourceExamples())->required();
    command.add_option("table", table_, "[DATABASE.]TABLE")->required();
  }

  VerifyRequest Check() {
    // After an export, the order of its arguments comes naturally.
    if (SchemeOf(source_).empty() && !SchemeOf(table_).empty()) std::swap(source_, table_);
    input_ = OpenOutsideInput(source_, read_flags);
    if (input_->facts().is_database) {
      throw UsageError(
          {"the MySQL URL", "it names no table", "end it with /DATABASE/TABLE, or give --query"});
    }
    const Options options = own_flags.TakeAll();
    VerifyRequest request{*input_, TableArgument(table_), options.Text("table-where")};
    request.shows_progress = !options.Has("quiet");
    for (const std::string& text : options.Texts("partition-by"))
      request.partition_by.push_back(PartitionSpec::Parse(text));
    return request;
  }

  void Run() {
    const auto start = std::chrono::steady_clock::now();
    const VerifyRequest request = Check();
    Warehouse warehouse(LoadSettings());
    const VerifyReport report = Verify(warehouse, request);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    for (const std::string& note : report.notes) PrintMessage(note);
    if (own_flags.TakeAll().Has("json")) {
      PrintResult(VerifyReportJson(request.table, report, elapsed.count()));
    } else if (request.shows_progress || !report.Agrees()) {
      PrintResult(VerifyReportText(request.table, report));
    }
    if (!report.Agrees()) throw CLI::RuntimeError(kDiffersExitCode);
  }

  const DeclaredFlags own_flags;
  const DeclaredFlags read_flags;

 private:
  std::string source_;
  std::string table_;
  std::unique_ptr<Input> input_;
};

}  // namespace

void AddVerifyCommand(CLI::App& app) {
  CLI::App& command = *app.add_subcommand(
      "verify", "Compare every value of a MySQL table and a Hive table; exit 4 if they differ");
  const auto verify = std::make_shared<VerifyCommand>(command);
  AddStepHooks(command, {{&verify->own_flags, &verify->read_flags}, [verify] {
                           verify->Check();
                           return std::string();
                         }});
  command.callback([verify] { verify->Run(); });
}

}  // namespace forage
