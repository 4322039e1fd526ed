#include "connectors/mysql/innodb/off_page.h"

#include <limits>

#include "base/cancellation.h"

namespace forage::innodb {
namespace {

// A record keeps the start of the value, or none of it, and then this reference.
constexpr std::size_t kReferenceBytes = 20;
constexpr std::size_t kReferencePageAt = 4;
constexpr std::size_t kReferenceVersionAt = 8;  // Or the offset, for a chain.
constexpr std::size_t kReferenceSizeAt = 16;

// Since 8.0 a value's first page starts a list, with an entry for each page of data.
constexpr std::size_t kStartSizeAt = 54;
constexpr std::size_t kStartListAt = 68;
constexpr std::size_t kStartDataAt = 696;
constexpr std::size_t kDataSizeAt = 39;
constexpr std::size_t kDataAt = 49;
constexpr std::size_t kEntryBytes = 60;
constexpr std::size_t kEntryNextAt = 6;
constexpr std::size_t kEntryOlderAt = 16;
constexpr std::size_t kEntryPageAt = 48;
constexpr std::size_t kEntryVersionAt = 56;

void ExpectType(const Page& page, PageType type) {
  if (page.type() != type) FailDamaged("a long value leads here", PageName(page.number()));
}

}  // namespace

std::string_view OffPageReader::Gather(std::string_view local) {
  ThrowIfCancelled();
  const char* reference = Slice(local, local.size() - kReferenceBytes, kReferenceBytes).data();
  missing_bytes_ = Read32(reference + kReferenceSizeAt);
  if (Read32(reference) != space_.id() || missing_bytes_ == 0 ||
      missing_bytes_ > space_.page_count() * space_.page_bytes())
    FailDamaged("a long value is not in the file");
  if (missing_bytes_ + local.size() > std::numeric_limits<std::int32_t>::max())
    throw Error({.cause = "the value has over 2 GB", .fix = "leave its column out with --columns"});
  value_.Truncate(0);
  value_.Append(local.substr(0, local.size() - kReferenceBytes));
  steps_left_ = 2 * std::size_t{space_.page_count()};
  index_page_ = {};
  const Page start = space_.Read(Read32(reference + kReferencePageAt), start_buffer_);
  if (start.type() == PageType::kValueStart) {
    FollowList(start, Read32(reference + kReferenceVersionAt));
  } else {
    FollowChain(start, Read32(reference + kReferenceVersionAt));
  }
  if (missing_bytes_ != 0) FailDamaged("a long value is cut short", PageName(start.number()));
  value_.Room(kSlackBytes);
  return value_.view();
}

void OffPageReader::Take(std::string_view part) {
  if (part.size() > missing_bytes_) FailDamaged("a long value is longer than its record says");
  value_.Append(part);
  missing_bytes_ -= part.size();
}

// The form of 5.7, which the table's definition still has: a size, the next page, and the data.
void OffPageReader::FollowChain(Page page, std::size_t offset) {
  for (; steps_left_ > 0; --steps_left_, offset = kPageHeaderBytes) {
    if (page.type() != PageType::kChainedDefinition) ExpectType(page, PageType::kChainedValue);
    const char* header = Slice(page.bytes, offset, 8).data();
    Take(Slice(page.bytes, offset + 8, Read32(header)));
    if (Read32(header + 4) == kNoPage) return;
    page = space_.Read(Read32(header + 4), data_buffer_);
  }
}

// Valid until the next call.
std::string_view OffPageReader::EntryAt(const Page& start, Address address) {
  if (steps_left_-- == 0) FailDamaged("a long value has no end", PageName(start.number()));
  if (address.page == start.number()) return Slice(start.bytes, address.offset, kEntryBytes);
  if (index_page_.bytes.empty() || index_page_.number() != address.page) {
    index_page_ = space_.Read(address.page, index_buffer_);
    ExpectType(index_page_, PageType::kValueIndex);
  }
  return Slice(index_page_.bytes, address.offset, kEntryBytes);
}

// A partial update of JSON gives some entries a new page, and lists the older ones under them.
// The record's reference names the version that is meant.
void OffPageReader::FollowList(const Page& start, std::uint32_t version) {
  const auto address_at = [](const char* at) { return Address{Read32(at), Read16(at + 4)}; };
  for (Address next = address_at(start.at(kStartListAt)); next.page != kNoPage;) {
    const char* entry = EntryAt(start, next).data();
    next = address_at(entry + kEntryNextAt);
    std::uint32_t number = Read32(entry + kEntryPageAt);
    Address older = address_at(entry + kEntryOlderAt);
    while (Read32(entry + kEntryVersionAt) > version && older.page != kNoPage) {
      entry = EntryAt(start, older).data();
      older = address_at(entry + kEntryNextAt);
      if (Read32(entry + kEntryVersionAt) <= version) number = Read32(entry + kEntryPageAt);
    }
    if (number == start.number()) {
      Take(Slice(start.bytes, kStartDataAt, Read32(start.at(kStartSizeAt))));
    } else if (number != kNoPage) {
      const Page page = space_.Read(number, data_buffer_);
      ExpectType(page, PageType::kValueData);
      Take(Slice(page.bytes, kDataAt, Read32(page.at(kDataSizeAt))));
    }
  }
}

}  // namespace forage::innodb
