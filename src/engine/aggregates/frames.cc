#include "engine/aggregates/frames.h"

namespace forage::engine {

ValueFrame ReadFrame(PartitionReader& partitions, const VectorReader& frames, Row row) {
  const std::vector<VectorReader>& fields = frames.children();
  const auto handle = fields[0].Get<std::int64_t>(row);
  const WindowPartition& partition = partitions.Read(handle);
  const Row end = fields[2].Get<Row>(row);
  const Row begin = end - fields[1].Get<Row>(row);
  return {handle, &partition, partition.CountValues(begin), partition.CountValues(end),
          fields[3].Get<bool>(row)};
}

bool FrameMembers::MoveTo(const ValueFrame& frame, By by) {
  bool has_changed = frame.handle != frame_.handle;
  if (has_changed) {
    order_ = by == By::kValue ? &frame.partition->Order() : nullptr;
    members_.Reset(frame.values().size());
    frame_ = frame;
    frame_.end = frame.begin;
  }
  const Row kept = frame.Follows(frame_) ? frame.begin : frame_.end;
  for (; frame_.begin < kept; ++frame_.begin) {
    Toggle(frame_.begin);
    if (const auto successor = frame_.SuccessorOfFirst()) Toggle(*successor);
    has_changed = true;
  }
  for (Row row = frame_.begin == frame_.end ? frame.begin : frame_.end; row < frame.end; ++row) {
    if (!frame.Counts(row)) continue;
    Toggle(row);
    has_changed = true;
  }
  frame_ = frame;
  return has_changed;
}

}  // namespace forage::engine
