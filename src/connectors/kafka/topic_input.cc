#include "connectors/kafka/topic_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "connectors/kafka/rejected_messages.h"
#include "connectors/kafka/topic_read.h"

namespace forage::kafka {
namespace {

class TopicInput : public Input {
 public:
  explicit TopicInput(TopicRequest request) : request_(std::move(request)) {
    facts_.name = request_.address.ToString();
    facts_.noun = "Kafka";
    facts_.columns = request_.columns;
    facts_.infers_types = true;
    facts_.checkpoint = CheckpointKind::kOffsets;
    facts_.reject_columns = RejectedMessages::Columns();
    facts_.reject_noun = "rejected message";
    if (request_.registry) registry_.emplace(*request_.registry);
  }

  std::unique_ptr<Read> Open(Warehouse& /*warehouse*/, const ReadPlan& plan) override {
    if (!committed_.offsets.empty() &&
        !OffsetsIn(plan.checkpoint).contains(request_.address.topic)) {
      throw Error({plan.target.name, "it has been dropped, renamed, emptied or restored meanwhile",
                   "run the import again if it is to be filled anew"});
    }
    group_ = request_.group.empty() ? "forage." + plan.target.name : request_.group;
    return OpenTopicRead(client(), registry_ ? &*registry_ : nullptr, request_, plan, reached_);
  }

  // The offsets are mirrored also when nothing was new, as an earlier run may have been killed just
  // before this.
  void Committed(Report& report) override {
    constexpr std::chrono::minutes kPauseAfterFailure(1);
    committed_ = reached_;
    if (mirrored_ == committed_.offsets || std::chrono::steady_clock::now() < may_mirror_at_)
      return;
    try {
      client().MirrorToGroup(group_, committed_.offsets);
      mirrored_ = committed_.offsets;
    } catch (const Error& error) {
      may_mirror_at_ = std::chrono::steady_clock::now() + kPauseAfterFailure;
      report.notes.push_back(
          fmt::format("Warning: Kafka's tools will show a wrong lag: {}.", error.what()));
    }
  }

  // At least 1 if the topic has changed.
  std::int64_t Lag() override {
    const TopicFacts topic = client().Describe();
    const Offsets ends = client().Ends(topic.partition_count);
    const Offsets& taken = committed_.offsets;
    std::int64_t lag = 0;
    for (std::size_t i = 0; i < ends.size(); ++i)
      lag += std::abs(ends[i] - (i < taken.size() ? taken[i] : 0));
    return std::max<std::int64_t>(lag, topic.identity != committed_.identity ? 1 : 0);
  }

  void Connect() override { client(); }

 private:
  Client& client() { return client_ ? *client_ : client_.emplace(request_.address); }

  const TopicRequest request_;
  std::optional<Client> client_;
  std::optional<SchemaRegistry> registry_;
  std::string group_;
  TopicOffsets reached_;  // By the last read.
  TopicOffsets committed_;
  Offsets mirrored_;
  std::chrono::steady_clock::time_point may_mirror_at_;
};

}  // namespace

std::unique_ptr<Input> NewInput(TopicRequest request) {
  return std::make_unique<TopicInput>(std::move(request));
}

}  // namespace forage::kafka
