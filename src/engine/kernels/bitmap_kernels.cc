#include <algorithm>
#include <array>
#include <functional>

#include "base/error.h"
#include "engine/aggregates/frames.h"
#include "engine/kernels/elements.h"
#include "engine/kernels/registry.h"

// EWAH bitmaps, which Hive keeps in arrays of bigints: the size in bits, the number of words, the
// capacity of Java's buffer, the words, and the place of the last marker word. A marker holds a
// bit, how many words repeat it (32 bits), and how many literal words follow (31 bits).
namespace forage::engine {
namespace {

constexpr int kLiteralCountShift = 33;

struct WordRun {
  std::uint64_t word;
  std::uint64_t count;
};

struct Bitmap {
  std::int64_t size_bits = 0;
  std::size_t stored_words = 0;
  std::vector<WordRun> runs;
};

Bitmap ReadBitmap(const VectorReader& list, Row row) {
  constexpr std::uint64_t kWordsMax = 1 << 25;  // Bits are numbered by Java's int.
  constexpr std::size_t kHeaderSize = 3;
  const auto check = [](bool holds) {
    if (holds) return;
    throw Error({.cause = "the array is not an EWAH bitmap", .fix = "make one with ewah_bitmap()"});
  };
  const VectorReader& values = list.children()[0];
  std::vector<std::uint64_t> items;
  for (const Row element : list.Elements(row)) {
    check(!values.IsNull(element));
    items.push_back(values.Get<std::uint64_t>(element));
  }
  check(items.size() > kHeaderSize && items[1] < items.size() - kHeaderSize);
  Bitmap bitmap{.size_bits = static_cast<std::int64_t>(items[0]), .stored_words = items[1]};
  const std::size_t end = kHeaderSize + bitmap.stored_words;
  std::uint64_t total = 0;
  for (std::size_t at = kHeaderSize; at < end;) {
    const std::uint64_t marker = items[at++];
    const auto repeats = static_cast<std::uint32_t>(marker >> 1);
    std::uint64_t literals = marker >> kLiteralCountShift;
    total += repeats + literals;
    check(literals <= end - at && total <= kWordsMax);
    if (repeats > 0) bitmap.runs.push_back({-(marker & 1), repeats});
    while (literals-- > 0) bitmap.runs.push_back({items[at++], 1});
  }
  return bitmap;
}

class BitmapWriter {
 public:
  // A word that is neither all zeros nor all ones comes once.
  void Add(WordRun run) {
    if (run.count == 0) return;
    if (run.word != 0 && ~run.word != 0) {
      words_[marker_] += std::uint64_t{1} << kLiteralCountShift;
      words_.push_back(run.word);
      return;
    }
    const std::uint64_t bit = run.word & 1;
    if (marker_ + 1 != words_.size() || (words_[marker_] != 0 && (words_[marker_] & 1) != bit)) {
      marker_ = words_.size();
      words_.push_back(0);
    }
    words_[marker_] = (words_[marker_] | bit) + (run.count << 1);
  }

  std::size_t size() const { return words_.size(); }

  void WriteTo(VectorWriter& out, Row row, std::int64_t size_bits, std::size_t reserved) const {
    std::size_t capacity = std::max<std::size_t>(reserved, 4);
    while (capacity < words_.size()) capacity *= 2;
    Row next = out.SetElements(row, words_.size() + 4);
    const auto put = [&](std::uint64_t item) { out.children()[0].Set(next++, item); };
    put(size_bits);
    put(words_.size());
    put(capacity);
    std::ranges::for_each(words_, put);
    put(marker_);
  }

 private:
  std::vector<std::uint64_t> words_ = {0};
  std::size_t marker_ = 0;
};

template <typename Combine>
void CombineBitmaps(KernelCall& call) {
  SetRows(call, 2, [&](Row row) {
    Bitmap left = ReadBitmap(call.in[0], row);
    Bitmap right = ReadBitmap(call.in[1], row);
    // The shorter one goes on in zeros.
    left.runs.push_back({0, UINT64_MAX});
    right.runs.push_back({0, UINT64_MAX});
    BitmapWriter writer;
    WordRun* a = left.runs.data();
    WordRun* b = right.runs.data();
    while (a != &left.runs.back() || b != &right.runs.back()) {
      const std::uint64_t count = std::min(a->count, b->count);
      writer.Add({Combine()(a->word, b->word), count});
      a->count -= count;
      b->count -= count;
      if (a->count == 0) ++a;
      if (b->count == 0) ++b;
    }
    writer.WriteTo(call.out, row, std::max(left.size_bits, right.size_bits),
                   std::is_same_v<Combine, std::bit_or<>>
                       ? left.stored_words + right.stored_words
                       : std::max(left.stored_words, right.stored_words));
  });
}

void IsEmptyBitmap(KernelCall& call) {
  SetRows(call, 1, [&](Row row) {
    call.out.Set(row, std::ranges::all_of(ReadBitmap(call.in[0], row).runs,
                                          [](const WordRun& run) { return run.word == 0; }));
  });
}

// The positions rise.
void SetBitmap(VectorWriter& out, Row row, const std::vector<std::int64_t>& positions) {
  if (!positions.empty() && positions.front() < 0) {
    throw Error({.place = "ewah_bitmap", .cause = "a bit's position cannot be negative"});
  }
  BitmapWriter writer;
  std::uint64_t words = 0;
  for (auto position = positions.begin(); position != positions.end();) {
    const std::int64_t index = *position / 64;
    std::uint64_t word = 0;
    for (; position != positions.end() && *position / 64 == index; ++position) {
      word |= std::uint64_t{1} << *position % 64;
    }
    writer.Add({0, index - words});
    writer.Add({word, 1});
    words = index + 1;
  }
  writer.WriteTo(out, row, positions.empty() ? 0 : positions.back() + 1, writer.size() + 1);
}

void BitmapOfLists(KernelCall& call) {
  const VectorReader& values = call.in[0].children()[0];
  for (const Row row : call.Rows()) {
    std::vector<std::int64_t> positions;
    for (const Row element : ElementRows(call.in[0], row)) {
      if (!values.IsNull(element)) positions.push_back(values.Integer(element));
    }
    std::ranges::sort(positions);
    SetBitmap(call.out, row, positions);
  }
}

void BitmapOfFrames(KernelCall& call) {
  std::vector<std::int64_t> positions;
  SetFrames<FrameMembers>(call, 1, [&](Row row, const ValueFrame& frame, FrameMembers& members) {
    if (!members.MoveTo(frame, FrameMembers::By::kValue) && row > 0)
      return call.out.RepeatLastRow(row);
    positions.clear();
    members.ForEach([&](Row member) { positions.push_back(frame.values().Integer(member)); });
    SetBitmap(call.out, row, positions);
  });
}

constexpr auto kBitmapKernels = std::to_array<Kernel>({
    {"ewah_bitmap", BitmapOfLists},
    {"ewah_bitmap_and", CombineBitmaps<std::bit_and<>>},
    {"ewah_bitmap_empty", IsEmptyBitmap},
    {"ewah_bitmap_or", CombineBitmaps<std::bit_or<>>},
    {"ewah_bitmap_over", BitmapOfFrames, true},
});

}  // namespace

std::span<const Kernel> BitmapKernels() { return kBitmapKernels; }

}  // namespace forage::engine
