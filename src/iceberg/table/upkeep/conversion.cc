#include "iceberg/table/upkeep/conversion.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/cancellation.h"
#include "base/progress.h"
#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "formats/parquet/parquet_times.h"
#include "iceberg/table/checkpoints/checkpoints.h"
#include "iceberg/table/upkeep/adoption.h"
#include "iceberg/table/write/data_writer.h"
#include "types/value_parse.h"
#include "warehouse/partition_rows.h"
#include "warehouse/rewrite/hidden_values.h"

namespace forage::iceberg {
namespace {

// They describe Hive's files, and would be false of Iceberg's.
constexpr std::array kPropertiesOfHiveFiles = {
    kParquetTimesProperty,       "skip.header.line.count",      "skip.footer.line.count",
    "serialization.null.format", "parquet.column.index.access", "forage.bucketing"};

class Converter {
 public:
  Converter(const StoreContext& context, Transaction& transaction, const Table& table)
      : context_(context), transaction_(transaction), table_(table) {}

  std::string Run(const Properties& properties) {
    CheckTable();
    ChangingTable rows = {warehouse_, table_, table_, PartitionsOrWhole(warehouse_, table_)};
    for (Schema* columns : {&rows.after.columns, &rows.after.partition_columns}) {
      for (Column& column : *columns) column.type = StoredType(column.type);
    }
    const std::vector<HeldFile> files = ListHeldFiles(rows);
    CheckNothingIsLost(rows, files);

    TableUpdate& update = TableUpdate::Of(warehouse_, transaction_, Converted(properties));
    Adoption adoption = AdoptFiles(update.io(), update.metadata(), rows, files);
    const bool is_in_place = adoption.obstacle.empty();
    if (!is_in_place) {
      PlanRemoval(files);
      adoption.files = Rewrite(rows, files, update);
    } else if (!files.empty()) {
      update.Edit([](Metadata& metadata) {
        metadata.properties["schema.name-mapping.default"] = NameMappingOf(metadata.schema());
      });
    }
    const std::int64_t row_count = SummaryOf(adoption.files).rows;
    update.AddFiles(std::move(adoption.files));
    AdoptCheckpoints(warehouse_.store(), update, table_.name);
    for (const Partition& partition : rows.partitions) {
      if (!partition.values.empty())
        transaction_.Change(DropPartition{table_.name, partition.values});
    }
    CheckUntouched(rows, files);
    transaction_.Commit();
    if (is_in_place)
      return fmt::format("Converted {} to Iceberg in place, with {}", name_,
                         Counted(row_count, "row"));
    WarnOfFilesThatStay(files);
    return fmt::format("Converted {} to Iceberg by rewriting {}, because {}", name_,
                       Counted(row_count, "row"), adoption.obstacle);
  }

 private:
  Error Refusal(std::string cause, std::string fix = "") const {
    if (fix.empty()) fix = "copy it with CREATE TABLE ... STORED BY ICEBERG AS SELECT";
    return Error({"cannot convert " + name_, std::move(cause), std::move(fix)});
  }

  Error NameIsTaken(const Path& path) const {
    return Refusal("Iceberg needs the name " + path.ToString(), "rename that");
  }

  void CheckTable() const {
    if (IsIceberg(table_))
      throw Error({.cause = name_ + " is an Iceberg table already", .fix = "remove the statement"});
    if (HandlerOf(table_) != nullptr) throw Refusal("a storage handler keeps its rows");
    if (IsTemporaryDatabase(table_.name.database)) throw Refusal("it is a temporary table");
    if (const auto log = FileLogIn(warehouse_.files(), table_.location))
      throw Refusal(fmt::format("{} lists its files", *log));
    const std::vector<Resource> others = guard_.TablesHolding(table_.location);
    if (!others.empty())
      throw Refusal(others.front() +
                    " uses its folder too, and would take Iceberg's files for rows");
    for (const char* name : {"data", "metadata"}) {
      const Path path = table_.location / name;
      const std::optional<FileInfo> found = warehouse_.files().Stat(path);
      if (found && (!found->is_folder || !warehouse_.files().ListDataFiles(path).empty()))
        throw NameIsTaken(path);
    }
  }

  void CheckNothingIsLost(const ChangingTable& rows, const std::vector<HeldFile>& files) const {
    for (const HeldFile& file : files) {
      ThrowIfCancelled();
      CheckPartitionValues(rows.partitions[file.partition]);
      CheckAllDeclared(rows, file, nullptr);
      CheckReadExactly(rows, file, AllPositions(table_.columns.size()), nullptr);
    }
  }

  void CheckPartitionValues(const Partition& partition) const {
    for (std::size_t i = 0; i < partition.values.size(); ++i) {
      const std::string& text = partition.values[i];
      const Column& column = table_.partition_columns[i];
      ColumnBuilder parsed(column.type);
      if (text == kDefaultPartitionValue || (IsValidUtf8(text) && AppendParsed(text, parsed)))
        continue;
      throw Refusal(fmt::format("the partition value {} of {} is no {}, and would become NULL",
                                Quoted(text), column.name, column.type.ToString()),
                    "rename or drop that partition");
    }
  }

  Table Converted(const Properties& properties) const {
    Table converted = table_;
    converted.bucketing.reset();
    for (const char* name : kPropertiesOfHiveFiles) converted.properties.erase(name);
    for (const auto& [name, value] : properties) converted.properties[name] = value;
    MakeIcebergTable(converted);
    return converted;
  }

  // An external table's files are its owner's.
  void PlanRemoval(const std::vector<HeldFile>& files) {
    if (table_.kind != TableKind::kManaged) return;
    guard_.CheckMayEmpty(table_.location);
    std::set<Path> held;
    for (const HeldFile& file : files) held.insert(file.info.path);
    for (const FileInfo& file : warehouse_.files().ListDataFiles(table_.location)) {
      if (held.contains(file.path) || !HoldsRows(file)) continue;
      throw Refusal(file.path.ToString() + " is in none of its partitions, and would be removed",
                    "add its partition with MSCK REPAIR TABLE, or move it away");
    }
    // The commit would take the new files to the trash with these folders.
    for (const char* name : {"data", "metadata"}) {
      const Path folder = table_.location / name;
      warehouse_.files().Remove(folder / kConvertedFolder);  // A killed conversion has left it.
      if (!warehouse_.files().List(folder).empty()) throw NameIsTaken(folder);
      warehouse_.files().Remove(folder);
    }
    transaction_.Empty(table_.location);
    if (HasFlag(table_, kAutoPurgeProperty)) transaction_.SkipTrash();
  }

  std::vector<DataFile> Rewrite(const ChangingTable& rows, const std::vector<HeldFile>& files,
                                TableUpdate& update) const {
    HeldRows source(rows, files, AllPositions(update.metadata().schema().fields.size()));
    DataWriter output(update, {.timezone = context_.settings.timezone});
    std::optional<Progress> progress;
    if (context_.shows_progress) progress.emplace(name_, std::nullopt);
    const std::unique_ptr<BatchWriter> writer = output.NewWriter();
    std::int64_t next_row = 1;
    source.ReadInOrder([&](const Batch& batch) {
      ThrowIfCancelled();
      writer->Write(batch, std::exchange(next_row, next_row + batch->num_rows()));
      if (progress) progress->AddRows(batch->num_rows());
    });
    source.CheckTextWasValid();
    return output.Finish();
  }

  // Hive and Spark take no lock, and a file that they add would be in no manifest.
  void CheckUntouched(ChangingTable rows, const std::vector<HeldFile>& files) const {
    rows.partitions = PartitionsOrWhole(warehouse_, table_);
    const auto is_same = [](const HeldFile& left, const HeldFile& right) {
      return left.info.path == right.info.path && left.info.size_bytes == right.info.size_bytes &&
             left.info.modified_seconds == right.info.modified_seconds;
    };
    if (!std::ranges::equal(files, ListHeldFiles(rows), is_same))
      throw Refusal("another program has changed its files meanwhile", "stop that, and try again");
  }

  void WarnOfFilesThatStay(const std::vector<HeldFile>& files) const {
    const auto stays = std::ranges::find_if(files, [&](const HeldFile& file) {
      return table_.kind != TableKind::kManaged || !table_.location.Contains(file.info.path);
    });
    if (stays == files.end()) return;
    context_.warn(fmt::format("the table no longer uses {}; such external files are not removed",
                              Printable(stays->info.path.ToString())));
  }

  const StoreContext& context_;
  Transaction& transaction_;
  const Table& table_;
  Warehouse& warehouse_ = context_.warehouse;
  const std::string name_ = ShownName(table_.name);
  const FolderGuard guard_{warehouse_, {table_.name}};
};

}  // namespace

std::string ConvertToIceberg(const StoreContext& context, Transaction& transaction,
                             const Table& table, const Properties& properties) {
  return Converter(context, transaction, table).Run(properties);
}

}  // namespace forage::iceberg
