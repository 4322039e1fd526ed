#include "transfer/sync/index/index_run.h"

#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <ranges>
#include <span>

namespace forage {
namespace {

// A run is its blocks, the offsets at which they start and end, the note, and this.
struct RunFooter {
  std::uint64_t block_count;
  std::uint64_t note_bytes;
  std::uint64_t checksum;  // Of the note and the two numbers.
};

// It seeds the footer's checksum, so a run of another version counts as damaged and is rebuilt.
constexpr std::uint64_t kRunVersion = 1;
constexpr std::size_t kRunWriteBytes = 256 << 10;
constexpr std::ptrdiff_t kRunKeptBytes = 1 << 20;
constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

std::array<std::uint64_t, RunBlockHeader::kColumns> CellsOf(const IndexEntry& entry) {
  return {static_cast<std::uint64_t>(entry.key >> 64), static_cast<std::uint64_t>(entry.key),
          FileOf(entry.value), PositionOf(entry.value)};
}

std::uint64_t BlockChecksum(std::string_view block, std::size_t number) {
  return XXH3_64bits_withSeed(block.data() + kWordBytes, block.size() - kWordBytes, number);
}

// The first number from `first` on for which `is_before` is false, or `end`. The time grows with
// the logarithm of the distance.
std::size_t Gallop(std::size_t first, std::size_t end, const auto& is_before) {
  std::size_t step = 1;
  for (; first + step <= end && is_before(first + step - 1); step *= 2) first += step;
  const auto rest = std::views::iota(first, std::min(end, first + step - 1));
  return first + (std::ranges::partition_point(rest, is_before) - rest.begin());
}

// The system keeps the pages in its cache, but they no longer count as this process's memory.
void GiveUpPages(const char* begin, const char* end) {
  static const auto page_bytes = static_cast<std::uintptr_t>(getpagesize());
  begin -= reinterpret_cast<std::uintptr_t>(begin) % page_bytes;
  end -= reinterpret_cast<std::uintptr_t>(end) % page_bytes;
  madvise(const_cast<char*>(begin), end - begin, MADV_DONTNEED);
}

}  // namespace

void RunEncoder::EndBlock() {
  const std::span<const IndexEntry> entries(block_.data(), std::exchange(count_, 0));
  auto least = CellsOf(entries.front());
  auto most = least;
  for (const IndexEntry& entry : entries) {
    const auto cells = CellsOf(entry);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      least[i] = std::min(least[i], cells[i]);
      most[i] = std::max(most[i], cells[i]);
    }
  }
  const auto last = CellsOf(entries.back());
  RunBlockHeader header{0, last[0], last[1], least, {}, static_cast<std::uint32_t>(entries.size())};
  char* const start = bytes_.Room(sizeof header + entries.size() * sizeof least + kWordBytes);
  char* out = start + sizeof header;
  for (std::size_t i = 0; i < least.size(); ++i) {
    const std::size_t width = header.widths[i] = (std::bit_width(most[i] - least[i]) + 7) / 8;
    if (width == 0) continue;
    for (const IndexEntry& entry : entries) {
      const std::uint64_t difference = CellsOf(entry)[i] - least[i];
      std::memcpy(out, &difference, kWordBytes);
      out += width;
    }
  }
  std::memcpy(start, &header, sizeof header);
  header.checksum = BlockChecksum({start, out}, offsets_.size() - 1);
  std::memcpy(start, &header.checksum, kWordBytes);
  offsets_.push_back(offsets_.back() + (out - start));
  bytes_.Keep(out);
  if (bytes_.size() >= kRunWriteBytes) Flush();
}

void RunEncoder::Flush() {
  write_(bytes_.view());
  bytes_.Truncate(0);
}

void RunEncoder::Finish(std::string_view note) {
  if (count_ > 0) EndBlock();
  for (const std::uint64_t offset : offsets_) bytes_.AppendValue(offset);
  const std::size_t start = bytes_.size();
  bytes_.Append(note);
  bytes_.AppendValue<std::uint64_t>(offsets_.size() - 1);
  bytes_.AppendValue<std::uint64_t>(note.size());
  bytes_.AppendValue<std::uint64_t>(
      XXH3_64bits_withSeed(bytes_.data() + start, bytes_.size() - start, kRunVersion));
  Flush();
}

IndexRun::IndexRun(std::string_view mapped) {
  if (mapped.size() < sizeof(RunFooter)) throw DamagedRun();
  const std::size_t body_bytes = mapped.size() - sizeof(RunFooter);
  const auto footer = LoadUnaligned<RunFooter>(mapped.data() + body_bytes);
  if (footer.note_bytes > body_bytes) throw DamagedRun();
  const std::size_t note_start = body_bytes - footer.note_bytes;
  if (footer.block_count >= note_start / kWordBytes ||
      footer.checksum != XXH3_64bits_withSeed(mapped.data() + note_start,
                                              footer.note_bytes + 2 * kWordBytes, kRunVersion)) {
    throw DamagedRun();
  }
  block_count_ = footer.block_count;
  note_ = mapped.substr(note_start, footer.note_bytes);
  blocks_ = mapped.substr(0, note_start - (block_count_ + 1) * kWordBytes);
  offsets_ = blocks_.data() + blocks_.size();
}

std::string_view IndexRun::Block(std::size_t number) const {
  const auto [begin, end] =
      LoadUnaligned<std::array<std::uint64_t, 2>>(offsets_ + number * kWordBytes);
  if (end > blocks_.size() || begin > end || end - begin < sizeof(RunBlockHeader))
    throw DamagedRun();
  return blocks_.substr(begin, end - begin);
}

IndexKey IndexRun::UncheckedLastKey(std::size_t number) const {
  const auto header = LoadUnaligned<RunBlockHeader>(Block(number).data());
  return KeyOf(header.last_high, header.last_low);
}

std::string_view IndexRun::CheckedBlock(std::size_t number) const {
  const std::string_view block = Block(number);
  if (LoadUnaligned<std::uint64_t>(block.data()) != BlockChecksum(block, number))
    throw DamagedRun();
  return block;
}

RunCursor::RunCursor(const IndexRun& run, IndexKey from) : run_(&run) {
  EnterBlockOf(from, 0);
  Seek(from);
}

void RunCursor::SeekAhead(IndexKey key) {
  if (key > KeyOf(header_.last_high, header_.last_low)) EnterBlockOf(key, block_ + 1);
  if (AtEnd()) return;
  row_ = Gallop(row_, header_.count, [&](std::size_t row) { return KeyAt(row) < key; });
  key_ = KeyAt(row_);
}

// The search has compared the key with the block that it finds and the one before. If those two are
// sound, the answer is right whatever else it has read.
void RunCursor::EnterBlockOf(IndexKey key, std::size_t first) {
  const std::size_t found = Gallop(first, run_->block_count_, [&](std::size_t block) {
    return run_->UncheckedLastKey(block) < key;
  });
  if (found > first) run_->CheckedBlock(found - 1);
  Enter(found);
}

void RunCursor::Enter(std::size_t block) {
  block_ = block;
  if (AtEnd()) return;
  const char* start = run_->CheckedBlock(block).data();
  header_ = LoadUnaligned<RunBlockHeader>(start);
  const char* cells = start + sizeof header_;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    const std::size_t width = header_.widths[i];
    cells_[i] = std::exchange(cells, cells + width * header_.count);
    masks_[i] = width == kWordBytes ? UINT64_MAX : (std::uint64_t{1} << 8 * width) - 1;
  }
  row_ = 0;
  key_ = KeyAt(0);
  if (kept_from_ == nullptr) kept_from_ = start;
  if (start - kept_from_ >= kRunKeptBytes) GiveUpPages(std::exchange(kept_from_, start), start);
}

RunUnion::RunUnion(std::vector<RunCursor> cursors) : cursors_(std::move(cursors)) {
  for (std::size_t i = 0; i < cursors_.size(); ++i) {
    if (!cursors_[i].AtEnd()) heap_.push_back({cursors_[i].entry(), i});
  }
  std::make_heap(heap_.begin(), heap_.end(), std::greater<>());
}

const IndexEntry* RunUnion::Next() {
  if (has_least_) {
    RunCursor& cursor = cursors_[least_.cursor];
    cursor.Next();
    if (!cursor.AtEnd()) {
      least_.entry = cursor.entry();
      if (heap_.empty() || !(least_ > heap_.front())) return &least_.entry;
      heap_.push_back(least_);
      std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
    }
  }
  has_least_ = !heap_.empty();
  if (!has_least_) return nullptr;
  std::pop_heap(heap_.begin(), heap_.end(), std::greater<>());
  least_ = heap_.back();
  heap_.pop_back();
  return &least_.entry;
}

}  // namespace forage
