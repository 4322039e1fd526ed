#include "warehouse/native/native_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/avro_table.h"
#include "formats/avro/avro_format.h"
#include "formats/containers/container_tables.h"
#include "formats/format_table.h"
#include "formats/write/compressor.h"
#include "hiveql/analysis/translator.h"
#include "hiveql/statements/parse_buckets.h"
#include "hiveql/statements/statement.h"
#include "warehouse/buckets/bucket_declaration.h"
#include "warehouse/native/folder_rules.h"
#include "warehouse/native/row_changes.h"
#include "warehouse/partition_spelling.h"
#include "warehouse/rewrite/outdated_partitions.h"
#include "warehouse/time_encoding.h"

namespace forage {
namespace {

class NativeScan : public StoreScan {
 public:
  NativeScan(FileSystem& files, TableRead read)
      : partitions_text_(read.table.partition_columns.empty()
                             ? ""
                             : Counted(std::ssize(read.partitions), "partition") + ", "),
        scan_(files, std::move(read)) {
    for (const ScanFile& file : scan_.files()) size_bytes_ += file.info.size_bytes;
  }

  std::size_t SplitCount() const override { return scan_.SplitCount(); }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index,
                                         const std::vector<std::size_t>& columns) override {
    return scan_.OpenSplit(index, columns);
  }
  void SkipBy(const BoundsFilter& filter) override { scan_.SkipBy(filter); }

  const std::vector<ScanFile>& PlainFiles() const override { return scan_.files(); }
  std::optional<std::int64_t> SizeBytes() const override { return size_bytes_; }
  std::optional<std::int64_t> EstimatedRows() const override { return scan_.EstimatedRows(); }

  std::string Description() const override {
    return fmt::format("{}{}, {}", partitions_text_, Counted(std::ssize(scan_.files()), "file"),
                       HumanBytes(size_bytes_));
  }
  std::vector<std::string> Notes() const override { return scan_.Notes(); }

 private:
  std::string partitions_text_;
  TableScan scan_;
  std::int64_t size_bytes_ = 0;
};

class NativeWrite : public StoreWrite {
 public:
  NativeWrite(Warehouse& warehouse, Transaction& transaction, TableWrite write)
      : warehouse_(warehouse),
        transaction_(transaction),
        write_(std::move(write)),
        sink_(std::make_unique<TableSink>(warehouse, transaction, write_)) {}

  std::unique_ptr<BatchWriter> NewWriter() override { return sink_->NewWriter(); }

  void Stage() override {
    const std::int64_t old_rows =
        ConvertOutdatedPartitions(warehouse_, transaction_, write_, *sink_);
    staged_ = sink_->Stage();
    CheckMayReplaceDynamicPartitions();
    staged_.rows -= old_rows;
    sink_.reset();
  }

  WriteSummary Summary() const override { return {.written = staged_}; }

 private:
  void CheckMayReplaceDynamicPartitions() const {
    const Table& table = write_.table;
    if (write_.replace != Replace::kWrittenPartitions ||
        write_.static_partition.size() == table.partition_columns.size()) {
      return;
    }
    const FolderGuard guard(warehouse_, {table.name});
    for (const Partition& old :
         warehouse_.catalog().FindPartitions(table.name, sink_->WrittenPartitions()))
      guard.CheckMayEmpty(old.location);
  }

  Warehouse& warehouse_;
  Transaction& transaction_;
  const TableWrite write_;
  std::unique_ptr<TableSink> sink_;
  CommitSummary staged_;
};

// Parquet and ORC have their own codecs, which table properties choose.
std::string_view OutputCodecSuffix(const Properties& settings, FileFormat format) {
  if (!IsTrueProperty(settings, "hive.exec.compress.output") ||
      !SpecOf(format).takes_output_codec) {
    return "";
  }
  std::string codec = FindProperty(settings, kOutputCodecSetting).value_or("");
  if (codec.empty()) codec = "DefaultCodec";
  if (const auto suffix = CodecSuffix(codec)) return *suffix;
  throw Error(
      {.cause = "compressing with " + Quoted(codec) + " is not supported",
       .fix = fmt::format("SET {}=org.apache.hadoop.io.compress.GzipCodec", kOutputCodecSetting)});
}

void CheckMayOverwrite(const StoreContext& context, const TableWrite& write) {
  const Table& table = write.table;
  const FolderGuard guard(context.warehouse, {table.name});
  if (table.partition_columns.empty()) return guard.CheckMayEmpty(table.location);
  if (write.static_partition.size() == table.partition_columns.size()) {
    return guard.CheckMayEmpty(context.warehouse.catalog()
                                   .FindPartition(table.name, write.static_partition)
                                   .value_or(NewPartition(table, write.static_partition))
                                   .location);
  }
  // Which partitions will get rows is not known yet. Those in their default folders are checked
  // once it is.
  const PartitionValues prefix =
      NormalPartitionValues(table.partition_columns, write.static_partition);
  Catalog& catalog = context.warehouse.catalog();
  for (const Partition& partition : write.replace == Replace::kWrittenPartitions
                                        ? catalog.PartitionsWithin(table, {})
                                        : catalog.ListPartitions(table.name)) {
    const PartitionValues values = NormalPartitionValues(table.partition_columns, partition.values);
    if (std::equal(prefix.begin(), prefix.end(), values.begin()))
      guard.CheckMayEmpty(partition.location);
  }
}

void WarnOfSurprises(const StoreContext& context, const Table& table) {
  const std::string delimiter =
      FindProperty(table.format.serde_properties, "field.delim").value_or("");
  if (SpecOf(table.format.Kind()).is_delimited && delimiter.size() > 1 &&
      !ParseInteger(delimiter)) {
    context.warn("as in Hive, only one byte of " + Quoted(delimiter) + " separates fields");
  }
}

class FolderStore : public TableStore {
 public:
  const StorageHandler* handler() const override { return nullptr; }

  std::unique_ptr<StoreScan> OpenScan(const Settings& settings, FileSystem& files, Catalog& catalog,
                                      const hiveql::QueryScan& scan,
                                      std::vector<Partition> partitions) const override {
    TableRead read;
    read.table = scan.table;
    AssumeBinaryTimes(catalog, read.table.properties);
    read.transactions = catalog.Transactions();
    read.partitions = std::move(partitions);
    read.timezone = settings.timezone;
    const std::vector<std::string> names = AllColumnNames(scan.table);
    for (const std::size_t index : scan.used_columns) read.columns.push_back(names[index]);
    if (scan.uses_file_name) read.columns.emplace_back(kFileNameColumn);
    read.adds_row_position = scan.uses_row_position;
    read.sample = scan.sample;
    return std::make_unique<NativeScan>(files, std::move(read));
  }

  TableReport Inspect(Warehouse& warehouse, const Table& table) const override {
    TableReport report{.table = table};
    if (table.partition_columns.empty()) {
      report.total = InspectFolder(warehouse.files(), table.location, table.statistics);
      return report;
    }
    FolderContents& total = report.total = {.rows = 0};
    for (Partition& partition : warehouse.catalog().ListPartitions(table.name)) {
      const FolderContents contents =
          InspectFolder(warehouse.files(), partition.location, partition.statistics);
      total.files += contents.files;
      total.bytes += contents.bytes;
      total.modified_seconds = std::max(total.modified_seconds, contents.modified_seconds);
      total.rows =
          total.rows && contents.rows ? std::optional(*total.rows + *contents.rows) : std::nullopt;
      report.partitions.push_back({PartitionName(table.partition_columns, partition.values),
                                   std::move(partition.values), partition.location, contents});
    }
    return report;
  }

  void CheckWrite(const StoreContext& context, const TableWrite& write) const override {
    if (write.replace != Replace::kNothing) return CheckMayOverwrite(context, write);
    CheckMayAppend(context, write.table, write.static_partition);
  }

  std::unique_ptr<StoreWrite> OpenWrite(const StoreContext& context, Transaction& transaction,
                                        TableWrite write, bool /*is_new*/) const override {
    write.codec_suffix = OutputCodecSuffix(context.script_settings, write.table.format.Kind());
    if (IsTrueProperty(context.script_settings, "hive.exec.compress.output")) {
      write.writer_settings[avro::kOutputCodecProperty] =
          FindProperty(context.script_settings, avro::kOutputCodecProperty).value_or("deflate");
    }
    if (const auto type = FindProperty(context.script_settings, kCompressionTypeSetting))
      write.writer_settings[kCompressionTypeSetting] = *type;
    if (write.changes_rows) return OpenRowChanges(context, transaction, std::move(write));
    return std::make_unique<NativeWrite>(context.warehouse, transaction, std::move(write));
  }

  void Define(const hiveql::CreateTable& create, const Table* model, Table& table) const override {
    if (model != nullptr) {
      table.format = model->format;
      table.bucketing = hiveql::WantedBucketing(*model);
      if (const auto version = FindProperty(model->properties, kBucketingVersionProperty))
        table.properties.emplace(kBucketingVersionProperty, *version);
    }
    ApplyStorageClause(create.storage, table.format);
    if (model != nullptr) CopyAvroSchema(*model, table);
    FitColumnsToFormat(table.format, table.columns);
  }

  void Create(const StoreContext& context, Transaction& transaction,
              const hiveql::CreateTable& create, Table& table,
              const std::function<void()>& commit) const override {
    PlaceTable(context, table, table.location);
    WarnOfSurprises(context, table);
    if (table.bucketing) {
      // That Hive gives its own tables this hash, and joins tables of two kinds wrongly.
      if (!create.like && context.warehouse.catalog().Release() >= HiveRelease::k3)
        table.properties.emplace(kBucketingVersionProperty, "2");
      CheckBucketing(table, *table.bucketing);
      CheckAdoptedBuckets(context, table);
    }
    RecordParquetTimes(context.warehouse, table);
    if (!create.query) {
      transaction.MakeFolder(table.location);
    } else if (!context.warehouse.files().ListDataFiles(table.location).empty()) {
      throw ErrorAt(create.name.position, table.location.ToString() + " already holds files",
                    "remove them, or give the table another LOCATION");
    }
    commit();
  }

  // As in Hive, only a managed table in its default place takes its files along.
  void Rename(const StoreContext& context, Transaction& transaction, Table& table,
              const std::function<Path()>& new_location) const override {
    if (table.kind != TableKind::kManaged) return;
    const Database database = context.warehouse.catalog().GetDatabase(table.name.database);
    if (table.location != Warehouse::DefaultLocation(database, table.name.table)) return;
    const Path old_location = std::exchange(table.location, new_location());
    PlanFolderMove(context, transaction, old_location, table.location);
  }

  void AlterProperties(const StoreContext& context, const Table& before,
                       Table& after) const override {
    if (before.kind == TableKind::kExternal && after.kind == TableKind::kManaged) {
      PlaceTable(context, after, before.location);
    }
  }

  std::vector<Path> FoldersToDrop(Warehouse& warehouse, const FolderGuard& guard,
                                  const Table& table) const override {
    std::vector<Path> folders = {table.location};
    for (const Partition& partition : warehouse.catalog().ListPartitions(table.name)) {
      if (!table.location.Contains(partition.location)) folders.push_back(partition.location);
    }
    for (const Path& folder : folders) guard.CheckMayDrop(table, folder);
    return folders;
  }
};

}  // namespace

const TableStore& NativeStore() {
  static const FolderStore kStore;
  return kStore;
}

}  // namespace forage
