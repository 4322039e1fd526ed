#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "base/error.h"

// A run is a sorted list of entries that never changes. It is searched where it lies, in a mapped
// file, and only the blocks that are used are read and checked.
namespace forage {

using IndexKey = unsigned __int128;

inline IndexKey KeyOf(std::uint64_t high, std::uint64_t low) { return IndexKey{high} << 64 | low; }

struct [[gnu::packed, gnu::aligned(8)]] IndexEntry {
  IndexKey key = 0;
  std::uint64_t value = 0;

  bool operator<(const IndexEntry& other) const {
    return key != other.key ? key < other.key : value < other.value;
  }
};

// The usual value is a row's address: the number of a file, and a position in it.
inline constexpr int kPositionBits = 40;
inline std::uint64_t AddressOf(std::uint64_t file, std::uint64_t position) {
  return file << kPositionBits | position;
}
inline std::size_t FileOf(std::uint64_t address) { return address >> kPositionBits; }
inline std::uint64_t PositionOf(std::uint64_t address) {
  return address & ((std::uint64_t{1} << kPositionBits) - 1);
}

class DamagedRun : public Error {
 public:
  DamagedRun() : Error({.cause = "a file of the key index is damaged", .fix = "check the disk"}) {}
};

// A block stores four columns: the halves of the key, the file and the position. Each holds the
// differences from its least value in as few bytes as they need, so a table in the order of an
// integer key takes two bytes for a row.
struct RunBlockHeader {
  static constexpr std::size_t kColumns = 4;

  std::uint64_t checksum;  // Of the rest of the block, and its number.
  std::uint64_t last_high;
  std::uint64_t last_low;
  std::array<std::uint64_t, kColumns> bases;
  std::array<std::uint8_t, kColumns> widths;
  std::uint32_t count;
};

class RunEncoder {
 public:
  explicit RunEncoder(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  // In the order of the keys.
  void Add(const IndexEntry& entry) {
    block_[count_++] = entry;
    if (count_ == block_.size()) EndBlock();
  }
  // The note is the caller's own.
  void Finish(std::string_view note = {});

 private:
  void EndBlock();
  void Flush();

  std::function<void(std::string_view)> write_;
  std::array<IndexEntry, 256> block_;
  std::size_t count_ = 0;
  std::vector<std::uint64_t> offsets_ = {0};
  ByteBuffer bytes_;
};

// All that reads a run throws DamagedRun in place of a wrong answer.
class IndexRun {
 public:
  // The bytes lie in a shared mapping of a file, which must outlive the run and its cursors.
  explicit IndexRun(std::string_view mapped);

  std::string_view note() const { return note_; }

 private:
  friend class RunCursor;

  std::string_view Block(std::size_t number) const;
  IndexKey UncheckedLastKey(std::size_t number) const;
  std::string_view CheckedBlock(std::size_t number) const;

  std::string_view blocks_;
  const char* offsets_ = nullptr;
  std::size_t block_count_ = 0;
  std::string_view note_;
};

// It only moves forward, and gives up the memory of what it has passed.
class RunCursor {
 public:
  // At the first entry whose key is not less.
  explicit RunCursor(const IndexRun& run, IndexKey from = 0);

  bool AtEnd() const { return block_ == run_->block_count_; }
  IndexKey key() const { return key_; }
  IndexEntry entry() const { return {key_, AddressOf(Cell(2, row_), Cell(3, row_))}; }

  void Next() {
    if (++row_ == header_.count) return Enter(block_ + 1);
    key_ = KeyAt(row_);
  }
  // To the first entry whose key is not less, unless it is past that.
  void Seek(IndexKey key) {
    if (key > key_ && !AtEnd()) SeekAhead(key);
  }

 private:
  std::uint64_t Cell(std::size_t column, std::size_t row) const {
    return header_.bases[column] +
           (LoadUnaligned<std::uint64_t>(cells_[column] + row * header_.widths[column]) &
            masks_[column]);
  }
  IndexKey KeyAt(std::size_t row) const { return KeyOf(Cell(0, row), Cell(1, row)); }
  void SeekAhead(IndexKey key);
  void EnterBlockOf(IndexKey key, std::size_t first);
  void Enter(std::size_t block);

  const IndexRun* run_;
  std::size_t block_ = 0;
  std::size_t row_ = 0;
  IndexKey key_ = 0;
  RunBlockHeader header_ = {};
  std::array<const char*, RunBlockHeader::kColumns> cells_ = {};
  std::array<std::uint64_t, RunBlockHeader::kColumns> masks_ = {};
  const char* kept_from_ = nullptr;
};

// The entries of several runs, in order.
class RunUnion {
 public:
  explicit RunUnion(std::vector<RunCursor> cursors);

  // Null at the end. It is valid until the next call.
  const IndexEntry* Next();
  // The position of the cursor that gave the last entry.
  std::size_t source() const { return least_.cursor; }

 private:
  struct Head {
    IndexEntry entry;
    std::size_t cursor = 0;

    bool operator>(const Head& other) const { return other.entry < entry; }
  };

  std::vector<RunCursor> cursors_;
  std::vector<Head> heap_;  // All but the least.
  Head least_;
  bool has_least_ = false;
};

}  // namespace forage
