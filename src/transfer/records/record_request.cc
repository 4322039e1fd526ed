#include "transfer/records/record_request.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "connectors/http/endpoint.h"
#include "connectors/http/paging.h"
#include "formats/records/record_set.h"
#include "transfer/records/folder_columns.h"

namespace forage {
namespace {

// The first option given that the format has no use for, or nothing.
std::string_view NeedlessOption(const RecordOptions& options, RecordFormat format) {
  const bool is_json = !IsDelimited(format) && !IsColumnar(format);
  if (!is_json && !options.records_path.empty()) return "--records";
  if (!options.line_end.empty() && options.layout != RecordLayout::kMysql) return "--line-end";
  const bool is_lines = options.layout == RecordLayout::kLines;
  if (IsDelimited(format) && !is_lines) return "";
  if (options.delimiter) return "--delimiter";
  if (options.skipped_lines && !is_lines) return "--skip-lines";
  if (options.footer_rows) return "--skip-footer";
  if (options.has_header) return *options.has_header ? "--has-header" : "--no-header";
  if (options.has_quotes) return *options.has_quotes ? "--quotes" : "--no-quotes";
  if (options.keeps_empty_rows)
    return *options.keeps_empty_rows ? "--keep-empty-rows" : "--skip-empty-rows";
  if (is_lines) return options.null_texts.empty() ? "" : "--null";
  if (is_json) return "";
  if (!options.encoding.empty()) return "--encoding";
  if (!options.null_texts.empty()) return "--null";
  if (options.spelling.decimal_mark != 0) return "--decimal-mark";
  return options.spelling.date_order == DateOrder::kUnknown ? "" : "--date-order";
}

class RecordSource : public OutsideSource, http::PageReader {
 public:
  RecordSource(Warehouse& warehouse, RecordRequest request)
      : request_(std::move(request)),
        zone_(request_.options.spelling.zone.empty() ? warehouse.settings().timezone
                                                     : request_.options.spelling.zone),
        finder_(request_.is_on_machine ? nullptr : &warehouse.files()),
        scratch_(warehouse.settings().home / "spill") {
    if (!request_.web) files_ = finder_.Find(request_.location);
  }

  void Start(const Schema& wanted) override {
    DropNeedlessFolders(wanted);
    folders_.emplace(files_, request_.options.spelling);
    ColumnChoice choice{.table = wanted,
                        .asked = request_.types,
                        .names = request_.columns,
                        .supplied = folders_->names()};
    ExpectColumns(choice);
    if (request_.web) {
      notes_ = http::FetchPages(*request_.web, request_.options.records_path, scratch_, *this);
    } else {
      ReadFiles();
    }
    const std::string name = DescribeRecords(request_);
    if (records_ == 0 && !request_.allows_empty) {
      throw Error({name, "it holds no records", "add --force if an empty source is no mistake"});
    }
    try {
      if (set_ && (records_ > 0 || wanted.empty()))
        schema_ = folders_->Plan(set_->Plan(choice, notes_), choice, notes_);
    } catch (const Error& error) {
      throw error.At(name);
    }
    if (records_ == 0 && !wanted.empty()) schema_ = wanted;
    if (schema_.empty()) {
      throw Error(
          {name, "it has no fields to make columns of", "make the table with CREATE TABLE"});
    }
  }

  const Schema& schema() const override { return schema_; }
  std::size_t SplitCount() const override { return records_ > 0 ? 1 : 0; }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t /*index*/) override {
    return folders_->AddTo(set_->Open());
  }
  std::optional<std::int64_t> EstimatedRows() const override { return records_; }
  std::vector<std::string> Notes() const override { return notes_; }

 private:
  // A folder that the user wrote out says nothing new, so it need not have a column.
  void DropNeedlessFolders(const Schema& wanted) {
    const bool is_one_file = files_.size() == 1 && files_[0].path == request_.location;
    for (RecordFile& file : files_) {
      std::erase_if(file.folders, [&](const PartitionFolder& folder) {
        const std::string name = LegalName(folder.key);
        if (request_.ignores_folders || !folder.is_typed) return request_.ignores_folders;
        if (!wanted.empty()) return !FindColumn(wanted, name);
        return is_one_file || std::ranges::count(request_.computed, name) > 0;
      });
    }
  }

  // Tells the splitters which names the user or the table expects.
  void ExpectColumns(ColumnChoice& choice) {
    RecordOptions& options = request_.options;
    for (const auto& names : {choice.names, ColumnNames(choice.table), ColumnNames(choice.asked)})
      std::ranges::transform(names, std::back_inserter(options.known_names), LegalName);
    if (options.HasHeader()) return;
    options.field_names = choice.names.empty() ? ColumnNames(choice.table) : choice.names;
    if (choice.names.empty()) {
      std::erase_if(options.field_names, [&](const std::string& name) {
        return std::ranges::count(choice.supplied, name) > 0;
      });
    }
    if (options.layout == RecordLayout::kLines) ExpectLines(choice);
    choice.names.clear();
    const auto is_binary = [&](const Column& column) {
      return choice.DeclaredType(column.name)->kind == TypeKind::kBinary;
    };
    options.spelling.has_raw_bytes =
        options.layout != RecordLayout::kCsv && (std::ranges::any_of(choice.table, is_binary) ||
                                                 std::ranges::any_of(choice.asked, is_binary));
    if (options.spelling.has_raw_bytes && !IsUtf8Name(options.encoding)) {
      throw UsageError({.cause = "--encoding would change the bytes of the binary columns",
                        .fix = "write the file as UTF-8"});
    }
  }

  void ExpectLines(ColumnChoice& choice) {
    std::vector<std::string>& names = request_.options.field_names;
    if (choice.names.size() > 1)
      throw UsageError({.cause = "a line fills one column", .fix = "give --columns one name"});
    if (names.size() != 1) names = {"line"};
    if (choice.DeclaredType(names[0]) == nullptr)
      choice.asked.push_back({names[0], {TypeKind::kString}});
  }

  InputSurvey Read(RecordInput page, std::optional<RecordFormat> named) override {
    // Taken as CSV, a line of complaint would pass for a header.
    InputSurvey survey = Add(page, named, RecordFormat::kJson);
    // Only a bare object, or an empty reply, has no envelope.
    const bool is_the_end = survey.records == 0 && request_.web->paging.end_status == 200;
    if (has_met_array_ && survey.envelope.empty() && !is_the_end) {
      throw Error({page.name,
                   fmt::format("it is {} where earlier pages were arrays, so may be an error",
                               survey.records > 0 ? "an object" : "empty"),
                   survey.records > 0
                       ? "see what the server says on this page, or try later"
                       : "try again, or add --end-status 200 if this is how the pages end"});
    }
    has_met_array_ = has_met_array_ || !survey.envelope.empty();
    return survey;
  }

  InputSurvey Inspect(RecordInput page, std::optional<RecordFormat> named) override {
    Recognize(page, named, RecordFormat::kJson);
    return NewSet(page.format)->Add(page);
  }

  void ReadFiles() {
    std::vector<std::string> empty_files;
    for (const RecordFile& file : files_) {
      const std::int64_t records =
          Add(finder_.Open(file.path, scratch_), RecordFormatOfFile(file.path), RecordFormat::kCsv)
              .records;
      folders_->CountRecords(records);
      if (records == 0) empty_files.push_back(Printable(file.path));
    }
    if (files_.size() == 1) return;
    notes_.push_back(fmt::format("Read {}.", Counted(std::ssize(files_), "file")));
    if (empty_files.empty()) return;
    notes_.push_back(fmt::format("No records were in {}{}.", empty_files[0],
                                 empty_files.size() > 1
                                     ? " and " + Counted(std::ssize(empty_files) - 1, "other file")
                                     : ""));
  }

  void Recognize(RecordInput& input, std::optional<RecordFormat> named,
                 RecordFormat otherwise) const {
    const RecordOptions& options = request_.options;
    // Servers put this default on JSON that is UTF-8, and any bytes would pass as it.
    if (input.encoding == "iso-8859-1" && !IsDelimited(named.value_or(otherwise)))
      input.encoding.clear();
    if (!options.encoding.empty()) input.encoding = options.encoding;
    if (!options.records_path.empty()) named = named.value_or(RecordFormat::kJson);
    RecognizeInput(input, options.format ? options.format : named, otherwise,
                   options.layout != RecordLayout::kCsv);
  }

  std::unique_ptr<RecordSet> NewSet(RecordFormat format) {
    return IsColumnar(format) ? NewColumnarRecords(zone_, scratch_)
                              : NewTextRecords(request_.options);
  }

  InputSurvey Add(RecordInput input, std::optional<RecordFormat> named, RecordFormat otherwise) {
    const RecordOptions& options = request_.options;
    Recognize(input, named, otherwise);
    const bool is_columnar = IsColumnar(input.format);
    if (!request_.web && input.open()->size_bytes() == 0) return {};
    if (const std::string_view flag = NeedlessOption(options, input.format); !flag.empty()) {
      throw UsageError(
          {input.name,
           fmt::format(
               "{} does not apply to {}", flag,
               options.layout == RecordLayout::kLines ? "lines" : RecordFormatName(input.format)),
           "leave it out, or name another format with --source-format"});
    }
    if (!set_) {
      is_columnar_ = is_columnar;
      set_ = NewSet(input.format);
    }
    if (is_columnar != is_columnar_) {
      throw Error({input.name, "Parquet and ORC cannot be imported together with text",
                   "import each kind by itself"});
    }
    InputSurvey survey = set_->Add(std::move(input));
    records_ += survey.records;
    return survey;
  }

  RecordRequest request_;
  std::string zone_;  // The zone in which Parquet's and ORC's instants become wall-clock times.
  RecordFiles finder_;
  std::vector<RecordFile> files_;
  std::optional<FolderColumns> folders_;
  ScratchFile scratch_;
  std::unique_ptr<RecordSet> set_;
  bool is_columnar_ = false;
  bool has_met_array_ = false;
  std::int64_t records_ = 0;
  Schema schema_;
  std::vector<std::string> notes_;
};

}  // namespace

std::string DescribeRecords(const RecordRequest& request) {
  return request.web ? http::NameOfEndpoint(*request.web) : RecordFileName(request.location);
}

std::string RecordsIdentity(const RecordRequest& request) {
  const std::string source = request.web             ? http::IdentityOfEndpoint(*request.web)
                             : request.is_on_machine ? Path::OnMachine(request.location).ToString()
                                                     : request.location;
  return Join({source, Join(request.options.records_path, "."), Join(request.columns, ",")}, "\n");
}

std::unique_ptr<OutsideSource> OpenRecords(Warehouse& warehouse, const RecordRequest& request) {
  return std::make_unique<RecordSource>(warehouse, request);
}

}  // namespace forage
