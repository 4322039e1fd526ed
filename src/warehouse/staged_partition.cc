#include "warehouse/staged_partition.h"

#include <fmt/format.h>

#include <mutex>
#include <numeric>

#include "base/cancellation.h"
#include "base/text.h"
#include "formats/text/text_encoder.h"
#include "formats/write/compressor.h"
#include "formats/write/lzop_framer.h"
#include "warehouse/columnar_partition.h"

namespace forage {
namespace {

constexpr std::size_t kTextAppendBytes = 1 << 20;

// For one write instead of many.
ByteBuffer JoinBlocks(RowBlocks blocks) {
  if (blocks.size() == 1) return std::move(blocks.front());
  ByteBuffer joined;
  joined.Room(TotalBytes(blocks));
  for (const ByteBuffer& block : blocks) joined.Append(block.view());
  return joined;
}

class TextPartition : public StagedPartition {
 public:
  TextPartition(StagingContext& context, Path folder, Path scratch)
      : StagedPartition(context, std::move(folder), std::move(scratch)) {}

  void Add(RowBlocks blocks) override {
    const ByteBuffer joined = JoinBlocks(std::move(blocks));
    const std::string_view rows = joined.view();
    const std::lock_guard lock(mutex_);
    if (!file_) {
      file_ = NextFile();
      std::string start = SkippedLines("skip.header.line.count");
      // Hadoop drops one byte order mark from the start of a file.
      constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
      if (start.empty() && rows.starts_with(kByteOrderMark)) start = kByteOrderMark;
      if (!start.empty()) context.files.Append(*file_, start);
    }
    context.files.Append(*file_, rows);
    if (context.escaping_trial && context.escaping_trial->doubled_a_backslash &&
        (with_backslashes_.empty() || with_backslashes_.back() != *file_) &&
        rows.find("\\\\") != std::string_view::npos) {
      with_backslashes_.push_back(*file_);
    }
    file_bytes_ += rows.size();
    if (file_bytes_ >= context.file_bytes_max && !IsOfBucket()) EndFile();
  }

 private:
  void Complete(RowBlocks last_blocks) override {
    if (TotalBytes(last_blocks) > 0 || (IsOfBucket() && !file_)) Add(std::move(last_blocks));
    if (file_) EndFile();
    if (!with_backslashes_.empty() && !context.escaping_trial->first_need) {
      for (const Path& file : with_backslashes_) Rewrite(file, BackslashHalver());
    }
    for (std::size_t i = 0; i < file_count() && !context.suffix.empty(); ++i) {
      Rewrite(FileAt(i), *Compressor::New(context.suffix));
    }
  }

  // Readers of such a table drop lines from each file, and those must not be rows.
  std::string SkippedLines(std::string_view property) const {
    constexpr std::int64_t kSkippedLinesMax = 1'000'000;
    const auto count = ParseInteger(FindProperty(context.properties, property).value_or(""));
    std::string lines(std::clamp<std::int64_t>(count.value_or(0), 0, kSkippedLinesMax), '\n');
    return lines;
  }

  void EndFile() {
    const std::string footer = SkippedLines("skip.footer.line.count");
    if (!footer.empty()) context.files.Append(*file_, footer);
    file_.reset();
    file_bytes_ = 0;
  }

  // The filter is given the file in pieces, the last of them empty.
  void Rewrite(const Path& file, auto&& filter) {
    const std::unique_ptr<InputFile> input = context.files.Open(file);
    std::string piece(kLzopBlockBytes, '\0');
    ByteBuffer filtered;
    for (std::int64_t offset = 0, size = 1; size > 0; offset += size) {
      ThrowIfCancelled();
      size = static_cast<std::int64_t>(input->ReadAt(offset, piece));
      filtered.Truncate(0);
      filter.Append(std::string_view(piece).substr(0, size), filtered);
      context.files.Append(scratch, filtered.view());
    }
    context.files.Remove(file);
    context.files.Rename(scratch, file);
  }

  std::mutex mutex_;
  std::optional<Path> file_;
  std::size_t file_bytes_ = 0;
  std::vector<Path> with_backslashes_;
};

// Each buffer of rows becomes blocks at once, so nothing is held between them.
class BlockPartition : public StagedPartition {
 public:
  BlockPartition(StagingContext& context, Path folder, Path scratch)
      : StagedPartition(context, std::move(folder), std::move(scratch)) {}

  // Threads compress their blocks side by side, before they take the lock.
  void Add(RowBlocks rows) override {
    // The rows, their cells in the block's order, and the compressed block.
    const EncodingLease lease(3 * TotalBytes(rows));
    std::vector<std::string_view> pieces;
    for (const ByteBuffer& piece : rows) pieces.push_back(piece.view());
    ByteBuffer blocks;
    context.block_writer->AppendRows(pieces, blocks);
    if (blocks.size() == 0) return;
    const std::lock_guard lock(mutex_);
    if (!file_ || (file_bytes_ >= context.file_bytes_max && !IsOfBucket())) StartFile();
    context.files.Append(*file_, blocks.view());
    file_bytes_ += blocks.size();
  }

 private:
  void Complete(RowBlocks last_rows) override {
    Add(std::move(last_rows));
    if (IsOfBucket() && !file_) StartFile();
  }

  void StartFile() {
    file_ = NextFile();
    file_bytes_ = 0;
    context.files.Append(*file_, context.block_writer->Header());
  }

  std::mutex mutex_;
  std::optional<Path> file_;
  std::size_t file_bytes_ = 0;
};

}  // namespace

std::size_t TotalBytes(const RowBlocks& blocks) {
  return std::transform_reduce(blocks.begin(), blocks.end(), std::size_t{0}, std::plus(),
                               std::mem_fn(&ByteBuffer::size));
}

std::unique_ptr<ColumnarWriter> StagingContext::NewColumnarWriter(const Path& file) const {
  return SpecOf(format).columnar->new_writer({files, file}, columns, properties);
}

std::string_view DataFileSuffix(const StorageFormat& format, std::string_view codec_suffix) {
  if (!SpecOf(format.Kind()).takes_output_codec || BlocksOf(format) != nullptr) return "";
  // That input format skips all other files.
  return format.input_format.ends_with("LzoTextInputFormat") ? kLzopSuffix : codec_suffix;
}

std::string DataFileName(std::size_t index, std::string_view suffix) {
  return fmt::format("{:06}_0{}", index, suffix);
}

std::unique_ptr<StagedPartition> StagedPartition::New(StagingContext& context, Path folder,
                                                      Path scratch) {
  if (context.IsColumnar() && !context.block_writer) {
    return std::make_unique<ColumnarPartition>(context, std::move(folder), std::move(scratch));
  }
  if (context.block_writer) {
    return std::make_unique<BlockPartition>(context, std::move(folder), std::move(scratch));
  }
  return std::make_unique<TextPartition>(context, std::move(folder), std::move(scratch));
}

std::unique_ptr<StagedPartition> StagedPartition::OfBucket(StagingContext& context, Path folder,
                                                           Path scratch, int bucket) {
  std::unique_ptr<StagedPartition> file = New(context, std::move(folder), std::move(scratch));
  file->bucket_ = bucket;
  return file;
}

std::unique_ptr<StagedPartition> StagedPartition::WithWriters(StagingContext& context, Path scratch,
                                                              OpenWriter open_next) {
  return std::make_unique<ColumnarPartition>(context, Path(), std::move(scratch),
                                             std::move(open_next));
}

std::size_t StagedPartition::FullBufferBytes(const StagingContext& context) {
  if (context.block_writer) return kBlockRowBytes;
  return context.IsColumnar() ? ColumnarPartition::RowGroupBytes(context) : kTextAppendBytes;
}

void StagedPartition::Finish(RowBlocks last_blocks) {
  ThrowIfCancelled();
  Complete(std::move(last_blocks));
}

Path StagedPartition::NextFile() { return FileAt(file_count_++); }

Path StagedPartition::FileAt(std::size_t index) const {
  return folder_ / DataFileName(bucket_.value_or(0) + index, context.suffix);
}

}  // namespace forage
