#include "compat/sqoop/folder/part_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/parallel.h"
#include "base/text.h"
#include "compat/sqoop/folder/folder_files.h"
#include "formats/containers/container_writer.h"
#include "formats/hive_release.h"
#include "formats/parquet/parquet_times.h"
#include "warehouse/folder_guard.h"
#include "warehouse/iceberg_folders.h"
#include "warehouse/time_encoding.h"

namespace forage {
namespace {

constexpr std::size_t kPartBlocksBudgetBytes = 16 << 20;
constexpr std::size_t kPartBlockMaxBytes = 1 << 20;
constexpr std::size_t kPackedBlockBytes = 128 << 10;
constexpr std::size_t kPartSyncThreads = 16;

std::string RandomUuid() {
  std::random_device random;
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", random(), random() & 0xFFFF,
                     random() & 0xFFF, 0x8000 | (random() & 0x3FFF), random() & 0xFFFF, random());
}

// Files in a table's folder hold timestamps as that table's do.
std::string ParquetTimesFor(Warehouse& warehouse, const Path& folder) {
  std::optional<Table> table = FindTableHolding(warehouse, folder);
  const std::optional<std::string> of_table =
      table ? FindProperty(PropertiesForWriting(warehouse, *table), kParquetTimesProperty)
            : std::nullopt;
  return of_table ? *of_table : ParquetTimesInFolder(warehouse, folder);
}

Error OutputExistsError(const Path& folder) {
  return Error({.cause = fmt::format("Output directory {} already exists", folder.ToString()),
                .fix = "name another, or import with --delete-target-dir or --append"});
}

}  // namespace

Properties ParquetCodecProperties(const FolderFormat& format) {
  if (format.codec_suffix == ".gz" || format.codec_suffix == ".deflate")
    return {{"parquet.compression", "gzip"}};
  return {{"parquet.compression", format.codec_suffix == ".zst" ? "zstd" : "snappy"}};
}

std::vector<Resource> FolderWriteResources(Warehouse& warehouse, const Path& folder) {
  CheckOutsideIcebergTables(warehouse.files(), folder, kNameTheTableFix);
  std::vector<Resource> resources = FolderGuard(warehouse, {}).TablesHolding(folder);
  resources.push_back(FolderResource(folder));
  return resources;
}

void CheckFolderMode(Warehouse& warehouse, const Path& folder, FolderMode mode) {
  if (mode == FolderMode::kAppend || !warehouse.files().Exists(folder)) return;
  if (mode == FolderMode::kCreate) throw OutputExistsError(folder);
  const FolderGuard guard(warehouse, {});
  try {
    guard.CheckMayEmpty(folder);
  } catch (const Error& error) {
    throw Error({.cause = error.text().cause, .fix = "name a folder that holds nothing else"});
  }
  // Only the machine's own folders can hold the working directory and the script.
  if (folder.on_machine() && guard.TablesHolding(folder).empty())
    guard.CheckMayReplaceDirectory(folder);
}

PartFiles::PartFiles(Warehouse& warehouse, Transaction& transaction, Path folder,
                     FolderFormat format, const Schema& columns)
    : files_(warehouse.files()),
      transaction_(transaction),
      folder_(std::move(folder)),
      format_(std::move(format)),
      staging_(transaction.NewStagingFolder(folder_)),
      parquet_context_{files_, FileFormat::kParquet, columns, ParquetCodecProperties(format_)} {
  if (format_.kind != FileFormat::kParquet) return;
  parquet_context_.properties[kParquetTimesProperty] = ParquetTimesFor(warehouse, folder_);
  SetHiveRelease(parquet_context_.properties, warehouse.catalog().Release());
  parquet_ =
      StagedPartition::New(parquet_context_, staging_, transaction.NewStagingFolder(folder_) / "0");
}

void PartFiles::MakeParts(std::size_t count) {
  parts_.resize(count);
  block_bytes_ =
      parquet_ ? kPackedBlockBytes : std::min(kPartBlocksBudgetBytes / count, kPartBlockMaxBytes);
}

Path PartFiles::PartFile(std::size_t part) const {
  return staging_ / DataFileName(part, format_.codec_suffix);
}

void PartFiles::Flush(std::size_t part) {
  ByteBuffer& block = parts_[part].block;
  if (block.size() == 0) return;
  if (!parquet_) {
    AppendToPart(part, block.view());
    return block.Truncate(0);
  }
  waiting_.push_back(std::move(block));
  block = ByteBuffer();
  block.Room(2 * kPackedBlockBytes);
  if (TotalBytes(waiting_) >= StagedPartition::FullBufferBytes(parquet_context_))
    parquet_->Add(std::exchange(waiting_, {}));
}

void PartFiles::AppendAvro(std::size_t part, std::string_view rows) {
  std::optional<avro::FileWriter>& file = parts_[part].avro;
  if (!file) {
    Properties metadata = format_.avro_metadata;
    metadata[avro::kCodecKey] = CodecName(*avro::CodecOfSuffix(format_.codec_suffix));
    file.emplace(AppendingFile(files_, PartFile(part)), std::move(metadata));
  }
  file->AddRows(rows);
  file->Flush();
}

void PartFiles::AppendRecords(std::size_t part, std::string_view rows) {
  std::unique_ptr<BlockWriter>& writer = parts_[part].records;
  compressed_.Truncate(0);
  if (!writer) {
    writer = std::make_unique<ContainerWriter>(format_.record_class.Header(format_.codec_suffix));
    compressed_.Append(writer->Header());
  }
  writer->AppendRows(std::array{rows}, compressed_);
  files_.Append(PartFile(part), compressed_.view());
}

// Empty bytes end the file.
void PartFiles::AppendToPart(std::size_t part, std::string_view bytes) {
  if (format_.kind == FileFormat::kAvro) return AppendAvro(part, bytes);
  if (format_.kind == FileFormat::kSequenceFile) return AppendRecords(part, bytes);
  if (format_.codec_suffix.empty()) return files_.Append(PartFile(part), bytes);
  std::unique_ptr<Compressor>& compressor = parts_[part].compressor;
  if (!compressor) compressor = Compressor::New(format_.codec_suffix);
  compressed_.Truncate(0);
  compressor->Append(bytes, compressed_);
  files_.Append(PartFile(part), compressed_.view());
  if (bytes.empty()) compressor.reset();
}

std::vector<FileInfo> PartFiles::Finish() {
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    Flush(part);
    if (!parquet_) AppendToPart(part, "");
  }
  if (parquet_) parquet_->Finish(std::exchange(waiting_, {}));
  return files_.List(staging_);
}

std::int64_t PartFiles::NextPartNumber() const {
  std::int64_t next = 0;
  for (const FileInfo& entry : files_.List(folder_)) {
    const std::string name = entry.path.Name();
    if (!name.starts_with(format_.base_name + '-')) continue;
    const std::string stem = name.substr(0, name.find('.', format_.base_name.size()));
    next = std::max(next, ParseInteger(stem.substr(stem.rfind('-') + 1)).value_or(-1) + 1);
  }
  return next;
}

void PartFiles::RemoveRowFiles() {
  for (const FileInfo& entry : files_.List(folder_)) {
    const std::string name = entry.path.Name();
    if (entry.is_folder || (IsHiddenName(name) && name != "_SUCCESS")) continue;
    transaction_.Remove(entry.path);
    // Hadoop would check a new file of this name against the old one's checksums.
    transaction_.Remove(folder_ / ('.' + name + ".crc"));
  }
}

void PartFiles::Publish(const std::vector<FileInfo>& finished, FolderMode mode, char task) {
  std::int64_t number = mode == FolderMode::kAppend ? NextPartNumber() : 0;
  const std::string suffix = format_.kind == FileFormat::kAvro           ? ".avro"
                             : format_.kind == FileFormat::kSequenceFile ? ""
                                                                         : format_.codec_suffix;
  std::vector<Path> paths;
  for (const FileInfo& file : finished) {
    paths.push_back(staging_ / (parquet_ ? RandomUuid() + ".parquet"
                                         : fmt::format("{}-{}-{:05}{}", format_.base_name, task,
                                                       number++, suffix)));
    files_.Rename(file.path, paths.back());
  }
  if (format_.marks_success && mode != FolderMode::kAppend) {
    paths.push_back(staging_ / "_SUCCESS");
    files_.Append(paths.back(), "");
  }
  ParallelFor(paths.size(), kPartSyncThreads, [&](std::size_t i) { files_.Sync(paths[i]); });
  files_.Sync(staging_);
  if (!transaction_.WillExist(folder_)) return transaction_.Move(staging_, folder_);
  // Another command may have written below the folder meanwhile, under a lock of its own.
  if (mode == FolderMode::kCreate) throw OutputExistsError(folder_);
  if (mode == FolderMode::kReplace) transaction_.Empty(folder_);
  if (mode == FolderMode::kReplaceRows) RemoveRowFiles();
  for (const Path& path : paths) transaction_.Move(path, folder_ / path.Name());
}

}  // namespace forage
