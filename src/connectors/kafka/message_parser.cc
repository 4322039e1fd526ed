#include "connectors/kafka/message_parser.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "formats/infer/value_shape.h"

namespace forage::kafka {
namespace {

Error NotText() {
  return Error({.cause = "the message is not UTF-8",
                .fix = "take its bytes with --source-format raw --type value=binary"});
}

Error NotAnObject(std::string_view value) {
  if (value.starts_with('\0')) {
    return Error({.cause = "the message is in a schema registry's format",
                  .fix = "for Avro, name the registry with --schema-registry URL"});
  }
  if (!IsValidUtf8(value)) return NotText();
  return Error({.cause = fmt::format("the message {} is not a JSON object", Quoted(value)),
                .fix = "name another --source-format if the topic has one"});
}

}  // namespace

std::span<TextValue> MessageParser::Parse(std::string_view value) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (value.starts_with(kByteOrderMark)) value.remove_prefix(kByteOrderMark.size());
  if (format_.kind == MessageKind::kJson) return ParseJson(value);
  cells_.assign(1, {TextValue::Kind::kObject});
  if (format_.kind == MessageKind::kDelimited) ParseDelimited(value);
  return cells_;
}

bool MessageParser::IsNullText(std::string_view text) const {
  return std::ranges::find(format_.null_texts, text) != format_.null_texts.end();
}

std::span<TextValue> MessageParser::ParseJson(std::string_view json) {
  if (!json.starts_with('{') && !Trim(json).starts_with('{')) throw NotAnObject(json);
  std::span<TextValue> values;
  try {
    values = json_.Parse(json);
  } catch (const Error& error) {
    throw IsValidUtf8(json) ? Error({.cause = error.text().cause}) : NotText();
  }
  if (values.size() > kRecordFieldsMax) {
    std::size_t fields = 0;
    values[0].ForEachItem([&](const TextValue&) { ++fields; });
    if (fields > kRecordFieldsMax)
      throw Error({.cause = "the message has over " + Counted(kRecordFieldsMax, "field")});
  }
  if (format_.null_texts.empty()) return values;
  for (TextValue& value : values) {
    if (!value.IsContainer() && IsNullText(value.text)) value.kind = TextValue::Kind::kNull;
  }
  return values;
}

void MessageParser::ParseDelimited(std::string_view row) {
  if (!IsValidUtf8(row)) throw NotText();
  if (row.ends_with('\n')) row.remove_suffix(1);
  if (row.ends_with('\r')) row.remove_suffix(1);
  const std::vector<std::string>& names = format_.field_names;
  cells_.resize(names.size() + 1);
  const std::size_t count = splitter_.Split(PaddedCopy(row, padded_), std::span(cells_).subspan(1));
  if (count == names.size()) {
    cells_[0].span = static_cast<std::uint32_t>(cells_.size());
    for (std::size_t i = 0; i < count; ++i) cells_[i + 1].key = names[i];
    return;
  }
  throw Error(
      {.cause = fmt::format("the message {} has {}, and not {}", Quoted(row),
                            Counted(static_cast<std::int64_t>(count), "field"), names.size()),
       .fix = "name its fields with --columns, or another --delimiter"});
}

}  // namespace forage::kafka
