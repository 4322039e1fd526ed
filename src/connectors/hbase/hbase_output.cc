#include "connectors/hbase/hbase_output.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/options.h"
#include "base/text.h"
#include "commit/once.h"
#include "connectors/hbase/cell_columns.h"
#include "connectors/hbase/cells/split_keys.h"

namespace forage::hbase {
namespace {

Path HFilesFolderAt(FileSystem& files, const std::string& text) {
  if (text.starts_with("file:")) return Path::Parse(text);
  return text.find("://") == std::string::npos ? Path::OnMachine(text) : files.Resolve(text);
}

ColumnMapping MappingFor(const Schema& schema, const OutputRequest& request) {
  if (request.mapping.empty()) return MappingByName(schema, request.family, request.is_binary);
  return ParseMapping(schema, {{kMappingProperty, request.mapping},
                               {kStorageTypeProperty, request.is_binary ? "binary" : "string"}});
}

// Throws AlreadyCommitted. A cluster is known by its address as given, and by its active master.
OutsideKey UnusedKeyOf(Warehouse& warehouse, const OutputRequest& request,
                       const std::string& once) {
  OutsideKey key{once};
  if (once.empty()) return key;
  const auto add_name = [&](const std::string& name) {
    key.target_names.push_back(name);
    if (key.WasCommitted(warehouse.store())) throw AlreadyCommitted();
  };
  if (!request.files_folder.empty()) {
    add_name(HFilesFolderAt(warehouse.files(), request.files_folder).ToString());
    return key;
  }
  const std::string table = TableName::Parse(request.load.target.table).ToString();
  Client client(warehouse.settings(), request.load.target.server);
  add_name(ToLower(client.url()) + '\n' + table);
  add_name(client.Ping() + '\n' + table);
  return key;
}

void ReportFiles(const HBaseSummary& summary, const std::string& regions, Report& report) {
  report.fields.update({{"target", summary.target}, {"created", summary.created_table}});
  report.target = summary.target;
  report.counters.insert(report.counters.end(),
                         {{"files", summary.files}, {"bytes", summary.bytes}});
  report.details = fmt::format(": {}{} of {}{}", regions, Counted(summary.files, "HFile"),
                               HumanBytes(summary.bytes),
                               summary.created_table ? ", and created the table" : "");
  report.AddNotes(summary.notes);
}

class LoadWrite : public Write {
 public:
  LoadWrite(Warehouse& warehouse, const OutputRequest& request, ReadPlan plan, OutsideKey key)
      : warehouse_(warehouse), request_(request), plan_(std::move(plan)), key_(std::move(key)) {}

  ReadPlan Plan() override { return plan_; }

  void Start(Read& read) override {
    sink_.reset();
    if (read.schema().empty()) return;
    columns_.emplace(warehouse_.settings(), read.Describe(), request_);
    HBaseLoad load = request_.load;
    FileSystem& files = warehouse_.files();
    if (!request_.files_folder.empty())
      load.target.only_files = HFilesFolderAt(files, request_.files_folder);
    if (!request_.staging_folder.empty())
      load.target.staging = HFilesFolderAt(files, request_.staging_folder);
    load.mapping = MappingFor(columns_->mapped(), request_);
    load.rank_type = columns_->rank_type();
    load.shows_progress = plan_.shows_progress;
    sink_.emplace(warehouse_, std::move(load));
  }

  Batch Shape(const Batch& batch, std::int64_t /*first_row*/) override {
    return columns_->Arrange(batch);
  }

  std::unique_ptr<BatchWriter> NewWriter() override { return sink_->NewWriter(); }
  std::string ProgressLabel() const override { return "sorting"; }

  void Prepare(const std::optional<Checkpoint>& /*checkpoint*/, Report& report) override {
    report.target = plan_.target.name;
    if (sink_) report.rows = sink_->Prepare().rows;
  }

  void Commit(Report& report) override {
    if (sink_) {
      ReportLoad(sink_->Commit(), report);
    } else if (!request_.finished_folder.empty()) {
      const HBaseSummary summary =
          AdoptHFiles(warehouse_, HFilesFolderAt(warehouse_.files(), request_.finished_folder),
                      request_.load.target);
      report.unit = "cell";
      report.rows = summary.cells;
      ReportFiles(summary, "", report);
    }
    key_.Record(warehouse_.store(), report.notes);
  }

 private:
  static void ReportLoad(const HBaseSummary& summary, Report& report) {
    std::vector<std::string> split_keys(summary.split_keys.size());
    std::ranges::transform(summary.split_keys, split_keys.begin(), KeyText);
    ReportFiles(summary, Counted(std::ssize(summary.region_rows), "region") + ", ", report);
    report.counters.insert(report.counters.end(),
                           {{"cells", summary.cells}, {"dropped_rows", summary.dropped_rows}});
    report.fields.update({{"split_keys", split_keys}, {"region_rows", summary.region_rows}});
  }

  Warehouse& warehouse_;
  const OutputRequest& request_;
  const ReadPlan plan_;
  const OutsideKey key_;
  std::optional<CellColumns> columns_;
  std::optional<HBaseSink> sink_;
};

class HBaseOutput : public Output {
 public:
  explicit HBaseOutput(OutputRequest request) : request_(std::move(request)) {
    const HBaseTarget& target = request_.load.target;
    const bool only_files = !request_.files_folder.empty();
    facts_.name = only_files
                      ? request_.files_folder
                      : (target.server.empty() ? "hbase://" : target.server) + '/' + target.table;
    facts_.noun = only_files ? "--hfiles" : "HBase";
    facts_.identity = facts_.name;
    if (!only_files) facts_.checkpoints = OutputFacts::Checkpoints::kInHome;
  }

  void Check(const InputFacts& input, const TransferOptions& /*options*/) const override {
    if (!request_.finished_folder.empty() && (!input.is_absent || !request_.key.empty())) {
      throw UsageError({.cause = "--from-hfiles takes a target, and no table, query or key",
                        .fix = "write forage export --from-hfiles DIR hbase://HOST/TABLE"});
    }
    if (request_.key.empty() && request_.mapping.empty() && request_.finished_folder.empty()) {
      throw UsageError({.cause = "an export to HBase needs a row key",
                        .fix = "add --key COLUMN, or --key with a HiveQL expression"});
    }
    if (input.increment && input.increment->changed_rows == ChangedRows::kKeepVersions)
      throw DoesNotApply("--keep-versions", "HBase", "leave it out: a row replaces its old cells");
  }

  std::unique_ptr<Write> Begin(Warehouse& warehouse, Input& input,
                               const TransferOptions& options) override {
    OutsideKey key = UnusedKeyOf(warehouse, request_, options.once);
    ReadPlan plan = PlanFor(warehouse, input.facts());
    plan.shows_progress = options.shows_progress;
    return std::make_unique<LoadWrite>(warehouse, request_, std::move(plan), std::move(key));
  }

  // A load that is repeated writes the same cells, so one that was cut off counts as not made.
  bool WasCommitted(Warehouse& warehouse, const std::string& key) override {
    try {
      UnusedKeyOf(warehouse, request_, key);
      return false;
    } catch (const AlreadyCommitted&) {
      return true;
    }
  }

 private:
  ReadPlan PlanFor(Warehouse& warehouse, const InputFacts& input) const {
    ReadPlan plan;
    plan.target.name = facts_.name;
    plan.keeps_order = request_.load.NeedsOrder();
    plan.expressions = {{"--key", request_.key}, {"--keep", request_.rank}};
    plan.increment = input.increment;
    plan.takes_changes = true;
    if (input.checkpoint == CheckpointKind::kNone || !request_.files_folder.empty()) return plan;
    const HBaseTarget& target = request_.load.target;
    plan.target.exists = plan.target.holds_rows = Client(warehouse.settings(), target.server)
                                                      .Describe(TableName::Parse(target.table))
                                                      .has_value();
    return plan;
  }

  const OutputRequest request_;
};

}  // namespace

std::unique_ptr<Output> NewOutput(OutputRequest request) {
  return std::make_unique<HBaseOutput>(std::move(request));
}

}  // namespace forage::hbase
