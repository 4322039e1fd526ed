#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/error.h"
#include "connectors/kafka/address.h"
#include "connectors/kafka/owned.h"

namespace forage::kafka {

// One for each partition, by its number.
using Offsets = std::vector<std::int64_t>;

struct TopicFacts {
  // The cluster's and the topic's ids. It changes when the topic is deleted and made again.
  std::string identity;
  std::size_t partition_count = 0;
};

// A connection to one topic's cluster. It joins no consumer group. Calls wait out a broker's
// restart, and then throw TransientError. Use it from one thread at a time.
class Client {
 public:
  // Returns once a broker has answered.
  explicit Client(Address address);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  const Address& address() const { return address_; }

  TopicFacts Describe();

  Offsets Earliest(std::size_t partition_count);
  // Past the last message, or at the first one of an open transaction.
  Offsets Ends(std::size_t partition_count);
  // Of the first message stamped at or after the time, and at most `ends`.
  Offsets AtTime(std::int64_t epoch_millis, const Offsets& ends);

  // Only so that Kafka's tools can show the lag.
  void MirrorToGroup(const std::string& group, const Offsets& offsets);

 private:
  friend class RangeReader;
  using Clock = std::chrono::steady_clock;

  static void NoteFault(rd_kafka_t* handle, int code, const char* reason, void* client);

  // Until it gives no error, or one that waiting will not mend.
  void Retry(const std::function<rd_kafka_resp_err_t(int timeout_millis)>& attempt);
  // Throws if the brokers have been of no use for too long.
  void CheckPatience(Clock::time_point since, std::string_view symptom);
  Error Refusal(rd_kafka_resp_err_t code) const;
  void RefreshLeaders();
  rd_kafka_resp_err_t AlterGroup(const std::string& group, const Offsets& offsets);
  Offsets ListOffsets(std::size_t partition_count, std::int64_t time);
  using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
  using AdminCall = std::function<void(const rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>;
  Event Administer(int timeout_millis, const AdminCall& call);

  const Address address_;
  bool has_had_answer_ = false;
  bool has_seen_topic_ = false;
  bool are_all_down_ = false;
  bool is_turned_away_ = false;
  std::string last_fault_;
  Owned<rd_kafka_t, rd_kafka_destroy> handle_;
  Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
};

}  // namespace forage::kafka
