#include "base/options.h"

#include <fmt/format.h>

#include <stdexcept>

#include "base/text.h"

namespace forage {

OptionSpec OptionSpec::Text(std::string name, std::string value_name, std::string help) {
  OptionSpec spec;
  spec.name = std::move(name);
  spec.value_name = std::move(value_name);
  spec.help = std::move(help);
  return spec;
}

OptionSpec OptionSpec::Switch(std::string name, std::string help) {
  OptionSpec spec = Text(std::move(name), "", std::move(help));
  spec.kind = OptionKind::kSwitch;
  return spec;
}

OptionSpec OptionSpec::Integer(std::string name, std::string value_name, std::int64_t min,
                               std::int64_t max, std::string help) {
  OptionSpec spec = Text(std::move(name), std::move(value_name), std::move(help));
  spec.kind = OptionKind::kInteger;
  spec.min = min;
  spec.max = max;
  return spec;
}

OptionSpec OptionSpec::Choice(std::string name, std::vector<std::string> choices,
                              std::string help) {
  OptionSpec spec = Text(std::move(name), "", std::move(help));
  spec.kind = OptionKind::kChoice;
  spec.choices = std::move(choices);
  return spec;
}

OptionSpec OptionSpec::File(std::string name, std::string help) {
  OptionSpec spec = Text(std::move(name), "FILE", std::move(help));
  spec.kind = OptionKind::kFile;
  return spec;
}

OptionSpec OptionSpec::Sql(std::string name, std::string value_name,
                           std::string (*quote)(std::string_view), std::string help) {
  OptionSpec spec = Text(std::move(name), std::move(value_name), std::move(help));
  spec.kind = OptionKind::kSql;
  spec.quote = quote;
  return spec;
}

OptionSpec OptionSpec::Letter(char short_name) && {
  letter = short_name;
  return std::move(*this);
}

OptionSpec OptionSpec::Repeats() && {
  repeats = true;
  return std::move(*this);
}

OptionSpec OptionSpec::MayBeBlank() && {
  may_be_blank = true;
  return std::move(*this);
}

OptionSpec OptionSpec::Needs(std::string other) && {
  needs = std::move(other);
  return std::move(*this);
}

OptionSpec OptionSpec::Excludes(std::vector<std::string> others) && {
  excludes = std::move(others);
  return std::move(*this);
}

OptionSpec OptionSpec::Secret(Secrecy part, bool (*only_if_named)(std::string_view)) && {
  secrecy = part;
  is_secret_name = only_if_named;
  return std::move(*this);
}

OptionSpec OptionSpec::InPlaceOf(Replaces argument) && {
  replaces = argument;
  return std::move(*this);
}

void Options::Declare(const std::string& name, std::string flag, std::vector<std::string> values) {
  given_[name] = {std::move(flag), std::move(values)};
}

const Options::Given& Options::Find(std::string_view name) const {
  const auto found = given_.find(name);
  if (found == given_.end()) throw std::logic_error(fmt::format("--{} is not declared", name));
  return found->second;
}

const std::vector<std::string>& Options::Texts(std::string_view name) const {
  return Find(name).values;
}

const std::string& Options::Flag(std::string_view name) const { return Find(name).flag; }

std::string Options::Text(std::string_view name) const {
  return Has(name) ? Texts(name).back() : "";
}

std::vector<std::string> Options::Names(std::string_view name) const {
  return ColumnList(Text(name));
}

std::optional<std::int64_t> Options::Integer(std::string_view name) const {
  return ParseInteger(Text(name));
}

void Options::Refuse(const std::vector<std::string>& names, std::string_view what,
                     const std::string& fix) const {
  for (const std::string& name : names) {
    if (Has(name)) throw DoesNotApply(Flag(name), what, fix);
  }
}

void Options::RefuseGroup(const OptionGroup& group, std::string_view what,
                          const std::string& fix) const {
  for (const OptionSpec& spec : group.options) Refuse({spec.name}, what, fix);
}

UsageError DoesNotApply(std::string_view flag, std::string_view what, const std::string& fix) {
  return UsageError({"", fmt::format("{} does not apply to {}", flag, what), fix});
}

std::vector<std::string> ColumnList(const std::string& text) {
  if (text.empty()) return {};
  std::vector<std::string> names = Split(text, ',');
  for (std::string& name : names) name = WithoutBackticks(Trim(name));
  return names;
}

}  // namespace forage
