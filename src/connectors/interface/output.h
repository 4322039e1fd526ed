#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/input.h"

// The end of a transfer that rows go to.

namespace forage {

struct TransferOptions {
  std::string once;  // With a key that is on record, the transfer throws AlreadyCommitted.
  bool force = false;
  bool shows_progress = false;
  // With no --mode, an export adds rows. Other commands refuse a target that holds some.
  bool appends_by_default = false;
  std::optional<std::int64_t> rows_max;  // As in ReadPlan.
};

// What is known of an output before any I/O.
struct OutputFacts {
  enum class Checkpoints {
    kNone,      // It cannot be added to, so each transfer brings all rows.
    kInHome,    // The transfer keeps them for it, with the help of Output::WasCommitted().
    kWithRows,  // Its own commit stores them.
  };

  std::string name;          // For messages. It has no secrets.
  std::string noun;          // As InputFacts::noun.
  std::string identity;      // The same for every user, password and option.
  std::string lineage;       // How a pipeline's dashboards know the table. May be empty.
  bool is_database = false;  // It stands for the tables of Output::OfTable().
  Checkpoints checkpoints = Checkpoints::kNone;
  std::vector<Resource> resources;  // Those of the warehouse that it changes.
};

// Thrown by a write that has changed nothing, and whose output will do better on a second try.
class RestartTransfer : public std::exception {};

// One commit's rows on their way to an output. Transfer() calls the methods in their order.
// Destroying it before Commit() discards what was written.
class Write : public Sink {
 public:
  virtual ReadPlan Plan() = 0;
  // For Read::Start(). It may refuse the read's forecast, before the source has done any work.
  virtual Schema WantedColumns(const Read& /*read*/) { return {}; }
  // The read has started, and outlives Prepare(). It may have no columns, and then has no rows.
  // A second call discards the rows so far.
  virtual void Start(Read& read) = 0;

  // Turns the read's batch into the one to write. If it throws, it has changed nothing. Safe from
  // any thread.
  virtual Batch Shape(const Batch& batch, std::int64_t /*first_row*/) { return batch; }
  virtual std::string ProgressLabel() const = 0;

  // Makes every check, and leaves nothing visible. The report comes with the number of rows read.
  // There is a checkpoint only for Checkpoints::kWithRows.
  virtual void Prepare(const std::optional<Checkpoint>& checkpoint, Report& report) = 0;
  // On return the rows are durable and visible. Throws CommitUnknown if the outcome was lost; any
  // other Error means that nothing changed.
  virtual void Commit(Report& report) = 0;

  // Called with any Error since Start(). It throws CommitUnknown if rows may have stayed.
  virtual void Abandon(const Error& /*failure*/) {}
};

// Making one checks its address and its options, with no I/O.
class Output {
 public:
  virtual ~Output() = default;

  const OutputFacts& facts() const { return facts_; }

  // Refuses options that contradict each other or the input, with no I/O.
  virtual void Check(const InputFacts& /*input*/, const TransferOptions& /*options*/) const {}
  // Refuses what a transfer would before its first row. It takes no lock, and changes nothing.
  virtual void Rehearse(Warehouse& /*warehouse*/, Input& /*input*/,
                        const TransferOptions& /*options*/) {}

  // All the arguments, and the output, must outlive the result.
  virtual std::unique_ptr<Write> Begin(Warehouse& warehouse, Input& input,
                                       const TransferOptions& options) = 0;

  // Whether a transfer with this key as its `once` has committed. It first settles what an
  // interrupted one has left, and throws CommitUnknown if only the user can tell.
  virtual bool WasCommitted(Warehouse& /*warehouse*/, const std::string& /*key*/) { return false; }
  // The token of the transfer's receipt. Empty unless a second run would add the rows again.
  virtual std::string AppendToken(const InputFacts& /*input*/,
                                  const TransferOptions& /*options*/) const {
    return "";
  }

  // Between the commits of a follower. Returns notes.
  virtual std::vector<std::string> Tidy(Warehouse& /*warehouse*/) { return {}; }

  // Of a database.
  virtual std::unique_ptr<Output> OfTable(const std::string& /*name*/) const { return nullptr; }

 protected:
  OutputFacts facts_;
};

}  // namespace forage
