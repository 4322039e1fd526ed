#include "connectors/kafka/address.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/url.h"
#include "connectors/interface/offsets.h"
#include "net/socket.h"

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

std::string BrokerWithPort(const Url::Host& broker) {
  if (!IsMadeOf(broker.name, ":._-")) throw MalformedAddress("lacks a host's name");
  const std::optional<int> port = broker.port.empty() ? 9092 : ParsePort(broker.port);
  if (!port) throw MalformedAddress("has a port that is not from 1 to 65535");
  return net::Address{broker.name, *port}.ToString();
}

void SetAccountPart(Address& address, std::string_view name, const std::string& value) {
  if (name != "user" && name != "password")
    throw UsageError({.cause = "a Kafka address takes no options but user and password",
                      .fix = "give the others with --property"});
  address.properties.insert_or_assign(name == "user" ? "sasl.username" : "sasl.password",
                                      Secret(value));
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
  const Url parts = Url::Split(url);
  if (parts.user) SetAccountPart(address, "user", *parts.user);
  if (parts.password) SetAccountPart(address, "password", *parts.password);
  for (const auto& [name, value] : parts.options) SetAccountPart(address, name, value);
  if (parts.path.empty()) throw MalformedAddress("names no topic");
  std::vector<std::string> brokers(parts.hosts.size());
  std::ranges::transform(parts.hosts, brokers.begin(), BrokerWithPort);
  address.brokers = Join(brokers, ",");
  address.topic = parts.path;
  CheckTopicName(address.topic);
  return address;
}

}  // namespace forage::kafka
