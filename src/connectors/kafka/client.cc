#include "connectors/kafka/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/cancellation.h"
#include "base/text.h"
#include "connectors/kafka/configuration.h"

namespace forage::kafka {
namespace {

constexpr int kMirrorMillis = 10'000;

using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

PartitionList ListOf(const std::string& topic, const Offsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const std::int64_t offset : offsets)
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), list->cnt)->offset = offset;
  return list;
}

rd_kafka_resp_err_t FirstFault(const rd_kafka_topic_partition_list_t& list) {
  for (int i = 0; i < list.cnt; ++i) {
    if (list.elems[i].err != RD_KAFKA_RESP_ERR_NO_ERROR) return list.elems[i].err;
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

bool IsLasting(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
         code == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED ||
         code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION ||
         code == RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION ||
         code == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE;
}

}  // namespace

Client::Client(Address address) : address_(std::move(address)) {
  Configuration conf = Configure(address_);
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_error_cb(conf.get(), NoteFault);
  std::array<char, 512> fault = {};
  rd_kafka_conf_t* const given = conf.release();  // The handle takes it, unless there is none.
  handle_.reset(rd_kafka_new(RD_KAFKA_CONSUMER, given, fault.data(), fault.size()));
  if (!handle_) {
    conf.reset(given);
    throw Error({address_.ToString(), Printable(fault.data()), "check the client's properties"});
  }
  topic_.reset(rd_kafka_topic_new(handle_.get(), address_.topic.c_str(), nullptr));
  if (!topic_) throw Refusal(rd_kafka_last_error());
  RefreshLeaders();
}

void Client::NoteFault(rd_kafka_t* /*handle*/, int code, const char* reason, void* client) {
  Client& self = *static_cast<Client*>(client);
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    self.are_all_down_ = true;
    return;
  }
  self.last_fault_ = Printable(reason);
  self.is_turned_away_ |=
      code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
}

Error Client::Refusal(rd_kafka_resp_err_t code) const {
  return Error({address_.ToString(), rd_kafka_err2str(code),
                code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED
                    ? "let this account describe and read the topic"
                    : ""});
}

void Client::CheckPatience(Clock::time_point since, std::string_view symptom) {
  // A name may have several addresses, and each counts as all brokers when it fails.
  constexpr std::chrono::seconds kFirstContactPatience(4);
  ThrowIfCancelled();
  rd_kafka_poll(handle_.get(), 0);
  if (!has_had_answer_ && is_turned_away_) {
    throw Error({address_.ToString(), last_fault_,
                 "check the account, and the security.protocol, sasl and ssl properties"});
  }
  const auto patience =
      !has_had_answer_ && are_all_down_ ? kFirstContactPatience : address_.timeout;
  if (Clock::now() - since < patience) return;
  throw TransientError(
      {address_.ToString(),
       fmt::format("no broker has served it for {} s ({})", patience.count(),
                   last_fault_.empty() ? symptom : last_fault_),
       "check the address, the security.protocol property, and what the brokers advertise"});
}

void Client::Retry(const std::function<rd_kafka_resp_err_t(int)>& attempt) {
  // An attempt cannot be interrupted, so only a slow network earns a long one.
  constexpr int kAttemptMillisMax = 4000;
  const Clock::time_point start = Clock::now();
  for (int millis = 1000;; millis = std::min(millis + 500, kAttemptMillisMax)) {
    const rd_kafka_resp_err_t code = attempt(millis);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) break;
    if (IsLasting(code)) throw Refusal(code);
    CheckPatience(start, rd_kafka_err2str(code));
    SleepUnlessCancelled(std::chrono::milliseconds(100));
  }
  rd_kafka_poll(handle_.get(), 0);
  has_had_answer_ = true;
  last_fault_.clear();
}

void Client::RefreshLeaders() {
  Retry([&](int timeout_millis) {
    const rd_kafka_metadata_t* metadata = nullptr;
    const rd_kafka_resp_err_t code =
        rd_kafka_metadata(handle_.get(), 0, topic_.get(), &metadata, timeout_millis);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) rd_kafka_metadata_destroy(metadata);
    return code;
  });
}

Client::Event Client::Administer(int timeout_millis, const AdminCall& call) {
  const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(handle_.get(), RD_KAFKA_ADMIN_OP_ANY));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), timeout_millis, nullptr, 0);
  const Queue replies(rd_kafka_queue_new(handle_.get()));
  call(options.get(), replies.get());
  return Event(rd_kafka_queue_poll(replies.get(), -1));  // The time-out comes as a reply too.
}

TopicFacts Client::Describe() {
  const char* name = address_.topic.c_str();
  const Owned<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> names(
      rd_kafka_TopicCollection_of_topic_names(&name, 1));
  TopicFacts facts;
  Retry([&](int timeout_millis) {
    const Event reply = Administer(timeout_millis, [&](const auto* options, auto* replies) {
      rd_kafka_DescribeTopics(handle_.get(), names.get(), options, replies);
    });
    if (const auto code = rd_kafka_event_error(reply.get())) return code;
    std::size_t count = 0;
    const rd_kafka_TopicDescription_t* const* topics = rd_kafka_DescribeTopics_result_topics(
        rd_kafka_event_DescribeTopics_result(reply.get()), &count);
    if (count != 1) return RD_KAFKA_RESP_ERR__BAD_MSG;
    const rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_TopicDescription_error(*topics));
    // A broker that has just started may not know of it yet.
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && !has_seen_topic_)
      throw Error({address_.ToString(), "there is no such topic", "check its name, or create it"});
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
    rd_kafka_TopicDescription_partitions(*topics, &facts.partition_count);
    char* const cluster = rd_kafka_clusterid(handle_.get(), timeout_millis);
    if (cluster == nullptr) return RD_KAFKA_RESP_ERR__TIMED_OUT;
    facts.identity =
        fmt::format("{}/{}", Printable(cluster),
                    rd_kafka_Uuid_base64str(rd_kafka_TopicDescription_topic_id(*topics)));
    rd_kafka_mem_free(handle_.get(), cluster);
    return facts.partition_count > 0 ? code : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
  });
  has_seen_topic_ = true;
  return facts;
}

Offsets Client::ListOffsets(std::size_t partition_count, std::int64_t time) {
  Offsets offsets(partition_count);
  Retry([&](int timeout_millis) {
    const PartitionList list = ListOf(address_.topic, Offsets(partition_count, time));
    rd_kafka_resp_err_t code =
        rd_kafka_offsets_for_times(handle_.get(), list.get(), timeout_millis);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) code = FirstFault(*list);
    for (int i = 0; i < list->cnt; ++i) offsets[list->elems[i].partition] = list->elems[i].offset;
    // A partition with no leader is not asked, and keeps the question in place of an answer.
    const bool is_unanswered = std::ranges::any_of(
        offsets, [&](std::int64_t offset) { return offset == time && time != 0; });
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR && is_unanswered)
      code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && !IsLasting(code)) RefreshLeaders();
    return code;
  });
  return offsets;
}

Offsets Client::Earliest(std::size_t partition_count) {
  return ListOffsets(partition_count, RD_KAFKA_OFFSET_BEGINNING);
}

Offsets Client::Ends(std::size_t partition_count) {
  return ListOffsets(partition_count, RD_KAFKA_OFFSET_END);
}

Offsets Client::AtTime(std::int64_t epoch_millis, const Offsets& ends) {
  Offsets offsets = ListOffsets(ends.size(), std::max<std::int64_t>(epoch_millis, 0));
  for (std::size_t i = 0; i < ends.size(); ++i) {
    if (offsets[i] < 0 || offsets[i] > ends[i]) offsets[i] = ends[i];
  }
  return offsets;
}

rd_kafka_resp_err_t Client::AlterGroup(const std::string& group, const Offsets& offsets) {
  const Owned<rd_kafka_AlterConsumerGroupOffsets_t, rd_kafka_AlterConsumerGroupOffsets_destroy>
      change(rd_kafka_AlterConsumerGroupOffsets_new(group.c_str(),
                                                    ListOf(address_.topic, offsets).get()));
  const Event reply = Administer(kMirrorMillis, [&](const auto* options, auto* replies) {
    rd_kafka_AlterConsumerGroupOffsets_t* changes = change.get();
    rd_kafka_AlterConsumerGroupOffsets(handle_.get(), &changes, 1, options, replies);
  });
  rd_kafka_resp_err_t code = rd_kafka_event_error(reply.get());
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    std::size_t count = 0;
    const rd_kafka_group_result_t* result = *rd_kafka_AlterConsumerGroupOffsets_result_groups(
        rd_kafka_event_AlterConsumerGroupOffsets_result(reply.get()), &count);
    code = rd_kafka_error_code(rd_kafka_group_result_error(result));
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
      code = FirstFault(*rd_kafka_group_result_partitions(result));
  }
  return code;
}

void Client::MirrorToGroup(const std::string& group, const Offsets& offsets) {
  const Clock::time_point until = Clock::now() + std::chrono::milliseconds(kMirrorMillis);
  rd_kafka_resp_err_t code = AlterGroup(group, offsets);
  // As with a cluster's first group, or after a restart.
  while (Clock::now() < until && (code == RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS ||
                                  code == RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE ||
                                  code == RD_KAFKA_RESP_ERR_NOT_COORDINATOR)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    code = AlterGroup(group, offsets);
  }
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  throw Error({.place = "the consumer group " + Quoted(group),
               .cause = code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID ? "other consumers are in it"
                                                                    : rd_kafka_err2str(code)});
}

}  // namespace forage::kafka
