#include "compat/sqoop/folder/folder_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/text.h"
#include "compat/sqoop/folder/folder_files.h"
#include "compat/sqoop/folder/part_sink.h"
#include "compat/sqoop/folder/sequence_records.h"
#include "compat/sqoop/text/sqoop_encoder.h"
#include "connectors/interface/bookmark.h"
#include "formats/avro/avro_encoder.h"
#include "formats/encoders.h"
#include "formats/text/text_layout.h"

namespace forage {
namespace {

Transaction::Options FolderOptionsFor(const InputFacts& input, const FolderImport& request) {
  const mysql::Selection& selection = request.selection;
  Transaction::Options options{.description = fmt::format("forage sqoop import {} {}", input.name,
                                                          request.folder.ToString())};
  if (request.mode == FolderMode::kAppend && !input.increment) {
    // A hash, since the user's SQL may hold secrets.
    options.token = fmt::format(
        "{:x}", StableHash(Join({options.description, selection.query, selection.where}, "\n")));
  }
  return options;
}

// Parquet takes the types of the files that it joins, or of the table that reads the folder.
void AdoptFolderTypes(Warehouse& warehouse, const FolderImport& request,
                      const std::vector<FileInfo>& kept, SqoopTyping& typing) {
  const FileFormat format = request.format.kind;
  const FileFormat held = kept.empty() ? format : FormatOfFile(warehouse.files(), kept[0]);
  if (held != format) {
    const auto flag = [](FileFormat kind) {
      return kind == FileFormat::kAvro      ? "--as-avrodatafile"
             : kind == FileFormat::kParquet ? "--as-parquetfile"
                                            : "--as-sequencefile";
    };
    throw Error({.place = request.folder.ToString(),
                 .cause = held == FileFormat::kText      ? "it holds text"
                          : held == FileFormat::kAvro    ? "it holds Avro"
                          : held == FileFormat::kParquet ? "it holds Parquet"
                                                         : "it holds SequenceFiles",
                 .fix = held == FileFormat::kText ? fmt::format("leave out {}", flag(format))
                                                  : fmt::format("add {}", flag(held))});
  }
  // The files that the new ones join must read as the same class.
  if (format == FileFormat::kSequenceFile && !kept.empty())
    SequenceRecords(warehouse.files(), kept[0].path, request.format.record_class).Next();
  if (format != FileFormat::kParquet) return;
  Schema declared;
  if (!kept.empty()) {
    declared = FileColumns(warehouse.files(), kept[0].path, format);
  } else if (const std::optional<Table> table = FindTableHolding(warehouse, request.folder)) {
    declared = table->columns;
  }
  for (const Column& column : declared) typing.declared_types[ToLower(column.name)] = column.type;
}

std::vector<SqoopEncoder::Field> WrittenFields(const FolderImport& request,
                                               const SqoopTyping& typing,
                                               const SqoopDialect& dialect) {
  std::vector<SqoopEncoder::Field> fields;
  for (const mysql::JdbcColumn& column : typing.columns) {
    fields.push_back({column.name, IsJavaString(typing, column),
                      column.is_nullable || dialect.table_reads_empty_as_null});
  }
  if (request.splitting.hides_column) fields.pop_back();
  return fields;
}

// A write may have turned on a table's escaping, of which the script knows nothing.
SqoopDialect DialectInFolder(Warehouse& warehouse, const FolderImport& request) {
  SqoopDialect dialect = request.format.dialect;
  const std::optional<Table> table = FindTableHolding(warehouse, request.folder);
  if (!table) return dialect;
  const TextLayout layout = TextLayout::From(EffectiveProperties(table->format, table->properties));
  dialect.table_reads_empty_as_null = layout.null_text.empty();
  const std::optional<char> escape = layout.escape;
  if (escape && !dialect.escape.starts_with(*escape)) dialect.table_escape.assign(1, *escape);
  return dialect;
}

// A merge writes one file, so it would move rows out of their partitions.
void CheckNoSubfolders(const Path& folder, const std::vector<FileInfo>& files) {
  for (const FileInfo& file : files) {
    if (file.path.Parent() == folder) continue;
    throw Error(
        {file.path.ToString(), "--merge-key would move this file's rows out of their folder",
         "give that folder as --target-dir, or use 'forage import --key' for a partitioned table"});
  }
}

MergeLayout MergeLayoutOf(const FolderImport& request, const SqoopTyping& typing) {
  MergeLayout layout{
      .key = request.merge_key, .comparison = request.key_comparison, .format = request.format};
  for (const SqoopEncoder::Field& field : WrittenFields(request, typing, request.format.dialect))
    layout.names.push_back(field.name);
  return layout;
}

class FolderWrite : public Write {
 public:
  FolderWrite(Warehouse& warehouse, const InputFacts& input, const FolderImport& request,
              SqoopTyping& typing)
      : warehouse_(warehouse),
        increment_(input.increment),
        request_(request),
        typing_(typing),
        transaction_(warehouse.store(), FolderWriteResources(warehouse, folder_),
                     FolderOptionsFor(input, request)) {
    CheckFolderMode(warehouse, folder_, request.mode);
    merges_ = !request.merge_key.empty() && warehouse.files().Exists(folder_);
    if (merges_ || request.mode == FolderMode::kAppend)
      kept_ = ListRowFiles(warehouse.files(), folder_);
    if (merges_) CheckNoSubfolders(folder_, kept_);
    AdoptFolderTypes(warehouse, request, kept_, typing);
  }

  ReadPlan Plan() override {
    ReadPlan plan;
    plan.increment = increment_;
    plan.takes_changes = request_.takes_changes;
    plan.keeps_order = true;
    if (increment_ && !increment_->restarts)
      plan.checkpoint = ReadCheckpoint(warehouse_.files(), BookmarkPath());
    return plan;
  }

  void Start(Read& read) override {
    const Schema& schema = read.schema();
    FolderFormat format = request_.format;
    if (format.kind == FileFormat::kAvro) StartAvro(schema, format);
    parts_.emplace(warehouse_, transaction_, folder_, format, schema);
    if (format.kind == FileFormat::kParquet) {
      encoder_ = NewRowEncoder(FileFormat::kParquet, schema, parts_->parquet_properties(), {});
    } else if (format.kind == FileFormat::kSequenceFile) {
      encoder_ = NewSequenceRecordEncoder(format.record_class);
    } else if (format.kind != FileFormat::kAvro) {
      const SqoopDialect dialect = DialectInFolder(warehouse_, request_);
      encoder_ = std::make_unique<SqoopEncoder>(dialect, WrittenFields(request_, typing_, dialect));
    }
    sink_.emplace(schema, request_.splitting, *encoder_, *parts_);
  }

  std::unique_ptr<BatchWriter> NewWriter() override { return sink_->NewWriter(); }
  std::string ProgressLabel() const override { return folder_.Name(); }

  void Prepare(const std::optional<Checkpoint>& checkpoint, Report& report) override {
    sink_->Finish();
    const std::vector<FileInfo> finished = parts_->Finish();
    Counter& bytes = report.counters.emplace_back(Counter{"bytes"});
    for (const FileInfo& file : finished) bytes.value += file.size_bytes;

    const bool has_news = report.rows > 0;
    if (merges_ && has_news) {
      transaction_.KeepTrash();
      StageMerge(warehouse_, transaction_, MergeLayoutOf(request_, typing_), finished, kept_,
                 folder_, request_.mode);
    } else if (!merges_ && (has_news || !increment_ || request_.mode != FolderMode::kAppend)) {
      parts_->Publish(finished, request_.mode, 'm');
    }
    if (checkpoint && checkpoint->has_moved)
      StageCheckpoint(warehouse_.files(), transaction_, BookmarkPath(), *checkpoint);
  }

  void Commit(Report& report) override {
    transaction_.Commit();
    if (avro_schema_.empty()) return;
    const std::filesystem::path file =
        request_.schema_folder / (request_.avro_record.name + ".avsc");
    std::error_code ignored;
    std::filesystem::create_directories(request_.schema_folder, ignored);
    // The rows are committed, so the import has not failed.
    if (!(std::ofstream(file) << avro_schema_ << '\n').flush())
      report.notes.push_back(fmt::format("The schema could not be written to {}.", file.string()));
  }

 private:
  void StartAvro(Schema columns, FolderFormat& format) {
    if (request_.splitting.hides_column) columns.pop_back();
    avro_schema_ = SqoopAvroSchema(request_.avro_record, typing_, columns);
    format.avro_metadata = {{avro::kSchemaKey, avro::CompactJson(avro_schema_)}};
    encoder_ = avro::NewRecordEncoder(avro::ParseSchema(avro_schema_), columns, {});
  }

  Path BookmarkPath() const { return JobBookmarkFile(warehouse_.store(), increment_->job); }

  Warehouse& warehouse_;
  const std::optional<Increment>& increment_;
  const FolderImport& request_;
  const Path& folder_ = request_.folder;
  const SqoopTyping& typing_;
  Transaction transaction_;
  bool merges_ = false;
  std::string avro_schema_;
  std::vector<FileInfo> kept_;
  std::optional<PartFiles> parts_;
  std::unique_ptr<RowEncoder> encoder_;
  std::optional<PartSink> sink_;
};

class FolderOutput : public Output {
 public:
  FolderOutput(FolderImport request, SqoopTyping& typing)
      : request_(std::move(request)), typing_(typing) {
    facts_.identity = facts_.name = request_.folder.ToString();
    facts_.checkpoints = OutputFacts::Checkpoints::kWithRows;
  }

  std::unique_ptr<Write> Begin(Warehouse& warehouse, Input& input,
                               const TransferOptions& /*options*/) override {
    return std::make_unique<FolderWrite>(warehouse, input.facts(), request_, typing_);
  }

 private:
  const FolderImport request_;
  SqoopTyping& typing_;
};

}  // namespace

std::unique_ptr<Output> NewFolderOutput(FolderImport request, SqoopTyping& typing) {
  return std::make_unique<FolderOutput>(std::move(request), typing);
}

}  // namespace forage
