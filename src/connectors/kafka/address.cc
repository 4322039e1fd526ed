#include "connectors/kafka/address.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"
#include "connectors/interface/offsets.h"

namespace forage::kafka {
namespace {

bool IsMadeOf(std::string_view text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [&](char symbol) {
    return std::isalnum(static_cast<unsigned char>(symbol)) != 0 ||
           marks.find(symbol) != std::string_view::npos;
  });
}

// It repeats no part of the URL, in which a password may have slipped to any place.
UsageError MalformedAddress(std::string_view fault) {
  return UsageError({.cause = fmt::format("the Kafka address {}", fault),
                     .fix = "write it as kafka://HOST:PORT/TOPIC, with a password's marks as %XX"});
}

std::string BrokerWithPort(const std::string& broker) {
  const bool has_brackets = broker.starts_with('[');
  const std::size_t colon = broker.find(':', has_brackets ? broker.find(']') : 0);
  const std::string host = broker.substr(0, colon);
  if (!IsMadeOf(host, has_brackets ? "[]:." : "._-")) throw MalformedAddress("lacks a host's name");
  const std::int64_t port =
      colon == std::string::npos ? 9092 : ParseInteger(broker.substr(colon + 1)).value_or(0);
  if (port < 1 || port > 65535) throw MalformedAddress("has a port that is not from 1 to 65535");
  return fmt::format("{}:{}", host, port);
}

void SetAccountPart(Address& address, std::string_view name, std::string_view encoded) {
  if (name != "user" && name != "password")
    throw UsageError({.cause = "a Kafka address takes no options but user and password",
                      .fix = "give the others with --property"});
  address.properties.insert_or_assign(name == "user" ? "sasl.username" : "sasl.password",
                                      Secret(PercentDecode(encoded)));
  address.properties.emplace("security.protocol", "SASL_SSL");
  address.properties.emplace("sasl.mechanism", "PLAIN");
}

}  // namespace

void Address::SetProperty(std::string_view assignment, const std::string& place) {
  const std::size_t equals = assignment.find('=');
  std::string name(Trim(assignment.substr(0, equals)));
  if (equals == std::string_view::npos || !IsMadeOf(name, "._"))
    throw UsageError({place, "a property is not NAME=VALUE"});
  if (name == "sasl.mechanisms") name = "sasl.mechanism";
  properties.insert_or_assign(name, Secret(std::string(assignment.substr(equals + 1))));
}

void Address::ReadProperties(const std::string& file) {
  int number = 0;
  for (const std::string& line : Split(ReadSmallTextFile(file), '\n')) {
    ++number;
    std::string text(Trim(line));
    if (text.empty() || text[0] == '#' || text[0] == '!') continue;
    if (const std::size_t equals = text.find('='); equals != std::string::npos)
      text = text.substr(0, equals + 1).append(Trim(std::string_view(text).substr(equals + 1)));
    SetProperty(text, fmt::format("{}, line {}", Printable(file), number));
  }
}

Address ParseAddress(std::string_view url) {
  Address address;
  std::string_view rest = url.substr(url.find("://") + 3);
  const std::size_t options = std::min(rest.find("?user="), rest.find("?password="));
  if (const std::size_t at = rest.substr(0, options).rfind('@'); at != std::string_view::npos) {
    const std::size_t colon = std::min(rest.find(':'), at);
    SetAccountPart(address, "user", rest.substr(0, colon));
    if (colon < at) SetAccountPart(address, "password", rest.substr(colon + 1, at - colon - 1));
    rest.remove_prefix(at + 1);
  }
  if (const std::size_t query = rest.find('?'); query != std::string_view::npos) {
    for (const std::string& option : Split(rest.substr(query + 1), '&')) {
      const std::size_t equals = option.find('=');
      SetAccountPart(address, option.substr(0, equals), option.substr(equals + 1));
    }
    rest = rest.substr(0, query);
  }
  const std::size_t slash = rest.find('/');
  if (slash == std::string_view::npos || slash + 1 == rest.size())
    throw MalformedAddress("names no topic");
  std::vector<std::string> brokers = Split(rest.substr(0, slash), ',');
  if (brokers.empty()) throw MalformedAddress("lacks a host's name");
  for (std::string& broker : brokers) broker = BrokerWithPort(broker);
  address.brokers = Join(brokers, ",");
  address.topic = rest.substr(slash + 1);
  CheckTopicName(address.topic);
  return address;
}

}  // namespace forage::kafka
