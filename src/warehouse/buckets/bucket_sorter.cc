#include "warehouse/buckets/bucket_sorter.h"

#include <endian.h>

#include <algorithm>
#include <unordered_map>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/text.h"

namespace forage {
namespace {

// Smaller shares of the sort's memory would make too many runs to merge at once.
constexpr std::size_t kBucketSortSharesMax = 8;
// A thread that writes files holds a row of each of two runs, and then its encoded forms.
constexpr std::size_t kCopiesOfSortedRow = 6;
// With the file's number and the row's, it must fit the sorter's key.
constexpr std::size_t kSortKeyBytesMax = 65'000;

std::uint32_t FileOfSortKey(std::string_view key) {
  return be32toh(LoadUnaligned<std::uint32_t>(key.data()));
}

}  // namespace

// A row's key is its file's number, its sort key, and a serial number that keeps the rows' order.
class BucketSorter::Intake {
 public:
  explicit Intake(BucketSorter& sorter) : sorter_(sorter), buffer_(sorter.sorter_.NewBuffer()) {}

  void Take(const RowRouter::EncodedRows& rows) {
    buckets_.resize(rows.ends.size());
    sorter_.keys_.FindBuckets(rows.columns, rows.begin, buckets_);
    for (std::size_t i = 0, start = 0; i < rows.ends.size(); start = rows.ends[i++]) {
      if (rows.buffers[i]->partition() != partition_) Enter(rows.buffers[i]->partition());
      key_.Truncate(0);
      key_.AppendValue(htobe32(first_file_ + buckets_[i]));
      sorter_.keys_.AppendSortKey(rows.columns, rows.begin + static_cast<std::int64_t>(i), key_);
      if (key_.size() > kSortKeyBytesMax) {
        throw Error({.cause = "a row's SORTED BY columns take more than " +
                              Counted(kSortKeyBytesMax, "byte"),
                     .fix = "sort by shorter columns, or ALTER TABLE ... NOT SORTED"});
      }
      key_.AppendValue(htobe64(serial_++));
      buffer_.Add(key_.view(), "", rows.bytes.substr(start, rows.ends[i] - start));
    }
  }

 private:
  void Enter(const StagedPartition* partition) {
    const auto [known, is_new] = first_files_.try_emplace(partition);
    if (is_new) known->second = sorter_.FirstFileOf(partition);
    partition_ = partition;
    first_file_ = known->second;
  }

  BucketSorter& sorter_;
  RowSorter::Buffer& buffer_;
  std::unordered_map<const StagedPartition*, std::uint32_t> first_files_;
  const StagedPartition* partition_ = nullptr;
  std::uint32_t first_file_ = 0;
  std::uint64_t serial_ = 0;
  std::vector<int> buckets_;
  ByteBuffer key_;
};

BucketSorter::BucketSorter(StagingContext& context, BucketKeys keys, const Settings& settings)
    : context_(context),
      keys_(std::move(keys)),
      sorter_(settings.home / "spill", context.memory.waiting_bytes,
              std::min(CoreCount(), kBucketSortSharesMax)) {}

RowRouter::TakeRows BucketSorter::NewIntake() {
  return std::bind_front(&Intake::Take, std::make_shared<Intake>(*this));
}

std::uint32_t BucketSorter::FirstFileOf(const StagedPartition* partition) {
  const std::lock_guard lock(mutex_);
  const std::size_t first = partitions_.size() * keys_.count();
  if (const auto known = first_files_.find(partition); known != first_files_.end())
    return known->second;
  if (first + keys_.count() > kFilesMax) {
    throw Error({.cause = "one write may make at most " + Counted(kFilesMax, "file") +
                          ", and each partition needs one for each bucket",
                 .fix = "write fewer partitions at a time, or use fewer buckets"});
  }
  partitions_.push_back(partition);
  return first_files_[partition] = static_cast<std::uint32_t>(first);
}

std::vector<BucketSorter::WrittenFile> BucketSorter::Finish(const Path& scratch_folder) {
  sorter_.Finish();
  // Each thread takes a range of whole files.
  std::vector<std::uint32_t> bounds = {0};
  const std::size_t thread_bytes =
      StagedPartition::FullBufferBytes(context_) + kCopiesOfSortedRow * sorter_.row_bytes_max();
  const std::size_t threads =
      std::clamp<std::size_t>(context_.memory.encoding_bytes / thread_bytes, 1, sorter_.threads());
  for (const std::string& key : sorter_.SplitKeys(static_cast<int>(threads))) {
    bounds.push_back(FileOfSortKey(key));
  }
  bounds.push_back(UINT32_MAX);
  std::vector<std::vector<WrittenFile>> ranges(bounds.size() - 1);
  ParallelFor(ranges.size(), ranges.size(), [&](std::size_t i) {
    ranges[i] =
        WriteFiles(bounds[i], bounds[i + 1], scratch_folder / ("range" + std::to_string(i)));
  });
  std::vector<WrittenFile> written;
  for (const std::vector<WrittenFile>& range : ranges)
    written.insert(written.end(), range.begin(), range.end());
  return written;
}

std::vector<BucketSorter::WrittenFile> BucketSorter::WriteFiles(std::uint32_t first,
                                                                std::uint32_t end,
                                                                const Path& scratch) {
  const std::size_t full_bytes = StagedPartition::FullBufferBytes(context_);
  const std::uint32_t first_key = htobe32(first);
  RunMerger rows = sorter_.From({reinterpret_cast<const char*>(&first_key), sizeof first_key});
  std::vector<WrittenFile> written;
  for (const SortedRow* row = rows.Next(); row != nullptr && FileOfSortKey(row->key()) < end;) {
    const std::uint32_t number = FileOfSortKey(row->key());
    const StagedPartition* partition = partitions_[number / keys_.count()];
    const auto bucket = static_cast<int>(number % keys_.count());
    const auto file = StagedPartition::OfBucket(context_, partition->folder(), scratch, bucket);
    RowBuffer buffer(file.get());
    for (; row != nullptr && FileOfSortKey(row->key()) == number; row = rows.Next()) {
      if (!buffer.HasRoom(row->payload().size())) {
        ThrowIfCancelled();
        if (buffer.held_bytes() >= full_bytes) file->Add(buffer.TakeBlocks());
        buffer.StartBlock(row->payload().size());
      }
      buffer.Add(row->payload());
    }
    file->Finish(buffer.TakeBlocks());
    written.push_back({partition, bucket, buffer.row_count()});
  }
  return written;
}

}  // namespace forage
