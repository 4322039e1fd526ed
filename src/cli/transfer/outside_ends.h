#pragma once

#include <memory>
#include <string>

#include "cli/transfer/declared_flags.h"
#include "connectors/interface/connector.h"

// What the commands make of the registry of connectors.

namespace forage {

// Of all connectors.
OptionGroups ReadOptionGroups();
OptionGroups WriteOptionGroups();
// Those of the sources that keep a log of their changes.
OptionGroups LogOptionGroups();
// Those that have something to hide, also as a copy's target spells them.
std::vector<OptionSpec> SecretOptions();
std::string SourceExamples();
std::string TargetExamples();

// The first also gives the options that it took.
std::unique_ptr<Input> OpenOutsideInput(const std::string& address, const DeclaredFlags& flags,
                                        Options* taken = nullptr);
// The address is empty if an option stands in for it.
std::unique_ptr<Output> OpenOutsideOutput(const std::string& address, const DeclaredFlags& flags);

}  // namespace forage
