#include "compat/sqoop/folder/merge.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "base/job.h"
#include "base/text.h"
#include "compat/sqoop/folder/folder_files.h"
#include "compat/sqoop/folder/sequence_records.h"
#include "compat/sqoop/folder/sqoop_avro.h"
#include "compat/sqoop/text/sqoop_reader.h"
#include "formats/encoders.h"
#include "storage/sort/row_sorter.h"
#include "transfer/table/partition_expression.h"
#include "types/value_format.h"

namespace forage {
namespace {

Error NullKeyError(std::string place, const std::string& key) {
  return Error({std::move(place), fmt::format("the merge key {} is NULL", key),
                "merge on a column that every row has"});
}

constexpr std::size_t kMergeMemoryBytes = 64 << 20;
// These tie-breaks put the new rows of a key before its old ones.
constexpr std::string_view kNewRow = "0";
constexpr std::string_view kOldRow = "1";

// A key that is too long for the sorter ends in a digest of the whole.
std::string ShortenedKey(std::string_view key) {
  const XXH128_hash_t digest = XXH3_128bits(key.data(), key.size());
  std::string shortened(key.substr(0, RowSorter::kKeyBytesMax - sizeof digest));
  return shortened.append(reinterpret_cast<const char*>(&digest), sizeof digest);
}

class Merger {
 public:
  Merger(Warehouse& warehouse, const MergeLayout& layout, Schema columns)
      : warehouse_(warehouse),
        layout_(layout),
        columns_(std::move(columns)),
        key_(SourceColumn(columns_, layout.key)),
        sorter_(warehouse.settings().home / "spill", kMergeMemoryBytes, 1),
        buffer_(sorter_.NewBuffer()) {}

  void Read(const std::vector<FileInfo>& files, bool is_old) {
    for (const FileInfo& file : files) {
      if (layout_.format.kind == FileFormat::kParquet) {
        ReadParquet(file.path, is_old);
      } else if (layout_.format.kind == FileFormat::kAvro) {
        ReadAvro(file.path, is_old);
      } else if (layout_.format.kind == FileFormat::kSequenceFile) {
        ReadRecords(file.path, is_old);
      } else {
        ReadText(file.path, is_old);
      }
    }
    WeighWaiting(is_old);
  }

  std::int64_t WriteTo(PartFiles& parts) {
    std::int64_t rows = 0;
    std::string weight;
    std::vector<std::string> new_keys;  // The spellings that have this weight.
    std::vector<std::string> old_keys;
    sorter_.Finish();
    for (RunMerger sorted = sorter_.From(""); const SortedRow* record = sorted.Next();) {
      if (record->key() != weight) {
        weight = record->key();
        new_keys.clear();
        old_keys.clear();
      }
      const bool is_old = record->tie_break() == kOldRow;
      const auto key_bytes = LoadUnaligned<std::uint32_t>(record->payload().data());
      const std::string_view key = record->payload().substr(sizeof key_bytes, key_bytes);
      std::vector<std::string>& seen = is_old ? old_keys : new_keys;
      if (std::ranges::count(seen, key) > 0) {
        throw Error({.cause = fmt::format("several {} rows have the merge key {} = {}",
                                          is_old ? "old" : "new", layout_.key, Quoted(key)),
                     .fix = "merge on a unique key"});
      }
      seen.emplace_back(key);
      if (is_old && IsReplaced(seen.back(), new_keys)) continue;
      ByteBuffer& block = parts.BlockFor(0);
      block.Append(record->payload().substr(sizeof key_bytes + key_bytes));
      if (layout_.format.kind == FileFormat::kText) block.Append(layout_.format.dialect.line);
      ++rows;
    }
    return rows;
  }

 private:
  bool IsReplaced(const std::string& old_key,
                  const std::vector<std::string>& equal_new_keys) const {
    const auto& is_separate_row = layout_.comparison.is_separate_row;
    if (equal_new_keys.empty()) return false;
    return std::ranges::count(equal_new_keys, old_key) > 0 || !is_separate_row ||
           !is_separate_row(old_key);
  }

  // The payload is the key's length, the key as it was written, and the row.
  void Sort(std::string_view weight, std::string_view key, bool is_old, std::string_view row) {
    payload_.Truncate(0);
    payload_.AppendValue(static_cast<std::uint32_t>(key.size()));
    payload_.Append(key);
    payload_.Append(row);
    std::string shortened;
    if (weight.size() >= RowSorter::kKeyBytesMax) weight = shortened = ShortenedKey(weight);
    buffer_.Add(weight, is_old ? kOldRow : kNewRow, payload_.view());
  }

  void Add(std::string_view key, bool is_old, std::string_view row) {
    constexpr std::size_t kWaitingBytesMax = 1 << 20;
    if (!layout_.comparison.weigh) return Sort(key, key, is_old, row);
    waiting_keys_.emplace_back(key);
    waiting_rows_.emplace_back(row);
    waiting_bytes_ += key.size() + row.size() + 2 * sizeof(std::string);
    if (waiting_bytes_ >= kWaitingBytesMax) WeighWaiting(is_old);
  }

  void WeighWaiting(bool is_old) {
    if (waiting_keys_.empty()) return;
    const std::vector<std::string> weights = layout_.comparison.weigh(waiting_keys_);
    for (std::size_t i = 0; i < weights.size(); ++i)
      Sort(weights[i], waiting_keys_[i], is_old, waiting_rows_[i]);
    waiting_keys_.clear();
    waiting_rows_.clear();
    waiting_bytes_ = 0;
  }

  void ReadText(const Path& file, bool is_old) {
    const SqoopDialect& dialect = layout_.format.dialect;
    SqoopReader reader(warehouse_.files(), file, dialect);
    while (reader.NextWith(columns_.size(), "use the columns and delimiters that wrote it")) {
      const std::string_view key = reader.fields()[key_].text;
      if (key == dialect.null_string || key == dialect.null_non_string)
        throw NullKeyError(is_old ? reader.Place() : "a new row", layout_.key);
      Add(key, is_old, reader.record());
    }
  }

  void ReadAvro(const Path& file, bool is_old) {
    ReadKeyedAvroRecords(warehouse_.files(), file, layout_.format.avro_metadata, columns_[key_],
                         [&](const std::optional<std::string>& key, std::string_view row) {
                           if (!key) throw NullKeyError(is_old ? "" : "a new row", layout_.key);
                           Add(*key, is_old, row);
                         });
  }

  void ReadRecords(const Path& file, bool is_old) {
    SequenceRecords reader(warehouse_.files(), file, layout_.format.record_class);
    ByteBuffer encoded;
    std::int64_t number = 0;
    while (const Batch batch = reader.Next()) {
      const ColumnView keys(columns_[key_].type, *batch->column_data()[key_]);
      for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
        if (keys.IsNull(row))
          throw NullKeyError(is_old ? file.ToString() : "a new row", layout_.key);
        encoded.Truncate(0);
        AppendSequenceRow(number++, reader.records()[row], encoded);
        Add(ScalarText(keys, row), is_old, encoded.view());
      }
    }
  }

  void ReadParquet(const Path& file, bool is_old) {
    const auto reader = OpenFileRows(warehouse_.files(), file, FileFormat::kParquet, columns_,
                                     warehouse_.settings().timezone);
    const std::unique_ptr<RowEncoder> packer =
        NewRowEncoder(FileFormat::kParquet, columns_, {}, {});
    ByteBuffer packed;
    while (const Batch batch = reader->Next()) {
      const std::vector<ColumnView> views = ViewColumns(columns_, *batch);
      for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
        if (views[key_].IsNull(row))
          throw NullKeyError(is_old ? file.ToString() : "a new row", layout_.key);
        packed.Truncate(0);
        packer->Encode(views, row, packed);
        Add(ScalarText(views[key_], row), is_old, packed.view());
      }
    }
  }

  Warehouse& warehouse_;
  const MergeLayout& layout_;
  Schema columns_;
  std::size_t key_;
  RowSorter sorter_;
  RowSorter::Buffer& buffer_;
  ByteBuffer payload_;
  // Rows wait here so that many keys are weighed at once.
  std::vector<std::string> waiting_keys_;
  std::vector<std::string> waiting_rows_;
  std::size_t waiting_bytes_ = 0;
};

RecordClass NotedClass(Warehouse& warehouse, const std::vector<FileInfo>& new_files,
                       const std::vector<FileInfo>& old_files) {
  for (const std::vector<FileInfo>* files : {&new_files, &old_files}) {
    if (files->empty()) continue;
    if (auto noted = NotedRecordClass(warehouse.files(), files->front().path)) return *noted;
  }
  throw Error({.cause = "only Sqoop's generated class knows the columns of these SequenceFiles",
               .fix = "import the new rows with forage, whose files name their columns"});
}

}  // namespace

std::int64_t StageMerge(Warehouse& warehouse, Transaction& transaction, MergeLayout layout,
                        const std::vector<FileInfo>& new_files,
                        const std::vector<FileInfo>& old_files, const Path& folder,
                        FolderMode mode) {
  Schema columns;
  for (const std::string& name : layout.names) columns.push_back({name});
  if (SpecOf(layout.format.kind).IsColumnar()) {
    const FileInfo& model = new_files.empty() ? old_files.at(0) : new_files[0];
    columns = FileColumns(warehouse.files(), model.path, layout.format.kind);
    if (layout.format.kind == FileFormat::kAvro) {
      layout.format.avro_metadata = AvroFileMetadata(warehouse.files(), model.path);
      if (!FindColumn(columns, layout.key)) layout.key = SqoopAvroName(layout.key);
    }
  }
  if (layout.format.kind == FileFormat::kSequenceFile) {
    RecordClass& record_class = layout.format.record_class;
    if (record_class.fields.empty()) record_class = NotedClass(warehouse, new_files, old_files);
    columns = SchemaOfRecords(record_class);
  }
  Merger merger(warehouse, layout, columns);
  merger.Read(new_files, false);
  merger.Read(old_files, true);
  PartFiles parts(warehouse, transaction, folder, layout.format, columns);
  parts.MakeParts(1);
  const std::int64_t rows = merger.WriteTo(parts);
  parts.Publish(parts.Finish(), mode, 'r');
  return rows;
}

std::int64_t MergeFolders(Warehouse& warehouse, const MergeRequest& request) {
  FileSystem& files = warehouse.files();
  // Holding the inputs as a writer keeps them as they are.
  std::vector<Resource> resources;
  for (const Path& folder : {request.new_data, request.onto, request.target}) {
    std::ranges::move(FolderWriteResources(warehouse, folder), std::back_inserter(resources));
  }
  Transaction transaction(warehouse.store(), resources,
                          {.description = "forage sqoop merge " + request.target.ToString()});
  CheckFolderMode(warehouse, request.target, FolderMode::kCreate);
  CheckPathExists(files, request.new_data);
  CheckPathExists(files, request.onto);
  const std::vector<FileInfo> new_files = ListRowFiles(files, request.new_data);
  const std::vector<FileInfo> old_files = ListRowFiles(files, request.onto);
  const std::vector<FileInfo>& some = old_files.empty() ? new_files : old_files;
  MergeLayout layout = request.layout;
  layout.format.kind = some.empty() ? FileFormat::kText : FormatOfFile(files, some[0]);
  if (layout.format.kind == FileFormat::kAvro && !avro::CodecOfSuffix(layout.format.codec_suffix))
    throw Error({.cause = "that codec is not supported for Avro", .fix = "use deflate or snappy"});
  if (layout.format.kind == FileFormat::kText && layout.names.empty()) {
    throw Error({.place = "--class-name",
                 .cause = "no import has made a class of this name, so the columns are unknown",
                 .fix = "first run 'sqoop codegen' with the import's table and delimiters"});
  }
  const std::int64_t rows = StageMerge(warehouse, transaction, layout, new_files, old_files,
                                       request.target, FolderMode::kCreate);
  transaction.Commit();
  Job::Current().TallyRows(rows);
  return rows;
}

}  // namespace forage
