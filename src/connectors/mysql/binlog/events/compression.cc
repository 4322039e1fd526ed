#include "connectors/mysql/binlog/events/compression.h"

#include <arrow/util/compression.h>
#include <zlib.h>

#include "connectors/mysql/innodb/bytes.h"

namespace forage::binlog {
namespace {

constexpr std::size_t kEventBytesMax = (1 << 30) + (1 << 20);  // A server's packets end at 1 GB.
constexpr std::size_t kExpansionStepBytes = 256 << 10;

template <typename Value>
Value OrMalformed(arrow::Result<Value> result) {
  if (!result.ok()) FailMalformed();
  return std::move(result).ValueUnsafe();
}

EventType PlainTypeOf(EventType type) {
  if (type == EventType::kCompressedQuery) return EventType::kQuery;
  const auto moved = [&](EventType from, EventType to) {
    return static_cast<EventType>(static_cast<int>(type) - static_cast<int>(from) +
                                  static_cast<int>(to));
  };
  return type <= EventType::kCompressedDeleteV1
             ? moved(EventType::kCompressedInsertV1, EventType::kInsertV1)
             : moved(EventType::kCompressedInsert, EventType::kInsert);
}

}  // namespace

// Fields of a type, a length and a value come first, up to the type 0.
void PayloadReader::Open(std::string_view body) {
  constexpr std::uint64_t kCompressionField = 2;
  constexpr std::uint64_t kZstd = 0;
  constexpr std::uint64_t kNone = 255;
  PacketCursor in(body);
  std::uint64_t compression = kNone;
  while (const std::uint64_t field = in.TakeCount()) {
    PacketCursor value(in.TakeCounted());
    if (field == kCompressionField) compression = value.TakeCount();
  }
  if (compression != kZstd && compression != kNone)
    throw Error({.cause = "a transaction is compressed in a way that forage does not know"});
  buffer_.Truncate(0);
  taken_bytes_ = 0;
  is_open_ = true;
  compressed_ = in.rest();
  has_input_ended_ = compression == kNone;
  if (compression == kNone) return buffer_.Append(compressed_);
  if (zstd_ && zstd_->IsFinished()) return;  // It goes on with the next frame as it is.
  zstd_ = OrMalformed(
      OrMalformed(arrow::util::Codec::Create(arrow::Compression::ZSTD))->MakeDecompressor());
}

std::string_view PayloadReader::ReadEvent() {
  constexpr std::size_t kSizeOffset = 9;
  if (!Fill(kEventHeaderBytes)) {
    if (taken_bytes_ != buffer_.size()) FailMalformed();
    is_open_ = false;
    return {};
  }
  const auto size = LoadUnaligned<std::uint32_t>(buffer_.data() + taken_bytes_ + kSizeOffset);
  if (size < kEventHeaderBytes || size > kEventBytesMax || !Fill(size)) FailMalformed();
  taken_bytes_ += size;
  return buffer_.view().substr(taken_bytes_ - size, size);
}

bool PayloadReader::Fill(std::size_t wanted_bytes) {
  while (buffer_.size() - taken_bytes_ < wanted_bytes) {
    if (has_input_ended_) return false;
    if (taken_bytes_ > 0) {
      std::memmove(buffer_.data(), buffer_.data() + taken_bytes_, buffer_.size() - taken_bytes_);
      buffer_.Truncate(buffer_.size() - std::exchange(taken_bytes_, 0));
    }
    char* room = buffer_.Room(kExpansionStepBytes);
    const auto step = OrMalformed(zstd_->Decompress(
        std::ssize(compressed_), reinterpret_cast<const std::uint8_t*>(compressed_.data()),
        kExpansionStepBytes, reinterpret_cast<std::uint8_t*>(room)));
    compressed_.remove_prefix(step.bytes_read);
    buffer_.Keep(room + step.bytes_written);
    has_input_ended_ = (compressed_.empty() && zstd_->IsFinished()) ||
                       (step.bytes_read == 0 && step.bytes_written == 0);
  }
  return true;
}

// Only the text or the rows are compressed. A byte says how many more hold their plain size.
void ExpandMariadbEvent(Event& event, ByteBuffer& buffer) {
  constexpr std::size_t kZlibRatioMax = 1040;
  event.type = PlainTypeOf(event.type);
  PacketCursor in(event.IsStatement() ? QueryEvent(event).text : RowsEvent(event).rows);
  buffer.Truncate(0);
  buffer.Append(event.body.substr(0, event.body.size() - in.rest().size()));
  const auto header = in.Take<std::uint8_t>();
  uLongf size = innodb::ReadNumber(in.Take(header & 7));
  if ((header & 0xF0) != 0x80 || size > std::min(kEventBytesMax, kZlibRatioMax * in.rest().size()))
    FailMalformed();
  char* room = buffer.Room(size);
  if (uncompress(reinterpret_cast<Bytef*>(room), &size,
                 reinterpret_cast<const Bytef*>(in.rest().data()), in.rest().size()) != Z_OK) {
    FailMalformed();
  }
  buffer.Keep(room + size);
  event.body = buffer.view();
}

}  // namespace forage::binlog
