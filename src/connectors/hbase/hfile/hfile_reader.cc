#include "base/cancellation.h"
#include "connectors/hbase/hfile/hfile_writer.h"
#include "connectors/hbase/wire.h"

namespace forage::hbase {
namespace {

struct StoredCell {
  std::string_view family;
  Cell cell;
};

StoredCell ParseCellKey(std::string_view key) {
  StoredCell stored;
  stored.cell.row = TakeBytes(key, TakeBigEndian(key, 2));
  stored.family = TakeBytes(key, TakeBigEndian(key, 1));
  stored.cell.qualifier = TakeBytes(key, key.size() - 9);
  stored.cell.timestamp = static_cast<std::int64_t>(TakeBigEndian(key, 8));
  stored.cell.type = static_cast<CellType>(key[0]);
  return stored;
}

Cell TakeCell(std::string_view& block) {
  const std::size_t key_bytes = TakeBigEndian(block, 4);
  const std::size_t value_bytes = TakeBigEndian(block, 4);
  Cell cell = ParseCellKey(TakeBytes(block, key_bytes)).cell;
  cell.value = TakeBytes(block, value_bytes);
  return cell;
}

// Its errors name the file.
class OpenHFile {
 public:
  OpenHFile(FileSystem& files, const Path& path)
      : name_(files.MachinePath(path)), file_(files.Open(path)) {
    try {
      trailer_ = ReadTrailer(*file_);
      info_ = DecodeFileInfo(
          ReadBlock(*file_, trailer_.file_info_offset, trailer_.compression).payload);
      if (info_[kWriterInfo] != kWriterName) throw DamagedHFile();
    } catch (const Error& error) {
      error.ThrowAt(name_);
    }
  }

  Block BlockAt(std::int64_t offset) const {
    try {
      return ReadBlock(*file_, offset, trailer_.compression);
    } catch (const Error& error) {
      error.ThrowAt(name_);
    }
  }

  const Trailer& trailer() const { return trailer_; }
  const HFileInfo& info() const { return info_; }

 private:
  std::string name_;
  std::unique_ptr<InputFile> file_;
  Trailer trailer_;
  HFileInfo info_;
};

}  // namespace

HFileFacts DescribeHFile(FileSystem& files, const Path& file) {
  const OpenHFile hfile(files, file);
  const Block first = hfile.BlockAt(hfile.trailer().first_data_offset);
  std::string_view cells = first.payload;
  const StoredCell last = ParseCellKey(hfile.info().at(kLastKeyInfo));
  return {.family = std::string(last.family),
          .first_row = std::string(TakeCell(cells).row),
          .last_row = std::string(last.cell.row),
          .cells = hfile.trailer().cells,
          .index_levels = hfile.trailer().index.levels,
          .options = {.compression = hfile.trailer().compression,
                      .has_row_bloom = hfile.info().contains(kBloomTypeInfo)}};
}

void ReadHFile(FileSystem& files, const Path& file, const std::function<void(const Cell&)>& take) {
  const OpenHFile hfile(files, file);
  std::int64_t count = 0;
  for (std::int64_t offset = hfile.trailer().first_data_offset;
       offset <= hfile.trailer().last_data_offset;) {
    ThrowIfCancelled();
    const Block block = hfile.BlockAt(offset);
    offset = block.end_offset;
    if (block.kind != kDataBlock) continue;
    for (std::string_view cells = block.payload; !cells.empty(); ++count) take(TakeCell(cells));
  }
  // The trailer has no checksum.
  if (count != hfile.trailer().cells) throw DamagedHFile().At(files.MachinePath(file));
}

void SplitHFile(FileSystem& files, const Path& file, std::string_view row, const Path& bottom,
                const Path& top) {
  const HFileFacts facts = DescribeHFile(files, file);
  HFileWriter lower(files, bottom, facts.family, facts.options);
  HFileWriter upper(files, top, facts.family, facts.options);
  ReadHFile(files, file, [&](const Cell& cell) { (cell.row < row ? lower : upper).Add(cell); });
  lower.Finish();
  upper.Finish();
}

}  // namespace forage::hbase
