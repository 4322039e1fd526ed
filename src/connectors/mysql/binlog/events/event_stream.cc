#include "connectors/mysql/binlog/events/event_stream.h"

#include <arrow/util/crc32.h>

namespace forage::binlog {
namespace {

constexpr std::size_t kChecksumBytes = 4;

// Returns the offset at which the header says that the event ends.
std::uint32_t ParseHeader(std::string_view bytes, Event& event) {
  PacketCursor in(bytes);
  event.seconds = in.Take<std::uint32_t>();
  event.type = in.Take<EventType>();
  event.server_id = in.Take<std::uint32_t>();
  if (in.Take<std::uint32_t>() != bytes.size()) FailMalformed();
  const auto stated_end = in.Take<std::uint32_t>();
  event.flags = in.Take<std::uint16_t>();
  event.body = in.rest();
  return stated_end;
}

void RemoveChecksum(std::string_view bytes, Event& event) {
  if (event.body.size() < kChecksumBytes) FailMalformed();
  event.body.remove_suffix(kChecksumBytes);
  const std::size_t size = bytes.size() - kChecksumBytes;
  // zlib's takes eight times as long on events this short.
  if (arrow::internal::crc32(0, bytes.data(), size) == LoadUnaligned<std::uint32_t>(&bytes[size]))
    return;
  throw Error({.cause = "an event does not match its checksum",
               .fix = "check the file with mysqlbinlog --verify-binlog-checksum"});
}

}  // namespace

bool EventStream::Next(Event& event) {
  while (true) {
    if (const std::string_view inner = payload_.Next(); !inner.empty()) {
      ParseHeader(inner, event);
      return true;
    }
    const std::string_view bytes = raw_->Next();
    if (bytes.empty()) return false;
    TakeRaw(bytes, event);
    if (event.type != EventType::kPayload) break;
    payload_.Open(event.body);
  }
  if (event.type >= EventType::kCompressedQuery && event.type <= EventType::kCompressedDelete)
    ExpandMariadbEvent(event, expanded_);
  return true;
}

void EventStream::TakeRaw(std::string_view bytes, Event& event) {
  const std::uint32_t stated_end = ParseHeader(bytes, event);
  if (event.type == EventType::kFormat) {
    TakeFormat(event);
    // A read that starts in mid-file gets this event too.
    if (end_.offset > kFirstEventOffset) return;
  } else if (has_checksums_) {
    RemoveChecksum(bytes, event);
  }
  if (event.type != EventType::kRotate) return Advance(event, stated_end, bytes.size());
  PacketCursor in(event.body);
  const auto offset = in.Take<std::uint64_t>();
  if (in.rest() != file_) file_time_ = 0;
  file_ = in.rest();
  end_ = {FileNumber(file_), offset};
  begin_offset_ = offset;
}

void EventStream::TakeFormat(const Event& event) {
  PacketCursor in(event.body);
  const auto version = in.Take<std::uint16_t>();
  is_mariadb_ = in.Take(50).find("MariaDB") != std::string_view::npos;
  in.Take(4);
  const auto header_bytes = in.Take<std::uint8_t>();
  // It ends in the kind of checksum that the file has, and in room for its own.
  in.Take(in.rest().size() - 1 - kChecksumBytes);
  const auto checksum_kind = in.Take<std::uint8_t>();
  if (version != 4 || header_bytes != kEventHeaderBytes || checksum_kind > 1)
    throw Error({.cause = "the binlog has a format that forage does not know"});
  has_checksums_ = checksum_kind == 1;
  file_time_ = event.seconds;
}

// A header holds only the low 32 bits of an offset, or 0. The server also leaves events out.
void EventStream::Advance(const Event& event, std::uint32_t stated_end, std::size_t size) {
  const bool is_out_of_place = event.type == EventType::kStartEncryption && stated_end == 0;
  if (event.type == EventType::kHeartbeat || event.type == EventType::kHeartbeatV2 ||
      (event.flags & Event::kIsArtificial) != 0 || is_out_of_place) {
    return;
  }
  end_.offset += size;
  if (stated_end != 0) end_.offset += stated_end - static_cast<std::uint32_t>(end_.offset);
  begin_offset_ = end_.offset - size;
}

}  // namespace forage::binlog
