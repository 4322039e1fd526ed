#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/checkpoint.h"
#include "connectors/interface/increment.h"
#include "connectors/interface/native_table.h"
#include "connectors/interface/position.h"
#include "connectors/interface/report.h"
#include "types/row_digest.h"
#include "types/stream.h"
#include "warehouse/warehouse.h"

// The end of a transfer that rows come from.

namespace forage {

// What is known of an input before any I/O.
struct InputFacts {
  std::string name;  // For messages. It has no secrets.
  std::string noun;  // "MySQL", "a file": as in "--key does not apply to a file".
  // With the name, these tell the request from others that may give other rows. They are only ever
  // hashed, as the user's SQL may hold secrets.
  std::vector<std::string> identity_prefix;
  std::vector<std::string> identity_suffix;

  bool is_absent = false;    // The command names no source, and its output needs none.
  bool is_database = false;  // It stands for the tables of Input::ListTables().
  bool is_sharded = false;
  std::string shard_column;  // The column that the user has asked for to name each row's shard.
  bool is_query = false;     // Its columns' types are certain only once the read has started.
  bool is_filtered = false;  // By --where.
  std::vector<std::string> columns;  // Those that the user has picked. Empty for all.
  // Its values are text or the like, and take the types of the target's columns.
  bool infers_types = false;

  CheckpointKind checkpoint = CheckpointKind::kNone;
  std::optional<Increment> increment;  // As the user asked for it.

  // If it can set aside what cannot become a row: the columns of a table of rejects, and what one
  // of them is called.
  Schema reject_columns;
  std::string reject_noun;

  // Whether the target may have columns that it lacks.
  bool MayLackColumns() const { return infers_types || is_query || !columns.empty(); }
  // Whether its rows are a log's, which never ends.
  bool IsStream() const { return checkpoint == CheckpointKind::kOffsets; }
  // The text to hash, with `own_name` in place of the name.
  std::string Identity(const std::string& own_name) const;
};

// What an input may need to know of its target.
struct TargetFacts {
  std::string name;
  bool exists = false;
  // These are known only to an input that has a checkpoint.
  bool holds_rows = false;
  bool has_lost_rows = false;  // Another program has emptied it since the checkpoint.
  bool is_reloaded = false;    // This transfer replaces its rows.
  bool may_grow = false;       // It gains and widens columns as a stream's records need.
  std::vector<std::string> partition_columns;  // These never grow.
  std::vector<std::string> computed_columns;   // The target fills these itself.
};

// A second read of an input's rows, for only some of their columns.
struct Reread {
  std::vector<std::string> columns;
  bool ignores_filter = false;
  // The input may leave out the rows that have NULL in all of these.
  std::vector<std::string> not_all_null;
};

// What a target asks of an input.
struct ReadPlan {
  TargetFacts target;
  std::optional<StoredCheckpoint> checkpoint;  // The read goes on from here.
  std::optional<Increment> increment;          // With what the user left open decided.
  // A row that was edited comes again, even if its value in the increment's column is the same.
  bool takes_changes = false;
  std::string shard_column;  // In place of the input's own, if it is not empty.
  std::optional<Reread> reread;
  std::optional<std::int64_t> rows_max;  // A stream stops after about this many.

  bool wants_native_table = false;  // In the read's SourceDefinition.
  bool keeps_order = false;         // The target takes the rows in the input's order.
  // HiveQL that the target computes for each row, by the flag that gave it. The input may add
  // helper columns for it.
  std::map<std::string, std::string> expressions;
  // A value that Hive cannot hold is counted, and comes as NULL or as its bytes. Otherwise it is
  // an error.
  bool counts_unfit_values = false;
  bool keeps_rejects = false;  // Read::SendRejectsTo() will be called.
  bool force = false;
  bool shows_progress = false;
};

// What an input says of its rows, beyond their Hive types.
struct SourceDefinition {
  // The same in every read of one source. Empty if a table is not to follow its changes.
  std::string name;
  Schema columns;  // With their comments.
  bool has_chosen_columns = false;
  std::string comment;
  NativeTable native;
  std::vector<std::string> key_columns;  // Those that are part of a primary key.
  std::vector<std::string> json_columns;
  Schema grown_columns;            // A target that may grow should have these, in these types.
  std::size_t helper_columns = 0;  // The last ones, which serve only ReadPlan::expressions.
};

struct UnfitValues {
  std::int64_t count = 0;
  std::optional<Error> first;
};

// Thrown by a reader whose columns were inferred from too few records.
class ColumnsOutgrown : public std::exception {};

// What a target needs of an incremental read to tell new rows from those that it holds.
class IncrementalRead {
 public:
  virtual ~IncrementalRead() = default;

  // Before the first row: `take` gets the rows that are passed over because an earlier run took
  // them, ahead of the new rows that were read with them.
  virtual void OnKnownRows(std::function<void(const Batch&)> take) = 0;
  // The lowest value that this run reads, but for NULL.
  virtual Position Floor() const = 0;
  // Once all rows are read: whether one was new or changed, though not above the bookmark.
  virtual bool HasNewOldRows() const = 0;
  // The columns that tell a row from all others. Empty if only all of its values do.
  virtual std::vector<std::string> UniqueColumns() const = 0;
};

// One pass over an input's rows. Opening one checks the request, and does little work.
class Read : public Source {
 public:
  // Call it once, before OpenSplit(). Until then schema() is a forecast, or empty if there is none.
  // `wanted` has the target's columns, or none for a new target: an input that infers types gives
  // those. A stream that has no rows to give may still have no columns afterwards.
  virtual void Start(const Schema& wanted) = 0;
  virtual SourceDefinition Describe() const { return {.columns = schema()}; }

  // If the columns were inferred from a sample, the read can start again from all of its records.
  virtual bool IsSampled() const { return false; }
  virtual void RestartUnsampled() {}

  // It takes batches of InputFacts::reject_columns, from any thread, until Finish() returns.
  virtual void SendRejectsTo(BatchWriter& /*rejects*/) {}
  // Null unless the plan has an increment.
  virtual IncrementalRead* AsIncremental() { return nullptr; }

  // Once all rows are read: refuses an input that no longer matches its checkpoint, and returns the
  // next one. With none, the old one must stay.
  virtual std::optional<Checkpoint> Finish() { return std::nullopt; }
  // After Finish(). The report has the target's numbers already, and gets Notes() by itself.
  virtual void AddTo(Report& /*report*/) const {}
  virtual UnfitValues Unfit() const { return {}; }
};

// Gives keys one digest where their source takes them for the same key.
class KeyDigests {
 public:
  explicit KeyDigests(Schema key) : key_(std::move(key)) {}
  virtual ~KeyDigests() = default;

  const Schema& key() const { return key_; }
  // The batch has only the key's columns. Safe from any thread.
  virtual std::vector<Digest> Of(const Batch& keys) const;

 private:
  Schema key_;
};

class ChangeLog;

struct SourceTable {
  std::string name;
  bool is_view = false;  // Its rows are those of other tables.
};

// Making one checks its address and its options, with no I/O.
class Input {
 public:
  virtual ~Input() = default;

  const InputFacts& facts() const { return facts_; }

  // The input and the warehouse must outlive the result.
  virtual std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& plan) = 0;
  // The last read's rows and its checkpoint are committed. A failure here may only add a note.
  virtual void Committed(Report& /*report*/) {}

  // The first unique key that all shards have, and whose columns are all read. Failing that, one
  // that has `cursor`. Names are in lower case.
  virtual std::vector<std::string> FindKey(std::string_view /*cursor*/) { return {}; }
  // By default, keys are equal only if their values are.
  virtual std::unique_ptr<KeyDigests> CompareKeys(Schema key, const std::string& shard_column);

  // Empty, or a text that stays the same only while the input's rows do.
  virtual std::string Fingerprint() const { return ""; }

  // Of a stream. A follower waits out later faults, but ends if this first call fails.
  virtual void Connect() {}
  // Of a stream: how many records have come since the last commit.
  virtual std::int64_t Lag() { return 0; }

  // Of a database.
  virtual std::vector<SourceTable> ListTables(Warehouse& /*warehouse*/) { return {}; }
  virtual std::unique_ptr<Input> OfTable(const std::string& /*name*/) const { return nullptr; }
  // Of a database that logs its changes. Null if it keeps no such log.
  virtual std::shared_ptr<ChangeLog> OpenChangeLog(Warehouse& /*warehouse*/) { return nullptr; }

 protected:
  InputFacts facts_;
};

// The input's own key, and for shards the column that names them. Empty if it lacks either.
std::vector<std::string> KeyWithShard(Input& input, const std::string& shard_column);

}  // namespace forage
