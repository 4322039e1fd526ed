#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connectors/mysql/binlog/events/compression.h"
#include "connectors/mysql/binlog/events/event.h"

namespace forage::binlog {

// The events of a log as its server sends them.
class RawEvents {
 public:
  virtual ~RawEvents() = default;

  // One whole event, valid until the next call. Empty at the end.
  virtual std::string_view Next() = 0;
};

// Checks events, expands those that are compressed, and keeps track of where they lie.
class EventStream {
 public:
  explicit EventStream(std::unique_ptr<RawEvents> raw) : raw_(std::move(raw)) {}

  // False at the end. The event's body is valid until the next call.
  bool Next(Event& event);

  const std::string& file() const { return file_; }
  std::uint32_t file_time() const { return file_time_; }  // 0 until the file has said it.
  // Where the last event begins and ends.
  FilePoint begin() const { return {end_.file, begin_offset_}; }
  FilePoint end() const { return end_; }
  bool is_mariadb() const { return is_mariadb_; }

 private:
  void TakeRaw(std::string_view bytes, Event& event);
  void TakeFormat(const Event& event);
  void Advance(const Event& event, std::uint32_t stated_end, std::size_t size);

  std::unique_ptr<RawEvents> raw_;
  std::string file_;
  std::uint32_t file_time_ = 0;
  std::uint64_t begin_offset_ = 0;
  FilePoint end_;
  bool has_checksums_ = false;
  bool is_mariadb_ = false;
  PayloadReader payload_;
  ByteBuffer expanded_;
};

}  // namespace forage::binlog
