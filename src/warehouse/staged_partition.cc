#include "warehouse/staged_partition.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <numeric>

#include "base/cancellation.h"
#include "base/text.h"
#include "formats/text/text_encoder.h"
#include "formats/write/compressor.h"
#include "formats/write/lzop_framer.h"
#include "formats/write/packed_rows.h"

namespace forage {
namespace {

constexpr std::size_t kTextAppendBytes = 1 << 20;
// These two count packed rows, before encoding and compression.
constexpr std::size_t kRowGroupBytes = 8 << 20;
constexpr std::size_t kRowGroupMinBytes = 2 << 20;
// A NULL packs into one byte, and unpacks into as many as any number.
constexpr std::int64_t kRowGroupValuesMax = 1 << 20;
constexpr std::size_t kSpillRecordBytes = 128 << 10;
constexpr std::int64_t kRetainedBytesMax = 96 << 20;

std::size_t TotalBytes(const RowBlocks& blocks) {
  return std::transform_reduce(blocks.begin(), blocks.end(), std::size_t{0}, std::plus(),
                               [](std::string_view block) { return block.size(); });
}

// For one write instead of many.
std::string_view JoinBlocks(const RowBlocks& blocks, std::size_t bytes, ByteBuffer& out) {
  if (blocks.size() == 1) return blocks.front();
  out.Room(bytes);
  for (const std::string_view block : blocks) out.Append(block);
  return out.view();
}

class TextPartition : public StagedPartition {
 public:
  TextPartition(StagingContext& context, Path folder, Path scratch)
      : StagedPartition(context, std::move(folder), std::move(scratch)) {}

 private:
  void AddLocked(const RowBlocks& blocks, std::size_t bytes) override {
    ByteBuffer joined;
    const std::string_view rows = JoinBlocks(blocks, bytes, joined);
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

  void Complete(const RowBlocks& last_blocks, std::size_t bytes) override {
    if (bytes > 0 || (IsOfBucket() && !file_)) AddLocked(last_blocks, bytes);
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
  void Add(const RowBlocks& rows) override {
    ByteBuffer blocks;
    context.block_writer->AppendRows(rows, blocks);
    if (blocks.size() > 0) StagedPartition::Add({blocks.view()});
  }

 private:
  void AddLocked(const RowBlocks& blocks, std::size_t bytes) override {
    if (!file_ || (file_bytes_ >= context.file_bytes_max && !IsOfBucket())) StartFile();
    context.files.Append(*file_, blocks.front());
    file_bytes_ += bytes;
  }

  void Complete(const RowBlocks& last_rows, std::size_t /*bytes*/) override {
    Add(last_rows);
    if (IsOfBucket() && !file_) StartFile();
  }

  void StartFile() {
    file_ = NextFile();
    file_bytes_ = 0;
    context.files.Append(*file_, context.block_writer->Header());
  }

  std::optional<Path> file_;
  std::size_t file_bytes_ = 0;
};

// Rows too few for a row group, or with no memory left for one more open file, wait in the
// scratch file as records of a length and packed rows.
class ColumnarPartition : public StagedPartition {
 public:
  ColumnarPartition(StagingContext& context, Path folder, Path scratch, OpenWriter open_next = {})
      : StagedPartition(context, std::move(folder), std::move(scratch)),
        open_next_(std::move(open_next)) {}

 private:
  void AddLocked(const RowBlocks& blocks, std::size_t bytes) override {
    const bool can_write = writer_ || context.retained_bytes < kRetainedBytesMax;
    if (can_write && spilled_bytes_ + bytes >= kRowGroupMinBytes) {
      WriteSpilledAnd(blocks);
      return;
    }
    ByteBuffer records;
    records.Room(bytes + blocks.size() * sizeof bytes);
    for (auto block = blocks.begin(); block != blocks.end();) {
      auto end = block;
      std::size_t size = 0;
      while (end != blocks.end() && size < kSpillRecordBytes) size += (end++)->size();
      records.AppendValue(size);
      for (; block != end; ++block) records.Append(*block);
    }
    context.files.Append(scratch, records.view());
    spilled_bytes_ += records.size();
  }

  void Complete(const RowBlocks& last_blocks, std::size_t /*bytes*/) override {
    WriteSpilledAnd(last_blocks);
    if (IsOfBucket() && !writer_) WriteRowGroup(*BatchBuilder(context.columns).Finish(0), 0);
    if (writer_) CloseFile();
  }

  void WriteSpilledAnd(const RowBlocks& more_rows) {
    std::unique_ptr<BatchBuilder> builder = context.builders.Borrow();
    std::int64_t row_count = 0;
    std::size_t packed_bytes = 0;
    const auto write_group = [&] {
      if (row_count == 0) return;
      WriteRowGroup(*builder->Finish(std::exchange(row_count, 0)), std::exchange(packed_bytes, 0));
    };
    const auto add = [&](std::string_view rows) {
      if (packed_bytes >= kRowGroupBytes + kRowGroupMinBytes ||
          row_count * std::ssize(context.columns) >= kRowGroupValuesMax) {
        write_group();
      }
      row_count += UnpackRows(rows, *builder);
      packed_bytes += rows.size();
    };
    if (spilled_bytes_ > 0) ReadSpilled(add);
    for (const std::string_view rows : more_rows) add(rows);
    write_group();
    context.builders.GiveBack(std::move(builder));
  }

  void ReadSpilled(const std::function<void(std::string_view)>& take) {
    const std::unique_ptr<InputFile> input = context.files.Open(scratch);
    std::size_t offset = 0;
    ByteBuffer buffer;
    const auto read = [&](std::size_t size) {
      const std::span<char> bytes(buffer.Room(size), size);
      if (input->ReadAt(static_cast<std::int64_t>(offset), bytes) != size) {
        throw Error({.place = scratch.ToString(), .cause = "this staged file was cut short"});
      }
      offset += size;
      return std::string_view(bytes.data(), size);
    };
    while (offset < spilled_bytes_) {
      take(read(LoadUnaligned<std::size_t>(read(sizeof(std::size_t)).data())));
    }
    context.files.Remove(scratch);
    spilled_bytes_ = 0;
  }

  void WriteRowGroup(const arrow::RecordBatch& batch, std::size_t packed_bytes) {
    ThrowIfCancelled();
    if (!writer_) writer_ = open_next_ ? open_next_() : context.NewColumnarWriter(NextFile());
    writer_->Write(batch);
    CountRetained(writer_->RetainedBytes());
    file_bytes_ += packed_bytes;
    if (IsOfBucket()) return;
    // An open file's footer grows with each row group.
    if (file_bytes_ >= context.file_bytes_max || context.retained_bytes > kRetainedBytesMax / 2 * 3)
      CloseFile();
  }

  void CloseFile() {
    writer_->Close();
    writer_.reset();
    CountRetained(0);
    file_bytes_ = 0;
  }

  void CountRetained(std::int64_t bytes) {
    context.retained_bytes += bytes - std::exchange(retained_bytes_, bytes);
  }

  OpenWriter open_next_;
  std::unique_ptr<ColumnarWriter> writer_;
  std::size_t file_bytes_ = 0;
  std::size_t spilled_bytes_ = 0;
  std::int64_t retained_bytes_ = 0;
};

}  // namespace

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
  return context.IsColumnar() ? kRowGroupBytes : kTextAppendBytes;
}

void StagedPartition::Add(const RowBlocks& blocks) {
  const std::lock_guard lock(mutex_);
  AddLocked(blocks, TotalBytes(blocks));
}

void StagedPartition::Finish(const RowBlocks& last_blocks) {
  ThrowIfCancelled();
  Complete(last_blocks, TotalBytes(last_blocks));
}

Path StagedPartition::NextFile() { return FileAt(file_count_++); }

Path StagedPartition::FileAt(std::size_t index) const {
  return folder_ / DataFileName(bucket_.value_or(0) + index, context.suffix);
}

}  // namespace forage
