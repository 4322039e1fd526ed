#include "engine/scripts/script_text.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.h"
#include "formats/format_table.h"
#include "formats/read/charsets.h"
#include "formats/read/line_blocks.h"
#include "formats/read/line_ends.h"
#include "formats/text/text_encoder.h"
#include "formats/text/text_layout.h"
#include "types/value_text.h"

namespace forage::engine {
namespace {

constexpr std::string_view kScriptEscapeSetting = "hive.transform.escape.input";
constexpr std::string_view kDelimitedJsonSerde = "org.apache.hadoop.hive.serde2.DelimitedJSONSerDe";

// `role` is "Writer" or "Reader".
void CheckRecordClass(const hiveql::ScriptRowFormat& format, const Properties& settings,
                      const std::string& role) {
  const std::string usual = "org.apache.hadoop.hive.ql.exec.TextRecord" + role;
  const std::string name = format.record_class.value_or(
      FindProperty(settings, "hive.script.record" + ToLower(role)).value_or(usual));
  if (name == usual) return;
  throw Error({.cause = fmt::format("the record {} {} is not supported", ToLower(role), name),
               .fix = "let the script read and print lines of text"});
}

// Hive's defaults differ by what was written: tabs with no ROW FORMAT or with a SerDe, and
// Ctrl-A with ROW FORMAT DELIMITED.
FileLayout ScriptLayout(const hiveql::ScriptRowFormat& format, const std::string& serde,
                        const Schema& columns, bool escapes) {
  const FormatSpec* spec = serde.empty() ? &SpecOf(FileFormat::kText) : FindFormatOfSerde(serde);
  if (spec == nullptr || spec->is_lazy_binary || spec->new_decoder == nullptr) {
    throw Error({.cause = fmt::format("the SerDe {} is not supported for a script", serde),
                 .fix = "use ROW FORMAT DELIMITED, or a SerDe that keeps one row on each line"});
  }
  FileLayout layout = {StorageFormat::Of(spec->format), format.properties, columns};
  if (format.is_given ? !format.serde.empty() : !escapes)
    layout.properties.try_emplace("field.delim", "\t");
  for (std::size_t i = 0; i < columns.size(); ++i)
    layout.columns[i].name = fmt::format("_col{}", i);
  if (!CharsetOf(layout.properties).empty()) {
    throw Error({.cause = "serialization.encoding is not supported for a script",
                 .fix = "let the script read and print UTF-8"});
  }
  if (escapes &&
      (spec->format != FileFormat::kText || layout.properties.contains("escape.delim"))) {
    throw Error(
        {.cause = fmt::format("{} is not supported with this ROW FORMAT", kScriptEscapeSetting),
         .fix = "use only one of the two"});
  }
  return layout;
}

// Hive separates the fields with Ctrl-A, and only here turns that into a tab.
void EscapeScriptLine(std::string_view line, ByteBuffer& out) {
  constexpr std::string_view kSpecial = "\\\n\r\t";
  constexpr std::string_view kLetters = "\\nrt";
  char* end = out.Room(2 * line.size() + 1);
  for (const char byte : line) {
    if (byte == '\\' || byte == '\n' || byte == '\r' || byte == '\t') {
      *end++ = '\\';
      *end++ = kLetters[kSpecial.find(byte)];
    } else {
      *end++ = byte == '\1' ? '\t' : byte;
    }
  }
  *end++ = '\n';
  out.Keep(end);
}

// Undoes that, but for \\, \n and \r, which the decoder undoes once it has found the fields.
// A backslash that starts no escape is kept.
void UnescapeScriptLines(std::string_view lines, ByteBuffer& out) {
  char* end = out.Room(2 * lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i] != '\\') {
      *end++ = lines[i] == '\t' ? '\1' : lines[i];
    } else if (lines[i + 1] == 't') {
      *end++ = '\t';
      ++i;
    } else {
      const char next = lines[i + 1];
      *end++ = '\\';
      *end++ = next == '\\' || next == 'n' || next == 'r' ? lines[++i] : '\\';
    }
  }
  out.Keep(end);
}

Schema ChosenScriptColumns(const Schema& schema, const std::vector<std::size_t>& columns) {
  Schema chosen;
  chosen.reserve(columns.size());
  for (const std::size_t column : columns) chosen.push_back(schema[column]);
  return chosen;
}

}  // namespace

ScriptEncoder::ScriptEncoder(const hiveql::QueryStage& stage, const Properties& settings)
    : schema_(stage.input), escapes_(IsTrueProperty(settings, kScriptEscapeSetting)) {
  const hiveql::ScriptRowFormat& format = stage.script->input;
  CheckRecordClass(format, settings, "Writer");
  const bool writes_json = !format.is_given || format.serde == kDelimitedJsonSerde;
  FileLayout layout = ScriptLayout(format, writes_json ? "" : format.serde, schema_, escapes_);
  for (std::size_t i = 0; writes_json && i < schema_.size(); ++i) {
    if (!schema_[i].type.IsNested() && schema_[i].type.kind != TypeKind::kBinary) continue;
    json_columns_.push_back(i);
    layout.columns[i].type = {TypeKind::kString};
  }
  const FileFormat kind = layout.format.Kind();
  encoder_ = kind == FileFormat::kText ? NewUncheckedTextEncoder(layout.columns, layout.properties)
                                       : NewRowEncoder(kind, layout.columns, layout.properties, {});
}

std::string_view ScriptEncoder::Encode(const arrow::RecordBatch& batch) {
  const std::int64_t rows = batch.num_rows();
  std::vector<ColumnView> views = ViewColumns(schema_, batch);
  const Schema text_schema(json_columns_.size(), {"json", {TypeKind::kString}});
  BatchBuilder builder(text_schema);
  for (std::size_t i = 0; i < json_columns_.size(); ++i) {
    const ColumnView& values = views[json_columns_[i]];
    ColumnBuilder& text = builder.columns()[i];
    for (std::int64_t row = 0; row < rows; ++row) {
      if (values.IsNull(row)) {
        text.AppendNull();
      } else {
        AppendHiveText(values, row, text.bytes());
        text.EndValue();
      }
    }
  }
  const Batch texts = builder.Finish(rows);
  const std::vector<ColumnView> text_views = ViewColumns(text_schema, *texts);
  for (std::size_t i = 0; i < json_columns_.size(); ++i) views[json_columns_[i]] = text_views[i];

  lines_.Truncate(0);
  ends_.clear();
  encoder_->EncodeRows(views, 0, rows, lines_, ends_);
  const std::string_view lines = lines_.view();
  if (!escapes_) {
    has_split_row_ = has_split_row_ || std::ranges::count(lines, '\n') > rows ||
                     lines.find('\r') != std::string_view::npos;
    return lines;
  }
  escaped_.Truncate(0);
  std::size_t begin = 0;
  for (const std::size_t end : ends_) {
    EscapeScriptLine(lines.substr(begin, end - 1 - begin), escaped_);
    begin = end;
  }
  return escaped_.view();
}

ScriptDecoder::ScriptDecoder(const hiveql::QueryStage& stage, const Properties& settings,
                             const std::vector<std::size_t>& columns,
                             std::atomic<bool>* met_invalid_text)
    : escapes_(IsTrueProperty(settings, kScriptEscapeSetting)),
      builder_(ChosenScriptColumns(stage.output, columns)) {
  const hiveql::ScriptRowFormat& format = stage.script->output;
  CheckRecordClass(format, settings, "Reader");
  FileLayout layout = ScriptLayout(
      format,
      format.is_given ? format.serde : FindProperty(settings, "hive.script.serde").value_or(""),
      stage.output, escapes_);
  Properties& properties = layout.properties;
  if (!format.is_given && stage.script->columns.empty())
    properties["serialization.last.column.takes.rest"] = "true";
  if (escapes_) {
    std::string& null_text =
        properties.try_emplace("serialization.null.format", "\\N").first->second;
    null_text = ReplaceAll(null_text, "\\", "\\\\");
    TurnOnEscaping(properties);
  }
  const FormatSpec& spec = SpecOf(layout.format.Kind());
  if (spec.check_properties != nullptr) spec.check_properties(properties);
  const auto is_string = [](const Column& column) { return column.type.kind == TypeKind::kString; };
  if (spec.has_only_strings && !std::ranges::all_of(layout.columns, is_string))
    throw Error({.cause = "this SerDe gives only strings", .fix = "remove the types after AS"});
  for (const std::size_t column : columns)
    read_.columns.push_back({column, layout.columns[column]});
  read_.layout = std::make_shared<const FileLayout>(std::move(layout));
  read_.met_invalid_text = met_invalid_text;
  decoder_ = spec.new_decoder(read_, columns);
}

void ScriptDecoder::Append(std::string_view bytes) {
  const std::size_t kept = pending_.size();
  pending_.Append(bytes);
  UnifyLineEnds(pending_, kept, follows_carriage_return_);
  const std::size_t last = pending_.view().substr(kept).rfind('\n');
  if (last == std::string_view::npos) {
    if (pending_.size() <= kLineMaxBytes) return;
    throw Error({.cause = fmt::format("it printed a line of over {} MB", kLineMaxBytes >> 20),
                 .fix = "end each row with a line break"});
  }
  const std::string_view whole = pending_.view().substr(0, kept + last + 1);
  block_.Truncate(0);
  if (escapes_) {
    UnescapeScriptLines(whole, block_);
  } else {
    block_.Append(whole);
  }
  block_.Room(kBlockPaddingBytes);
  lines_ = block_.view();
  const std::size_t rest = pending_.size() - whole.size();
  std::memmove(pending_.data(), pending_.data() + whole.size(), rest);
  pending_.Truncate(rest);
}

void ScriptDecoder::Finish() {
  if (pending_.size() > 0) Append("\n");
}

Batch ScriptDecoder::Next() {
  constexpr std::int64_t kBatchValues = 1 << 16;
  const std::int64_t rows_max = kBatchValues / (std::ssize(read_.columns) + 7) + 1;
  DecodedCounts counts;
  while (counts.rows == 0) {
    if (lines_.empty()) return nullptr;
    decoder_->Decode(lines_, rows_max, builder_.columns(), counts);
  }
  return builder_.Finish(counts.rows);
}

}  // namespace forage::engine
