#include "formats/infer/null_gaps.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/memory_pool.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <cstring>

#include "types/arrow_form.h"

namespace forage {
namespace {

class GapFiller {
 public:
  GapFiller(std::int64_t value_count, std::span<const NullGap> gaps)
      : value_count_(value_count), gaps_(gaps), row_count_(value_count) {
    for (const NullGap& gap : gaps) row_count_ += gap.rows;
  }

  std::int64_t row_count() const { return row_count_; }

  // With no bits given, all the values' bits are set.
  std::shared_ptr<arrow::Buffer> Bits(const arrow::Buffer* bits) const {
    auto all = Zeros(arrow::bit_util::BytesForBits(row_count_));
    ForEachRun([&](std::int64_t from, std::int64_t to, std::int64_t count) {
      bits == nullptr
          ? arrow::bit_util::SetBitsTo(all->mutable_data(), to, count, true)
          : arrow::internal::CopyBitmap(bits->data(), from, count, all->mutable_data(), to);
    });
    return all;
  }

  std::shared_ptr<arrow::Buffer> Numbers(const arrow::Buffer& numbers, std::int64_t width) const {
    auto all = Zeros(row_count_ * width);
    ForEachRun([&](std::int64_t from, std::int64_t to, std::int64_t count) {
      std::memcpy(all->mutable_data() + to * width, numbers.data() + from * width, count * width);
    });
    return all;
  }

  std::shared_ptr<arrow::Buffer> Offsets(const arrow::Buffer& offsets) const {
    auto all = Zeros((row_count_ + 1) * std::int64_t{sizeof(std::int32_t)});
    auto* const begin = all->mutable_data_as<std::int32_t>();
    std::int32_t* out = begin;
    ForEachRun([&](std::int64_t from, std::int64_t to, std::int64_t count) {
      const std::int32_t* const run = offsets.data_as<std::int32_t>() + from;
      std::fill(out, begin + to, *run);
      out = std::copy_n(run, count + 1, begin + to);
    });
    return all;
  }

 private:
  static std::shared_ptr<arrow::Buffer> Zeros(std::int64_t size) {
    // Arrow's own pool would be a second heap, with a reserve of its own for each thread.
    return Unwrap(arrow::AllocateEmptyBitmap(size * 8, arrow::system_memory_pool()));
  }

  // Passes each run of values: where it starts among them, where among the rows, and its length.
  template <typename Visit>
  void ForEachRun(const Visit& visit) const {
    std::int64_t from = 0;
    std::int64_t nulls = 0;
    for (const NullGap& gap : gaps_) {
      visit(from, from + nulls, gap.values_before - from);
      from = gap.values_before;
      nulls += gap.rows;
    }
    visit(from, from + nulls, value_count_ - from);
  }

  std::int64_t value_count_;
  std::span<const NullGap> gaps_;
  std::int64_t row_count_;
};

}  // namespace

std::shared_ptr<arrow::ArrayData> WithNullGaps(const arrow::ArrayData& values,
                                               std::span<const NullGap> gaps) {
  const GapFiller filler(values.length, gaps);
  std::shared_ptr<arrow::ArrayData> all = values.Copy();
  all->length = filler.row_count();
  all->null_count = values.GetNullCount() + all->length - values.length;
  all->buffers[0] = filler.Bits(values.buffers[0].get());
  if (values.type->id() == arrow::Type::STRUCT) {
    for (auto& field : all->child_data) field = WithNullGaps(*field, gaps);
  } else if (values.type->id() == arrow::Type::BOOL) {
    all->buffers[1] = filler.Bits(values.buffers[1].get());
  } else if (const int width = values.type->byte_width(); width > 0) {
    all->buffers[1] = filler.Numbers(*values.buffers[1], width);
  } else {
    all->buffers[1] = filler.Offsets(*values.buffers[1]);
  }
  return all;
}

}  // namespace forage
