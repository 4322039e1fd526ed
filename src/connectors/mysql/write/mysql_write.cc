#include "connectors/mysql/write/mysql_write.h"

#include <fmt/format.h>

#include "base/text.h"
#include "connectors/mysql/native_definition.h"
#include "connectors/mysql/select_statement.h"
#include "connectors/mysql/table_facts.h"
#include "connectors/mysql/write/stray_row_finder.h"

namespace forage::mysql {
namespace {

// The connection's table must exist.
bool HoldsRows(Connection& connection) {
  return !connection
              .Query(fmt::format("SELECT 1 FROM {} LIMIT 1", QuoteTable(connection.address())))
              .empty();
}

class MysqlWrite : public Write {
 public:
  MysqlWrite(Warehouse& warehouse, const InputFacts& input, WriteJob job, DesignLimits& limits)
      : settings_(warehouse.settings()),
        input_(input),
        limits_(limits),
        job_(std::move(job)),
        record_(warehouse.store(), job_.write) {}

  ReadPlan Plan() override {
    ReadPlan plan = job_.plan;
    plan.keeps_order = true;
    plan.wants_native_table = true;
    plan.target.name = address_.ToString();
    plan.target.is_reloaded = request_.mode == WriteMode::kOverwrite;
    if (input_.checkpoint == CheckpointKind::kNone && !input_.infers_types) return plan;

    Connection connection(address_, Access::kWrite);
    const std::optional<TargetTable> table = DescribeTarget(connection, address_.table);
    if (!table) return plan;
    plan.target.exists = true;
    if (input_.checkpoint != CheckpointKind::kNone) plan.target.holds_rows = HoldsRows(connection);
    if (input_.infers_types) {
      std::vector<TargetColumn> written = table->columns;
      std::erase_if(written, [](const TargetColumn& column) { return column.is_generated; });
      wanted_ = PlanColumns(connection, address_, NamesOf(written)).columns;
    }
    return plan;
  }

  Schema WantedColumns(const Read& /*read*/) override { return wanted_; }

  void Start(Read& read) override {
    if (sink_ && sink_->IsHalfWritten())
      throw Error({address_.ToString(), "the source's columns changed midway"});
    sink_.reset();
    const SourceDefinition source = read.Describe();
    columns_ = source.columns;
    if (columns_.empty()) return;
    WriteRequest request = record_.Target();
    request.native = native_ = NativeTableFor(source);
    request.table_comment = source.comment;
    sink_.emplace(request, columns_, [&](Connection& connection) {
      record_.SettleEarlierRuns(connection);
      if (job_.mode == "create") CheckHoldsNoRows(connection);
    });
    if (!sink_->can_roll_back()) record_.BeginUnsafeWrite();
    stray_rows_.emplace(settings_, columns_, request_.replace_where);
  }

  Batch Shape(const Batch& batch, std::int64_t first_row) override {
    if (IsNative() && limits_.AllowNulls(native_, columns_, *batch)) throw RestartTransfer();
    stray_rows_->Look(batch, first_row);
    return batch;
  }

  std::unique_ptr<BatchWriter> NewWriter() override {
    return std::make_unique<CallbackWriter>([this, writer = std::shared_ptr(sink_->NewWriter())](
                                                const Batch& batch, std::int64_t first_row) {
      is_refused_ = true;
      writer->Write(batch, first_row);
      is_refused_ = false;
    });
  }

  std::string ProgressLabel() const override { return address_.table; }

  void Prepare(const std::optional<Checkpoint>& /*checkpoint*/, Report& report) override {
    report.target = address_.ToString();
    report.fields.update({{"target", report.target}, {"mode", job_.mode}});
    if (!sink_) return;
    try {
      is_refused_ = true;
      sink_->Finish();
      is_refused_ = false;
    } catch (const StrayRowsError& error) {
      const ErrorText& text = error.text();
      throw Error({text.place, text.cause + stray_rows_->example(), text.fix});
    }
    report.rows = sink_->Summary().rows;
  }

  void Commit(Report& report) override {
    if (!sink_) return;
    report.AddNotes(record_.Commit(*sink_, report.rows).notes);
    report.counters.push_back({"replaced_rows", sink_->replaced_rows()});
    if (request_.mode == WriteMode::kUpdate)
      report.counters.push_back({"unmatched_rows", sink_->unmatched_rows()});
    report.fields["created"] = sink_->creates_table();
    if (sink_->creates_table()) {
      report.details = ", and created the table";
      report.AddNotes(limits_.notes());
      report.AddNotes(sink_->new_table()->notes());
    } else if (sink_->replaced_rows() > 0) {
      report.details = ", in place of " + Counted(sink_->replaced_rows(), "row");
    }
  }

  void Abandon(const Error& failure) override {
    if (!sink_) return;
    if (is_refused_ && IsNative() && failure.kind() == ErrorKind::kFailure &&
        limits_.GiveWayTo(native_, failure))
      throw RestartTransfer();
    ErrorText text = failure.text();
    const bool is_half_written = sink_->IsHalfWritten();
    if (is_half_written) record_.BeginUnsafeWrite();
    const std::string advice = record_.HowToGoOn();
    if (is_half_written) {
      text.cause = ReplaceAll(text.cause, "nothing was changed", "the export stopped") +
                   "; the table cannot roll back, and may hold part of the rows";
      const bool is_repeatable = advice.empty() && request_.mode != WriteMode::kOverwrite;
      text.fix = is_repeatable ? "run the command again" : "export again with --mode overwrite";
      if (!advice.empty()) text.fix += ", or remove that part: " + advice;
    } else if (failure.kind() != ErrorKind::kCommitUnknown) {
      return record_.Discard();
    } else if (!advice.empty()) {
      text.fix = advice;
    }
    throw CommitUnknown(text);
  }

 private:
  bool IsNative() const { return sink_->creates_table() && sink_->new_table()->is_native(); }

  NativeTable NativeTableFor(const SourceDefinition& source) const {
    if (source.native.dialect != kDialect) return {};
    NativeTable table = source.native.For(columns_);
    // Later runs bring a row's versions, or a value that a deleted row still has here.
    for (NativeKey& key : table.keys) {
      const bool merges_by_it = job_.plan.takes_changes &&
                                std::ranges::equal(key.columns, request_.key, EqualsIgnoreCase);
      if (input_.increment && !merges_by_it) key.kind = NativeKey::Kind::kIndex;
    }
    return limits_.Applied(table);
  }

  const Settings& settings_;
  const InputFacts& input_;
  DesignLimits& limits_;
  const WriteJob job_;
  const WriteRequest& request_ = job_.write.target;
  const Address& address_ = request_.address;
  CommitRecord record_;
  Schema wanted_;
  Schema columns_;
  NativeTable native_;
  bool is_refused_ = false;  // The failure is the table's, and not the source's.
  std::optional<MysqlSink> sink_;
  std::optional<StrayRowFinder> stray_rows_;
};

}  // namespace

void CheckHoldsNoRows(Connection& connection) {
  const Address& table = connection.address();
  if (!DescribeTarget(connection, table.table) || !HoldsRows(connection)) return;
  throw Error({table.ToString(), "the table exists and holds rows",
               "add --mode append to add to them, or --mode overwrite to replace them"});
}

std::unique_ptr<Write> BeginWrite(Warehouse& warehouse, const InputFacts& input, WriteJob job,
                                  DesignLimits& limits) {
  return std::make_unique<MysqlWrite>(warehouse, input, std::move(job), limits);
}

}  // namespace forage::mysql
