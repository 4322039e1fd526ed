#include "cli/transfer/transfer_command.h"

#include <CLI/CLI.hpp>

#include "base/console.h"
#include "cli/pipeline/step_commands.h"
#include "cli/transfer/report_printer.h"
#include "engine/memory/memory_guard.h"
#include "engine/memory/query_memory.h"
#include "transfer/transfer.h"

namespace forage {
namespace {

const OptionGroup& RunOptions() {
  static const OptionGroup kGroup = {
      "",
      {OptionSpec::Switch("force",
                          "Allow replacing rows with none, an overwrite with --where, a new "
                          "partition expression, or a table that cannot roll back"),
       OptionSpec::Switch("quiet", "Show no progress and no summary").Letter('q'),
       OptionSpec::Switch("json", "Print the summary as JSON"),
       OptionSpec::Text("once", "KEY",
                        "Do nothing if a run with this key has committed to this target")}};
  return kGroup;
}

// Unless memory_limit is set, an exported query spills early to keep the process small, and runs
// again with the usual limit if it cannot.
void WithLittleMemory(const Settings& settings, const std::function<void(Warehouse&)>& run) try {
  constexpr std::int64_t kQueryMemoryBytes = 400 << 20;
  if (!settings.memory_limit_bytes && MemoryLimitBytes(settings) > kQueryMemoryBytes) {
    Settings little = settings;
    little.memory_limit_bytes = kQueryMemoryBytes;
    // A refusal midway would leave part of the rows in a target that cannot roll back.
    engine::MemoryGuard::SetFallbackLimit(MemoryLimitBytes(settings));
    try {
      Warehouse warehouse(little);
      return run(warehouse);
    } catch (const engine::OutOfMemoryError&) {
      PrintMessage("The query needs more memory, so it starts again with the usual memory_limit.");
    }
  }
  Warehouse warehouse(settings);
  run(warehouse);
} catch (const std::bad_alloc&) {
  throw engine::OutOfMemoryError(settings);
}

}  // namespace

const OptionGroup& DatabaseOptions() {
  static const OptionGroup kGroup = {
      "A WHOLE DATABASE (a URL that ends with /DATABASE)",
      {OptionSpec::Text("tables", "A,B*", "Only these tables"),
       OptionSpec::Text("exclude-tables", "A,B*", "Not these tables")}};
  return kGroup;
}

TableChoice TableChoiceOf(const Options& options, const InputFacts& input) {
  if (!input.is_database && (options.Has("tables") || options.Has("exclude-tables"))) {
    throw UsageError({.cause = "--tables and --exclude-tables apply to a whole database",
                      .fix = "leave them out, or give a URL that ends with /DATABASE"});
  }
  return {options.Names("tables"), options.Names("exclude-tables")};
}

std::pair<CLI::App&, TransferCommand&> TransferCommand::Add(CLI::App& app, Definition definition) {
  CLI::App& command = *app.add_subcommand(definition.verb.present, definition.help);
  const auto self = std::make_shared<TransferCommand>(command, std::move(definition));
  AddStepHooks(command, {{&self->own_flags_, &self->read_flags_, &self->write_flags_},
                         [self] { return self->Check().ends.output->facts().lineage; }});
  command.callback([self] { self->Run(); });
  return {command, *self};
}

TransferCommand::TransferCommand(CLI::App& command, Definition definition)
    : definition_(std::move(definition)),
      own_flags_(command, {&RunOptions(), &DatabaseOptions()}),
      read_flags_(command, definition_.read_options),
      write_flags_(command, definition_.write_options, kTargetPrefix) {
  read_flags_.Relate(command);
  write_flags_.Relate(command);
}

TransferCommand::Job TransferCommand::Check() const {
  const Options own = own_flags_.TakeAll();
  Job job;
  job.ends = definition_.open(*this);
  job.options.once = own.Text("once");
  job.options.force = own.Has("force");
  job.options.shows_progress = !own.Has("quiet");
  job.options.appends_by_default = definition_.is_export;
  const InputFacts& input = job.ends.input->facts();
  job.tables = TableChoiceOf(own, input);
  CheckTransfer(input, *job.ends.output, job.options);
  if (!input.IsStream() || !job.ends.read_options.Has("follow")) return job;

  const OutputFacts& output = job.ends.output->facts();
  if (output.checkpoints == OutputFacts::Checkpoints::kNone)
    throw DoesNotApply("--follow", output.noun);
  const std::string mode = write_flags_.TakeAll().Text("mode");
  if (mode == "create" || mode == "overwrite" || own.Has("once")) {
    throw UsageError({.cause = "--follow only appends, and does not go with --once",
                      .fix = "do that in a run without --follow first"});
  }
  job.pace = FollowPace::Of(job.ends.read_options);
  return job;
}

void TransferCommand::Run() const {
  const Options own = own_flags_.TakeAll();
  ReportPrinter printer(definition_.verb, own.Has("json"), own.Has("quiet"));
  const Job job = Check();
  Input& input = *job.ends.input;
  Output& output = *job.ends.output;
  const auto run = [&](Warehouse& warehouse) {
    try {
      if (input.facts().is_database) {
        const std::vector<std::string> notes =
            TransferTables(warehouse, input, output, job.options, job.tables, definition_.verb,
                           [&](const Report& report) { printer.AddTable(report); });
        printer.PrintDatabase(output.facts().name, notes);
      } else if (job.pace) {
        printer.PrintTotal(Follow(warehouse, input, output, job.options, *job.pace,
                                  {[&](const Report& report) { printer.PrintCommit(report); },
                                   [&](std::int64_t lag) { printer.PrintWait(lag); }}));
      } else {
        printer.Print(Transfer(warehouse, input, output, job.options));
      }
    } catch (const AlreadyCommitted&) {  // Caught in here, so that the run counts as ended well.
      printer.PrintSkipped();
    }
  };
  if (definition_.is_export && !input.facts().is_database)
    return WithLittleMemory(LoadSettings(), run);
  Warehouse warehouse(LoadSettings());
  run(warehouse);
}

}  // namespace forage
