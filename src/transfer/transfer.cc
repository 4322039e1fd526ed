#include "transfer/transfer.h"

#include "base/cancellation.h"
#include "base/job.h"
#include "base/options.h"
#include "base/progress.h"
#include "transfer/home_checkpoint.h"
#include "transfer/pump.h"

namespace forage {
namespace {

using Checkpoints = OutputFacts::Checkpoints;

// A read with no columns has no rows, but may have records to refuse.
void Drain(Read& read) {
  for (std::size_t split = 0; split < read.SplitCount(); ++split) read.OpenSplit(split)->Next();
}

// Returns the number of rows read.
std::int64_t CopyRows(Read& read, Write& write, const ReadPlan& plan) {
  try {
    write.Start(read);
  } catch (const Error& error) {
    // A partition expression, say, may need a field that only later records have.
    if (!read.IsSampled() || plan.target.exists || error.ExitCode() != 1) throw;
    throw ColumnsOutgrown();
  }
  if (read.schema().empty()) {
    Drain(read);
    return 0;
  }
  PumpOptions options;
  options.transform = [&](const Batch& batch, std::int64_t first_row) {
    return write.Shape(batch, first_row);
  };
  options.keeps_order = plan.keeps_order;
  if (plan.shows_progress) options.progress_label = write.ProgressLabel();
  return Pump(read, write, options);
}

std::unique_ptr<Read> StartRead(Warehouse& warehouse, Input& input, Write& write,
                                const ReadPlan& plan) {
  std::unique_ptr<Read> read = input.Open(warehouse, plan);
  const Schema wanted = write.WantedColumns(*read);
  std::optional<Progress> waiting;
  if (plan.shows_progress) waiting.emplace(write.ProgressLabel(), std::nullopt);
  read->Start(wanted);
  return read;
}

Report TryTransfer(Warehouse& warehouse, Input& input, Output& output,
                   const TransferOptions& options) {
  const Checkpoints checkpoints = output.facts().checkpoints;
  HomeCheckpoint home(warehouse, output, input.facts());
  TransferOptions keyed = options;
  keyed.once = home.KeyOfCommit(options.once);

  const std::unique_ptr<Write> write = output.Begin(warehouse, input, keyed);
  ReadPlan plan = write->Plan();
  plan.rows_max = options.rows_max;
  plan.force = options.force;
  plan.shows_progress = options.shows_progress;
  home.Resume(plan);

  Report report;
  std::unique_ptr<Read> read = StartRead(warehouse, input, *write, plan);
  try {
    try {
      report.rows = CopyRows(*read, *write, plan);
    } catch (const ColumnsOutgrown&) {
      read->RestartUnsampled();
      report.rows = CopyRows(*read, *write, plan);
    }
    const std::optional<Checkpoint> reached = read->Finish();
    write->Prepare(checkpoints == Checkpoints::kWithRows ? reached : std::nullopt, report);
    home.Prepare(reached, plan.target, report.rows);
    read->AddTo(report);
    report.AddNotes(read->Notes());
    read.reset();  // The source need not wait for the commit.
    write->Commit(report);
  } catch (const Error& failure) {
    write->Abandon(failure);
    if (failure.kind() != ErrorKind::kCommitUnknown) home.Discard();
    throw;
  } catch (const std::bad_alloc&) {
    // A target that cannot roll back must say what it has kept.
    if (read) write->Abandon(Error({.cause = "the process ran out of memory"}));
    throw;
  }

  home.Committed(report);
  if (checkpoints != Checkpoints::kNone) input.Committed(report);
  if (report.unit == "row") Job::Current().TallyRows(report.rows);
  return report;
}

}  // namespace

void CheckTransfer(const InputFacts& input, const Output& output, const TransferOptions& options) {
  const OutputFacts& target = output.facts();
  if (target.is_database && !input.is_database)
    throw UsageError({"the target's URL", "it names no table", "end it with /DATABASE/TABLE"});
  if (input.is_database && !target.is_database) {
    throw UsageError({"the source's URL", "it names no table, but the target is one",
                      "end it with /DATABASE/TABLE, or give a database as the target"});
  }
  if (input.increment && target.checkpoints == Checkpoints::kNone)
    throw DoesNotApply("--incremental", target.noun, "pick the new rows with --where");
  if (input.checkpoint == CheckpointKind::kFiles && target.checkpoints == Checkpoints::kNone)
    throw DoesNotApply("--new-files", target.noun);
  if (input.increment && input.increment->deletes && target.checkpoints != Checkpoints::kWithRows) {
    throw UsageError({.cause = "--deletes is not supported in a copy to " + target.noun,
                      .fix = "leave it out, or copy all rows with --mode overwrite"});
  }
  output.Check(input, options);
}

Report Transfer(Warehouse& warehouse, Input& input, Output& output,
                const TransferOptions& options) {
  CheckTransfer(input.facts(), output, options);
  while (true) {
    try {
      return TryTransfer(warehouse, input, output, options);
    } catch (const RestartTransfer&) {
      ThrowIfCancelled();
    }
  }
}

}  // namespace forage
