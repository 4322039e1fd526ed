#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/transfer/outside_ends.h"
#include "cli/transfer/transfer_command.h"
#include "transfer/table/table_input.h"
#include "transfer/table/table_output.h"

namespace forage {
namespace {

TransferCommand::Ends OpenImportEnds(const TransferCommand& command) {
  TransferCommand::Ends ends;
  ends.input = OpenOutsideInput(command.source, command.read_flags(), &ends.read_options);
  ends.output = OpenTableOutput({command.target, command.write_flags().TakeAll()},
                                ends.input->facts().is_database);
  return ends;
}

// An option may stand in for either argument. A lone one is the target, unless it has to be the
// table.
TransferCommand::Ends OpenExportEnds(const TransferCommand& command) {
  std::string table = command.source;
  std::string target = command.target;
  const bool needs_table = command.read_flags().StandIn(Replaces::kSource) == nullptr &&
                           command.write_flags().StandIn(Replaces::kSource) == nullptr;
  const bool needs_target = command.write_flags().StandIn(Replaces::kTarget) == nullptr;
  if (target.empty() && !needs_table && (needs_target || !SchemeOf(table).empty()))
    std::swap(table, target);
  if (!SchemeOf(table).empty() || (needs_table && table.empty()) ||
      (needs_target && target.empty())) {
    throw UsageError(
        {.cause = "export takes a table of the warehouse, and then its target",
         .fix = "write forage export TABLE TARGET, or forage export --query SQL TARGET"});
  }
  TransferCommand::Ends ends;
  ends.output = OpenOutsideOutput(target, command.write_flags());
  ends.input =
      OpenTableInput({table, command.read_flags().TakeAll()}, ends.output->facts().is_database);
  return ends;
}

TransferCommand::Ends OpenCopyEnds(const TransferCommand& command) {
  TransferCommand::Ends ends;
  ends.input = OpenOutsideInput(command.source, command.read_flags(), &ends.read_options);
  ends.output = OpenOutsideOutput(command.target, command.write_flags());
  return ends;
}

}  // namespace

void AddImportCommand(CLI::App& app) {
  const auto [command, ends] = TransferCommand::Add(
      app, {{"import", "imported", "into"},
            "Copy rows from a database, Kafka, a web API or files into a Hive table",
            ReadOptionGroups(),
            TableOutputOptions(),
            false,
            OpenImportEnds});
  command.add_option("source", ends.source, SourceExamples())->required();
  command.add_option("table", ends.target, "[DATABASE.]TABLE, or a whole DATABASE")->required();
}

void AddExportCommand(CLI::App& app) {
  const auto [command, ends] =
      TransferCommand::Add(app, {{"export", "exported", "to"},
                                 "Copy a Hive table or query to a database, HBase or a file",
                                 TableInputOptions(),
                                 WriteOptionGroups(),
                                 true,
                                 OpenExportEnds});
  AddText(command, "table", ends.source, "TEXT", "[DATABASE.]TABLE, or a whole DATABASE");
  AddText(command, "target", ends.target, "TEXT", TargetExamples());
}

void AddCopyCommand(CLI::App& app) {
  const auto [command, ends] =
      TransferCommand::Add(app, {{"copy", "copied", "to"},
                                 "Copy rows from any source to any target, past the warehouse",
                                 ReadOptionGroups(),
                                 WriteOptionGroups(),
                                 false,
                                 OpenCopyEnds});
  AddText(command, "source", ends.source, "TEXT", SourceExamples())->required();
  AddText(command, "target", ends.target, "TEXT", TargetExamples())->required();
}

}  // namespace forage
