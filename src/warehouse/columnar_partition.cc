#include "warehouse/columnar_partition.h"

#include <arrow/record_batch.h>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "formats/write/packed_rows.h"

namespace forage {
namespace {

// These count packed rows, before encoding and compression.
constexpr std::size_t kRowGroupMaxBytes = 8 << 20;
constexpr std::size_t kRowGroupMinBytes = 2 << 20;
constexpr std::size_t kColumnChunkMinBytes = 2 << 10;
constexpr std::size_t kSpillRecordBytes = 128 << 10;
// A row group is packed rows, then a batch, and then pages.
constexpr std::size_t kCopiesOfRowGroup = 3;
// A footer takes this many times more while a library writes it than while it waits.
constexpr std::size_t kFooterGrowth = 10;

}  // namespace

std::size_t ColumnarPartition::RowGroupBytes(const StagingContext& context) {
  static const std::size_t kCores = CoreCount();
  const std::size_t encoding_bytes = context.memory.encoding_bytes;
  const std::size_t wanted =
      std::max(encoding_bytes / (2 * kCores), context.columns.size() * kColumnChunkMinBytes);
  return std::clamp(std::min(wanted, encoding_bytes / kCopiesOfRowGroup), kRowGroupMinBytes,
                    kRowGroupMaxBytes);
}

void ColumnarPartition::Add(RowBlocks blocks) {
  std::unique_lock lock(spill_mutex_);
  // A buffer is handed over by its capacity, so a full one holds a little less than that.
  if (spilled_bytes_ + TotalBytes(blocks) < kRowGroupMinBytes / 4 * 3 || !MayWrite())
    return Spill(blocks);
  const bool takes_spilled = spilled_bytes_ > 0;
  if (!takes_spilled) lock.unlock();
  WriteRows(takes_spilled, std::move(blocks));
}

void ColumnarPartition::Complete(RowBlocks last_blocks) {
  WriteRows(spilled_bytes_ > 0, std::move(last_blocks));
  if (IsOfBucket() && !file_) WriteRowGroup(*BatchBuilder(context.columns).Finish(0), 0);
  if (!file_) return;
  const EncodingLease lease(kFooterGrowth * file_->retained_bytes);
  Close(*std::exchange(file_, nullptr));
}

bool ColumnarPartition::MayWrite() {
  const std::lock_guard lock(file_mutex_);
  return file_ ||
         std::cmp_less(context.retained_bytes.load(), context.memory.open_file_bytes / 3 * 2);
}

void ColumnarPartition::Spill(const RowBlocks& blocks) {
  ByteBuffer records;
  records.Room(TotalBytes(blocks) + blocks.size() * sizeof(std::size_t));
  for (auto block = blocks.begin(); block != blocks.end();) {
    auto end = block;
    std::size_t size = 0;
    while (end != blocks.end() && size < kSpillRecordBytes) size += (end++)->size();
    records.AppendValue(size);
    spilled_record_bytes_max_ = std::max(spilled_record_bytes_max_, size);
    for (; block != end; ++block) records.Append(block->view());
  }
  context.files.Append(scratch, records.view());
  spilled_bytes_ += records.size();
}

void ColumnarPartition::ReadSpilled(const std::function<void(std::string_view)>& take) {
  const std::unique_ptr<InputFile> input = context.files.Open(scratch);
  std::size_t offset = 0;
  ByteBuffer buffer;
  const auto read = [&](std::size_t size) {
    const std::span<char> bytes(buffer.Room(size), size);
    if (input->ReadAt(static_cast<std::int64_t>(offset), bytes) != size) {
      throw Error({.place = scratch.ToString(), .cause = "this staged file was cut short"});
    }
    offset += size;
    return std::string_view(bytes.data(), size);
  };
  while (offset < spilled_bytes_) {
    take(read(LoadUnaligned<std::size_t>(read(sizeof(std::size_t)).data())));
  }
  context.files.Remove(scratch);
  spilled_bytes_ = spilled_record_bytes_max_ = 0;
}

void ColumnarPartition::WriteRows(bool takes_spilled, RowBlocks blocks) {
  const std::size_t group_bytes = RowGroupBytes(context);
  // A NULL packs into one byte, and unpacks into as many as any number.
  const std::size_t group_values = group_bytes / 4;
  std::size_t piece_bytes_max = takes_spilled ? spilled_record_bytes_max_ : 0;
  for (const ByteBuffer& block : blocks) piece_bytes_max = std::max(piece_bytes_max, block.size());
  const std::size_t bytes = TotalBytes(blocks) + (takes_spilled ? spilled_bytes_ : 0);
  const EncodingLease lease(kCopiesOfRowGroup * std::min(bytes, group_bytes + piece_bytes_max));

  std::unique_ptr<BatchBuilder> builder = context.builders.Borrow();
  std::int64_t row_count = 0;
  std::size_t packed_bytes = 0;
  const auto write_group = [&] {
    if (row_count == 0) return;
    WriteRowGroup(*builder->Finish(std::exchange(row_count, 0)), std::exchange(packed_bytes, 0));
  };
  const auto add = [&](std::string_view rows) {
    if (packed_bytes >= group_bytes / 4 * 5 || row_count * context.columns.size() >= group_values)
      write_group();
    row_count += UnpackRows(rows, *builder);
    packed_bytes += rows.size();
  };
  if (takes_spilled) ReadSpilled(add);
  for (ByteBuffer& block : blocks) add(ByteBuffer(std::move(block)).view());
  write_group();
  context.builders.GiveBack(std::move(builder));
}

void ColumnarPartition::WriteRowGroup(const arrow::RecordBatch& batch, std::size_t packed_bytes) {
  ThrowIfCancelled();
  std::unique_lock lock(file_mutex_);
  if (!file_) {
    auto writer = open_next_ ? open_next_() : context.NewColumnarWriter(NextFile());
    file_ = std::make_shared<OpenFile>();
    file_->writer = std::move(writer);
  }
  const std::shared_ptr<OpenFile> file = file_;
  ++file->writing_threads;
  file->packed_bytes += packed_bytes;
  if (file->packed_bytes >= context.file_bytes_max && !IsOfBucket()) file_.reset();
  lock.unlock();

  std::unique_lock turn(file->turn, std::defer_lock);
  if (!file->writer->AllowsConcurrentWrites()) turn.lock();
  file->writer->Write(batch);
  const std::int64_t retained_bytes = file->writer->RetainedBytes();
  const bool is_full = file->writer->IsFull();
  turn = {};

  lock.lock();
  context.retained_bytes += retained_bytes - std::exchange(file->retained_bytes, retained_bytes);
  if (file->first_retained_bytes == 0) file->first_retained_bytes = retained_bytes;
  // An open file's footer grows with each row group. Ending a file that has hardly grown would save
  // nothing, as the next one takes as much.
  const bool takes_too_much =
      retained_bytes > 2 * file->first_retained_bytes &&
      std::cmp_greater(context.retained_bytes.load(), context.memory.open_file_bytes);
  if (file == file_ && !IsOfBucket() && (is_full || takes_too_much)) file_.reset();
  if (--file->writing_threads > 0 || file == file_) return;
  lock.unlock();
  Close(*file);
}

void ColumnarPartition::Close(OpenFile& file) {
  file.writer->Close();
  context.retained_bytes -= file.retained_bytes;
}

}  // namespace forage
