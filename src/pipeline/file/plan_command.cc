#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "catalog/table.h"
#include "hiveql/syntax/parameters.h"
#include "pipeline/file/step_values.h"

namespace forage::pipeline {
namespace {

// The runner sets these itself, or reads no such output.
const std::set<std::string> kRunnersFlags = {"once", "json", "catch-up"};
const std::set<std::string> kKeysBesideFlags = {"from", "to", "params"};

bool TakesSql(const OptionSpec& flag) { return flag.kind == OptionKind::kSql; }

// Turns the keys of an import, export, copy, sync or verify into that command's arguments.
class CommandPlanner {
 public:
  CommandPlanner(const YamlNode& action, const StepValues& values)
      : action_(action),
        command_(action.key()),
        values_(values),
        flags_(values.pipeline().commands.flags_of(command_)) {}

  void Plan(PlannedStep& step) {
    RefuseUnknownKeys();
    const auto [outside_node, table_node] = Ends();
    const std::string outside = OutsideLocation(*outside_node);
    const bool has_two_outside_ends =
        table_node != nullptr &&
        (command_ == "copy" || (command_ == "verify" && IsOutside(*table_node)));
    const std::string table = table_node == nullptr  ? ""
                              : has_two_outside_ends ? OutsideLocation(*table_node, "target-")
                              : IsWholeDatabase()    ? values_.Filled(*table_node)
                                                     : QualifiedTable(*table_node);
    AddOptions();
    arguments_.insert(arguments_.begin(), command_);
    arguments_.insert(arguments_.end(), {"--", outside});
    // An exported query finds its tables in the database of the table that is named with it.
    arguments_.insert(arguments_.end() - (command_ == "export" ? 1 : 0),
                      table.empty() ? values_.pipeline().database + ".query" : table);
    values_.mask().HideArguments(arguments_, flags_);
    try {
      const std::string written = values_.pipeline().commands.check(arguments_);
      if (!written.empty()) step.record.writes = {written};
      if (command_ == "import" && !IsWholeDatabase()) step.record.writes = {table};
      if (const YamlNode* rejects = action_.Find("rejects")) {
        const std::string name = ToLower(values_.Filled(*rejects));
        const bool is_qualified = name.find('.') != std::string::npos;
        step.record.writes.push_back(is_qualified ? name
                                                  : table.substr(0, table.find('.') + 1) + name);
      }
    } catch (const Error& error) {
      throw action_.Failure(values_.mask().Masked(error));
    }
    if (command_ == "sync") {
      if (std::ranges::count(arguments_, "--follow") > 0) step.follower_arguments = arguments_;
      arguments_.insert(arguments_.begin() + 1, "--catch-up");
    }
    step.job.arguments = arguments_;
    const std::string shown = values_.Shown(*outside_node);
    step.shown = command_ == "export"
                     ? (table.empty() ? "a query" : table) + " -> " + shown
                     : shown + (command_ == "verify" ? " = " : " -> ") +
                           (has_two_outside_ends ? values_.Shown(*table_node) : table);
    for (const std::string& option : shown_options_) step.shown += ", " + option;
  }

 private:
  const OptionSpec* FindFlag(const std::string& key) const {
    const auto flag = std::ranges::find(flags_, ReplaceAll(key, "_", "-"), &OptionSpec::name);
    return flag == flags_.end() || kRunnersFlags.contains(flag->name) ? nullptr : &*flag;
  }

  bool IsWholeDatabase() const {
    if (command_ == "sync") return values_.Filled(action_.Get("to")).find('.') == std::string::npos;
    return std::ranges::any_of(action_.Entries(), [](const YamlNode& entry) {
      return entry.key() == "tables" || ReplaceAll(entry.key(), "-", "_") == "exclude_tables";
    });
  }

  void RefuseUnknownKeys() const {
    std::vector<std::string> keys(kKeysBesideFlags.begin(), kKeysBesideFlags.end());
    for (const OptionSpec& flag : flags_) {
      if (!kRunnersFlags.contains(flag.name)) keys.push_back(ReplaceAll(flag.name, "-", "_"));
    }
    for (const YamlNode& entry : action_.Entries()) {
      if (kKeysBesideFlags.contains(entry.key()) || FindFlag(entry.key()) != nullptr) continue;
      throw entry.Failure(
          fmt::format("there is no key {} in {}", Quoted(entry.key()), Quoted(command_)),
          NearNameHint(ToLower(entry.key()), keys,
                       "use from, to and the flags of 'forage " + command_ + " --help'"));
    }
  }

  bool IsOutside(const YamlNode& end) const {
    return values_.Filled(end).find('/') != std::string::npos;
  }

  // An end that is outside the warehouse, and the other one. An export of a query has no other.
  std::pair<const YamlNode*, const YamlNode*> Ends() const {
    const YamlNode* to = &action_.Get("to");
    if (command_ == "export" && action_.Find("query") != nullptr) return {to, action_.Find("from")};
    const YamlNode* from = &action_.Get("from");
    const bool is_outward =
        command_ == "verify" ? !IsOutside(*from) && IsOutside(*to) : command_ == "export";
    return is_outward ? std::pair(to, from) : std::pair(from, to);
  }

  // A connection's option gets `prefix` where the command has it for both of its ends.
  std::string OutsideLocation(const YamlNode& node, const std::string& prefix = "") {
    std::string location = values_.FilledLocation(node);
    const std::string first = location.substr(0, location.find_first_of("/?"));
    if (const NamedConnection* connection = values_.ConnectionOf(location)) {
      for (const YamlNode& option : connection->options) AddConnectionOption(option, prefix);
      const std::string rest = location.substr(first.size());
      return connection->UrlOf(rest.substr(rest.starts_with('/') ? 1 : 0)).Reveal();
    }
    if (location.empty()) throw node.Failure(node.key() + " is empty", "give it a value");
    // A mistyped connection would pass for a folder, and fail only when its step runs.
    std::vector<std::string> names;
    for (const auto& entry : values_.pipeline().connections) names.push_back(entry.first);
    std::error_code unreadable;
    const std::string hint = NearNameHint(first, names);
    const bool names_file =
        std::filesystem::path(location).has_extension() || location.ends_with('*');
    if (first != location && !first.empty() && !first.ends_with(':') && !first.starts_with('.') &&
        !exists(values_.PathOf(first), unreadable) && (!hint.empty() || !names_file)) {
      throw node.Failure("there is no connection or folder " + Quoted(first),
                         hint.empty() ? "add it under connections, or start a path with ./" : hint);
    }
    return location;
  }

  std::string QualifiedTable(const YamlNode& node) const {
    const std::string text = values_.Filled(node);
    try {
      TableName name = TableName::Parse(text);
      if (text.find('.') == std::string::npos) name.database = values_.pipeline().database;
      return name.ToString();
    } catch (const Error& error) {
      throw node.Failure(values_.mask().Masked(error));
    }
  }

  // The step's own key wins, and one that only another command has does not apply.
  void AddConnectionOption(const YamlNode& option, const std::string& prefix) {
    const OptionSpec* flag = FindFlag(prefix + option.key());
    if (flag == nullptr) flag = FindFlag(option.key());
    if (flag == nullptr) return;
    const bool is_overridden = std::ranges::any_of(
        action_.Entries(), [&](const YamlNode& entry) { return FindFlag(entry.key()) == flag; });
    if (flag->repeats || !is_overridden) AddFlag(*flag, option);
  }

  void AddOptions() {
    const YamlNode params = action_.Find("params") != nullptr ? action_.Get("params") : YamlNode();
    for (const YamlNode& entry : params.Entries()) parameters_[entry.key()] = values_.Filled(entry);
    for (const YamlNode& entry : action_.Entries()) {
      if (!kKeysBesideFlags.contains(entry.key())) AddOption(entry);
    }
    for (const YamlNode& entry : params.Entries()) {
      if (used_parameters_.contains(entry.key())) continue;
      throw entry.Failure("no SQL of this step uses :" + entry.key(),
                          "remove it; a web request's options go under 'param'");
    }
  }

  void AddOption(const YamlNode& node) {
    const OptionSpec& flag = *FindFlag(node.key());
    AddFlag(flag, node);
    const bool is_shown =
        node.IsText() && !NamesSecret(flag.name) && flag.secrecy == Secrecy::kNone;
    shown_options_.push_back(node.key() + ": " +
                             (!is_shown        ? "…"
                              : TakesSql(flag) ? node.Text()
                                               : values_.Shown(node)));
  }

  void AddFlag(const OptionSpec& flag, const YamlNode& node) {
    if (flag.kind == OptionKind::kSwitch) {
      if (node.Boolean()) arguments_.push_back("--" + flag.name);
      return;
    }
    std::vector<std::string> given;
    if (node.IsMap() && flag.repeats) {
      for (const YamlNode& entry : node.Entries()) {
        given.push_back(entry.key() + (flag.name == "header" ? ": " : "=") +
                        FlagValue(flag, entry));
      }
    } else if (node.IsList() && (flag.repeats || !TakesSql(flag))) {
      for (const YamlNode& item : node.Items()) given.push_back(FlagValue(flag, item));
      if (!flag.repeats) given = {Join(given, ",")};
    } else {
      given = {FlagValue(flag, node)};
    }
    for (const std::string& value : given)
      arguments_.insert(arguments_.end(), {"--" + flag.name, value});
  }

  std::string FlagValue(const OptionSpec& flag, const YamlNode& node) {
    if (TakesSql(flag)) return WithLiterals(flag, node);
    const std::string value = values_.Filled(node);
    return flag.kind == OptionKind::kFile && !value.empty() ? values_.PathOf(value).string()
                                                            : value;
  }

  // A flag has only text, so each :name becomes a literal of the SQL that will read it.
  std::string WithLiterals(const OptionSpec& flag, const YamlNode& node) {
    const std::string& sql = node.Text();
    if (sql.find("${") != std::string::npos) {
      throw node.Failure("${…} is not filled in inside SQL",
                         "write :date or :item with no quotes, or name a value under params");
    }
    if (sql.find(':') == std::string::npos) return sql;
    std::string result;
    std::size_t copied = 0;
    try {
      const auto source = std::make_shared<const hiveql::SourceText>(hiveql::SourceText{
          .text = sql, .name = node.key(), .parameters = hiveql::StringParameters(parameters_)});
      BoundTokens(source);  // Refuses a name that has no value.
      for (const hiveql::ParameterUse& use : FindParameters(*source)) {
        const std::string& value = parameters_.at(use.name);
        used_parameters_.insert(use.name);
        const bool is_plain = value.find_first_of("'\\") == std::string::npos;
        result += sql.substr(copied, use.begin - copied);
        result += is_plain ? '\'' + value + '\'' : ' ' + flag.quote(value);
        copied = use.end;
      }
    } catch (const Error& error) {
      throw node.Failure(error);
    }
    return result + sql.substr(copied);
  }

  const YamlNode& action_;
  const std::string& command_;
  const StepValues& values_;
  const std::vector<OptionSpec> flags_;
  TextMap parameters_ = values_.by_name();
  std::set<std::string> used_parameters_;
  std::vector<std::string> arguments_;
  std::vector<std::string> shown_options_;
};

}  // namespace

void PlanCommand(const YamlNode& action, const StepValues& values, PlannedStep& step) {
  CommandPlanner(action, values).Plan(step);
}

}  // namespace forage::pipeline
