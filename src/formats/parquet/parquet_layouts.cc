#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "base/cancellation.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/parquet/parquet_times.h"
#include "formats/parquet/parquet_writer.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

// What a column's timestamps so far demand of their layout.
struct TimestampDemands {
  bool has_nanos = false;
  bool exceeds_int64_nanos = false;  // That is, outside the years 1678 to 2261, roughly.

  void Add(const ColumnView& column, std::int64_t begin, std::int64_t end) {
    if (column.kind() == TypeKind::kTimestamp) {
      TimestampDemands found = *this;  // A local one stays in registers.
      for (std::int64_t row = begin; row < end; ++row) {
        if (!column.IsNull(row)) found.AddValue(column.Value<Int128>(row));
      }
      *this = found;
      return;
    }
    for (std::int64_t row = begin; row < end && !column.children().empty(); ++row) {
      if (column.IsNull(row)) continue;
      const bool is_struct = column.kind() == TypeKind::kStruct;
      for (const ColumnView& child : column.children()) {
        Add(child, is_struct ? row : column.Begin(row), is_struct ? row + 1 : column.End(row));
      }
    }
  }

  void AddValue(Int128 nanos) {
    // DuckDB and pandas take the ends of 64 bits for infinities and for NULL.
    const bool fits = nanos > -INT64_MAX && nanos < INT64_MAX;
    exceeds_int64_nanos |= !fits;
    has_nanos |= fits ? static_cast<std::int64_t>(nanos) % 1000 != 0 : nanos % 1000 != 0;
  }

  bool Includes(const TimestampDemands& other) const {
    return (has_nanos || !other.has_nanos) && (exceeds_int64_nanos || !other.exceeds_int64_nanos);
  }

  TimestampLayout Layout() const {
    if (!has_nanos) return TimestampLayout::kInt64Micros;
    return exceeds_int64_nanos ? TimestampLayout::kInt96 : TimestampLayout::kInt64Nanos;
  }
};

// Writes timestamps as microseconds, which the most readers take, unless a column needs more.
// A file has one schema, so if a later row group needs more, the earlier ones are written again.
class Int64ParquetWriter : public ColumnarWriter {
 public:
  Int64ParquetWriter(const AppendingFile& file, const Schema& schema, const Properties& properties)
      : files_(file.files()),
        path_(file.path()),
        schema_(schema),
        properties_(properties),
        demands_(schema.size()) {
    Start();
  }

  void Write(const arrow::RecordBatch& batch) override {
    std::vector<TimestampDemands> demands(schema_.size());
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      if (HoldsKind(schema_[i].type, TypeKind::kTimestamp))
        demands[i].Add({schema_[i].type, *batch.column_data()[i]}, 0, batch.num_rows());
    }
    std::shared_lock writing(mutex_);
    if (!std::ranges::equal(demands_, demands, std::mem_fn(&TimestampDemands::Includes))) {
      writing.unlock();
      Widen(demands);
      writing.lock();
    }
    writer_->Write(batch);
    has_rows_ = true;
  }

  void Close() override { writer_->Close(); }

  std::int64_t RetainedBytes() const override {
    const std::shared_lock lock(mutex_);
    return writer_->RetainedBytes();
  }

  bool IsFull() const override {
    const std::shared_lock lock(mutex_);
    return writer_->IsFull();
  }

  bool AllowsConcurrentWrites() const override { return true; }

 private:
  void Widen(const std::vector<TimestampDemands>& demands) {
    const std::lock_guard lock(mutex_);
    const std::vector<TimestampLayout> before = Layouts();
    for (std::size_t i = 0; i < demands.size(); ++i) {
      demands_[i].has_nanos |= demands[i].has_nanos;
      demands_[i].exceeds_int64_nanos |= demands[i].exceeds_int64_nanos;
    }
    if (Layouts() != before) has_rows_ ? Rewrite() : Start();
  }

  std::vector<TimestampLayout> Layouts() const {
    std::vector<TimestampLayout> layouts;
    layouts.reserve(demands_.size());
    for (const TimestampDemands& demands : demands_) layouts.push_back(demands.Layout());
    return layouts;
  }

  void Start() {
    writer_ = NewFixedParquetWriter({files_, path_}, schema_, properties_, Layouts());
  }

  void Rewrite() {
    writer_->Close();
    const Path copy = path_.Parent() / (path_.Name() + ".earlier");
    try {
      MoveBytesTo(copy);
      Start();
      ParquetRowCopier copier(schema_, *writer_);
      copier.Add(*files_.Open(copy));
      copier.Flush();
    } catch (...) {
      files_.Remove(copy);
      throw;
    }
    files_.Remove(copy);
  }

  void MoveBytesTo(const Path& copy) {
    if (!files_.IsOnMachine(path_)) return files_.Rename(path_, copy);
    files_.Sync(path_);  // This ends the checksums of the bytes so far.
    // A local file is emptied in place, so an export's draft keeps its lock and its permissions.
    std::filesystem::copy_file(files_.MachinePath(path_), files_.MachinePath(copy),
                               std::filesystem::copy_options::overwrite_existing);
    std::filesystem::resize_file(files_.MachinePath(path_), 0);
  }

  FileSystem& files_;
  Path path_;
  const Schema& schema_;
  Properties properties_;
  mutable std::shared_mutex mutex_;  // Held alone to change the two below.
  std::vector<TimestampDemands> demands_;
  std::unique_ptr<ColumnarWriter> writer_;
  std::atomic<bool> has_rows_ = false;
};

}  // namespace

void ParquetRowCopier::Add(const InputFile& file) {
  constexpr std::int64_t kGroupBytes = 16 << 20;
  FileRead read = {.layout = std::make_shared<FileLayout>(
                       FileLayout{.properties = {{"parquet.column.index.access", "true"}}})};
  for (const Column& column : schema_) read.columns.push_back({read.columns.size(), column});
  const std::unique_ptr<BatchReader> rows = OpenParquetReader(file, read);
  while (const Batch batch = rows->Next()) {
    ThrowIfCancelled();
    if (group_bytes_ >= kGroupBytes) Flush();
    group_.push_back(batch);
    group_bytes_ += arrow::util::TotalBufferSize(*batch);
  }
}

void ParquetRowCopier::Flush() {
  // A writer needs a batch before it closes, even an empty one.
  writer_.Write(group_.empty() ? *BatchBuilder(schema_).Finish(0)
                               : *Unwrap(arrow::ConcatenateRecordBatches(group_)));
  group_.clear();
  group_bytes_ = 0;
}

std::unique_ptr<ColumnarWriter> NewParquetWriter(AppendingFile file, const Schema& schema,
                                                 const Properties& properties) {
  if (FindProperty(properties, kParquetTimesProperty) == kWallClockInt64) {
    return std::make_unique<Int64ParquetWriter>(file, schema, properties);
  }
  return NewFixedParquetWriter(std::move(file), schema, properties,
                               std::vector(schema.size(), TimestampLayout::kInt96));
}

}  // namespace forage
