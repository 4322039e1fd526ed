#include "compat/sqoop/folder/record_sorter.h"

#include <algorithm>
#include <memory>
#include <string>
#include <tuple>

#include "base/cancellation.h"

namespace forage {
namespace {

using SortedRecord = RecordSorter::Record;

constexpr std::size_t kRunBlockBytes = 64 << 10;

// A stored record is this, its key, its row and its spelling.
struct RecordHeader {
  std::uint32_t key_bytes;
  std::uint32_t row_bytes;
  std::uint32_t spelling_bytes : 31;
  std::uint32_t is_old : 1;
};

void StoreRecord(const SortedRecord& record, ByteBuffer& out) {
  out.AppendValue(RecordHeader{
      static_cast<std::uint32_t>(record.key.size()), static_cast<std::uint32_t>(record.row.size()),
      static_cast<std::uint32_t>(record.spelling.size()), record.is_old ? 1U : 0U});
  out.Append(record.key);
  out.Append(record.row);
  out.Append(record.spelling);
}

SortedRecord StoredRecordAt(const char* at) {
  const auto header = LoadUnaligned<RecordHeader>(at);
  const char* key = at + sizeof header;
  const char* row = key + header.key_bytes;
  return {{key, header.key_bytes},
          header.is_old != 0,
          {row, header.row_bytes},
          {row + header.row_bytes, header.spelling_bytes}};
}

bool Precedes(const SortedRecord& left, const SortedRecord& right) {
  return std::tie(left.key, left.is_old) < std::tie(right.key, right.is_old);
}

// Reads a run, which is blocks of whole records, each after its length. No file stays open.
class RunCursor {
 public:
  RunCursor(FileSystem& files, Path run) : files_(&files), run_(std::move(run)) {}

  const SortedRecord& record() const { return record_; }

  bool Next() {
    if (next_ == block_.size() && !ReadBlock()) return false;
    record_ = StoredRecordAt(&block_[next_]);
    next_ +=
        sizeof(RecordHeader) + record_.key.size() + record_.row.size() + record_.spelling.size();
    return true;
  }

 private:
  bool ReadBlock() {
    ThrowIfCancelled();
    const std::unique_ptr<InputFile> file = files_->Open(run_);
    if (offset_ == file->size_bytes()) return false;
    block_.resize(sizeof(std::size_t));
    Fill(*file);
    block_.resize(LoadUnaligned<std::size_t>(block_.data()));
    Fill(*file);
    next_ = 0;
    return true;
  }

  void Fill(const InputFile& file) {
    if (file.ReadAt(offset_, block_) != block_.size())
      throw Error({.place = run_.ToString(), .cause = "this staged file was cut short"});
    offset_ += std::ssize(block_);
  }

  FileSystem* files_;
  Path run_;
  std::int64_t offset_ = 0;
  std::vector<char> block_;
  std::size_t next_ = 0;
  SortedRecord record_;
};

}  // namespace

void RecordSorter::Add(const Record& record) {
  offsets_.push_back(held_.size());
  StoreRecord(record, held_);
  if (held_.size() + offsets_.size() * sizeof(std::size_t) >= memory_bytes_) Spill();
}

void RecordSorter::ForEachHeld(const std::function<void(const Record&)>& take) {
  const auto record_at = [&](std::size_t offset) { return StoredRecordAt(held_.data() + offset); };
  std::ranges::sort(offsets_, Precedes, record_at);
  for (const std::size_t offset : offsets_) take(record_at(offset));
  offsets_.clear();
  held_.Truncate(0);
}

void RecordSorter::Spill() {
  runs_.push_back(scratch_ / std::to_string(runs_.size()));
  files_.Append(runs_.back(), "");
  ByteBuffer block;
  const auto write_block = [&] {
    const std::size_t size = block.size();
    files_.Append(runs_.back(), {reinterpret_cast<const char*>(&size), sizeof size});
    files_.Append(runs_.back(), block.view());
    block.Truncate(0);
  };
  ForEachHeld([&](const Record& record) {
    StoreRecord(record, block);
    if (block.size() >= kRunBlockBytes) write_block();
  });
  if (block.size() > 0) write_block();
}

void RecordSorter::ForEach(const std::function<void(const Record&)>& take) {
  if (runs_.empty()) return ForEachHeld(take);
  Spill();
  std::vector<std::unique_ptr<RunCursor>> heap;
  for (const Path& run : runs_) {
    auto cursor = std::make_unique<RunCursor>(files_, run);
    if (cursor->Next()) heap.push_back(std::move(cursor));
  }
  const auto follows = [](const auto& left, const auto& right) {
    return Precedes(right->record(), left->record());
  };
  std::ranges::make_heap(heap, follows);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, follows);
    take(heap.back()->record());
    if (heap.back()->Next()) {
      std::ranges::push_heap(heap, follows);
    } else {
      heap.pop_back();
    }
  }
}

}  // namespace forage
