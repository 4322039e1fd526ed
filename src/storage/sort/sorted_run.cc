#include "storage/sort/sorted_run.h"

#include <endian.h>

#include <algorithm>
#include <array>

#include "base/cancellation.h"

namespace forage {

void SortedRow::Append(std::string_view key, std::string_view tie_break, std::string_view payload,
                       ByteBuffer& out) {
  out.AppendValue(Sizes{static_cast<std::uint32_t>(payload.size()),
                        static_cast<std::uint16_t>(key.size()),
                        static_cast<std::uint16_t>(tie_break.size())});
  out.Append(key);
  out.Append(tie_break);
  out.Append(payload);
}

KeyPrefix PrefixOf(std::string_view key) {
  std::array<char, sizeof(KeyPrefix)> padded = {};
  const char* bytes = key.data();
  if (key.size() < padded.size()) {
    CopyBytes(padded.data(), key.data(), key.size());
    bytes = padded.data();
  }
  return KeyPrefix{be64toh(LoadUnaligned<std::uint64_t>(bytes))} << 64 |
         be64toh(LoadUnaligned<std::uint64_t>(bytes + 8));
}

std::size_t SortedRun::MarkBytes() const {
  std::size_t bytes = marks.size() * sizeof(Mark);
  for (const Mark& mark : marks) bytes += mark.key.size();
  return bytes;
}

void SortedRun::ThinMarks(std::int64_t new_stride) {
  std::vector<Mark> kept;
  for (std::size_t i = 0; i < marks.size(); i += new_stride / stride)
    kept.push_back(std::move(marks[i]));
  marks = std::move(kept);
  stride = new_stride;
}

void RunWriter::Add(const SortedRow& row) {
  if (run_.rows++ % run_.stride == 0)
    run_.marks.push_back({std::string(row.key()), run_.file->size_bytes() + pending_.size()});
  pending_.Append(row.bytes());
  if (pending_.size() >= 4 * kRunBufferBytes) Flush();
}

SortedRun RunWriter::Finish() {
  Flush();
  run_.end_offset = run_.file->size_bytes();
  return std::move(run_);
}

void RunWriter::Flush() {
  ThrowIfCancelled();
  run_.file->Append(std::as_bytes(std::span(pending_.view())));
  pending_.Truncate(0);
}

class RunMerger::Reader {
 public:
  Reader(const SortedRun& run, std::size_t offset) : run_(&run), offset_(offset) {}

  bool Advance() {
    if (unread_.empty() && offset_ == run_->end_offset) return false;
    Require(sizeof(SortedRow::Sizes));
    Require(SortedRow(unread_.data()).size_bytes());
    row_ = SortedRow(unread_.data());
    unread_.remove_prefix(row_.size_bytes());
    return true;
  }

  const SortedRow& row() const { return row_; }

 private:
  void Require(std::size_t bytes) {
    if (unread_.size() >= bytes) [[likely]] {
      return;
    }
    ThrowIfCancelled();
    if (!unread_.empty()) std::memmove(buffer_.data(), unread_.data(), unread_.size());
    buffer_.Truncate(unread_.size());
    const std::size_t count =
        std::min(std::max(bytes, kRunBufferBytes) - unread_.size(), run_->end_offset - offset_);
    char* room = buffer_.Room(count);
    run_->file->ReadAt(offset_, std::as_writable_bytes(std::span(room, count)));
    buffer_.Keep(room + count);
    offset_ += count;
    unread_ = buffer_.view();
  }

  const SortedRun* run_;
  std::size_t offset_;
  ByteBuffer buffer_;
  std::string_view unread_;
  SortedRow row_;
};

bool RunMerger::Head::operator<(const Head& other) const {
  return prefix != other.prefix ? prefix < other.prefix : reader->row() < other.reader->row();
}

RunMerger::RunMerger(std::span<const SortedRun> runs, std::string_view from_key) {
  readers_.reserve(runs.size());
  for (const SortedRun& run : runs) {
    const auto later = std::ranges::lower_bound(run.marks, from_key, {}, &SortedRun::Mark::key);
    const auto mark = std::max<std::int64_t>(later - run.marks.begin() - 1, 0);
    Reader& reader = readers_.emplace_back(run, run.marks[mark].offset);
    for (position_ += mark * run.stride; reader.Advance(); ++position_) {
      if (reader.row().key() < from_key) continue;
      heap_.push_back({PrefixOf(reader.row().key()), &reader});
      break;
    }
  }
  std::sort(heap_.begin(), heap_.end());
}

RunMerger::~RunMerger() = default;

const SortedRow* RunMerger::Next() {
  if (std::exchange(has_started_, true) && !heap_.empty()) AdvanceLeast();
  if (heap_.empty()) return nullptr;
  ++position_;
  return &heap_[0].reader->row();
}

// The standard library would pop and then push, at twice the comparisons.
void RunMerger::AdvanceLeast() {
  Head moved = heap_[0];
  if (moved.reader->Advance()) {
    moved.prefix = PrefixOf(moved.reader->row().key());
  } else {
    moved = heap_.back();
    heap_.pop_back();
    if (heap_.empty()) return;
  }
  std::size_t at = 0;
  for (std::size_t child = 1; child < heap_.size(); child = 2 * at + 1) {
    if (child + 1 < heap_.size()) child += heap_[child + 1] < heap_[child] ? 1 : 0;
    if (!(heap_[child] < moved)) break;
    heap_[at] = heap_[child];
    at = child;
  }
  heap_[at] = moved;
}

}  // namespace forage
