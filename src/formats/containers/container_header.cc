#include "formats/containers/container_header.h"

#include <random>

#include "base/error.h"
#include "base/text.h"
#include "formats/containers/writables.h"
#include "storage/file_system.h"

namespace forage {
namespace {

constexpr std::size_t kHeaderMaxBytes = 256 << 10;
constexpr std::string_view kSyncEscape = "\xFF\xFF\xFF\xFF";
constexpr std::size_t kSyncHashBytes = 16;
constexpr std::string_view kRcMagic = "RCF\x01";
// Before Hive 0.9 an RCFile posed as a SequenceFile with this class of keys.
constexpr std::string_view kRcKeyClass = "org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer";
constexpr const char* kRcColumnCount = "hive.io.rcfile.column.number";
// The versions of SequenceFile that brought each feature.
constexpr char kBlocksVersion = 4;
constexpr char kCodecVersion = 5;
constexpr char kMetadataVersion = 6;

std::string FirstBytes(const InputFile& file, std::size_t size) {
  std::string bytes(std::min<std::size_t>(size, file.size_bytes()), '\0');
  bytes.resize(file.ReadAt(0, bytes));
  return bytes;
}

std::optional<ContainerKind> KindOfStart(std::string_view start) {
  if (start.starts_with(kRcMagic)) return ContainerKind::kRcFile;
  if (!start.starts_with("SEQ") || start.size() < 6 || start[3] < kBlocksVersion ||
      start[3] > kMetadataVersion) {
    return std::nullopt;
  }
  return start.substr(5).starts_with(kRcKeyClass) ? ContainerKind::kRcFile
                                                  : ContainerKind::kSequenceFile;
}

}  // namespace

void ThrowDamagedRecord() {
  throw Error(
      {.cause = "the file is damaged or cut short, or does not hold what the table declares",
       .fix = "copy it again, or declare the SerDe and the types that it was written with"});
}

std::optional<ContainerKind> ContainerOf(const StorageFormat& format) {
  if (format.input_format == kSequenceFileInputFormat) return ContainerKind::kSequenceFile;
  if (format.input_format == kRcFileInputFormat) return ContainerKind::kRcFile;
  return std::nullopt;
}

std::optional<ContainerKind> SniffContainer(const InputFile& file) {
  return KindOfStart(FirstBytes(file, 5 + kRcKeyClass.size()));
}

ContainerHeader ContainerHeader::Read(const InputFile& file, ContainerKind kind) {
  const std::string start = FirstBytes(file, kHeaderMaxBytes);
  if (KindOfStart(start) != kind) {
    throw Error({.cause = kind == ContainerKind::kRcFile ? "this is not an RCFile"
                                                         : "this is not a SequenceFile",
                 .fix = "move it away, or declare the format that it has"});
  }
  ContainerHeader header = {.kind = kind};
  WritableInput in(start);
  const std::string_view magic = in.Bytes(4);
  const bool names_classes = magic != kRcMagic;
  const char version = names_classes ? magic[3] : kMetadataVersion;
  if (names_classes) {
    header.key_class = in.Text();
    header.value_class = in.Text();
  }
  const bool is_compressed = in.BigEndian<char>() != 0;
  header.compresses_blocks = names_classes && in.BigEndian<char>() != 0;
  if (is_compressed) {
    header.codec_class =
        version >= kCodecVersion ? in.Text() : "org.apache.hadoop.io.compress.DefaultCodec";
  }
  if (header.compresses_blocks && header.codec_class.empty()) ThrowDamagedRecord();
  for (auto count = version >= kMetadataVersion ? in.BigEndian<std::uint32_t>() : 0; count > 0;
       --count) {
    const std::string name(in.Text());
    header.metadata[name] = in.Text();
  }
  header.sync_mark = std::string(kSyncEscape).append(in.Bytes(kSyncHashBytes));
  header.size_bytes = std::ssize(start) - std::ssize(in.rest());
  if (kind == ContainerKind::kRcFile) {
    constexpr std::int64_t kColumnsMax = 1'000'000;
    const std::int64_t count = ParseInteger(header.metadata[kRcColumnCount]).value_or(0);
    if (count < 1 || count > kColumnsMax) ThrowDamagedRecord();
    header.cell_count = count;
  }
  return header;
}

void ContainerHeader::Write(ByteBuffer& out) const {
  Properties notes = metadata;
  if (kind == ContainerKind::kRcFile) {
    out.Append(kRcMagic);
    notes[kRcColumnCount] = std::to_string(cell_count);
  } else {
    out.Append("SEQ");
    out.AppendValue(kMetadataVersion);
    AppendWritableText(key_class, out);
    AppendWritableText(value_class, out);
  }
  out.AppendValue(!codec_class.empty());
  if (kind == ContainerKind::kSequenceFile) out.AppendValue(compresses_blocks);
  if (!codec_class.empty()) AppendWritableText(codec_class, out);
  AppendBigEndian(static_cast<std::uint32_t>(notes.size()), out);
  for (const auto& [name, value] : notes) {
    AppendWritableText(name, out);
    AppendWritableText(value, out);
  }
  out.Append(std::string_view(sync_mark).substr(kSyncEscape.size()));
}

std::string NewSyncMark() {
  std::random_device random;
  std::string mark(kSyncEscape);
  for (std::size_t i = 0; i < kSyncHashBytes; ++i) mark += static_cast<char>(random());
  return mark;
}

}  // namespace forage
