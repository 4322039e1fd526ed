#include "warehouse/table_scan.h"

#include <arrow/array/array_base.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <utility>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "catalog/avro_table.h"
#include "formats/bounds/bounds_filter.h"
#include "formats/read/file_reader.h"
#include "formats/read/text_repair.h"
#include "storage/glob.h"
#include "types/arrow_form.h"
#include "types/column_lookup.h"
#include "types/value_parse.h"
#include "warehouse/acid/acid_scan.h"
#include "warehouse/buckets/bucket_files.h"

namespace forage {
namespace {

constexpr std::int64_t kSplitBytes = 16 << 20;

bool HoldsDataFile(FileSystem& files, const FileInfo& entry, int depth = 0) {
  constexpr int kDepthMax = 8;
  if (!entry.is_folder) return true;
  return depth < kDepthMax && std::ranges::any_of(
                                  files.List(entry.path),
                                  [&](const FileInfo& child) {
                                    return !IsHiddenName(child.path.Name()) &&
                                           HoldsDataFile(files, child, depth + 1);
                                  });
}

// True when the user probably meant file:// and left it out.
bool HoldsFilesOnMachine(FileSystem& files, const Path& location) {
  if (files.MachinePath(location) == location.absolute()) return false;
  try {
    const auto entry = files.Stat(Path::OnMachine(location.absolute()));
    return entry && HoldsDataFile(files, *entry);
  } catch (const Error&) {
    return false;  // What this user cannot list is not their table.
  }
}

// What a location names, which may be a folder, a file or a pattern.
struct LocationEntries {
  std::optional<FileInfo> itself;
  std::vector<FileInfo> entries;
};

LocationEntries EntriesOf(FileSystem& files, const Path& location) {
  const auto itself = files.Stat(location);
  if (!itself) return {itself, Glob(files, location)};
  return {itself, itself->is_folder ? files.List(location) : std::vector{*itself}};
}

std::vector<LocationEntries> EntriesOf(FileSystem& files,
                                       const std::vector<Partition>& partitions) {
  constexpr std::size_t kPartitionsPerThreadMin = 16;
  constexpr std::size_t kClusterRequestsMax = 8;
  std::vector<LocationEntries> all(partitions.size());
  if (all.empty()) return all;
  const std::size_t threads =
      std::min(files.IsOnMachine(partitions.front().location) ? CoreCount() : kClusterRequestsMax,
               1 + all.size() / kPartitionsPerThreadMin);
  ParallelFor(all.size(), threads, [&](std::size_t i) {
    ThrowIfCancelled();
    all[i] = EntriesOf(files, partitions[i].location);
  });
  return all;
}

std::vector<FileInfo> ListLocation(FileSystem& files, const Table& table, const Path& location,
                                   LocationEntries listed, FileFormat format, AcidScan& acid) {
  auto& [itself, entries] = listed;
  const bool is_folder = itself && itself->is_folder;
  if (auto committed = is_folder ? acid.AddFolder(location, format, entries) : std::nullopt) {
    return *std::move(committed);
  }
  std::vector<FileInfo> found;
  for (FileInfo& entry : entries) {
    if ((is_folder || !itself) && IsHiddenName(entry.path.Name())) continue;
    if (!entry.is_folder) {
      found.push_back(std::move(entry));
      continue;
    }
    for (FileInfo& file : files.ListDataFiles(entry.path)) {
      CheckIsOutsideAcidFolders(table, entry.path.Parent(), file);
      found.push_back(std::move(file));
    }
  }
  if (found.empty() && (!itself || table.kind == TableKind::kExternal) &&
      HoldsFilesOnMachine(files, location)) {
    const Error mistake(
        {.place = "table " + table.name.ToString(),
         .cause = fmt::format("{} is {} on forage's file system, but holds files on this machine",
                              location.ToString(), itself ? "empty" : "missing"),
         .fix =
             fmt::format("set the location to 'file://{}', or copy the files with forage fs -put",
                         location.absolute())});
    if (!itself) throw Error(mistake);
    PrintMessage(fmt::format("warning: {}", mistake.what()));
  }
  std::erase_if(found, [](const FileInfo& file) { return !HoldsRows(file); });
  return found;
}

// A column that has one value throughout a file. Nothing stands for NULL.
class RepeatedValue {
 public:
  RepeatedValue(HiveType type, std::optional<std::string> text)
      : type_(std::move(type)), text_(std::move(text)) {}

  std::shared_ptr<arrow::ArrayData> Rows(std::int64_t count) {
    if (!rows_ || rows_->length < count) {
      ColumnBuilder column(type_);
      if (!text_ || !AppendParsed(*text_, column)) column.AppendNull();
      const auto value = Unwrap(arrow::MakeArray(column.Finish())->GetScalar(0));
      rows_ = Unwrap(arrow::MakeArrayFromScalar(*value, count))->data();
    }
    return rows_->Slice(0, count);
  }

 private:
  HiveType type_;
  std::optional<std::string> text_;
  std::shared_ptr<arrow::ArrayData> rows_;
};

// Gives the rows of a whole file a column with their positions, at `place` among the others.
class NumberingReader : public BatchReader {
 public:
  NumberingReader(std::unique_ptr<BatchReader> file, std::size_t place)
      : file_(std::move(file)), place_(place) {}

  Batch Next() override {
    const Batch stored = file_->Next();
    if (!stored) return nullptr;
    std::vector<std::int64_t> positions(stored->num_rows());
    std::iota(positions.begin(), positions.end(), next_position_);
    next_position_ += stored->num_rows();
    const auto column = arrow::ArrayData::Make(
        arrow::int64(), stored->num_rows(),
        {nullptr, arrow::Buffer::FromVector(std::move(positions))}, /*null_count=*/0);
    return Unwrap(
        stored->AddColumn(static_cast<int>(place_), "row__position", arrow::MakeArray(column)));
  }

 private:
  std::unique_ptr<BatchReader> file_;
  std::size_t place_;
  std::int64_t next_position_ = 0;
};

// Puts the repeated columns in their places among a file's own.
class ScanReader : public BatchReader {
 public:
  ScanReader(std::unique_ptr<BatchReader> file, const Schema& schema,
             std::vector<std::optional<RepeatedValue>> repeated)
      : file_(std::move(file)), schema_(ArrowSchemaOf(schema)), repeated_(std::move(repeated)) {}

  Batch Next() override {
    const Batch stored = file_->Next();
    if (!stored) return nullptr;
    arrow::ArrayDataVector arrays;
    int next_stored = 0;
    for (std::optional<RepeatedValue>& value : repeated_) {
      arrays.push_back(value ? value->Rows(stored->num_rows())
                             : stored->column_data(next_stored++));
    }
    return arrow::RecordBatch::Make(schema_, stored->num_rows(), std::move(arrays));
  }

 private:
  std::unique_ptr<BatchReader> file_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::optional<RepeatedValue>> repeated_;
};

}  // namespace

class TableScan::State {
 public:
  State(FileSystem& files, TableRead read)
      : file_system_(files), read_(std::move(read)), acid_(files, read_.table, read_.transactions) {
    const Table& table = read_.table;
    read_.table.properties = PropertiesForReading(files, table);
    ResolveColumns();
    if (table.partition_columns.empty()) {
      AddLocation(nullptr, table.location, EntriesOf(files, table.location), table.format,
                  table.columns, table.statistics);
    } else {
      std::vector<LocationEntries> entries = EntriesOf(files, read_.partitions);
      for (std::size_t i = 0; i < entries.size(); ++i) {
        ThrowIfCancelled();
        const Partition& partition = read_.partitions[i];
        AddLocation(&partition, partition.location, std::move(entries[i]), partition.format,
                    partition.columns, partition.statistics);
      }
    }
    acid_.CheckListingsWereWhole();
    if (read_.adds_row_position && acid_.HasFolders()) {
      throw Error({.place = "table " + ShownName(table.name),
                   .cause = "ROW__POSITION is not supported for a transactional (ACID) table"});
    }
    met_invalid_text_ = std::vector<std::atomic<bool>>(files_.size());
  }

  const Schema& schema() const { return schema_; }
  const std::vector<ScanFile>& files() const { return files_; }
  std::size_t SplitCount() const { return splits_.size(); }
  std::string AcidVersion() const { return acid_.Version(); }
  void SkipBy(const BoundsFilter& filter) { filter_.parts.push_back(filter); }

  std::unique_ptr<BatchReader> Open(std::size_t index, const std::vector<std::size_t>& columns) {
    const FileSplit& split = splits_[index];
    const ScanFile& file = files_[split.file];
    FileRead read = {.layout = layouts_[split.file],
                     .path = file.info.path,
                     .begin_byte = split.begin_byte,
                     .end_byte = split.end_byte,
                     .met_invalid_text = &met_invalid_text_[split.file]};
    // Positions are counted from the rows that arrive.
    if (!filter_.parts.empty() && !read_.adds_row_position) read.filter = &filter_;
    Schema schema;
    std::vector<std::optional<RepeatedValue>> repeated;
    std::optional<std::size_t> position_place;
    for (const std::size_t column : columns) {
      if (column == positions_.size()) {
        position_place = schema.size();
        continue;
      }
      schema.push_back(schema_[column]);
      if (positions_[column] < read_.table.columns.size()) {
        read.columns.push_back(Wanted(positions_[column], *read.layout));
        repeated.emplace_back();
      } else {
        repeated.emplace_back(std::in_place, schema.back().type, RepeatedText(column, file));
      }
    }
    std::unique_ptr<BatchReader> stored = acid_.Open(read);
    if (!stored) stored = OpenFileReader(file_system_, read);
    auto rows = std::make_unique<ScanReader>(std::move(stored), schema, std::move(repeated));
    if (!position_place) return rows;
    return std::make_unique<NumberingReader>(std::move(rows), *position_place);
  }

  std::optional<std::int64_t> EstimatedRows() const {
    if (!largest_uncounted_) return counted_rows_;
    const FileInfo& sample = files_[*largest_uncounted_].info;
    try {
      const Int128 rows = EstimateRows(file_system_, {layouts_[*largest_uncounted_], sample.path});
      return counted_rows_ + static_cast<std::int64_t>(rows * uncounted_bytes_ / sample.size_bytes);
    } catch (const Error&) {
      return std::nullopt;  // Reading the file reports it.
    }
  }

  std::vector<std::string> Notes() const {
    const auto first =
        std::ranges::find_if(met_invalid_text_, [](auto& met) { return met.load(); });
    if (first == met_invalid_text_.end()) return {};
    return {fmt::format(
        "{} holds text that is not UTF-8, which was read as {}; for text in another character "
        "set, set the SerDe property serialization.encoding",
        files_[first - met_invalid_text_.begin()].info.path.ToString(), kReplacementCharacter)};
  }

 private:
  struct FileSplit {
    std::size_t file;
    std::int64_t begin_byte;
    std::int64_t end_byte;
  };

  // Positions count the table's own columns, then its partition columns, then the file's name.
  void ResolveColumns() {
    Schema all = read_.table.columns;
    std::ranges::copy(read_.table.partition_columns, std::back_inserter(all));
    all.push_back({std::string(kFileNameColumn), {TypeKind::kString}});
    const ColumnLookup in_all(all);
    for (const std::string& name : read_.columns) {
      const auto position = in_all.Find(name);
      if (!position) {
        throw Error({.place = "table " + read_.table.name.ToString(),
                     .cause = "there is no column " + Quoted(name),
                     .fix = NearNameHint(name, ColumnNames(all))});
      }
      positions_.push_back(*position);
      schema_.push_back(all[*position]);
    }
    if (read_.adds_row_position) schema_.push_back({"row__position", {TypeKind::kBigInt}});
  }

  std::shared_ptr<const FileLayout> LayoutOf(const StorageFormat& format, const Schema& columns) {
    if (!layouts_.empty() && layouts_.back()->format == format &&
        layouts_.back()->columns == columns) {
      return layouts_.back();
    }
    return std::make_shared<FileLayout>(FileLayout{
        format, EffectiveProperties(format, read_.table.properties), columns, read_.timezone});
  }

  void AddLocation(const Partition* partition, const Path& location, LocationEntries entries,
                   const StorageFormat& format, const Schema& columns,
                   const std::optional<Statistics>& statistics) {
    const auto layout = LayoutOf(format, columns.empty() ? read_.table.columns : columns);
    const FileFormat kind = format.Kind();
    const std::size_t first_file = files_.size();
    std::int64_t bytes = 0;
    std::vector<FileInfo> listed =
        ListLocation(file_system_, read_.table, location, std::move(entries), kind, acid_);
    if (read_.sample && !acid_.HasFolders()) SkipUnsampledBuckets(read_, partition, listed);
    for (FileInfo& file : listed) {
      const std::int64_t size = file.size_bytes;
      const std::int64_t step =
          size > kSplitBytes && !read_.adds_row_position && CanSplit(*layout, file.path)
              ? kSplitBytes
              : size;
      for (std::int64_t begin = 0; begin < size; begin += step) {
        splits_.push_back(
            {files_.size(), begin, begin + step < size ? begin + step : FileRead().end_byte});
      }
      bytes += size;
      files_.push_back({std::move(file), kind, partition});
      layouts_.push_back(layout);
    }
    if (statistics && statistics->bytes == bytes) {
      counted_rows_ += statistics->rows;
      return;
    }
    uncounted_bytes_ += bytes;
    for (std::size_t i = first_file; i < files_.size(); ++i) {
      if (!largest_uncounted_ ||
          files_[i].info.size_bytes > files_[*largest_uncounted_].info.size_bytes) {
        largest_uncounted_ = i;
      }
    }
  }

  WantedColumn Wanted(std::size_t position, const FileLayout& layout) const {
    const Schema& columns = read_.table.columns;
    WantedColumn wanted = {position, columns[position]};
    if (position < layout.columns.size() && layout.columns[position].name != wanted.column.name &&
        !FindColumn(columns, layout.columns[position].name)) {
      wanted.former_name = layout.columns[position].name;
    }
    return wanted;
  }

  std::optional<std::string> RepeatedText(std::size_t column, const ScanFile& file) const {
    const std::size_t key = positions_[column] - read_.table.columns.size();
    const bool is_file_name = key == read_.table.partition_columns.size();
    const std::string text = is_file_name ? file.info.path.ToString() : file.partition->values[key];
    if (text == kDefaultPartitionValue && !schema_[column].type.IsText()) return std::nullopt;
    return std::string(TextRepair(nullptr).AsUtf8(text));
  }

  FileSystem& file_system_;
  TableRead read_;
  AcidScan acid_;
  BoundsFilter filter_;
  Schema schema_;
  std::vector<std::size_t> positions_;
  std::vector<FileSplit> splits_;
  std::vector<ScanFile> files_;
  std::vector<std::shared_ptr<const FileLayout>> layouts_;  // One for each file.
  std::vector<std::atomic<bool>> met_invalid_text_;         // One for each file.
  std::int64_t counted_rows_ = 0;
  std::int64_t uncounted_bytes_ = 0;
  std::optional<std::size_t> largest_uncounted_;
};

std::vector<std::string> AllColumnNames(const Table& table) {
  std::vector<std::string> names = ColumnNames(table.columns);
  std::ranges::move(ColumnNames(table.partition_columns), std::back_inserter(names));
  return names;
}

TableScan::TableScan(FileSystem& files, TableRead read)
    : state_(std::make_unique<State>(files, std::move(read))) {}

TableScan::~TableScan() = default;

const Schema& TableScan::schema() const { return state_->schema(); }
std::size_t TableScan::SplitCount() const { return state_->SplitCount(); }
const std::vector<ScanFile>& TableScan::files() const { return state_->files(); }
void TableScan::SkipBy(const BoundsFilter& filter) { state_->SkipBy(filter); }
std::string TableScan::AcidVersion() const { return state_->AcidVersion(); }
std::optional<std::int64_t> TableScan::EstimatedRows() const { return state_->EstimatedRows(); }
std::vector<std::string> TableScan::Notes() const { return state_->Notes(); }

std::unique_ptr<BatchReader> TableScan::OpenSplit(std::size_t index) {
  std::vector<std::size_t> columns(schema().size());
  std::iota(columns.begin(), columns.end(), 0);
  return state_->Open(index, columns);
}

std::unique_ptr<BatchReader> TableScan::OpenSplit(std::size_t index,
                                                  const std::vector<std::size_t>& columns) const {
  return state_->Open(index, columns);
}

}  // namespace forage
