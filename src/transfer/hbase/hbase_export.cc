#include "transfer/hbase/hbase_export.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/text.h"
#include "commit/once.h"
#include "hiveql/syntax/parser.h"
#include "transfer/query.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

Path HFilesFolderAt(FileSystem& files, const std::string& text) {
  if (text.starts_with("file:")) return Path::Parse(text);
  return text.find("://") == std::string::npos ? Path::OnMachine(text) : files.Resolve(text);
}

std::optional<std::size_t> ColumnNamedBy(const Schema& schema, const std::string& text) {
  return FindColumn(schema, WithoutBackticks(Trim(text)));
}

hiveql::TranslatedExpression TranslateFlag(const std::string& flag, const std::string& text,
                                           const Schema& schema) {
  const auto is_column = [&](const std::string& name) {
    return ColumnNamedBy(schema, name).has_value();
  };
  if (text.find(',') != std::string::npos && std::ranges::all_of(Split(text, ','), is_column)) {
    throw UsageError(
        {flag, "it takes one column or one expression", "join several, as in concat(a, '_', b)"});
  }
  return hiveql::TranslateExpression(hiveql::ParseExpressionText({.text = text, .name = flag}),
                                     schema);
}

// With --columns, the query also selects those that only the key or the rank needs, after them.
hiveql::Query WithHelperColumns(Warehouse& warehouse, hiveql::Query query,
                                const std::string& database, const HBaseExport& job) {
  if (job.column_count == 0) return query;
  CatalogResolver resolver(warehouse.catalog(), database);
  const Schema chosen = hiveql::TranslateQuery(query, resolver).schema;
  hiveql::Query everything = query;
  everything.select->items = hiveql::ParseQueryText({.text = "SELECT * FROM t"}).select->items;
  const Schema all = hiveql::TranslateQuery(everything, resolver).schema;
  std::set<std::size_t> used;
  for (const auto& [flag, text] : {std::pair("--key", job.key), std::pair("--keep", job.rank)}) {
    if (const auto column = ColumnNamedBy(all, text)) {
      used.insert(*column);
    } else if (!text.empty()) {
      for (const std::size_t index : TranslateFlag(flag, text, all).used_columns)
        used.insert(index);
    }
  }
  for (const std::size_t index : used) {
    if (FindColumn(chosen, all[index].name)) continue;
    const std::string name = '`' + ReplaceAll(all[index].name, "`", "``") + '`';
    query.select->items.push_back({.expression = hiveql::ParseExpressionText({.text = name})});
  }
  return query;
}

// Arranges a query's columns as a load takes them: the mapping's, and then the rank.
class HBaseColumns {
 public:
  HBaseColumns(const Settings& settings, const Schema& input, const HBaseExport& job)
      : input_(input), available_(input) {
    picks_.resize(job.column_count == 0 ? input.size() : job.column_count);
    std::iota(picks_.begin(), picks_.end(), 0);
    if (!job.key.empty()) {
      const std::size_t key = Find("--key", job.key);
      std::erase(picks_, key);
      const std::size_t position = hbase::KeyPosition(Split(job.mapping, ',')).value_or(0);
      picks_.insert(picks_.begin() + std::min(position, picks_.size()), key);
    }
    for (const std::size_t index : picks_) mapped_.push_back(available_[index]);
    Schema output = mapped_;
    if (!job.rank.empty()) {
      picks_.push_back(Find("--keep", job.rank));
      rank_type_ = output.emplace_back(available_[picks_.back()]).type;
    }
    output_ = ArrowSchemaOf(output);
    if (!expressions_.empty()) calculator_.emplace(settings, input, expressions_);
  }

  const Schema& mapped() const { return mapped_; }
  const HiveType& rank_type() const { return rank_type_; }

  Batch Arrange(const Batch& batch) const {
    arrow::ArrayDataVector available = batch->column_data();
    if (calculator_)
      std::ranges::copy(calculator_->Compute(batch)->column_data(), std::back_inserter(available));
    arrow::ArrayDataVector picked;
    for (const std::size_t index : picks_) picked.push_back(available[index]);
    return arrow::RecordBatch::Make(output_, batch->num_rows(), std::move(picked));
  }

 private:
  std::size_t Find(const std::string& flag, const std::string& text) {
    if (const auto column = ColumnNamedBy(input_, text)) return *column;
    available_.push_back({flag, expressions_.emplace_back(TranslateFlag(flag, text, input_)).type});
    return available_.size() - 1;
  }

  const Schema& input_;
  Schema available_;  // The input's columns, and then the expressions'.
  std::vector<hiveql::TranslatedExpression> expressions_;
  std::optional<Calculator> calculator_;
  std::vector<std::size_t> picks_;
  Schema mapped_;
  HiveType rank_type_;
  std::shared_ptr<arrow::Schema> output_;
};

hbase::ColumnMapping MappingOfExport(const Schema& schema, const HBaseExport& job) {
  if (job.mapping.empty()) return hbase::MappingByName(schema, job.family, job.is_binary);
  return hbase::ParseMapping(schema,
                             {{hbase::kMappingProperty, job.mapping},
                              {hbase::kStorageTypeProperty, job.is_binary ? "binary" : "string"}});
}

// Throws AlreadyCommitted. A cluster is known by its address as given, and by its active master.
OutsideKey UnusedKeyOf(Warehouse& warehouse, const HBaseExport& job) {
  OutsideKey key{job.once};
  if (job.once.empty()) return key;
  const auto add_name = [&](const std::string& name) {
    key.target_names.push_back(name);
    if (key.WasCommitted(warehouse.store())) throw AlreadyCommitted();
  };
  if (!job.files_folder.empty()) {
    add_name(HFilesFolderAt(warehouse.files(), job.files_folder).ToString());
    return key;
  }
  const std::string table = hbase::TableName::Parse(job.load.target.table).ToString();
  hbase::Client client(warehouse.settings(), job.load.target.server);
  add_name(ToLower(client.url()) + '\n' + table);
  add_name(client.Ping() + '\n' + table);
  return key;
}

HBaseSummary RunHBaseExport(Warehouse& warehouse, const hiveql::Query& query,
                            const std::string& database, const HBaseExport& job) {
  FileSystem& files = warehouse.files();
  HBaseLoad load = job.load;
  if (!job.finished_folder.empty())
    return AdoptHFiles(warehouse, HFilesFolderAt(files, job.finished_folder), load.target);
  if (!job.files_folder.empty()) load.target.only_files = HFilesFolderAt(files, job.files_folder);
  if (!job.staging_folder.empty()) load.target.staging = HFilesFolderAt(files, job.staging_folder);

  std::optional<WarehouseQuery> rows(
      std::in_place, warehouse, WithHelperColumns(warehouse, query, database, job), database,
      load.duplicates == DuplicateRule::kRefuse ? RowOrder::kAny : RowOrder::kKept);
  const HBaseColumns columns(warehouse.settings(), rows->rows().schema(), job);
  load.mapping = MappingOfExport(columns.mapped(), job);
  load.rank_type = columns.rank_type();
  load.transform = [&](const Batch& batch, std::int64_t) { return columns.Arrange(batch); };
  StagedHBaseLoad staged(warehouse, rows->rows(), load);
  rows.reset();  // The tables' writers need not wait for HBase.
  return staged.Commit();
}

}  // namespace

HBaseSummary ExportToHBase(Warehouse& warehouse, const hiveql::Query& query,
                           const std::string& database, const HBaseExport& job) {
  const OutsideKey key = UnusedKeyOf(warehouse, job);
  HBaseSummary summary = RunHBaseExport(warehouse, query, database, job);
  key.Record(warehouse.store(), summary.notes);
  return summary;
}

}  // namespace forage
