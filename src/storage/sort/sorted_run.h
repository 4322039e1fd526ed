#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "storage/scratch_array.h"

// Stretches of sorted rows in scratch files, and their merging.
namespace forage {

inline constexpr std::size_t kRunBufferBytes = 64 << 10;

// A view of a row's sizes, followed by its parts. Rows sort by key, then by tie-break and then by
// payload, as unsigned bytes.
class SortedRow {
 public:
  struct Sizes {
    std::uint32_t payload;
    std::uint16_t key;
    std::uint16_t tie_break;
  };

  static void Append(std::string_view key, std::string_view tie_break, std::string_view payload,
                     ByteBuffer& out);

  SortedRow() = default;
  explicit SortedRow(const char* start) : start_(start), sizes_(LoadUnaligned<Sizes>(start)) {}

  std::string_view key() const { return {start_ + sizeof(Sizes), sizes_.key}; }
  std::string_view tie_break() const { return {key().end(), sizes_.tie_break}; }
  std::string_view payload() const { return {tie_break().end(), sizes_.payload}; }
  std::size_t size_bytes() const {
    return sizeof(Sizes) + sizes_.key + sizes_.tie_break + sizes_.payload;
  }
  std::string_view bytes() const { return {start_, size_bytes()}; }

  bool operator<(const SortedRow& other) const {
    const int order = key().compare(other.key());
    if (order != 0) return order < 0;
    const int tie_order = tie_break().compare(other.tie_break());
    return tie_order != 0 ? tie_order < 0 : payload() < other.payload();
  }

 private:
  const char* start_ = nullptr;
  Sizes sizes_ = {};
};

// Sixteen bytes of a key as a number, so that most comparisons need not look at the row.
using KeyPrefix = unsigned __int128;
KeyPrefix PrefixOf(std::string_view key);

struct SortedRun {
  // Every `stride`th row, from the first: a sample of the keys, and an index.
  struct Mark {
    std::string key;
    std::size_t offset;
  };

  std::shared_ptr<UnnamedFile> file;
  std::size_t end_offset = 0;
  std::int64_t rows = 0;
  std::int64_t stride = 0;
  std::vector<Mark> marks;

  std::size_t MarkBytes() const;
  // `new_stride` is a multiple of the present one.
  void ThinMarks(std::int64_t new_stride);
};

// Appends a run to a file that nobody else writes meanwhile.
class RunWriter {
 public:
  RunWriter(std::shared_ptr<UnnamedFile> file, std::int64_t stride)
      : run_{.file = std::move(file), .stride = stride} {}

  void Add(const SortedRow& row);
  SortedRun Finish();

 private:
  void Flush();

  SortedRun run_;
  ByteBuffer pending_;
};

// The rows of several runs in order, from the first whose key is not before `from_key`.
class RunMerger {
 public:
  RunMerger(std::span<const SortedRun> runs, std::string_view from_key);
  ~RunMerger();

  // Null at the end. The row is valid until the next call.
  const SortedRow* Next();
  // How many rows lie before the one that Next() gives next.
  std::int64_t position() const { return position_; }

 private:
  class Reader;
  struct Head {
    KeyPrefix prefix;
    Reader* reader;

    bool operator<(const Head& other) const;
  };

  void AdvanceLeast();

  std::vector<Reader> readers_;
  std::vector<Head> heap_;  // The least first.
  std::int64_t position_ = 0;
  bool has_started_ = false;
};

}  // namespace forage
