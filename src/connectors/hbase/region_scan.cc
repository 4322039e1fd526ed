#include "connectors/hbase/region_scan.h"

#include <utility>

namespace forage::hbase {
namespace {

constexpr std::uint64_t kBatchBytes = 4 << 20;  // As the server counts them, with its overhead.

}  // namespace

RegionScan::RegionScan(Cluster& cluster, Region region, MessageWriter scan)
    : cluster_(cluster), region_(std::move(region)), scan_(std::move(scan)) {
  scan_.Number(10, kBatchBytes);
}

RegionScan::~RegionScan() {
  if (!open_id_) return;
  try {
    cluster_.Ask(region_, {.method = "Scan",
                           .request = MessageWriter().Number(3, *open_id_).Number(5, 1),
                           .timeout = std::chrono::seconds(1),
                           .outlives_cancel = true});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the scanner's lease will run out.
  }
}

std::span<const ScannedRow> RegionScan::Next() {
  Call call{.method = "Scan"};
  if (const std::optional<std::uint64_t> id = std::exchange(open_id_, std::nullopt)) {
    call.request.Number(3, *id);
  } else {
    call.request.Nested(1, region_.Specifier()).Nested(2, scan_);
  }
  // Any number of rows, parts of rows, and empty replies that only show that the server is busy.
  call.request.Number(4, INT32_MAX).Number(6, requests_++).Number(7, 1).Number(8, 1);
  const Reply reply = cluster_.Ask(region_, call);
  if (!reply.message.Has(8))
    throw TransientError({cluster_.url(), "a region server closed a scan before its end"});
  if (reply.message.Has(5))
    throw Error({cluster_.url(), "a region server sent rows in a form that was not asked for"});
  has_ended_ = reply.message.Number(8) == 0;
  if (!has_ended_) open_id_ = reply.message.Number(2);
  const bool ends_with_whole_row = reply.message.Has(7) && reply.message.Number(7) == 0;
  return rows_.Add(reply, has_ended_ || ends_with_whole_row);
}

}  // namespace forage::hbase
