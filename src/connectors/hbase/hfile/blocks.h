#pragma once

#include <endian.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>

#include "base/byte_buffer.h"
#include "base/error.h"
#include "connectors/hbase/hfile/hfile.h"
#include "formats/write/compressor.h"

// An HFile is a row of blocks, each with a header, a payload and checksums, and then a trailer.
namespace forage::hbase {

inline constexpr std::string_view kDataBlock = "DATABLK*";
inline constexpr std::string_view kLeafIndexBlock = "IDXLEAF2";
inline constexpr std::string_view kMiddleIndexBlock = "IDXINTE2";
inline constexpr std::string_view kRootIndexBlock = "IDXROOT2";
inline constexpr std::string_view kBloomChunkBlock = "BLMFBLK2";
inline constexpr std::string_view kBloomMetaBlock = "BLMFMET2";
inline constexpr std::string_view kFileInfoBlock = "FILEINF2";

inline void AppendBig32(ByteBuffer& out, std::uint32_t number) { out.AppendValue(htobe32(number)); }
inline void AppendBig64(ByteBuffer& out, std::uint64_t number) { out.AppendValue(htobe64(number)); }

struct BlockPlace {
  std::int64_t offset = 0;
  std::int32_t size_bytes = 0;  // On disk, with the header and the checksums.
};

class BlockWriter {
 public:
  BlockWriter(FileSystem& files, Path file, Compression compression);

  // `kind` is one of the constants above.
  BlockPlace Write(std::string_view kind, std::string_view payload);
  // Syncs the file.
  void Finish(std::string_view trailer);

  std::int64_t size_bytes() const { return flushed_bytes_ + std::ssize(pending_.view()); }
  // Of the headers and the payloads, before compression.
  std::int64_t plain_bytes() const { return plain_bytes_; }

 private:
  void Flush();

  FileSystem& files_;
  Path file_;
  std::unique_ptr<Compressor> compressor_;
  std::map<std::string_view, std::int64_t> last_offsets_;
  ByteBuffer pending_;
  std::int64_t flushed_bytes_ = 0;
  std::int64_t plain_bytes_ = 0;
};

struct Block {
  std::string kind;
  std::string payload;
  std::int64_t end_offset = 0;
};

// Throws if the block fails its checksums.
Block ReadBlock(const InputFile& file, std::int64_t offset, Compression compression);

Error DamagedHFile();

}  // namespace forage::hbase
