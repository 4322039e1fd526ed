#include "cli/transfer/outside_ends.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/registry/registry.h"

namespace forage {
namespace {

template <typename End>
OptionGroups GroupsOfRole(Role<End> Connector::* role) {
  OptionGroups groups;
  for (const Connector* connector : Connectors())
    std::ranges::copy((connector->*role).options, std::back_inserter(groups));
  return groups;
}

template <typename End>
std::string ExamplesOfRole(Role<End> Connector::* role) {
  std::vector<std::string> examples;
  for (const Connector* connector : Connectors()) {
    if ((connector->*role).open != nullptr) examples.push_back((connector->*role).example);
  }
  return Join(examples, ", ");
}

const Connector& ConnectorWithGroup(const OptionGroup* group) {
  return **std::ranges::find_if(Connectors(), [&](const Connector* connector) {
    return std::ranges::count(connector->output.options, group) > 0;
  });
}

}  // namespace

OptionGroups ReadOptionGroups() { return GroupsOfRole(&Connector::input); }
OptionGroups WriteOptionGroups() { return GroupsOfRole(&Connector::output); }

OptionGroups LogOptionGroups() {
  OptionGroups groups;
  for (const Connector* connector : Connectors())
    std::ranges::copy(connector->log_options, std::back_inserter(groups));
  return groups;
}

std::vector<OptionSpec> SecretOptions() {
  std::vector<OptionSpec> secret;
  for (const OptionGroups& groups : {ReadOptionGroups(), WriteOptionGroups()}) {
    for (const OptionGroup* group : groups) {
      for (const OptionSpec& spec : group->options) {
        if (spec.secrecy == Secrecy::kNone) continue;
        secret.push_back(spec);
        secret.emplace_back(spec).name = kTargetPrefix + spec.name;
      }
    }
  }
  return secret;
}

std::string SourceExamples() { return ExamplesOfRole(&Connector::input); }
std::string TargetExamples() { return ExamplesOfRole(&Connector::output); }

std::unique_ptr<Input> OpenOutsideInput(const std::string& address, const DeclaredFlags& flags,
                                        Options* taken) {
  const Connector& connector = ConnectorToRead(address);
  const Endpoint endpoint{address, flags.Take(connector.input.options, connector.noun)};
  if (taken != nullptr) *taken = endpoint.options;
  return connector.input.open(endpoint);
}

std::unique_ptr<Output> OpenOutsideOutput(const std::string& address, const DeclaredFlags& flags) {
  const Connector& connector = address.empty()
                                   ? ConnectorWithGroup(flags.StandIn(Replaces::kTarget))
                                   : ConnectorToWrite(address);
  return connector.output.open({address, flags.Take(connector.output.options, connector.noun)});
}

}  // namespace forage
