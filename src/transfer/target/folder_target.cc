#include "transfer/target/folder_target.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "formats/format_table.h"
#include "formats/text/text_encoder.h"
#include "formats/text/text_layout.h"
#include "hiveql/syntax/parser.h"
#include "transfer/query.h"
#include "transfer/table/partition_values.h"
#include "transfer/target/storable_rows.h"
#include "warehouse/partition_rows.h"
#include "warehouse/partition_spelling.h"
#include "warehouse/rewrite/hidden_values.h"
#include "warehouse/rewrite/rewrite.h"
#include "warehouse/table_bookmark.h"
#include "warehouse/table_files.h"

namespace forage {
namespace {

// Shows the analyzer the table's new columns, which the catalog does not have yet.
class ChangedTableResolver : public CatalogResolver {
 public:
  ChangedTableResolver(Catalog& catalog, const Table& table)
      : CatalogResolver(catalog, table.name.database), table_(table) {}

  std::optional<Table> FindTable(const TableName& /*name*/) override { return table_; }

 private:
  const Table& table_;
};

class FolderTarget : public TargetTable {
 public:
  FolderTarget(Warehouse& warehouse, Transaction& transaction, TargetPlan plan)
      : TargetTable(warehouse, plan),
        transaction_(transaction),
        plan_(std::move(plan)),
        table_{warehouse, before(), after()},
        sink_(warehouse, transaction, plan_.write) {
    // The scan widens what is nested.
    for (std::size_t i = 0; i < table_.before.columns.size(); ++i) {
      HiveType& type = table_.before.columns[i].type;
      if (type.IsNested()) type = after().columns[i].type;
    }
    if (!keeps_rows()) return;
    if (plan_.follows_bookmark || plan_.write.replace != Replace::kNothing)
      table_.partitions = PartitionsOrWhole(warehouse, before());
    if (plan_.follows_bookmark) bytes_ = InspectTable(warehouse, before()).total.bytes;
  }

  Files ListFiles(const std::string& condition) override {
    Files numbers;
    for (HeldFile& file : ListHeldFiles(table_, PartitionsThatMayMatch(condition))) {
      numbers.push_back(files_.size());
      files_.push_back(std::move(file));
    }
    return numbers;
  }

  void ReadFiles(const Files& files, const std::vector<std::size_t>& columns,
                 const TakeRows& take) override {
    HeldRows(table_, FilesAt(files), columns).ReadAll([&](const Batch& batch, std::size_t index) {
      return take(batch, files[index]);
    });
  }

  void ReadReplacedRows(std::size_t file, Replacement& replacement,
                        const std::vector<std::size_t>& copied,
                        const std::function<void(const Batch&)>& take) override {
    FileRows replaced = SurvivorsOf(files_[file], replacement);
    replaced.flip();
    CheckReadExactly(table_, files_[file], copied, &replaced);
    HeldRows rows(table_, {files_[file]}, AllPositions(AllColumns(after()).size()));
    rows.ReadChosen(replaced, take);
    rows.CheckTextWasValid();
  }

  Drift FindDrift(const Bookmark& bookmark) override {
    if (bytes_ == 0) return {};
    if (WasEdited(store_, after().name)) return {.has_other_rows = true};
    const bool differs = bookmark.table_bytes != bytes_;
    return {differs, differs && bookmark.table_bytes != kNotCounted};
  }

  void CheckStorable(const arrow::RecordBatch& rows) const override {
    forage::CheckStorable(after(), checked_properties_, rows, may_start_escaping_);
  }

  std::unique_ptr<BatchWriter> NewWriter() override { return sink_.NewWriter(); }

  RemovedRows RemoveRows(const RowRemoval& rows) override {
    Rewrite rewrite{
        .survivors = [&](const HeldFile& file) { return SurvivorsOf(file, *rows.replacement); },
        .converts_all = rows.converts_all,
        .complete = rows.complete,
        .progress_label = rows.progress_label};
    Removal& removal = rewrite.removal;
    if (rows.overwritten) removal.partitions = PartitionsWith(*rows.overwritten);
    for (const HeldFile& file : FilesAt(rows.lost.files)) {
      if (rows.lost.empties_partitions) {
        removal.partitions.insert(file.partition);
      } else {
        removal.files.push_back(file);
      }
    }
    const RewriteSummary rewritten = RewriteFiles(table_, rewrite, transaction_, sink_);
    bytes_ -= rewritten.freed_bytes;
    RemovedRows removed{.files = rewritten.files};
    for (const std::size_t position : removal.partitions) {
      const Partition& partition = table_.partitions[position];
      removed.partitions.push_back(PartitionName(after().partition_columns, partition.values));
      if (plan_.follows_bookmark)
        bytes_ -= InspectFolder(store_.files, partition.location, std::nullopt).bytes;
    }
    return removed;
  }

  void StageDefinition() override { transaction_.Change(PutTable{after()}); }

  CommitSummary Stage() override {
    if (plan_.is_recreated) transaction_.Change(DropTable{after().name});
    CommitSummary written = sink_.Stage();
    bytes_ += written.bytes;
    return written;
  }

  std::vector<std::vector<std::string>> WrittenPartitions() const override {
    return sink_.WrittenPartitions();
  }

  bool StageBookmark(const std::optional<Bookmark>& old,
                     std::optional<Checkpoint> reached) override {
    const TableName& name = after().name;
    const bool is_moved = reached && (reached->has_moved || !old || old->table_bytes != bytes_);
    if (is_moved) {
      reached->header["table_bytes"] = bytes_;
      StageCheckpoint(store_.files, transaction_, BookmarkFile(store_, name), *reached);
    }
    ForgetEdit(store_, transaction_, name);
    if (bytes_ > 0) {
      ForgetEmptied(store_, transaction_, name);
    } else {
      NoteIfEmptied(warehouse(), transaction_, after());
    }
    return is_moved || WasEdited(store_, name);
  }

 private:
  std::vector<HeldFile> FilesAt(const Files& numbers) const {
    std::vector<HeldFile> files;
    files.reserve(numbers.size());
    for (const std::size_t number : numbers) files.push_back(files_[number]);
    return files;
  }

  FileRows SurvivorsOf(const HeldFile& file, Replacement& replacement) const {
    FileRows kept;
    HeldRows(table_, {file}, replacement.deciding_columns()).ReadInOrder([&](const Batch& batch) {
      const RowMask survivors = replacement.Survivors(batch);
      kept.insert(kept.end(), survivors.begin(), survivors.end());
    });
    return kept;
  }

  std::vector<std::size_t> PartitionsThatMayMatch(const std::string& condition) const {
    std::vector<std::size_t> all = AllPositions(table_.partitions.size());
    if (condition.empty() || after().partition_columns.empty() || all.empty()) return all;
    // The text has been parsed as one expression, so it cannot reach outside its parentheses.
    const hiveql::Query query = hiveql::ParseQueryText(
        {.text = fmt::format("SELECT 1 FROM `{}` WHERE (\n{}\n)", after().name.table, condition)});
    ChangedTableResolver resolver(store_.catalog, after());
    const hiveql::TranslatedQuery translated = TranslateQuery(query, resolver);
    if (translated.scans.at(0).partition_predicate.empty()) return all;
    std::set<std::vector<std::string>> matching;
    for (Partition& partition : Engine(warehouse().settings(), store_.files, store_.catalog)
                                    .MatchingPartitions(translated.scans[0])) {
      matching.insert(std::move(partition.values));
    }
    std::erase_if(all,
                  [&](std::size_t i) {  // Pruning takes the marker of NULL for text.
                    const std::vector<std::string>& values = table_.partitions[i].values;
                    return !matching.contains(values) &&
                           std::ranges::count(values, kDefaultPartitionValue) == 0;
                  });
    return all;
  }

  std::set<std::size_t> PartitionsWith(const PartitionConstants& constants) const {
    std::set<std::size_t> partitions;
    for (std::size_t i = 0; i < table_.partitions.size(); ++i) {
      const auto matches = [&](const auto& constant) {
        const std::size_t level = *FindColumn(after().partition_columns, constant.first);
        const HiveType& type = after().partition_columns[level].type;
        const std::string& value = table_.partitions[i].values[level];
        const std::string text = constant.second.value_or("");
        if (IsDefaultPartitionText(text)) return value == kDefaultPartitionValue;
        return NormalPartitionValue(type, value) == NormalPartitionValue(type, text).value_or(text);
      };
      if (std::ranges::all_of(constants, matches)) partitions.insert(i);
    }
    return partitions;
  }

  bool MayStartEscaping() const {
    const Table& table = after();
    return SpecOf(table.format.Kind()).is_delimited && table.kind == TableKind::kManaged &&
           CanTryEscaping(EffectiveProperties(table.format, table.properties)) &&
           (!keeps_rows() || plan_.overwrites || !HoldsData(warehouse(), before()));
  }

  Transaction& transaction_;
  const Store& store_ = warehouse().store();
  const TargetPlan plan_;
  ChangingTable table_;
  TableSink sink_;
  const bool may_start_escaping_ = plan_.checks_rows && MayStartEscaping();
  const Properties checked_properties_ =
      plan_.checks_rows ? PropertiesForChecking(warehouse(), after()) : Properties();
  std::vector<HeldFile> files_;
  std::int64_t bytes_ = 0;  // Of the table's files, for its bookmark.
};

}  // namespace

std::unique_ptr<TargetTable> OpenFolderTarget(Warehouse& warehouse, Transaction& transaction,
                                              TargetPlan plan) {
  return std::make_unique<FolderTarget>(warehouse, transaction, std::move(plan));
}

}  // namespace forage
