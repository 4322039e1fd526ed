#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"
#include "formats/storage_format.h"

// Hadoop's SequenceFile and Hive's RCFile. Both hold rows of cells, whose bytes only a SerDe
// understands. A SequenceFile's row has two cells, its key and its value.
namespace forage {

class InputFile;

enum class ContainerKind { kSequenceFile, kRcFile };

inline constexpr std::string_view kSequenceFileInputFormat =
    "org.apache.hadoop.mapred.SequenceFileInputFormat";
inline constexpr std::string_view kRcFileInputFormat =
    "org.apache.hadoop.hive.ql.io.RCFileInputFormat";
inline constexpr std::string_view kTextWritable = "org.apache.hadoop.io.Text";
inline constexpr std::string_view kBytesWritable = "org.apache.hadoop.io.BytesWritable";

// Nothing for a table whose files are of another kind.
std::optional<ContainerKind> ContainerOf(const StorageFormat& format);
// The same for a file, by its first bytes.
std::optional<ContainerKind> SniffContainer(const InputFile& file);

struct ContainerHeader {
  ContainerKind kind = ContainerKind::kSequenceFile;
  std::size_t cell_count = 2;
  // These three are for a SequenceFile.
  std::string key_class;
  std::string value_class;
  bool compresses_blocks = false;

  std::string codec_class;  // Empty if the file is not compressed.
  Properties metadata;
  // The bytes that stand before a row at which a reader can start.
  std::string sync_mark;
  std::int64_t size_bytes = 0;

  // Refuses a file that is not of that kind.
  static ContainerHeader Read(const InputFile& file, ContainerKind kind);
  void Write(ByteBuffer& out) const;
};

// A random one, for a new file.
std::string NewSyncMark();

}  // namespace forage
