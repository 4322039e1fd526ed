#pragma once

#include <memory>
#include <string_view>

#include "base/byte_buffer.h"
#include "connectors/mysql/binlog/events/event.h"

namespace arrow::util {
class Decompressor;
}

namespace forage::binlog {

// Gives the events of one of MySQL's compressed transactions, and holds only a few at a time.
class PayloadReader {
 public:
  // The body must stay valid until Next() has given all.
  void Open(std::string_view body);
  // One whole event, valid until the next call. Empty after the last.
  std::string_view Next() { return is_open_ ? ReadEvent() : std::string_view(); }

 private:
  std::string_view ReadEvent();
  // False if the payload ends first.
  bool Fill(std::size_t wanted_bytes);

  bool is_open_ = false;
  std::shared_ptr<arrow::util::Decompressor> zstd_;
  std::string_view compressed_;
  bool has_input_ended_ = false;
  ByteBuffer buffer_;
  std::size_t taken_bytes_ = 0;
};

// Turns one of MariaDB's compressed events into the plain one, whose body then lies in `buffer`.
void ExpandMariadbEvent(Event& event, ByteBuffer& buffer);

}  // namespace forage::binlog
