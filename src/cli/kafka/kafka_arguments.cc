#include "cli/kafka/kafka_arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "connectors/kafka/configuration.h"
#include "formats/infer/time_text.h"
#include "transfer/kafka/envelope.h"
#include "types/time_zone.h"

namespace forage {
namespace {

// Beside Kafka's own.
const std::set<std::string> kOptionsForAnyTopic = {
    "source", "table",  "--partition-by", "--format",        "--mode", "--force",  "--quiet",
    "--json", "--once", "--columns",      "--source-format", "--type", "--to-zone"};
const std::set<std::string> kOptionsForFields = {"--null", "--date-order", "--decimal-mark"};
const std::set<std::string> kOptionsForDelimited = {"--delimiter", "--no-quotes", "--no-header"};

void RefuseOtherOptions(const CLI::App& command, kafka::MessageKind kind) {
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    if (option->count() == 0 || option->get_group() == kKafkaGroup ||
        kOptionsForAnyTopic.contains(name)) {
      continue;
    }
    if (!kOptionsForFields.contains(name) && !kOptionsForDelimited.contains(name))
      throw UsageError({.cause = name + " does not apply to Kafka", .fix = "leave it out"});
    if (kind == kafka::MessageKind::kDelimited ||
        (kind == kafka::MessageKind::kJson && kOptionsForFields.contains(name))) {
      continue;
    }
    throw UsageError({.cause = fmt::format("{} does not apply to {} messages", name,
                                           kind == kafka::MessageKind::kJson ? "JSON" : "raw"),
                      .fix = "leave it out, or add --source-format csv"});
  }
}

kafka::MessageFormat MessageFormatFor(const std::string& name, const RecordOptions& options) {
  kafka::MessageFormat format{.null_texts = options.null_texts,
                              .has_quotes = options.has_quotes.value_or(true)};
  if (EqualsIgnoreCase(name, kRawFormat)) {
    format.kind = kafka::MessageKind::kRaw;
  } else if (options.format ? IsDelimited(*options.format) : options.delimiter.has_value()) {
    format.kind = kafka::MessageKind::kDelimited;
    format.delimiter =
        options.delimiter.value_or(options.format == RecordFormat::kTsv ? "\t" : ",");
  } else if (options.format && IsColumnar(*options.format)) {
    throw UsageError({.cause = "messages cannot be read as " + name,
                      .fix = "give --source-format json, csv, tsv or raw"});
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

TableName RejectsTableFor(const std::string& text, const TableName& target) {
  TableName name = TableArgument(text);
  if (text.find('.') == std::string::npos) name.database = target.database;
  if (name == target)
    throw UsageError({.cause = "--rejects names the table itself", .fix = "name another"});
  return name;
}

kafka::Address KafkaAddressFor(const std::string& url, const KafkaArguments& arguments) {
  kafka::Address address = kafka::ParseAddress(url);
  address.timeout = std::chrono::seconds(arguments.broker_timeout_seconds);
  if (!arguments.properties_file.empty()) address.ReadProperties(arguments.properties_file);
  for (const std::string& text : arguments.properties) address.SetProperty(text, "--property");
  kafka::Configure(address);
  return address;
}

}  // namespace

void AddKafkaOptions(CLI::App& command, KafkaArguments& arguments) {
  CLI::Option* follow = command.add_flag("--follow", arguments.follows,
                                         "Go on taking new messages until a signal comes");
  for (CLI::Option* option : {
           follow,
           AddText(command, "--start", arguments.start, "WHERE",
                   "In a table with no offsets yet: earliest (the default), latest or a time"),
           AddText(command, "--metadata", arguments.metadata, "A,B",
                   "Add columns for key, partition, offset, timestamp, topic or headers"),
           AddText(command, "--rejects", arguments.rejects, "TABLE",
                   "Keep here the messages that cannot become rows, and go on"),
           AddText(command, "--group", arguments.group, "NAME",
                   "The consumer group that shows the lag (forage.DATABASE.TABLE)"),
           command
               .add_option("--property", arguments.properties,
                           "Of the client, such as security.protocol=SSL; repeats")
               ->allow_extra_args(false)
               ->type_name("NAME=VALUE"),
           AddText(command, "--properties-file", arguments.properties_file, "FILE",
                   "Read such properties from a file"),
           command
               .add_option("--broker-timeout", arguments.broker_timeout_seconds,
                           "Give up on brokers this long silent (60)")
               ->check(CLI::Range(1, 604800).description(""))
               ->type_name("SECONDS"),
           AddText(command, "--commit-every", arguments.commit_every, "SPAN",
                   "Commit at least this often (10s)")
               ->needs(follow),
           command
               .add_option("--commit-rows", arguments.commit_rows,
                           "Or as soon as this many messages wait (1000000)")
               ->check(CLI::PositiveNumber.description(""))
               ->type_name("N")
               ->needs(follow),
           command.add_flag("--no-compact", arguments.keeps_small_files, "Merge no small files")
               ->needs(follow),
       }) {
    option->group(kKafkaGroup);
  }
}

FollowOptions FollowOptionsFor(const KafkaArguments& arguments) {
  FollowOptions options{.messages = arguments.commit_rows,
                        .compacts = !arguments.keeps_small_files};
  const std::string& text = arguments.commit_every;
  if (text.empty()) return options;
  static const std::map<std::string, std::int64_t> kUnitMillis = {
      {"ms", 1}, {"", 1000}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}};
  constexpr std::int64_t kCountMax = 1'000'000;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::int64_t count = ParseInteger(text.substr(0, digits)).value_or(0);
  const auto unit = kUnitMillis.find(ToLower(Trim(text.substr(digits))));
  if (count < 1 || count > kCountMax || unit == kUnitMillis.end()) {
    throw UsageError({"--commit-every " + Quoted(text), "this is no span of time",
                      "write it like 500ms, 30s, 5m or 1h"});
  }
  options.interval = std::chrono::milliseconds(count * unit->second);
  return options;
}

KafkaRequest KafkaRequestFor(const CLI::App& command, const std::string& url,
                             const KafkaArguments& arguments, const RecordArguments& records,
                             const std::string& columns, ImportRequest import) {
  const RecordOptions options = RecordOptionsFor(records);
  KafkaRequest request{.address = KafkaAddressFor(url, arguments),
                       .import = std::move(import),
                       .format = MessageFormatFor(records.format, options),
                       .spelling = options.spelling,
                       .types = AskedTypes(records),
                       .columns = ColumnList(columns),
                       .metadata_columns = MetadataColumnsFor(arguments.metadata),
                       .group = arguments.group};
  RefuseOtherOptions(command, request.format.kind);
  const TableName& target = request.import.target;
  if (request.group.empty()) request.group = "forage." + target.ToString();
  if (!arguments.start.empty()) request.start = TopicStartFor(arguments.start, records.zone);
  if (!arguments.rejects.empty()) request.rejects = RejectsTableFor(arguments.rejects, target);
  if (request.format.kind == kafka::MessageKind::kRaw && request.columns.size() > 1)
    throw UsageError({.cause = "a raw message fills one column", .fix = "give --columns one name"});
  if (arguments.follows &&
      (request.import.mode != ImportMode::kAppend || !request.import.once.empty())) {
    throw UsageError({.cause = "--follow only appends, and does not go with --once",
                      .fix = "do that in a run without --follow first"});
  }
  FollowOptionsFor(arguments);
  return request;
}

}  // namespace forage
