#include <array>
#include <atomic>

#include "engine/aggregates/aggregates.h"
#include "engine/aggregates/frames.h"
#include "engine/kernels/elements.h"

// collect_list() and collect_set(), and what can be told of a frame's collection without making it.
namespace forage::engine {
namespace {

template <bool kDistinct>
void CollectLists(KernelCall& call) {
  const VectorReader& values = call.in[0].children()[0];
  std::vector<Row> rows;
  for (const Row row : call.Rows()) {
    rows.clear();
    for (const Row element : call.in[0].IsNull(row) ? RowRange() : call.in[0].Elements(row)) {
      if (!values.IsNull(element)) rows.push_back(element);
    }
    if (kDistinct) DropRepeats(values, rows);
    SetArray(call.out, row, values, rows);
  }
}

// The second argument is 0 for the window's order, 1 for rising values and -1 for falling ones.
int DirectionOf(const KernelCall& call, Row row) { return call.in[1].Get<int>(row); }

FrameMembers::By MembersBy(int direction) {
  return direction == 0 ? FrameMembers::By::kPosition : FrameMembers::By::kValue;
}

void CollectFrames(KernelCall& call) {
  VectorWriter& elements = call.out.children()[0];
  ValueFrame last;
  Row last_end = 0;  // Among the elements.
  SetFrames<FrameMembers>(call, 1, [&](Row row, const ValueFrame& frame, FrameMembers& members) {
    const int direction = DirectionOf(call, row);
    if (direction == 0 && !frame.is_distinct) {
      // Lists that overlap share their elements.
      const Row first_new = frame.Follows(last) ? last.end : frame.begin;
      last_end = call.out.AddElements(frame.end - first_new);
      for (const Row value : RowRange(first_new, frame.end))
        elements.Copy(last_end++, frame.values(), value);
      const Row size = frame.end - frame.begin;
      call.out.Set(row, duckdb_list_entry{last_end - size, size});
      last = frame;
    } else if (members.MoveTo(frame, MembersBy(direction)) || row == 0) {
      Row next = call.out.SetElements(row, members.size()) + (direction < 0 ? members.size() : 0);
      members.ForEach([&](Row value) {
        elements.Copy(direction < 0 ? --next : next++, frame.values(), value);
      });
    } else {
      call.out.RepeatLastRow(row);
    }
  });
}

void ElementOfFrames(KernelCall& call) {
  SetFrames<FrameMembers>(call, 3, [&](Row row, const ValueFrame& frame, FrameMembers& members) {
    const int direction = DirectionOf(call, row);
    const bool is_range = direction == 0 && !frame.is_distinct;
    if (!is_range) members.MoveTo(frame, MembersBy(direction));
    const std::size_t size = is_range ? frame.end - frame.begin : members.size();
    auto index = call.in[2].Get<std::size_t>(row);  // A negative one is past the end.
    if (index >= size) return call.out.SetNull(row);
    if (direction < 0) index = size - 1 - index;
    call.out.Copy(row, frame.values(), is_range ? frame.begin + index : members.At(index));
  });
}

void SizeOfFrames(KernelCall& call) {
  SetFrames<FrameMembers>(call, 1, [&](Row row, const ValueFrame& frame, FrameMembers& members) {
    members.MoveTo(frame, FrameMembers::By::kPosition);
    call.out.SetInteger(row, members.size());
  });
}

void FramesContain(KernelCall& call) {
  struct NoState {};
  SetFrames<NoState>(call, 2, [&](Row row, const ValueFrame& frame, NoState& /*state*/) {
    const auto compared = [&](Row at) {
      return CompareValues(frame.values(), at, call.in[1], row);
    };
    const auto& sorted = frame.partition->Order().rows();
    const auto found = std::ranges::partition_point(sorted, [&](Row at) {
      const auto order = compared(at);
      return order < 0 || (order == 0 && at < frame.begin);
    });
    call.out.Set(row, found != sorted.end() && *found < frame.end && compared(*found) == 0);
  });
}

// Numbers that no other row has, and that rise in the order in which a thread meets its rows.
void RowIds(KernelCall& call) {
  static std::atomic<std::uint64_t> next = 0;
  const std::uint64_t first = next.fetch_add(call.row_count);
  for (const Row row : call.Rows()) call.out.Set(row, first + row);
}

constexpr auto kCollectKernels = std::to_array<Kernel>({
    {"collect_list", CollectLists<false>},
    {"collect_over", CollectFrames, true},
    {"collect_set", CollectLists<true>},
    {"contains_over", FramesContain, true},
    {"element_over", ElementOfFrames, true},
    {"row_id", RowIds, true},
    {"size_over", SizeOfFrames, true},
});

}  // namespace

std::span<const Kernel> CollectKernels() { return kCollectKernels; }

}  // namespace forage::engine
