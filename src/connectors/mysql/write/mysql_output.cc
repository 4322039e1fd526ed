#include "connectors/mysql/write/mysql_output.h"

#include <fmt/format.h>

#include "base/text.h"
#include "connectors/interface/connector.h"
#include "connectors/mysql/write/commit_outcome.h"
#include "connectors/mysql/write/mysql_write.h"
#include "types/projection.h"

namespace forage::mysql {
namespace {

class MysqlOutput : public Output {
 public:
  MysqlOutput(WriteRequest request, std::string mode)
      : request_(std::move(request)), mode_(std::move(mode)) {
    const Address& address = request_.address;
    facts_.name = address.ToString();
    facts_.noun = "MySQL";
    facts_.identity = NameByAddress(address);
    facts_.lineage = ToLower(fmt::format("mysql:{}.{}", address.database, address.table));
    facts_.is_database = address.table.empty();
    facts_.checkpoints = OutputFacts::Checkpoints::kInHome;
  }

  void Check(const InputFacts& input, const TransferOptions& options) const override {
    const std::string mode = ModeFor(input, options);
    if (!request_.replace_where.empty() && mode != "append") {
      throw UsageError({.cause = "--replace-where does not go with --mode " + mode,
                        .fix = "leave out --mode to replace only the rows that match"});
    }
    if (!request_.replace_where.empty() && input.checkpoint != CheckpointKind::kNone)
      throw DoesNotApply("--replace-where", "a copy of only what is new");
    const bool uses_key = mode == "upsert" || request_.mode != WriteMode::kAppend ||
                          (input.increment && !request_.key.empty());
    if (!request_.key.empty() && !uses_key)
      throw UsageError({.cause = "--key is the key of an upsert", .fix = "add --mode upsert"});
    if (mode == "overwrite") CheckOverwritesAll(input, options);
  }

  void Rehearse(Warehouse& warehouse, Input& input, const TransferOptions& options) override {
    const WriteJob job = JobFor(warehouse, input, options);
    input.Open(warehouse, job.plan);
    Connection connection(request_.address, Access::kWrite);
    if (job.mode == "create") CheckHoldsNoRows(connection);
  }

  std::unique_ptr<Write> Begin(Warehouse& warehouse, Input& input,
                               const TransferOptions& options) override {
    return BeginWrite(warehouse, input.facts(), JobFor(warehouse, input, options), limits_);
  }

  bool WasCommitted(Warehouse& warehouse, const std::string& key) override {
    const RecordedWrite write{request_, "", key};
    try {
      CommitRecord record(warehouse.store(), write);
      Connection connection(request_.address, Access::kWrite);
      const std::unique_ptr<Connection, void (*)(Connection*)> turn(
          &connection, [](Connection* held) { EndTurn(*held); });
      AwaitTurn(connection, warehouse.settings().lock_timeout);
      record.SettleEarlierRuns(connection);
      return false;
    } catch (const AlreadyCommitted&) {
      return true;
    }
  }

  std::string AppendToken(const InputFacts& input, const TransferOptions& options) const override {
    const RecordedWrite write = WriteFor(input, options);
    const bool is_repeatable =
        !write.IsAppend() || !options.once.empty() || input.checkpoint != CheckpointKind::kNone;
    return is_repeatable ? "" : write.Token();
  }

  std::unique_ptr<Output> OfTable(const std::string& name) const override {
    WriteRequest request = request_;
    request.address.table = name;
    return NewOutput(std::move(request), mode_);
  }

 private:
  std::string ModeFor(const InputFacts& input, const TransferOptions& options) const {
    if (!mode_.empty()) return mode_;
    if (options.appends_by_default) return "append";
    if (!request_.key.empty()) return "upsert";
    const bool adds = !request_.replace_where.empty() || input.checkpoint != CheckpointKind::kNone;
    return adds ? "append" : "create";
  }

  RecordedWrite WriteFor(const InputFacts& input, const TransferOptions& options) const {
    RecordedWrite write{request_, input.Identity(input.name), options.once};
    WriteRequest& target = write.target;
    target.force |= options.force;
    target.last_row_wins |= input.IsStream();
    const std::string mode = ModeFor(input, options);
    if (mode == "overwrite") target.mode = WriteMode::kOverwrite;
    if (mode == "upsert") target.mode = WriteMode::kUpsert;
    return write;
  }

  WriteJob JobFor(Warehouse& warehouse, Input& input, const TransferOptions& options) const {
    WriteJob job;
    job.write = WriteFor(input.facts(), options);
    job.write.target.lock_timeout = warehouse.settings().lock_timeout;
    job.mode = ModeFor(input.facts(), options);
    if (input.facts().increment) PlanMerge(input, job);
    return job;
  }

  // A row that has changed replaces its old version wherever a key says which that is.
  static void PlanMerge(Input& input, WriteJob& job) {
    Increment& increment = job.plan.increment.emplace(*input.facts().increment);
    if (increment.changed_rows == ChangedRows::kKeepVersions) return;
    WriteRequest& target = job.write.target;
    if (target.key.empty()) target.key = KeyWithShard(input, input.facts().shard_column);
    job.plan.takes_changes = !target.key.empty() || target.mode == WriteMode::kUpsert;
    increment.changed_rows = job.plan.takes_changes ? ChangedRows::kMerge : ChangedRows::kUndecided;
    increment.stops_if_rows_left = !job.plan.takes_changes;
    if (job.plan.takes_changes && target.mode == WriteMode::kAppend)
      target.mode = WriteMode::kUpsert;
  }

  const WriteRequest request_;
  const std::string mode_;
  DesignLimits limits_;
};

}  // namespace

std::unique_ptr<Output> NewOutput(WriteRequest request, std::string mode) {
  return std::make_unique<MysqlOutput>(std::move(request), std::move(mode));
}

}  // namespace forage::mysql
