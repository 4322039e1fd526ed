#include "iceberg/table/write/data_writer.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "formats/write/packed_rows.h"
#include "iceberg/table/write/parquet_file.h"
#include "iceberg/table/write/stored_rows.h"
#include "warehouse/row_router.h"

namespace forage::iceberg {
namespace {

// Of rows before they are compressed. A compaction rewrites whole files while commits wait, so they
// are smaller than Java's 512 MB.
constexpr std::int64_t kDefaultFileBytes = 128 << 20;

// Tells where each row group goes.
class ObservedWriter : public ColumnarWriter {
 public:
  ObservedWriter(std::unique_ptr<ColumnarWriter> writer, std::string uri,
                 const DataWriterOptions& options)
      : writer_(std::move(writer)), uri_(std::move(uri)), options_(options) {}

  void Write(const arrow::RecordBatch& batch) override {
    writer_->Write(batch);
    options_.on_rows(uri_, rows_, batch);
    rows_ += batch.num_rows();
  }
  void Close() override { writer_->Close(); }
  std::int64_t RetainedBytes() const override { return writer_->RetainedBytes(); }
  bool IsFull() const override { return writer_->IsFull(); }

 private:
  std::unique_ptr<ColumnarWriter> writer_;
  std::string uri_;
  const DataWriterOptions& options_;
  std::int64_t rows_ = 0;
};

}  // namespace

class DataWriter::State {
 public:
  State(TableUpdate& update, DataWriterOptions options)
      : update_(update),
        options_(std::move(options)),
        schema_(update.metadata().schema()),
        spec_(update.metadata().spec()),
        properties_(update.metadata().properties),
        keys_(schema_, spec_),
        context_{update.io().files(), FileFormat::kParquet, StoredColumns(schema_)} {
    update.change();  // It refuses a format that we do not write.
    context_.file_bytes_max =
        update.metadata().NumberProperty("write.target-file-size-bytes", kDefaultFileBytes);
    if (!options_.cuts_files) context_.file_bytes_max = INT64_MAX;
    // This writes nothing, and refuses an unknown codec before any row is read.
    NewParquetFile(update.io(), Path(), schema_, context_.columns, properties_, {});
  }

  // The transaction may go on without these rows.
  ~State() {
    try {
      for (const Path& file : unfinished_) update_.io().files().Remove(file);
    } catch (const Error&) {
      return;  // They count as orphans.
    }
  }

  std::unique_ptr<BatchWriter> NewWriter() {
    const std::shared_ptr<BatchWriter> writer = NewStoredWriter();
    const auto storer = std::make_shared<RowStorer>(schema_, options_.timezone);
    return std::make_unique<CallbackWriter>([=](const Batch& batch, std::int64_t first_row) {
      writer->Write(storer->Store(*batch, first_row), first_row);
    });
  }

  std::unique_ptr<BatchWriter> NewStoredWriter() {
    const std::shared_ptr<BatchWriter> router =
        routers_.NewWriter(context_, NewRowPacker(context_.columns, {}), keys_.columns(),
                           std::bind_front(&State::FindPartition, this));
    return std::make_unique<CallbackWriter>([=, this](const Batch& batch, std::int64_t first_row) {
      router->Write(keys_.AddTo(batch, context_.columns), first_row);
    });
  }

  std::vector<DataFile> Finish() {
    std::vector<StagedPartition*> partitions;
    partitions.reserve(partitions_.size());
    for (const auto& entry : partitions_) partitions.push_back(entry.second.get());
    routers_.Finish(partitions);
    update_.Sync(files_);
    unfinished_.clear();
    std::ranges::sort(files_, {}, &DataFile::path);
    std::ranges::stable_sort(files_, TupleLess(), &DataFile::partition);
    return std::move(files_);
  }

 private:
  StagedPartition* FindPartition(const std::vector<ColumnView>& keys, std::int64_t row) {
    const PartitionTuple tuple = keys_.TupleAt(keys, row);
    const std::lock_guard lock(mutex_);
    if (const auto known = partitions_.find(tuple); known != partitions_.end())
      return known->second.get();
    RowRouters::CheckRoomForPartition(partitions_.size());
    return (partitions_[tuple] = StagedPartition::WithWriters(
                context_, unfinished_.emplace_back(update_.NewFile(".spill")),
                [this, tuple] { return OpenFile(tuple); }))
        .get();
  }

  std::unique_ptr<ColumnarWriter> OpenFile(const PartitionTuple& tuple) {
    const Path path = update_.NewFile(".parquet");
    {
      const std::lock_guard lock(mutex_);
      unfinished_.push_back(path);
    }
    std::unique_ptr<ColumnarWriter> writer = NewParquetFile(
        update_.io(), path, schema_, context_.columns, properties_, [this, tuple](DataFile file) {
          file.spec_id = spec_.id;
          file.partition = tuple;
          const std::lock_guard lock(mutex_);
          files_.push_back(std::move(file));
        });
    if (!options_.on_rows) return writer;
    return std::make_unique<ObservedWriter>(std::move(writer), update_.io().Uri(path), options_);
  }

  TableUpdate& update_;
  const DataWriterOptions options_;
  const TableSchema schema_;
  const PartitionSpec spec_;
  const Properties properties_;
  const PartitionKeys keys_;
  StagingContext context_;

  std::mutex mutex_;  // Guards the three below while rows arrive.
  std::map<PartitionTuple, std::unique_ptr<StagedPartition>, TupleLess> partitions_;
  std::vector<DataFile> files_;
  std::vector<Path> unfinished_;
  RowRouters routers_;
};

DataWriter::DataWriter(TableUpdate& update, DataWriterOptions options)
    : state_(std::make_unique<State>(update, std::move(options))) {}

DataWriter::~DataWriter() = default;

std::unique_ptr<BatchWriter> DataWriter::NewWriter() { return state_->NewWriter(); }

std::unique_ptr<BatchWriter> DataWriter::NewStoredWriter() { return state_->NewStoredWriter(); }

std::vector<DataFile> DataWriter::Finish() { return state_->Finish(); }

CommitSummary SummaryOf(const std::vector<DataFile>& files) {
  CommitSummary summary{.files = std::ssize(files)};
  std::set<PartitionTuple, TupleLess> partitions;
  for (const DataFile& file : files) {
    summary.rows += file.rows;
    summary.bytes += file.size_bytes;
    if (!file.partition.empty()) partitions.insert(file.partition);
  }
  summary.partitions = std::ssize(partitions);
  return summary;
}

void CheckStorable(const TableSchema& schema, const arrow::RecordBatch& batch,
                   const std::string& timezone) {
  RowStorer(schema, timezone).Store(batch, kUnnumberedRow);
}

}  // namespace forage::iceberg
