#include "connectors/kafka/envelope.h"

#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "formats/infer/column_choice.h"
#include "formats/infer/symbols.h"

namespace forage::kafka {
namespace {

void AppendPart(Message::Bytes bytes, const std::string& name, ColumnBuilder& builder) {
  if (!bytes) return builder.AppendNull();
  if (builder.type().IsText() && !IsValidUtf8(*bytes)) {
    throw Error(
        {"column " + name, Quoted(*bytes) + " is not UTF-8",
         fmt::format("make the column BINARY, in a new table with --type {}=binary", name)});
  }
  builder.AppendBytes(*bytes);
}

void AppendHeaders(const Message& message, ColumnBuilder& list) {
  ColumnBuilder& entry = list.children()[0];
  for (const auto& [key, value] : message.Headers()) {
    entry.children()[0].AppendBytes(IsValidUtf8(key) ? std::string(key) : Printable(key));
    AppendPart(value, "", entry.children()[1]);
    entry.EndValue();
  }
  list.EndValue();
}

}  // namespace

const std::vector<EnvelopeColumn>& MetadataColumns() {
  using enum MessagePart;
  static const std::vector<EnvelopeColumn> kColumns = {
      {kTopic, {"kafka_topic", {TypeKind::kString}}},
      {kPartition, {"kafka_partition", {TypeKind::kInt}}},
      {kOffset, {"kafka_offset", {TypeKind::kBigInt}}},
      {kTimestamp, {"kafka_timestamp", {TypeKind::kTimestamp}}},
      {kKey, {"kafka_key", {TypeKind::kString}}},
      {kHeaders, {"kafka_headers", ParseHiveType("array<struct<key:string,value:binary>>")}}};
  return kColumns;
}

std::string_view AvoidingMetadataNames(std::string_view field) {
  // This runs for every field of every message. A mark such as @ may come first.
  constexpr std::size_t kShortest = std::string_view("kafka_key").size();
  if (field.size() < kShortest) return field;
  const char first = IsLetterSymbol(field[0]) ? field[0] : field[1];
  if (IsLetterSymbol(first) && (first | 0x20) != 'k') return field;
  static const std::map<std::string, std::string> kOtherNames = [] {
    std::map<std::string, std::string> names;
    for (const EnvelopeColumn& each : MetadataColumns())
      names[each.column.name] = "value_" + each.column.name;
    return names;
  }();
  const auto other = kOtherNames.find(LegalName(field));
  return other == kOtherNames.end() ? field : other->second;
}

EnvelopeBuilder::EnvelopeBuilder(const std::vector<EnvelopeColumn>& columns, std::string topic,
                                 const std::string& zone, bool keeps_any)
    : columns_(columns),
      topic_(std::move(topic)),
      keeps_any_(keeps_any),
      clock_(zone.empty() ? "UTC" : zone) {
  for (const EnvelopeColumn& each : columns) builders_.emplace_back(each.column.type);
}

void EnvelopeBuilder::Add(const Message& message) {
  for (std::size_t i = 0; i < builders_.size(); ++i) {
    ColumnBuilder& builder = builders_[i];
    switch (columns_[i].part) {
      case MessagePart::kTopic:
        builder.AppendBytes(topic_);
        break;
      case MessagePart::kPartition:
        builder.Append(message.partition());
        break;
      case MessagePart::kOffset:
        builder.Append(message.offset());
        break;
      case MessagePart::kTimestamp:
        AddTimestamp(message.EpochMillis(), builder);
        break;
      case MessagePart::kKey:
        AppendPart(message.key(), columns_[i].column.name, builder);
        break;
      case MessagePart::kHeaders:
        AppendHeaders(message, builder);
        break;
      case MessagePart::kValue:
        AppendPart(message.value(), columns_[i].column.name, builder);
        break;
    }
  }
}

void EnvelopeBuilder::AddTimestamp(std::int64_t epoch_millis, ColumnBuilder& builder) {
  constexpr std::int64_t kEndMillis = DaysFromCivil({9999, 12, 31}) * kSecondsPerDay * 1000;
  if (epoch_millis >= kEndMillis && !keeps_any_) {
    throw Error({.place = "column kafka_timestamp",
                 .cause = fmt::format("{} ms after 1970 is past the year 9999", epoch_millis)});
  }
  if (epoch_millis < 0 || epoch_millis >= kEndMillis) return builder.AppendNull();
  builder.Append(clock_.At(Timestamp::FromNanos(Int128{epoch_millis} * 1'000'000)).ToNanos());
}

void EnvelopeBuilder::Finish(arrow::ArrayDataVector& arrays) {
  for (ColumnBuilder& builder : builders_) arrays.push_back(builder.Finish());
}

}  // namespace forage::kafka
