#include "transfer/sync/apply/batch_spool.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "base/private_folder.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

// A file is only ever appended to, so a follower that always has rows waiting starts new ones.
constexpr std::size_t kSpoolFileBytes = std::size_t{1} << 30;
constexpr std::size_t kArrayOverheadBytes = 512;

std::size_t MemoryOf(const arrow::ArrayDataVector& arrays) {
  std::size_t bytes = 0;
  for (const auto& array : arrays) {
    bytes += kArrayOverheadBytes + MemoryOf(array->child_data);
    for (const auto& buffer : array->buffers) bytes += buffer ? buffer->capacity() : 0;
  }
  return bytes;
}

}  // namespace

BatchSpool::~BatchSpool() {
  std::size_t freed_bytes = 0;
  for (const Item& item : items_) {
    if (item.batch) {
      freed_bytes += item.size_bytes;
    } else {
      item.file->Release(item.offset, item.size_bytes);
    }
  }
  const std::lock_guard lock(budget_.mutex_);
  budget_.used_bytes_ -= freed_bytes;
}

void BatchSpool::Add(const Batch& batch) {
  if (batch->num_rows() == 0) return;
  const std::lock_guard lock(budget_.mutex_);
  Item item{.size_bytes = MemoryOf(batch->column_data()), .first_row = rows_};
  if (budget_.used_bytes_ + item.size_bytes <= budget_.bytes_) {
    budget_.used_bytes_ += item.size_bytes;
    item.batch = batch;
  } else {
    item.file = budget_.file_.lock();
    if (!item.file || item.file->size_bytes() > kSpoolFileBytes) {
      MakePrivateFolder(budget_.scratch_folder_);
      budget_.file_ = item.file = std::make_shared<UnnamedFile>(budget_.scratch_folder_);
    }
    const auto bytes =
        Unwrap(arrow::ipc::SerializeRecordBatch(*batch, arrow::ipc::IpcWriteOptions::Defaults()));
    const bool is_alike =
        !items_.empty() && items_.back().schema && items_.back().schema->Equals(*batch->schema());
    item.schema = is_alike ? items_.back().schema : batch->schema();
    item.offset = item.file->size_bytes();
    item.size_bytes = bytes->size();
    item.file->Append(std::as_bytes(std::span(bytes->data(), item.size_bytes)));
  }
  items_.push_back(std::move(item));
  rows_ += batch->num_rows();
}

Batch BatchSpool::At(std::size_t index) const {
  const Item& item = items_[index];
  if (item.batch) return item.batch;
  const std::shared_ptr<arrow::Buffer> bytes =
      Unwrap(arrow::AllocateBuffer(static_cast<std::int64_t>(item.size_bytes)));
  item.file->ReadAt(item.offset,
                    std::as_writable_bytes(std::span(bytes->mutable_data(), item.size_bytes)));
  arrow::io::BufferReader reader(bytes);
  return Unwrap(arrow::ipc::ReadRecordBatch(item.schema, nullptr,
                                            arrow::ipc::IpcReadOptions::Defaults(), &reader));
}

}  // namespace forage
