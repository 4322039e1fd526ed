#include "connectors/mysql/innodb/tablespace.h"

#include <crc32c/crc32c.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace forage::innodb {
namespace {

// Of page 0.
constexpr std::size_t kSpaceIdAt = 38;
constexpr std::size_t kSpacePagesAt = 46;
constexpr std::size_t kSpaceFlagsAt = 54;
constexpr std::size_t kDescriptorsAt = 150;
constexpr std::size_t kDescriptorHeaderBytes = 24;
constexpr std::size_t kEncryptionKeyBytes = 115;

constexpr std::uint32_t kCompressedFlags = 0xF << 1;
constexpr std::uint32_t kMariadbFlag = 1 << 4;
constexpr std::uint32_t kSharedFlag = 1 << 11;
constexpr std::uint32_t kEncryptedFlag = 1 << 13;
constexpr std::uint32_t kDefinitionFlag = 1 << 14;

constexpr std::uint32_t kNoChecksum = 0xDEADBEEF;

// A checksum leaves out itself, and the header's last 12 bytes.
std::array<std::string_view, 2> SummedParts(std::string_view page) {
  return {page.substr(4, 22),
          page.substr(kPageHeaderBytes, page.size() - kPageHeaderBytes - kPageTrailerBytes)};
}

// innodb_checksum_algorithm=innodb, the default until 5.6. Upgraded tables keep such pages.
std::uint32_t Fold(std::string_view bytes) {
  std::uint32_t sum = 0;
  for (const char letter : bytes) {
    const auto byte = static_cast<std::uint8_t>(letter);
    sum = ((((sum ^ byte ^ 1653893711U) << 8) + sum) ^ 1463735687U) + byte;
  }
  return sum;
}

bool PassesChecksum(std::string_view page) {
  const char* trailer = page.data() + page.size() - kPageTrailerBytes;
  if (Read32(trailer + 4) != Read32(page.data() + 20)) return false;  // Both hold the page's LSN.
  const std::uint32_t stored = Read32(page.data());
  if (stored == Read32(trailer) && stored == PageCrc(page)) return true;
  const auto [header, body] = SummedParts(page);
  return stored == Fold(header) + Fold(body) && Read32(trailer) == Fold(page.substr(0, 26));
}

}  // namespace

std::string PageName(std::uint32_t number) { return fmt::format("page {}", number); }

std::uint32_t PageCrc(std::string_view page) {
  const auto [header, body] = SummedParts(page);
  return crc32c::Crc32c(header.data(), header.size()) ^ crc32c::Crc32c(body.data(), body.size());
}

Tablespace::Tablespace(std::unique_ptr<InputFile> file) : file_(std::move(file)) {
  std::array<char, kDescriptorsAt> start = {};
  const Page header{{start.data(), file_->ReadAt(0, start)}};
  if (header.bytes.size() < start.size() || header.type() != PageType::kSpaceHeader) {
    throw Error({PageName(0), "this is not the start of an InnoDB file",
                 "give a table's .ibd file, unpacked and whole"});
  }
  id_ = Read32(header.at(kSpaceIdAt));
  AdoptFlags(Read32(header.at(kSpaceFlagsAt)));
  page_count_ = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(file_->size_bytes() / page_bytes_, kNoPage));
  ByteBuffer buffer;
  const std::uint32_t declared = Read32(Read(0, buffer).at(kSpacePagesAt));
  if (page_count_ < declared) {
    FailDamaged(fmt::format("it ends here, though it should have {} pages", declared),
                PageName(page_count_));
  }
}

void Tablespace::AdoptFlags(std::uint32_t flags) {
  if ((flags & kDefinitionFlag) == 0) {
    FailUnsupported((flags & kMariadbFlag) != 0
                        ? "the tables of MariaDB"
                        : "the tables of MySQL 5.7 and older, or of MariaDB",
                    PageName(0));
  }
  if ((flags & kEncryptedFlag) != 0) FailUnsupported("encrypted tables", PageName(0));
  if ((flags & kCompressedFlags) != 0) FailUnsupported("compressed tables", PageName(0));
  if ((flags & kSharedFlag) != 0) FailUnsupported("tables in a shared tablespace", PageName(0));
  const std::uint32_t shift = flags >> 6 & 0xF;
  if (shift != 0 && (shift < 3 || shift > 7)) FailDamaged("it names no page size", PageName(0));
  page_bytes_ = shift == 0 ? 16384 : 512 << shift;
}

std::string_view Tablespace::ReadPages(std::uint32_t first, std::uint32_t count,
                                       ByteBuffer& buffer) const {
  const std::span<char> room(buffer.Room(count * page_bytes_ + kSlackBytes), count * page_bytes_);
  const std::size_t read = file_->ReadAt(static_cast<std::int64_t>(first * page_bytes_), room);
  if (read < room.size())
    FailDamaged("it ends before this page does", PageName(first + read / page_bytes_));
  const std::string_view pages(room.data(), room.size());
  for (std::uint32_t i = 0; i < count; ++i)
    Verify({pages.substr(i * page_bytes_, page_bytes_)}, first + i);
  return pages;
}

void Tablespace::Verify(const Page& page, std::uint32_t number) const {
  if (PassesChecksum(page.bytes)) [[likely]] {
    if (page.number() == number && page.space_id() == id_) return;
    FailDamaged("this page belongs elsewhere", PageName(number));
  }
  if (page.number() == number && page.type() == PageType::kCompressed)
    FailUnsupported("compressed pages", PageName(number));
  if (Read32(page.at(0)) == kNoChecksum)
    FailUnsupported("pages with no checksum (innodb_checksum_algorithm=none)", PageName(number));
  FailDamaged("the page fails its checksum", PageName(number));
}

// An extent has 64 pages, and at least 1 MB.
std::size_t Tablespace::ExtentPages() const {
  return std::max<std::size_t>(64, (1 << 20) / page_bytes_);
}

// A descriptor ends with two bits for each page, of which the first is set if it is free.
std::size_t Tablespace::DescriptorOffset(std::size_t extent) const {
  return kDescriptorsAt + extent * (kDescriptorHeaderBytes + ExtentPages() / 4);
}

bool Tablespace::IsFree(std::uint32_t number, const Page& extents) const {
  const std::size_t bit = number % ExtentPages() * 2;
  const std::size_t descriptor = DescriptorOffset(number % page_bytes_ / ExtentPages());
  return (Read8(extents.at(descriptor + kDescriptorHeaderBytes + bit / 8)) >> (bit % 8) & 1) != 0;
}

std::uint32_t Tablespace::DefinitionRoot() const {
  ByteBuffer buffer;
  // A version number comes first.
  return Read32(
      Read(0, buffer).at(DescriptorOffset(page_bytes_ / ExtentPages()) + kEncryptionKeyBytes + 4));
}

}  // namespace forage::innodb
