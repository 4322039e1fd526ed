#include "connectors/mysql/binlog/events/gtid_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/byte_buffer.h"
#include "base/error.h"
#include "base/text.h"

namespace forage::binlog {
namespace {

constexpr std::size_t kUuidTextBytes = 36;

[[noreturn]] void FailGtids(std::string_view text) {
  throw Error({.cause = Quoted(text) + " is not a part of a GTID set"});
}

std::uint64_t GtidNumber(std::string_view text, int base = 10) {
  std::uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number, base);
  if (failure != std::errc() || end != text.end()) FailGtids(text);
  return number;
}

}  // namespace

std::string Gtid::Text() const {
  const fmt::format_int digits(number);
  std::string text;
  text.reserve(source.size() + digits.size() + 1);
  text += source;
  text += server_id ? fmt::format("-{}-", *server_id) : ":";
  return std::move(text.append(digits.data(), digits.size()));
}

std::string UuidText(std::string_view sixteen_bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (std::size_t i = 0; i < sixteen_bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<std::uint8_t>(sixteen_bytes[i]);
    text += {kDigits[byte >> 4], kDigits[byte & 15]};
  }
  return text;
}

GtidSet GtidSet::Parse(std::string_view text) {
  GtidSet set;
  for (const std::string& item : Split(text, ',')) {
    if (Trim(item).empty()) continue;
    const std::vector<std::string> parts = Split(ToLower(Trim(item)), ':');
    if (parts.size() == 1) {
      const std::vector<std::string> numbers = Split(parts[0], '-');
      if (numbers.size() != 3) FailGtids(item);
      set.Add({numbers[0], GtidNumber(numbers[2]), GtidNumber(numbers[1])});
      continue;
    }
    if (parts[0].size() != kUuidTextBytes) FailGtids(item);
    std::string source = parts[0];
    for (std::size_t i = 1; i < parts.size(); ++i) {
      const std::string_view part = parts[i];
      if (part.empty() || part[0] > '9') {
        source = parts[0] + ':' + parts[i];
        continue;
      }
      const std::size_t dash = part.find('-');
      const Interval interval{GtidNumber(part.substr(0, dash)), GtidNumber(part.substr(dash + 1))};
      if (interval.last < interval.first) FailGtids(item);
      set.sources_[source].Add(interval);
    }
  }
  return set;
}

std::string GtidSet::Text() const {
  std::vector<std::string> items;
  for (const auto& [source, numbers] : sources_) {
    if (numbers.server_id) {
      items.push_back(Gtid{source, numbers.intervals.back().last, numbers.server_id}.Text());
      continue;
    }
    std::string& item = items.emplace_back(source);
    for (const auto& [first, last] : numbers.intervals)
      item += first == last ? fmt::format(":{}", first) : fmt::format(":{}-{}", first, last);
  }
  return Join(items, ",");
}

std::string GtidSet::Encode() const {
  const bool has_tags = std::ranges::any_of(
      sources_, [](const auto& entry) { return entry.first.size() > kUuidTextBytes; });
  const std::uint64_t count = sources_.size();
  ByteBuffer out;
  out.AppendValue(has_tags ? std::uint64_t{1} << 56 | count << 8 | 1 : count);
  for (const auto& [source, numbers] : sources_) {
    const std::string hex = ReplaceAll(source.substr(0, kUuidTextBytes), "-", "");
    for (std::size_t i = 0; i < hex.size(); i += 2)
      out.AppendValue(static_cast<std::uint8_t>(GtidNumber(hex.substr(i, 2), 16)));
    if (has_tags) {
      const std::string tag = source.substr(std::min(source.size(), kUuidTextBytes + 1));
      out.AppendValue(static_cast<std::uint8_t>(2 * tag.size()));
      out.Append(tag);
    }
    out.AppendValue<std::uint64_t>(numbers.intervals.size());
    for (const auto& [first, last] : numbers.intervals) {
      out.AppendValue(first);
      out.AppendValue(last + 1);
    }
  }
  return std::string(out.view());
}

bool GtidSet::Contains(const Gtid& gtid) const {
  const auto found = sources_.find(gtid.source);
  return found != sources_.end() && found->second.Contains({gtid.number, gtid.number});
}

bool GtidSet::Contains(const GtidSet& other) const {
  return std::ranges::all_of(other.sources_, [&](const auto& entry) {
    const auto found = sources_.find(entry.first);
    return found != sources_.end() &&
           std::ranges::all_of(entry.second.intervals,
                               [&](Interval each) { return found->second.Contains(each); });
  });
}

void GtidSet::Add(const Gtid& gtid) {
  Numbers& numbers = sources_[gtid.source];
  numbers.server_id = gtid.server_id;
  if (gtid.server_id) return numbers.intervals.assign(1, {0, gtid.number});
  numbers.Add({gtid.number, gtid.number});
}

GtidSet GtidSet::Intersection(const GtidSet& other) const {
  GtidSet both;
  for (const auto& [source, ours] : sources_) {
    const auto theirs = other.sources_.find(source);
    if (theirs == other.sources_.end()) continue;
    for (const Interval& left : ours.intervals) {
      for (const Interval& right : theirs->second.intervals) {
        const Interval shared{std::max(left.first, right.first), std::min(left.last, right.last)};
        if (shared.first > shared.last) continue;
        Numbers& numbers = both.sources_[source];
        numbers.Add(shared);
        numbers.server_id = shared.last == left.last ? ours.server_id : theirs->second.server_id;
      }
    }
  }
  return both;
}

bool GtidSet::Numbers::Contains(Interval wanted) const {
  const auto found = std::ranges::lower_bound(intervals, wanted.last, {}, &Interval::last);
  return found != intervals.end() && found->first <= wanted.first;
}

void GtidSet::Numbers::Add(Interval added) {
  const auto begin = std::ranges::partition_point(intervals, [&](const Interval& each) {
    return each.last < added.first && added.first - each.last > 1;
  });
  auto end = begin;
  for (; end != intervals.end() && (end->first <= added.last || end->first - added.last == 1);
       ++end)
    added = {std::min(added.first, end->first), std::max(added.last, end->last)};
  if (begin == end) {
    intervals.insert(begin, added);
    return;
  }
  *begin = added;
  intervals.erase(begin + 1, end);
}

}  // namespace forage::binlog
