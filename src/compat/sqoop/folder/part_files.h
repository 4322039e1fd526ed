#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "compat/sqoop/folder/record_class.h"
#include "compat/sqoop/text/dialect.h"
#include "formats/avro/avro_blocks.h"
#include "formats/write/compressor.h"
#include "warehouse/staged_partition.h"
#include "warehouse/warehouse.h"

namespace forage {

// How the files of a plain folder are written.
struct FolderFormat {
  FileFormat kind = FileFormat::kText;
  SqoopDialect dialect;
  std::string
      codec_suffix;  // As CodecSuffix() gives it. Empty for plain text, or Parquet's snappy.
  std::string base_name = "part";
  bool marks_success = true;
  RecordClass record_class;  // Of SequenceFiles.
  Properties avro_metadata;  // The files' header, but for the codec.
};

// The table properties that choose the format's codec for Parquet.
Properties ParquetCodecProperties(const FolderFormat& format);

enum class FolderMode {
  kCreate,  // Refuses a folder that exists.
  kReplace,
  kReplaceRows,  // Keeps the hidden files, such as a _README.
  kAppend,
};

// The resources that a writer of the folder must hold.
std::vector<Resource> FolderWriteResources(Warehouse& warehouse, const Path& folder);

// Throws unless the mode may be used on the folder as it is.
void CheckFolderMode(Warehouse& warehouse, const Path& folder, FolderMode mode);

// Stages encoded rows as the numbered files of a folder. Parquet's rows are packed rows.
class PartFiles {
 public:
  // The transaction must outlive it.
  PartFiles(Warehouse& warehouse, Transaction& transaction, Path folder, FolderFormat format,
            const Schema& columns);

  const Properties& parquet_properties() const { return parquet_context_.properties; }

  // Call it once, before any row. Parquet has one part.
  void MakeParts(std::size_t count);

  // Where the part's next row goes.
  ByteBuffer& BlockFor(std::size_t part) {
    if (parts_[part].block.size() >= block_bytes_) [[unlikely]] {
      Flush(part);
    }
    return parts_[part].block;
  }

  // Completes the files, and lists them in order.
  std::vector<FileInfo> Finish();

  // Has the transaction put the finished files into the folder. `task` is the 'm' or the 'r' in
  // their names.
  void Publish(const std::vector<FileInfo>& finished, FolderMode mode, char task);

 private:
  struct Part {
    ByteBuffer block;
    std::unique_ptr<Compressor> compressor;
    std::unique_ptr<BlockWriter> records;
    std::optional<avro::FileWriter> avro;
  };

  Path PartFile(std::size_t part) const;
  void Flush(std::size_t part);
  void AppendToPart(std::size_t part, std::string_view bytes);
  void AppendRecords(std::size_t part, std::string_view rows);
  void AppendAvro(std::size_t part, std::string_view rows);
  std::int64_t NextPartNumber() const;
  void RemoveRowFiles();

  FileSystem& files_;
  Transaction& transaction_;
  Path folder_;
  FolderFormat format_;
  Path staging_;
  std::vector<Part> parts_;
  std::size_t block_bytes_ = 0;
  ByteBuffer compressed_;
  StagingContext parquet_context_;
  std::unique_ptr<StagedPartition> parquet_;
  RowBlocks waiting_;  // For a row group.
};

}  // namespace forage
