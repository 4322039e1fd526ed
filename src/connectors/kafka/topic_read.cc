#include "connectors/kafka/topic_read.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "connectors/kafka/message_pass.h"
#include "connectors/kafka/row_reader.h"
#include "connectors/kafka/survey.h"

namespace forage::kafka {
namespace {

constexpr std::int64_t kSampleMessages = 20'000;

// As the options that ask for it.
std::string ReadingOf(const TopicRequest& request) {
  const MessageFormat& format = request.format;
  const Spelling& spelling = request.spelling;
  std::string text = format.kind == MessageKind::kJson   ? "--source-format json"
                     : format.kind == MessageKind::kAvro ? "--source-format avro"
                     : format.kind == MessageKind::kRaw
                         ? "--source-format raw"
                         : "--delimiter " + Quoted(fmt::format("{}", format.delimiter));
  if (!format.has_quotes) text += " --no-quotes";
  if (!spelling.zone.empty()) text += " --to-zone " + spelling.zone;
  if (spelling.date_order != DateOrder::kUnknown)
    text += spelling.date_order == DateOrder::kDayFirst ? " --date-order dmy" : " --date-order mdy";
  if (spelling.decimal_mark != 0) text += fmt::format(" --decimal-mark {}", spelling.decimal_mark);
  for (const std::string& null : std::set(format.null_texts.begin(), format.null_texts.end()))
    text += " --null " + Quoted(null);
  return text;
}

class TopicRead : public Read {
 public:
  TopicRead(Client& client, SchemaRegistry* registry, const TopicRequest& request,
            const ReadPlan& plan)
      : client_(client),
        registry_(registry),
        request_(request),
        target_(plan.target),
        all_(OffsetsIn(plan.checkpoint)) {
    const auto found = all_.find(request.address.topic);
    const TopicOffsets* stored = found == all_.end() ? nullptr : &found->second;
    CheckMayGoOn(stored, plan.force);

    const TopicFacts topic = client.Describe();
    const OffsetRange unread = UnreadRange(client, topic, stored, request, target_.name);
    range_ = plan.rows_max ? unread.Head(*plan.rows_max) : unread;
    lag_ = unread.Size() - range_.Size();
    reached_ = {topic.identity, range_.to, ReadingOf(request)};
    if (request.format.kind == MessageKind::kDelimited) {
      reached_.field_names =
          request.columns.empty() && stored != nullptr ? stored->field_names : request.columns;
    }
    has_moved_ = stored == nullptr || *stored != reached_ || range_.Size() > 0;
  }

  const TopicOffsets& reached() const { return reached_; }

  // Most commits read their messages once. One that a message surprises reads them three times,
  // however many surprises there are.
  void Start(const Schema& wanted) override {
    columns_.emplace(request_, target_, wanted, reached_.field_names);
    if (!has_moved_) return;
    if (registry_ != nullptr) return StartAvro();
    if (request_.format.kind == MessageKind::kRaw) return BeginPass(columns_->Plan({}), true);
    if (columns_->has_target_columns()) return BeginPass(columns_->Plan({}), false);
    if (range_.Size() > kSampleMessages) {
      if (auto plan = PlanFromSample(Survey(range_.Head(kSampleMessages))))
        return BeginPass(*std::move(plan), false);
    }
    RestartUnsampled();
  }

  bool IsSampled() const override { return pass_ && !pass_->is_surveyed; }

  void RestartUnsampled() override {
    pass_.reset();
    BeginPass(
        registry_ != nullptr ? PlanForIds(SchemaIdsIn(range_)) : columns_->Plan(Survey(range_)),
        true);
  }

  const Schema& schema() const override { return schema_; }

  SourceDefinition Describe() const override {
    SourceDefinition definition{.columns = schema_};
    if (pass_) definition.grown_columns = pass_->plan.grown;
    return definition;
  }

  void SendRejectsTo(BatchWriter& rejects) override {
    if (pass_) pass_->rejects.emplace(request_, rejects);
  }

  // Each split takes whichever messages come next.
  std::size_t SplitCount() const override { return pass_ ? ThreadsFor(range_) : 0; }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t /*index*/) override {
    return NewRowReader(*pass_);
  }
  bool NamesRows() const override { return true; }
  void Abort() override {
    if (pass_) pass_->messages.Abort();
  }
  std::optional<std::int64_t> EstimatedRows() const override { return range_.Size(); }
  std::vector<std::string> Notes() const override { return notes_; }

  std::optional<Checkpoint> Finish() override {
    if (!pass_) return std::nullopt;
    if (pass_->rejects) pass_->rejects->Flush();
    tombstones_ = pass_->tombstones;
    pass_.reset();
    if (client_.Describe().identity != reached_.identity)
      throw Error({request_.address.ToString(), "the topic was re-created while it was read"});
    all_[request_.address.topic] = reached_;
    return Checkpoint{HeaderOf(all_)};
  }

  void AddTo(Report& report) const override {
    report.fields.update(
        {{"topic", request_.address.topic}, {"offsets", reached_.offsets}, {"lag", lag_}});
    report.counters.push_back({"tombstones", tombstones_, "Passed over", "tombstone"});
    report.counters.push_back({"commits", has_moved_ ? 1 : 0});
    if (!target_.exists && schema_.empty()) {
      report.headline =
          fmt::format("No message has made a row yet, so there is no {}.", target_.name);
    } else if (report.rows == 0) {
      report.headline = fmt::format("No new rows for {}.", target_.name);
    }
  }

 private:
  void CheckMayGoOn(const TopicOffsets* stored, bool force) const {
    const bool has_read = std::ranges::any_of(all_, [](const auto& topic) {
      return std::ranges::any_of(topic.second.offsets, [](auto offset) { return offset > 0; });
    });
    if (has_read && target_.has_lost_rows) {
      throw Error({target_.name, "the table has offsets, but its files have been removed",
                   "read the topic again with --mode overwrite, or say where to go on with 'forage "
                   "bookmark --set'"});
    }
    if (all_.empty() && target_.holds_rows && !target_.is_reloaded && !request_.start) {
      throw Error({target_.name, "the table holds rows, and has no offsets to say which",
                   "add --start earliest if none of them is from this topic, or reload it with "
                   "--mode overwrite, or give the offsets with 'forage bookmark --topic --set'"});
    }
    if (stored != nullptr && !stored->reading.empty() && stored->reading != ReadingOf(request_) &&
        target_.exists && !force) {
      throw Error({target_.name, "it has read this topic with " + stored->reading,
                   "give the same options, or add --force to change them from now on"});
    }
  }

  ValueShape Survey(const OffsetRange& part) const {
    return SurveyMessages(client_, part.Refreshed(client_), *columns_, request_.spelling);
  }

  // A follower expects the schemas that it has met.
  void StartAvro() {
    std::set<std::uint32_t> ids;
    if (columns_->has_target_columns()) ids = registry_->KnownIds();
    if (ids.empty() && range_.Size() > kSampleMessages)
      ids = SchemaIdsIn(range_.Head(kSampleMessages));
    if (ids.empty()) return RestartUnsampled();
    RowPlan plan = PlanForIds(ids);
    plan.columns.empty() ? RestartUnsampled() : BeginPass(std::move(plan), false);
  }

  std::set<std::uint32_t> SchemaIdsIn(const OffsetRange& part) const {
    return SurveySchemaIds(client_, part.Refreshed(client_));
  }

  RowPlan PlanForIds(const std::set<std::uint32_t>& ids) const {
    SchemasById schemas;
    for (const std::uint32_t id : ids) schemas[id] = registry_->Find(id);
    return columns_->PlanAvro(schemas);
  }

  // Nothing if only later messages can say what the columns are.
  std::optional<RowPlan> PlanFromSample(const ValueShape& sample) const {
    try {
      RowPlan plan = columns_->Plan(sample);
      return plan.columns.empty() ? std::nullopt : std::optional(std::move(plan));
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void BeginPass(RowPlan plan, bool is_surveyed) {
    schema_ = plan.columns;
    notes_ = plan.notes;
    pass_.emplace(request_, *columns_, std::move(plan), is_surveyed, client_,
                  range_.Refreshed(client_));
  }

  Client& client_;
  SchemaRegistry* const registry_;
  const TopicRequest& request_;
  const TargetFacts target_;
  OffsetsByTopic all_;
  OffsetRange range_;
  TopicOffsets reached_;
  bool has_moved_ = false;
  std::int64_t lag_ = 0;
  std::optional<TopicColumns> columns_;
  std::optional<RowPass> pass_;
  Schema schema_;
  std::vector<std::string> notes_;
  std::int64_t tombstones_ = 0;
};

}  // namespace

std::unique_ptr<Read> OpenTopicRead(Client& client, SchemaRegistry* registry,
                                    const TopicRequest& request, const ReadPlan& plan,
                                    TopicOffsets& reached) {
  auto read = std::make_unique<TopicRead>(client, registry, request, plan);
  reached = read->reached();
  return read;
}

}  // namespace forage::kafka
