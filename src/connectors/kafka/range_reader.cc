#include "connectors/kafka/range_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/text.h"

namespace forage::kafka {

// The simple consumer needs no group, and stops a partition before it returns. With a queue for
// each reader, nothing fetched for one range can turn up in the next.
RangeReader::RangeReader(Client& client, Offsets from, Offsets to)
    : client_(client),
      to_(std::move(to)),
      queue_(rd_kafka_queue_new(client.handle_.get())),
      next_(std::move(from)),
      is_fetching_(to_.size()) {
  constexpr std::size_t kBatchMessagesMax = 2048;
  fetched_.resize(kBatchMessagesMax);
  if (next_ == to_) return;
  client_.RefreshLeaders();
  for (std::int32_t partition = 0; partition < std::ssize(to_); ++partition) {
    if (next_[partition] >= to_[partition]) continue;
    if (rd_kafka_consume_start_queue(client_.topic_.get(), partition, next_[partition],
                                     queue_.get()) != 0) {
      const rd_kafka_resp_err_t code = rd_kafka_last_error();
      StopAll();
      throw client_.Refusal(code);
    }
    is_fetching_[partition] = true;
    ++fetching_count_;
  }
}

RangeReader::~RangeReader() { StopAll(); }

void RangeReader::StopAll() {
  for (std::int32_t partition = 0; partition < std::ssize(to_); ++partition)
    Advance(partition, to_[partition]);
}

void RangeReader::Advance(std::int32_t partition, std::int64_t next) {
  next_[partition] = std::max(next_[partition], next);
  if (next < to_[partition] || !is_fetching_[partition]) return;
  rd_kafka_consume_stop(client_.topic_.get(), partition);
  is_fetching_[partition] = false;
  --fetching_count_;
}

std::vector<Message> RangeReader::Next() {
  constexpr int kWaitMillis = 100;
  const std::lock_guard lock(mutex_);
  ThrowIfCancelled();
  const Client::Clock::time_point start = Client::Clock::now();
  std::vector<Message> messages;
  while (messages.empty() && fetching_count_ > 0 && !is_aborted_) {
    // It takes only what has arrived, so that a batch of large messages stays small.
    auto count = rd_kafka_consume_batch_queue(queue_.get(), 0, fetched_.data(), fetched_.size());
    if (count <= 0)
      count = rd_kafka_consume_batch_queue(queue_.get(), kWaitMillis, fetched_.data(), 1);
    if (count <= 0) {
      client_.CheckPatience(start, "no message comes");
      continue;
    }
    std::vector<Message> all(fetched_.begin(), fetched_.begin() + count);
    messages.reserve(all.size());
    for (Message& message : all) {
      if (Admit(*message.message_)) messages.push_back(std::move(message));
    }
  }
  return messages;
}

// Transactions and compaction leave gaps, so the offset before the range's end may never come.
bool RangeReader::Admit(const rd_kafka_message_t& message) {
  const std::int32_t partition = message.partition;
  const bool is_known = partition >= 0 && partition < std::ssize(to_);
  if (is_known && !is_fetching_[partition]) return false;
  const bool is_end = message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (!is_known || (message.err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_end)) Fail(message);
  const bool is_wanted =
      !is_end && message.offset >= next_[partition] && message.offset < to_[partition];
  Advance(partition, is_end ? message.offset : message.offset + 1);
  return is_wanted;
}

void RangeReader::Fail(const rd_kafka_message_t& report) const {
  ErrorText text{fmt::format("{}, partition {}", client_.address().ToString(), report.partition),
                 Printable(rd_kafka_message_errstr(&report))};
  switch (report.err) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      throw TransientError(
          {text.place, "messages were deleted while they were being read", "run it again"});
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_ID:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
      throw TransientError(std::move(text));
    default:  // Such as a wrong checksum, after which librdkafka would pass over the messages.
      throw Error(std::move(text));
  }
}

}  // namespace forage::kafka
