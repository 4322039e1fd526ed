#include "connectors/kafka/kafka_connector.h"

#include <algorithm>

#include "base/secret_mask.h"
#include "base/text.h"
#include "connectors/kafka/configuration.h"
#include "connectors/kafka/envelope.h"
#include "connectors/kafka/topic_input.h"
#include "connectors/records/record_options.h"
#include "formats/infer/time_text.h"
#include "types/time_zone.h"

namespace forage::kafka {
namespace {

const OptionGroup& TopicOptions() {
  static const OptionGroup kGroup = {
      "FROM KAFKA",
      {OptionSpec::Text("start", "WHERE",
                        "In a table with no offsets yet: earliest (the default), latest or a time"),
       OptionSpec::Text("metadata", "A,B",
                        "Add columns for key, partition, offset, timestamp, topic or headers"),
       OptionSpec::Text("schema-registry", "URL",
                        "The messages are Avro, and this has their schemas"),
       OptionSpec::Text("group", "NAME",
                        "The consumer group that shows the lag (forage.DATABASE.TABLE)"),
       OptionSpec::Text("property", "NAME=VALUE",
                        "Of the client, such as security.protocol=SSL; repeats")
           .Repeats()
           .Secret(Secrecy::kAfterName, IsSecretClientProperty),
       OptionSpec::File("properties-file", "Read such properties from a file"),
       OptionSpec::Integer("broker-timeout", "SECONDS", 1, 604800,
                           "Give up on brokers this long silent (60)")}};
  return kGroup;
}

void RefuseNeedlessOptions(const Options& options, MessageKind kind) {
  const std::string fix = "leave it out, or add --source-format csv";
  if (kind == MessageKind::kDelimited) return;
  const char* messages = kind == MessageKind::kJson   ? "JSON messages"
                         : kind == MessageKind::kAvro ? "Avro messages"
                                                      : "raw messages";
  options.Refuse({"delimiter", "no-quotes", "no-header"}, messages, fix);
  if (kind != MessageKind::kJson)
    options.Refuse({"null", "date-order", "decimal-mark"}, messages, fix);
}

MessageFormat MessageFormatFor(const std::string& name, const RecordOptions& options) {
  if (options.format == RecordFormat::kAvro) return {.kind = MessageKind::kAvro};
  if (options.layout != RecordLayout::kCsv || (options.format && IsColumnar(*options.format))) {
    throw UsageError({.cause = "messages cannot be read as " + name,
                      .fix = "give --source-format json, csv, tsv, avro or raw"});
  }
  MessageFormat format{.null_texts = options.null_texts,
                       .has_quotes = options.has_quotes.value_or(true)};
  if (EqualsIgnoreCase(name, kRawFormat)) {
    format.kind = MessageKind::kRaw;
  } else if (options.format ? IsDelimited(*options.format) : options.delimiter.has_value()) {
    format.kind = MessageKind::kDelimited;
    format.delimiter =
        options.delimiter.value_or(options.format == RecordFormat::kTsv ? "\t" : ",");
  }
  return format;
}

TopicStart TopicStartFor(const std::string& text, const std::string& zone) {
  if (EqualsIgnoreCase(text, "earliest")) return {};
  if (EqualsIgnoreCase(text, "latest")) return {TopicStart::Kind::kLatest};
  const std::optional<TimeText> written = ScanTime(Trim(text));
  const std::optional<Timestamp> time =
      written ? written->WallClock(DateOrder::kUnknown) : std::nullopt;
  if (!time) {
    throw UsageError({"--start " + Quoted(text), "this is not earliest, latest or a time",
                      "write a time like '2024-03-15 08:30:00' or 2024-03-15T08:30:00+08:00"});
  }
  const std::int64_t seconds =
      written->offset_seconds ? time->seconds - *written->offset_seconds
                              : TimeZone::Find(zone.empty() ? "UTC" : zone)->ToUtc(*time).seconds;
  return {TopicStart::Kind::kTime, seconds * 1000 + time->nanos / 1'000'000};
}

std::vector<std::string> MetadataColumnsFor(const std::string& list) {
  std::vector<std::string> names;
  for (const std::string& part : ColumnList(ToLower(list))) {
    const std::string name = part.starts_with("kafka_") ? part : "kafka_" + part;
    if (std::ranges::none_of(MetadataColumns(),
                             [&](const auto& each) { return each.column.name == name; })) {
      throw UsageError({"--metadata", "a message has no " + Quoted(part),
                        "choose from key, partition, offset, timestamp, topic and headers"});
    }
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

Address AddressOf(const Endpoint& endpoint) {
  const Options& options = endpoint.options;
  Address address = ParseAddress(endpoint.address);
  if (const auto seconds = options.Integer("broker-timeout"))
    address.timeout = std::chrono::seconds(*seconds);
  if (options.Has("properties-file")) address.ReadProperties(options.Text("properties-file"));
  for (const std::string& text : options.Texts("property")) address.SetProperty(text, "--property");
  return address;
}

// One file of properties may serve topics of any format.
std::optional<RegistryAddress> RegistryFor(const Options& options, MessageKind kind,
                                           Address& brokers) {
  std::optional<RegistryAddress> registry =
      RegistryAddress::TakeFrom(brokers, options.Text("schema-registry"));
  if (kind != MessageKind::kAvro) {
    options.Refuse({"schema-registry"}, "messages that are not Avro");
    return std::nullopt;
  }
  if (registry) return registry;
  throw UsageError(
      {.cause = "Avro messages need their schema registry", .fix = "add --schema-registry URL"});
}

std::unique_ptr<Input> OpenTopic(const Endpoint& endpoint) {
  const Options& options = endpoint.options;
  RecordOptions fields = FieldOptionsOf(options);
  if (options.Has("schema-registry") && !options.Has("source-format"))
    fields.format = RecordFormat::kAvro;
  TopicRequest request;
  request.address = AddressOf(endpoint);
  request.format = MessageFormatFor(options.Text("source-format"), fields);
  request.registry = RegistryFor(options, request.format.kind, request.address);
  Configure(request.address);
  RefuseNeedlessOptions(options, request.format.kind);
  request.spelling = fields.spelling;
  request.types = AskedTypes(options);
  request.columns = options.Names("columns");
  request.metadata_columns = MetadataColumnsFor(options.Text("metadata"));
  request.group = options.Text("group");
  if (options.Has("start"))
    request.start = TopicStartFor(options.Text("start"), fields.spelling.zone);
  if (request.format.kind == MessageKind::kRaw && request.columns.size() > 1)
    throw UsageError({.cause = "a raw message fills one column", .fix = "give --columns one name"});
  return NewInput(std::move(request));
}

}  // namespace

const Connector& KafkaConnector() {
  static const Connector kConnector = {
      "Kafka",
      {"kafka"},
      "",
      {"kafka://HOST:PORT/TOPIC",
       {&ColumnsOption(), &FieldOptions(), &TopicOptions(), &FollowOptions()},
       OpenTopic},
      {}};
  return kConnector;
}

}  // namespace forage::kafka
