#include "cli/transfer/declared_flags.h"

#include <CLI/CLI.hpp>

#include <algorithm>

#include "base/text.h"
#include "cli/options.h"

namespace forage {
namespace {

CLI::Option* AddFlagFor(CLI::App& command, const OptionSpec& spec, const std::string& name,
                        std::vector<std::string>& values) {
  const std::string flags =
      (spec.letter == 0 ? "" : std::string{'-', spec.letter, ','}) + "--" + name;
  const auto keep = [&values](const auto& value) { values.push_back(value); };
  if (spec.kind == OptionKind::kSwitch)
    return command.add_flag_callback(flags, [keep] { keep("true"); }, spec.help);
  if (spec.kind == OptionKind::kInteger) {
    return command
        .add_option_function<std::int64_t>(
            flags, [keep](std::int64_t number) { keep(std::to_string(number)); }, spec.help)
        ->check(CLI::Range(spec.min, spec.max).description(""))
        ->type_name(spec.value_name);
  }
  CLI::Option* option = spec.repeats
                            ? command.add_option(flags, values, spec.help)->allow_extra_args(false)
                            : command.add_option_function<std::string>(flags, keep, spec.help);
  if (spec.kind == OptionKind::kChoice)
    return option->transform(CLI::IsMember(spec.choices, CLI::ignore_case));
  if (!spec.may_be_blank) option->check(RefuseBlank);
  return option->type_name(spec.value_name);
}

}  // namespace

DeclaredFlags::DeclaredFlags(CLI::App& command, const OptionGroups& groups,
                             const std::string& prefix) {
  for (const OptionGroup* group : groups) {
    if (std::ranges::count(groups_, group) > 0) continue;
    groups_.push_back(group);
    for (const OptionSpec& spec : group->options) {
      const bool is_taken =
          !prefix.empty() && command.get_option_no_throw("--" + spec.name) != nullptr;
      Flag& flag = flags_.emplace_back(Flag{group, &spec, (is_taken ? prefix : "") + spec.name});
      OptionSpec shown = spec;
      if (is_taken) shown.letter = 0;
      flag.option = AddFlagFor(command, shown, flag.name, flag.values);
      if (!group->title.empty()) flag.option->group(group->title);
    }
  }
}

std::string DeclaredFlags::FlagFor(const std::string& option) const {
  const auto own =
      std::ranges::find(flags_, option, [](const Flag& flag) { return flag.spec->name; });
  return "--" + (own == flags_.end() ? option : own->name);
}

void DeclaredFlags::Relate(CLI::App& command) const {
  for (const Flag& flag : flags_) {
    if (!flag.spec->needs.empty())
      flag.option->needs(command.get_option(FlagFor(flag.spec->needs)));
    for (const std::string& name : flag.spec->excludes) {
      if (CLI::Option* other = command.get_option_no_throw(FlagFor(name)))
        flag.option->excludes(other);
    }
  }
}

const DeclaredFlags::Flag* DeclaredFlags::Find(const OptionSpec& spec) const {
  const auto found = std::ranges::find(flags_, &spec, &Flag::spec);
  return found == flags_.end() ? nullptr : &*found;
}

Options DeclaredFlags::Take(const OptionGroups& groups, std::string_view what) const {
  for (const Flag& flag : flags_) {
    if (!flag.values.empty() && std::ranges::count(groups, flag.group) == 0)
      throw DoesNotApply("--" + flag.name, what);
  }
  Options options = NoValuesFor(groups);
  for (const OptionGroup* group : groups) {
    for (const OptionSpec& spec : group->options) {
      if (const Flag* flag = Find(spec))
        options.Declare(spec.name, "--" + flag->name, flag->values);
    }
  }
  return options;
}

const OptionGroup* DeclaredFlags::StandIn(Replaces argument) const {
  const auto found = std::ranges::find_if(flags_, [&](const Flag& flag) {
    return flag.spec->replaces == argument && !flag.values.empty();
  });
  return found == flags_.end() ? nullptr : found->group;
}

std::vector<OptionSpec> DeclaredFlags::Specs() const {
  std::vector<OptionSpec> specs;
  for (const Flag& flag : flags_) specs.emplace_back(*flag.spec).name = flag.name;
  return specs;
}

Options NoValuesFor(const OptionGroups& groups) {
  Options options;
  for (const OptionGroup* group : groups) {
    for (const OptionSpec& spec : group->options) options.Declare(spec.name, "--" + spec.name, {});
  }
  return options;
}

}  // namespace forage
