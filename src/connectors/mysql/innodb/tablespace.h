#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "connectors/mysql/innodb/bytes.h"
#include "storage/file_system.h"

namespace forage::innodb {

inline constexpr std::uint32_t kNoPage = 0xFFFFFFFF;
inline constexpr std::size_t kPageHeaderBytes = 38;
inline constexpr std::size_t kPageTrailerBytes = 8;
// This many bytes may be read from the start of any value, so that a short one is copied without
// looking at its size.
inline constexpr std::size_t kSlackBytes = 32;

enum class PageType : std::uint16_t {
  kSpaceHeader = 8,
  kExtents = 9,
  kChainedValue = 10,
  kCompressed = 14,
  kChainedDefinition = 18,
  kValueIndex = 22,
  kValueData = 23,
  kValueStart = 24,
  kDefinitionIndex = 17853,
  kIndex = 17855,
};

// A view of a whole page, of at least 4 KB.
struct Page {
  std::string_view bytes;

  const char* at(std::size_t offset) const { return bytes.data() + offset; }
  std::uint32_t number() const { return Read32(at(4)); }
  std::uint32_t previous() const { return Read32(at(8)); }
  std::uint32_t next() const { return Read32(at(12)); }
  PageType type() const { return static_cast<PageType>(Read16(at(24))); }
  std::uint32_t space_id() const { return Read32(at(34)); }
};

std::string PageName(std::uint32_t number);

// What a page holds at its start and before its end, under innodb_checksum_algorithm=crc32.
std::uint32_t PageCrc(std::string_view page);

// The pages of one .ibd file. It gives out none that fails its checksum. Safe from any thread.
class Tablespace {
 public:
  // Refuses, by name, the kinds of file that forage cannot read.
  explicit Tablespace(std::unique_ptr<InputFile> file);

  std::uint32_t id() const { return id_; }
  std::size_t page_bytes() const { return page_bytes_; }
  std::uint32_t page_count() const { return page_count_; }

  // The pages lie in `buffer`, end to end.
  std::string_view ReadPages(std::uint32_t first, std::uint32_t count, ByteBuffer& buffer) const;
  Page Read(std::uint32_t number, ByteBuffer& buffer) const {
    return {ReadPages(number, 1, buffer)};
  }

  // The root of the index that holds the table's definition.
  std::uint32_t DefinitionRoot() const;

  // Each page whose number is a multiple of page_bytes() says which of that many pages are free.
  bool IsFree(std::uint32_t number, const Page& extents) const;

 private:
  void AdoptFlags(std::uint32_t flags);
  void Verify(const Page& page, std::uint32_t number) const;
  std::size_t ExtentPages() const;
  std::size_t DescriptorOffset(std::size_t extent) const;

  std::unique_ptr<InputFile> file_;
  std::uint32_t id_ = 0;
  std::size_t page_bytes_ = 0;
  std::uint32_t page_count_ = 0;
};

}  // namespace forage::innodb
