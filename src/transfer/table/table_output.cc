#include "transfer/table/table_output.h"

#include <fmt/format.h>

#include <set>

#include "base/cancellation.h"
#include "base/quoting.h"
#include "base/text.h"
#include "formats/format_table.h"
#include "transfer/compact/compact.h"
#include "transfer/table/import_target.h"
#include "transfer/table/import_write.h"
#include "transfer/table/run_identity.h"
#include "transfer/table/table_argument.h"

namespace forage {
namespace {

constexpr std::string_view kIcebergFormatName = "iceberg";

// What the command line says beside the request.
struct TableChoices {
  bool has_mode = true;  // Otherwise the mode follows from the input and the other options.
  bool compacts = true;
};

class TableOutput : public Output {
 public:
  // A request with no table's name stands for its database.
  TableOutput(ImportRequest request, TableChoices choices)
      : request_(std::move(request)), choices_(choices) {
    const TableName& name = request_.target;
    facts_.is_database = name.table.empty();
    facts_.identity = facts_.name = facts_.is_database ? name.database : name.ToString();
    facts_.noun = "a table of the warehouse";
    facts_.checkpoints = OutputFacts::Checkpoints::kWithRows;
    facts_.resources = {TableResource(name)};
  }

  void Check(const InputFacts& input, const TransferOptions& options) const override {
    const ImportRequest request = RequestFor(input, options);
    const auto refuse_if = [&](bool is_needless, std::string_view flag) {
      if (is_needless) throw DoesNotApply(flag, input.noun);
    };
    refuse_if(input.IsStream() && !request.key.empty(), "--key");
    refuse_if(input.IsStream() && !request.replace_where.empty(), "--replace-where");
    if (input.checkpoint == CheckpointKind::kFiles && !request.replace_where.empty()) {
      throw UsageError({.cause = "--replace-where would remove the rows of earlier files, which "
                                 "--new-files does not read again",
                        .fix = "keep one of them"});
    }
    refuse_if(input.infers_types && !request.consent.renames.empty(), "--rename");
    refuse_if(input.infers_types && request.consent.keeps_columns, "--keep-columns");
    refuse_if(input.reject_columns.empty() && request.rejects, "--rejects");

    if (request.mode == ImportMode::kOverwrite && !request.force &&
        !OverwritesOnePartition(request))
      CheckOverwritesAll(input, options);
    if (!request.replace_where.empty() &&
        (request.increment || !request.key.empty() || ReplacesAllRows(request.mode))) {
      throw UsageError(
          {.cause = "--replace-where does not go with --incremental, --key or --mode overwrite",
           .fix = "keep one of them"});
    }
  }

  void Rehearse(Warehouse& warehouse, Input& input, const TransferOptions& options) override {
    RehearseImport(warehouse, input, RequestFor(input.facts(), options));
  }

  std::unique_ptr<Write> Begin(Warehouse& warehouse, Input& input,
                               const TransferOptions& options) override {
    return BeginImport(warehouse, input, RequestFor(input.facts(), options), written_);
  }

  bool WasCommitted(Warehouse& warehouse, const std::string& key) override {
    return forage::WasCommitted(warehouse.store(), key, request_.target);
  }

  std::string AppendToken(const InputFacts& input, const TransferOptions& options) const override {
    return TransactionOptionsFor(input, RequestFor(input, options)).token;
  }

  // Merges the small files that a follower's commits leave.
  std::vector<std::string> Tidy(Warehouse& warehouse) override {
    std::vector<std::string> notes;
    if (!choices_.compacts) return notes;
    if (written_.has_rows)
      Merge(warehouse, {.table = request_.target, .partitions = written_.partitions}, notes);
    if (written_.has_rejects) Merge(warehouse, {.table = *request_.rejects}, notes);
    return notes;
  }

  std::unique_ptr<Output> OfTable(const std::string& name) const override {
    ImportRequest request = request_;
    request.target.table = ToLower(name);
    return std::make_unique<TableOutput>(std::move(request), choices_);
  }

 private:
  ImportRequest RequestFor(const InputFacts& input, const TransferOptions& options) const {
    ImportRequest request = request_;
    request.increment = input.increment;
    request.shape.has_chosen_columns |= input.MayLackColumns();
    request.force |= options.force;
    request.tidies &= choices_.compacts;
    request.once = options.once;
    request.shows_progress = options.shows_progress;
    const bool adds = input.checkpoint != CheckpointKind::kNone || !request.key.empty() ||
                      !request.replace_where.empty();
    if (!choices_.has_mode && adds) request.mode = ImportMode::kAppend;
    return request;
  }

  void Merge(Warehouse& warehouse, CompactRequest request, std::vector<std::string>& notes) {
    if (unmergeable_.contains(request.table)) return;
    request.is_gradual = true;
    try {
      const CompactSummary summary = Compact(warehouse, request);
      if (summary.needs_force) unmergeable_.insert(request.table);
      for (const std::string& note : summary.notes) {
        if (given_notes_.insert(note).second) notes.push_back(note);
      }
    } catch (const CommitUnknown&) {
      throw;
    } catch (const Error& error) {
      ThrowIfCancelled();
      notes.push_back(fmt::format("Warning: cannot merge small files: {}.", error.what()));
    }
  }

  const ImportRequest request_;
  const TableChoices choices_;
  WrittenFiles written_;  // By the last commit.
  std::set<TableName> unmergeable_;
  std::set<std::string> given_notes_;
};

std::map<std::string, std::string> ParseRenames(const std::vector<std::string>& texts) {
  std::map<std::string, std::string> renames;
  for (const std::string& text : texts) {
    const std::vector<std::string> names = ColumnList(ReplaceAll(ToLower(text), "=", ","));
    if (names.size() != 2 || names[0].empty() || names[1].empty() ||
        text.find('=') == std::string::npos) {
      throw UsageError({.cause = "--rename " + Quoted(text) + " is not OLD=NEW"});
    }
    renames[names[0]] = names[1];
  }
  return renames;
}

TableName RejectsTableFor(const std::string& text, const TableName& target) {
  TableName name = TableArgument(text);
  if (text.find('.') == std::string::npos) name.database = target.database;
  if (name == target)
    throw UsageError({.cause = "--rejects names the table itself", .fix = "name another"});
  return name;
}

}  // namespace

std::vector<std::string> ImportFormatNames() {
  std::vector<std::string> names;
  for (const FormatSpec* spec : AllFormats()) {
    if (spec->is_import_choice) names.emplace_back(spec->name);
  }
  names.emplace_back(kIcebergFormatName);
  return names;
}

void ChooseImportFormat(std::string_view name, ImportShape& shape) {
  for (const FormatSpec* spec : AllFormats()) {
    if (name == spec->name) shape.format = spec->format;
  }
  shape.is_iceberg = name == kIcebergFormatName;
}

const OptionGroups& TableOutputOptions() {
  static const OptionGroup kMain = {
      "",
      {OptionSpec::Sql(
           "partition-by", "SPEC", HiveLiteral,
           "A column, NAME=HIVEQL as in \"month=date_format(created,'yyyyMM')\", or for Iceberg a "
           "transform such as \"month(created)\"; repeats")
           .Repeats(),
       OptionSpec::Choice("format", ImportFormatNames(), "Of a new table (parquet)"),
       OptionSpec::Choice("mode", {"create", "append", "overwrite"},
                          "create (the default) refuses a table that holds rows"),
       OptionSpec::Sql("replace-where", "HIVEQL", HiveLiteral,
                       "Replace the table's rows that match"),
       OptionSpec::Text("key", "A,B",
                        "A row replaces the table's row with the same values in these"),
       OptionSpec::Text("rejects", "TABLE", "Keep here what cannot become a row, and go on")}};
  static const OptionGroup kSchemaChanges = {
      kIncrementTitle,
      {OptionSpec::Text("rename", "OLD=NEW", "The source has renamed a column; repeats").Repeats(),
       OptionSpec::Switch("keep-columns",
                          "Keep the columns that the source has dropped or narrowed")}};
  static const OptionGroup kFollowing = {
      FollowOptions().title,
      {OptionSpec::Switch("no-compact", "Merge no small files").Needs("follow")}};
  static const OptionGroups kGroups = {&kMain, &kSchemaChanges, &kFollowing};
  return kGroups;
}

std::unique_ptr<Output> OpenTableOutput(const Endpoint& endpoint, bool is_database) {
  const auto& [address, options] = endpoint;
  ImportRequest request;
  request.target = is_database ? TableName{DatabaseArgument(address), ""} : TableArgument(address);
  for (const std::string& text : options.Texts("partition-by"))
    request.shape.partition_by.push_back(PartitionSpec::Parse(text));
  ChooseImportFormat(options.Text("format"), request.shape);
  request.consent = {ParseRenames(options.Texts("rename")), options.Has("keep-columns")};
  if (options.Text("mode") == "append") request.mode = ImportMode::kAppend;
  if (options.Text("mode") == "overwrite") request.mode = ImportMode::kOverwrite;
  request.replace_where = options.Text("replace-where");
  request.key = options.Names("key");
  if (options.Has("rejects"))
    request.rejects = RejectsTableFor(options.Text("rejects"), request.target);
  return std::make_unique<TableOutput>(
      std::move(request), TableChoices{options.Has("mode"), !options.Has("no-compact")});
}

std::unique_ptr<Output> NewTableOutput(ImportRequest request) {
  return std::make_unique<TableOutput>(std::move(request), TableChoices());
}

}  // namespace forage
