#include "connectors/records/record_read.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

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

}  // namespace

InputFacts RecordRequest::Facts(std::string name, std::string noun,
                                const std::string& source) const {
  InputFacts facts;
  facts.name = std::move(name);
  facts.noun = std::move(noun);
  facts.identity_prefix = {source, Join(options.records_path, "."), Join(columns, ",")};
  facts.columns = columns;
  facts.infers_types = true;
  facts.reject_columns = RejectedRecords::Columns();
  facts.reject_noun = "rejected record";
  return facts;
}

RecordRead::RecordRead(const Settings& settings, std::string name, RecordRequest request,
                       const ReadPlan& plan)
    : request_(std::move(request)),
      scratch_(settings.home / "spill"),
      name_(std::move(name)),
      allows_empty_(plan.force),
      keeps_rejects_(plan.keeps_rejects),
      zone_(request_.options.spelling.zone.empty() ? settings.timezone
                                                   : request_.options.spelling.zone) {
  request_.options.sets_faults_aside = plan.keeps_rejects || plan.counts_unfit_values;
}

void RecordRead::Start(const Schema& wanted) {
  const std::vector<std::string> supplied = SuppliedColumns(wanted);
  ColumnChoice choice{wanted, request_.types, request_.columns, supplied, keeps_rejects_};
  ExpectColumns(choice);
  ReadDocuments();

  if (records_ == 0 && MayHaveNothingNew()) return;
  if (records_ == 0 && !allows_empty_)
    throw Error({name_, "it holds no records", "add --force if an empty source is no mistake"});
  try {
    if (set_ && (records_ > 0 || wanted.empty()))
      schema_ = WithSuppliedColumns(set_->Plan(choice, notes_), choice);
  } catch (const Error& error) {
    error.ThrowAt(name_);
  }
  if (records_ == 0 && !wanted.empty()) schema_ = wanted;
  if (schema_.empty())
    throw Error({name_, "it has no fields to make columns of", "make the table with CREATE TABLE"});
}

std::unique_ptr<RecordReader> RecordRead::OpenRecords() {
  if (!request_.options.sets_faults_aside) return set_->Open({});
  return set_->Open([this](const RejectedRecord& record) { rejected_.Add(record); });
}

std::optional<Checkpoint> RecordRead::Finish() {
  rejected_.Flush();
  return std::nullopt;
}

// Tells the splitters which names the user or the table expects.
void RecordRead::ExpectColumns(ColumnChoice& choice) {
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

void RecordRead::ExpectLines(ColumnChoice& choice) {
  std::vector<std::string>& names = request_.options.field_names;
  if (choice.names.size() > 1)
    throw UsageError({.cause = "a line fills one column", .fix = "give --columns one name"});
  if (names.size() != 1) names = {"line"};
  if (choice.DeclaredType(names[0]) == nullptr)
    choice.asked.push_back({names[0], {TypeKind::kString}});
}

void RecordRead::Recognize(RecordInput& document, std::optional<RecordFormat> named,
                           RecordFormat otherwise) const {
  const RecordOptions& options = request_.options;
  // Servers put this default on JSON that is UTF-8, and any bytes would pass as it.
  if (document.encoding == "iso-8859-1" && !IsDelimited(named.value_or(otherwise)))
    document.encoding.clear();
  if (!options.encoding.empty()) document.encoding = options.encoding;
  if (!options.records_path.empty()) named = named.value_or(RecordFormat::kJson);
  RecognizeInput(document, options.format ? options.format : named, otherwise,
                 options.layout != RecordLayout::kCsv);
}

std::unique_ptr<RecordSet> RecordRead::NewSet(RecordFormat format) {
  return IsColumnar(format) ? NewColumnarRecords(zone_, scratch_)
                            : NewTextRecords(request_.options);
}

InputSurvey RecordRead::Survey(const RecordInput& document) {
  return NewSet(document.format)->Add(document);
}

InputSurvey RecordRead::Add(RecordInput document) {
  const RecordOptions& options = request_.options;
  const bool is_columnar = IsColumnar(document.format);
  if (const std::string_view flag = NeedlessOption(options, document.format); !flag.empty()) {
    throw UsageError(
        {document.name,
         fmt::format(
             "{} does not apply to {}", flag,
             options.layout == RecordLayout::kLines ? "lines" : RecordFormatName(document.format)),
         "leave it out, or name another format with --source-format"});
  }
  if (!set_) {
    is_columnar_ = is_columnar;
    set_ = NewSet(document.format);
  }
  if (is_columnar != is_columnar_) {
    throw Error({document.name, "Parquet, ORC and Avro cannot be imported together with text",
                 "import each kind by itself"});
  }
  InputSurvey survey = set_->Add(std::move(document));
  records_ += survey.records;
  return survey;
}

}  // namespace forage
