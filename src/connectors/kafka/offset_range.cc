#include "connectors/kafka/offset_range.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "types/calendar.h"
#include "types/projection.h"

namespace forage::kafka {
namespace {

std::string SetCommand(const TopicRequest& request, const std::string& target,
                       std::string_view value) {
  return fmt::format("'forage bookmark {} --topic {} --set {}'", target, request.address.topic,
                     value);
}

Error OtherTopic(const TopicRequest& request, const std::string& target, std::string_view cause) {
  return Error({request.address.ToString(), std::string(cause),
                "if all its messages are new, run " + SetCommand(request, target, "earliest") +
                    "; if some have been read, follow that with --set PARTITION:OFFSET,..."});
}

// Brokers before Kafka 2.8 give every topic this id, and their own once they are upgraded.
bool LacksTopicId(std::string_view identity) {
  return identity.ends_with("/AAAAAAAAAAAAAAAAAAAAAA");
}

bool MayBeSameTopic(std::string_view stored, std::string_view present) {
  return stored == present ||
         (LacksTopicId(stored) && present.starts_with(stored.substr(0, stored.find('/') + 1)));
}

void CheckIsPast(const TopicRequest& request) {
  const std::chrono::sys_time<std::chrono::milliseconds> start(
      std::chrono::milliseconds(request.start->epoch_millis));
  if (start <= std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()))
    return;
  const std::string& zone = request.spelling.zone;
  throw Error({.cause = "the time of --start has not come yet",
               .fix = fmt::format("one with no zone is in {}, so add yours, as in +08:00",
                                  zone.empty() ? "UTC" : zone)});
}

void CheckNothingExpired(const TopicRequest& request, const std::string& target,
                         const Offsets& from, const Offsets& earliest) {
  constexpr std::size_t kGapsShownMax = 5;
  std::vector<std::string> gaps;
  std::vector<std::string> settings;
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (from[i] >= earliest[i]) continue;
    settings.push_back(fmt::format("{}:earliest", i));
    if (gaps.size() < kGapsShownMax)
      gaps.push_back(fmt::format("{} to {} of partition {}", from[i], earliest[i] - 1, i));
  }
  if (gaps.empty()) return;
  throw Error({request.address.ToString(),
               fmt::format("retention has deleted offsets that {} has not read: {}{}", target,
                           Join(gaps, ", "), settings.size() > gaps.size() ? " and more" : ""),
               "to go on without them, run " + SetCommand(request, target, Join(settings, ","))});
}

}  // namespace

std::int64_t OffsetRange::Size() const {
  std::int64_t size = 0;
  for (std::size_t i = 0; i < from.size(); ++i) size += to[i] - from[i];
  return size;
}

OffsetRange OffsetRange::Head(std::int64_t size) const {
  const std::int64_t whole = Size();
  OffsetRange head = *this;
  for (std::size_t i = 0; i < from.size() && whole > size; ++i) {
    const Int128 share = Int128{to[i] - from[i]} * size;
    head.to[i] = from[i] + static_cast<std::int64_t>((share + whole - 1) / whole);
  }
  return head;
}

OffsetRange OffsetRange::Refreshed(Client& client) const {
  if (from_earliest.empty()) return *this;
  OffsetRange range = *this;
  const Offsets earliest = client.Earliest(from.size());
  for (const std::size_t i : from_earliest) range.from[i] = std::clamp(earliest[i], from[i], to[i]);
  return range;
}

OffsetRange UnreadRange(Client& client, const TopicFacts& topic, const TopicOffsets* stored,
                        const TopicRequest& request, const std::string& target) {
  const bool is_identified = stored != nullptr && !stored->identity.empty();
  if (is_identified && !MayBeSameTopic(stored->identity, topic.identity)) {
    throw OtherTopic(request, target,
                     fmt::format("the topic was deleted and re-created since {} read it, "
                                 "or this is another cluster",
                                 target));
  }
  const Offsets earliest = client.Earliest(topic.partition_count);
  OffsetRange range{earliest, client.Ends(topic.partition_count)};
  for (std::size_t i = 0; i < earliest.size(); ++i)
    range.to[i] = std::max(range.to[i], earliest[i]);
  if (stored == nullptr) {
    const TopicStart start = request.start.value_or(TopicStart());
    if (start.kind == TopicStart::Kind::kLatest) range.from = range.to;
    if (start.kind == TopicStart::Kind::kTime) {
      CheckIsPast(request);
      range.from = client.AtTime(start.epoch_millis, range.to);
    }
    if (start.kind == TopicStart::Kind::kEarliest)
      range.from_earliest = AllPositions(earliest.size());
    return range;
  }
  if (stored->offsets.size() > earliest.size()) {
    // A topic cannot shrink, but a broker can be behind the others.
    if (is_identified && !LacksTopicId(topic.identity)) {
      throw TransientError(
          {request.address.ToString(),
           fmt::format("the broker knows of no partition {}", stored->offsets.size() - 1),
           "try again if it has just been added"});
    }
    throw OtherTopic(request, target,
                     fmt::format("it has no partition {}, for which an offset is stored",
                                 stored->offsets.size() - 1));
  }
  Offsets next = stored->offsets;
  next.resize(earliest.size(), is_identified ? 0 : kEarliestOffset);  // Added partitions.
  for (std::size_t i = 0; i < next.size(); ++i) {
    if (next[i] == kEarliestOffset) {
      range.from_earliest.push_back(i);
    } else {
      range.from[i] = next[i];
    }
    if (range.from[i] <= range.to[i]) continue;
    throw Error(
        {fmt::format("{}, partition {}", request.address.ToString(), i),
         fmt::format("it ends at offset {}, before the stored {}, so has lost messages or "
                     "was re-created",
                     range.to[i], range.from[i]),
         "say where to go on with " + SetCommand(request, target, fmt::format("{}:OFFSET", i))});
  }
  CheckNothingExpired(request, target, range.from, earliest);
  return range;
}

}  // namespace forage::kafka
