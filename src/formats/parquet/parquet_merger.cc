#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <array>

#include "formats/merge/file_merger.h"
#include "formats/parquet/merge_survey.h"
#include "formats/parquet/parquet_format.h"
#include "formats/parquet/parquet_kinds.h"
#include "formats/parquet/parquet_output.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/read/naming_file.h"
#include "formats/write/columnar_writer.h"
#include "formats/write/write_memory.h"

namespace forage {
namespace {

// Before compression, and with the footers of the files that its rows come from.
constexpr std::int64_t kMergedRowGroupBytes = 32 << 20;

// A small source is read whole, so that thousands can wait for one row group with no open handle.
class SmallFile : public InputFile {
 public:
  static constexpr std::int64_t kBytesMax = 4 << 20;

  explicit SmallFile(const InputFile& file) : bytes_(file.size_bytes(), '\0') {
    bytes_.resize(file.ReadAt(0, bytes_));
  }

  std::int64_t size_bytes() const override { return std::ssize(bytes_); }
  std::size_t ReadAt(std::int64_t offset, std::span<char> into) const override {
    return bytes_.copy(into.data(), into.size(), std::min<std::size_t>(offset, bytes_.size()));
  }

 private:
  std::string bytes_;
};

struct ParquetSource {
  std::string name;
  std::unique_ptr<InputFile> input;
  std::unique_ptr<parquet::ParquetFileReader> reader;
};

// Which rows of a row group to copy. It is empty for all.
using GroupRows = std::vector<std::uint8_t>;

template <typename Physical>
void CopyEntries(parquet::ColumnReader& from, parquet::ColumnWriter& to, const GroupRows& kept) {
  constexpr std::int64_t kEntries = 1024;
  // The library leaves a level unset where it can only be 0.
  std::array<std::int16_t, kEntries> definitions{};
  std::array<std::int16_t, kEntries> repetitions{};
  std::array<typename Physical::c_type, kEntries> values;
  const std::int16_t value_level = from.descr()->max_definition_level();
  std::size_t rows_begun = 0;
  while (from.HasNext()) {
    std::int64_t value_count = 0;
    std::int64_t count = static_cast<parquet::TypedColumnReader<Physical>&>(from).ReadBatch(
        kEntries, definitions.data(), repetitions.data(), values.data(), &value_count);
    if (count == 0) throw parquet::ParquetException("a page lacks values");
    if (!kept.empty()) {
      std::int64_t entries_kept = 0;
      for (std::int64_t entry = 0, value = 0, values_kept = 0; entry < count; ++entry) {
        rows_begun += repetitions[entry] == 0 ? 1 : 0;
        const bool has_value = definitions[entry] == value_level;
        if (kept.at(rows_begun - 1) != 0) {
          definitions[entries_kept] = definitions[entry];
          repetitions[entries_kept++] = repetitions[entry];
          if (has_value) values[values_kept++] = values[value];
        }
        value += has_value ? 1 : 0;
      }
      count = entries_kept;
    }
    if (count == 0) continue;
    static_cast<parquet::TypedColumnWriter<Physical>&>(to).WriteBatch(
        count, definitions.data(), repetitions.data(), values.data());
  }
}

void CopyColumnChunk(parquet::ColumnReader& from, parquet::ColumnWriter& to,
                     const GroupRows& kept) {
  switch (from.type()) {
    case parquet::Type::BOOLEAN:
      return CopyEntries<parquet::BooleanType>(from, to, kept);
    case parquet::Type::INT32:
      return CopyEntries<parquet::Int32Type>(from, to, kept);
    case parquet::Type::INT64:
      return CopyEntries<parquet::Int64Type>(from, to, kept);
    case parquet::Type::INT96:
      return CopyEntries<parquet::Int96Type>(from, to, kept);
    case parquet::Type::FLOAT:
      return CopyEntries<parquet::FloatType>(from, to, kept);
    case parquet::Type::DOUBLE:
      return CopyEntries<parquet::DoubleType>(from, to, kept);
    case parquet::Type::BYTE_ARRAY:
      return CopyEntries<parquet::ByteArrayType>(from, to, kept);
    default:
      return CopyEntries<parquet::FLBAType>(from, to, kept);
  }
}

// One merged file. Its rows are copied one column at a time, so memory does not grow with their
// number.
class MergedParquet {
 public:
  MergedParquet(AppendingFile file, const MergeSurvey& survey)
      : lease_(survey.memory_bytes()),
        file_(std::move(file)),
        writer_(parquet::ParquetFileWriter::Open(
            std::make_shared<ParquetOutput>([this](std::string_view bytes) {
              if (!is_abandoned_) file_.Write(bytes);
            }),
            survey.schema(), survey.WriterProperties(), survey.Notes())) {}
  // libparquet closes an open file in its destructor.
  ~MergedParquet() { is_abandoned_ = true; }

  // All of its rows if `kept` is null.
  void Add(const std::shared_ptr<ParquetSource>& source, const FileRows* kept) {
    const auto footer = source->reader->metadata();
    std::int64_t end_row = 0;
    for (int index = 0; index < footer->num_row_groups(); ++index) {
      const auto group = footer->RowGroup(index);
      const std::int64_t rows = group->num_rows();
      end_row += rows;
      GroupRows chosen;
      if (kept != nullptr) chosen.assign(kept->begin() + end_row - rows, kept->begin() + end_row);
      const std::int64_t dropped = std::ranges::count(chosen, 0);
      if (dropped == rows) continue;
      if (dropped == 0) chosen.clear();
      if (waiting_bytes_ >= kMergedRowGroupBytes) WriteRowGroup();
      if (waiting_.empty() || waiting_.back().source != source) {
        // A large file's own rows fill row groups, whatever its footer takes.
        waiting_bytes_ += std::min(MergeSurvey::FooterBytes(*footer), kMergedRowGroupBytes / 4);
      }
      waiting_.push_back({source, source->reader->RowGroup(index), std::move(chosen)});
      waiting_bytes_ += group->total_byte_size();
    }
  }

  void Close() {
    if (!waiting_.empty()) WriteRowGroup();
    writer_->Close();
    file_.Flush();
  }

 private:
  struct WaitingGroup {
    std::shared_ptr<ParquetSource> source;
    std::shared_ptr<parquet::RowGroupReader> reader;
    GroupRows chosen;
  };

  void WriteRowGroup() {
    parquet::RowGroupWriter& group = *writer_->AppendRowGroup();
    for (int column = 0; column < writer_->num_columns(); ++column) {
      parquet::ColumnWriter& chunk = *NamingFile(waiting_.back().source->name, FileFormat::kParquet,
                                                 [&] { return group.NextColumn(); });
      for (const WaitingGroup& waiting : waiting_) {
        NamingFile(waiting.source->name, FileFormat::kParquet, [&] {
          ThrowIfCancelled();
          CopyColumnChunk(*waiting.reader->Column(column), chunk, waiting.chosen);
        });
      }
    }
    NamingFile(waiting_.back().source->name, FileFormat::kParquet, [&] { group.Close(); });
    waiting_.clear();
    waiting_bytes_ = 0;
  }

  const EncodingLease lease_;
  AppendingFile file_;
  bool is_abandoned_ = false;
  std::unique_ptr<parquet::ParquetFileWriter> writer_;
  std::vector<WaitingGroup> waiting_;
  std::int64_t waiting_bytes_ = 0;
};

class ParquetMerger : public FileMerger {
 public:
  explicit ParquetMerger(FileSystem& files) : files_(files) {}

  MergeTraits Inspect(const FileInfo& file) const override {
    const std::unique_ptr<InputFile> input = files_.Open(file.path);
    return NamingFile(file.path.ToString(), FileFormat::kParquet, [&] {
      return MergeTraits{.kind = ParquetMergeKind(*input), .weight = CountParquetRows(*input)};
    });
  }

  void Merge(const std::vector<FileInfo>& sources, const Path& target) const override {
    if (MergeDifferentLayouts(files_, sources, target)) return;
    Copy(sources, nullptr, target);
  }

  bool Filter(const FileInfo& source, const FileRows& kept, const Path& target) const override {
    Copy({source}, &kept, target);
    return true;
  }

 private:
  void Copy(const std::vector<FileInfo>& sources, const FileRows* kept, const Path& target) const {
    MergeSurvey survey;
    for (const FileInfo& source : sources) {
      const std::unique_ptr<InputFile> input = files_.Open(source.path);
      NamingFile(source.path.ToString(), FileFormat::kParquet, [&] {
        if (kept != nullptr) CheckRowCount(*kept, CountParquetRows(*input));
        survey.Add(*OpenParquetFile(*input)->metadata());
      });
    }
    MergedParquet merged({files_, target}, survey);
    for (const FileInfo& source : sources) merged.Add(Open(source), kept);
    merged.Close();
  }

  std::shared_ptr<ParquetSource> Open(const FileInfo& file) const {
    auto source = std::make_shared<ParquetSource>(file.path.ToString(), files_.Open(file.path));
    if (source->input->size_bytes() <= SmallFile::kBytesMax)
      source->input = std::make_unique<SmallFile>(*source->input);
    source->reader = NamingFile(source->name, FileFormat::kParquet,
                                [&] { return OpenParquetFile(*source->input); });
    return source;
  }

  FileSystem& files_;
};

}  // namespace

std::unique_ptr<FileMerger> NewParquetMerger(FileSystem& files) {
  return std::make_unique<ParquetMerger>(files);
}

}  // namespace forage
