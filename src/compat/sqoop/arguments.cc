#include "compat/sqoop/arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/hadoop_properties.h"
#include "base/text.h"
#include "compat/sqoop/flags.h"
#include "storage/remote/s3/store_properties.h"

namespace forage::sqoop {
namespace {

// "--name=value", "-name" or the like, taken apart.
struct FlagWord {
  std::string name;
  std::optional<std::string> value;
};

FlagWord SplitFlagWord(std::string_view word) {
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  if (word.starts_with('m') && ParseInteger(word.substr(1)))
    return {"m", std::string(word.substr(1))};
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos) return {std::string(word)};
  return {std::string(word.substr(0, equals)), std::string(word.substr(equals + 1))};
}

class ArgumentParser {
 public:
  ArgumentParser(const std::string& tool, unsigned tool_bit, const std::vector<std::string>& words)
      : tool_bit_(tool_bit), words_(words), parsed_{.tool = tool} {}

  Arguments Parse() {
    while (next_ < words_.size()) {
      const std::string& word = words_[next_++];
      if (word == "--") {
        parsed_.extra.assign(words_.begin() + std::ptrdiff_t(next_), words_.end());
        break;
      }
      if (!word.starts_with('-')) throw StrayWord(word);
      if (!TakeGeneric(word)) TakeFlag(word);
    }
    for (const auto& [name, value] : parsed_.properties)
      remote::CheckScriptKeepsStoreGuards(name, value);
    return parsed_;
  }

 private:
  std::string TakeValue(std::string_view flag) {
    const auto is_flag = [](const std::string& word) {
      return word == "--" || (word.starts_with('-') && word.find('=') == std::string::npos &&
                              FindFlag(SplitFlagWord(word).name) != nullptr);
    };
    if (next_ == words_.size() || is_flag(words_[next_])) {
      throw UsageError({.cause = fmt::format("{} has no value", flag),
                        .fix = "give one, and check for an unset variable"});
    }
    return words_[next_++];
  }

  // Hadoop's own options.
  bool TakeGeneric(const std::string& word) {
    if (word.starts_with("-D")) {
      const std::string setting = word == "-D" ? TakeValue(word) : word.substr(2);
      const std::size_t equals = setting.find('=');
      if (equals != std::string::npos)
        parsed_.properties[setting.substr(0, equals)] = setting.substr(equals + 1);
      return true;
    }
    const auto [name, given] = SplitFlagWord(word);
    if (name != "conf" && name != "fs" && name != "jt" && name != "files" && name != "libjars" &&
        name != "archives") {
      return false;
    }
    const std::string value = given ? *given : TakeValue(word);
    if (name == "fs") parsed_.properties["fs.defaultFS"] = value;
    if (name == "conf") parsed_.properties.merge(ReadHadoopProperties(value));
    return true;
  }

  void TakeFlag(const std::string& word) {
    const auto [name, given] = SplitFlagWord(word);
    const Flag* flag = FindFlag(name);
    if (flag == nullptr || (flag->tools & tool_bit_) == 0) throw UnknownFlag(word, name);
    last_flag_ = flag->name;
    const std::string shown = "--" + last_flag_;
    if (flag->value.empty() && given)
      throw UsageError({.cause = shown + " takes no value", .fix = "leave out the '='"});
    std::string value = flag->value.empty() ? "true" : given ? *given : TakeValue(shown);
    if (value.size() > 1 && value.starts_with('"') && value.ends_with('"'))
      value = value.substr(1, value.size() - 2);
    if (Trim(value).empty() && flag->use == FlagUse::kPlain) {
      throw UsageError({.cause = shown + " is empty", .fix = "check for an unset variable"});
    }
    if (parsed_.flags.try_emplace(last_flag_, value).first->second != value)
      parsed_.warnings.push_back(shown + " is given twice. As in Sqoop, the first counts.");
  }

  UsageError UnknownFlag(const std::string& word, const std::string& name) const {
    RefuseUnsupportedFlag(name);
    // The mysql client takes its password as -pSECRET.
    if (word.starts_with("-p") || MayFollowSecret()) return StrayWord("");
    std::vector<std::string> names;
    for (const Flag& flag : AllFlags()) {
      if ((flag.tools & tool_bit_) != 0) names.push_back(fmt::format("--{}", flag.name));
    }
    const std::string see_help = fmt::format("see 'sqoop {} --help'", parsed_.tool);
    return UsageError(
        {.cause =
             fmt::format("Unrecognized argument: {}", Printable(word.substr(0, word.find('=')))),
         .fix = FindFlag(name) != nullptr ? see_help : NearNameHint("--" + name, names, see_help)});
  }

  // An unquoted password or URL may have been split into several words.
  bool MayFollowSecret() const {
    return (last_flag_ == "password" || last_flag_ == "P" || last_flag_ == "connect") &&
           !words_[next_ - 1].starts_with("--");
  }

  UsageError StrayWord(const std::string& word) const {
    const bool is_hidden =
        word.empty() || MayFollowSecret() || ToLower(word).find("password") != std::string::npos;
    return UsageError(
        {.cause = fmt::format("Unrecognized argument{}{}", is_hidden ? "" : ": " + Quoted(word),
                              last_flag_.empty() ? "" : " after --" + last_flag_),
         .fix =
             "quote a value that holds spaces, and put no space after a line's final backslash"});
  }

  unsigned tool_bit_;
  const std::vector<std::string>& words_;
  std::size_t next_ = 0;
  std::string last_flag_;
  Arguments parsed_;
};

}  // namespace

std::string Arguments::Get(const std::string& flag, const std::string& otherwise) const {
  return Has(flag) ? flags.at(flag) : otherwise;
}

std::string Arguments::Required(const std::string& flag) const {
  if (Has(flag)) return flags.at(flag);
  throw UsageError({.cause = fmt::format("--{} is required", flag),
                    .fix = fmt::format("see 'sqoop {} --help'", tool)});
}

std::int64_t Arguments::Count(const std::string& flag, std::int64_t otherwise) const {
  if (!Has(flag)) return otherwise;
  const auto number = ParseInteger(Trim(Get(flag)));
  if (number && *number >= 0 && std::in_range<std::int32_t>(*number)) return *number;
  throw UsageError({"--" + flag, Quoted(Get(flag)) + " is not a count", "give a whole number"});
}

std::optional<std::string> Arguments::Property(const std::vector<std::string>& names) const {
  for (const std::string& name : names) {
    if (properties.contains(name)) return properties.at(name);
  }
  return std::nullopt;
}

void Arguments::RefuseWith(const std::string& flag, const std::vector<std::string>& others,
                           const std::string& fix) const {
  for (const std::string& other : others) {
    if (!Has(flag) || !Has(other)) continue;
    throw UsageError(
        {.cause = fmt::format("--{} and --{} cannot be used together", flag, other), .fix = fix});
  }
}

void Arguments::RefuseWithout(const std::string& flag, const std::string& needed) const {
  if (!Has(flag) || Has(needed)) return;
  throw UsageError({.cause = fmt::format("--{} needs --{}", flag, needed), .fix = "add it"});
}

Arguments ParseArguments(const std::string& tool, unsigned tool_bit,
                         const std::vector<std::string>& words) {
  return ArgumentParser(tool, tool_bit, words).Parse();
}

}  // namespace forage::sqoop
