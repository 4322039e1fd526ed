#pragma once

#include <string_view>

#include "connectors/mysql/innodb/records.h"

namespace forage::innodb {

// Gathers long values from the pages that hold them. For one thread.
class OffPageReader {
 public:
  explicit OffPageReader(const Tablespace& space) : space_(space) {}

  // The value of a cell that is not NULL. It is valid until the next call.
  std::string_view Value(const Cell& cell) {
    return cell.state == Cell::State::kWhole ? cell.bytes() : Gather(cell.bytes());
  }

 private:
  struct Address {
    std::uint32_t page;
    std::uint32_t offset;
  };

  [[gnu::noinline]] std::string_view Gather(std::string_view local);
  void FollowChain(Page page, std::size_t offset);
  void FollowList(const Page& start, std::uint32_t version);
  std::string_view EntryAt(const Page& start, Address address);
  void Take(std::string_view part);

  const Tablespace& space_;
  ByteBuffer start_buffer_;
  ByteBuffer index_buffer_;
  Page index_page_;
  ByteBuffer data_buffer_;
  ByteBuffer value_;
  std::size_t missing_bytes_ = 0;
  std::size_t steps_left_ = 0;
};

}  // namespace forage::innodb
