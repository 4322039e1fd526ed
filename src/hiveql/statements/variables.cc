#include "hiveql/statements/variables.h"

#include <fmt/format.h>

#include <memory>
#include <set>
#include <utility>

#include "base/secret_mask.h"
#include "base/text.h"

namespace forage::hiveql {
namespace {

class Substituter {
 public:
  explicit Substituter(const Variables& variables) : variables_(variables) {}

  std::string Expand(std::string_view text, int depth, std::vector<Replacement>& replacements) {
    std::string result;
    std::vector<Replacement> open;  // Each "${" that waits for its "}".
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text.substr(i).starts_with("${")) open.push_back({result.size(), 0, i, 0});
      if (text[i] == ' ' || text[i] == '\n') open.clear();
      result += text[i];
      if (text[i] != '}' || open.empty()) continue;

      Replacement reference = open.back();
      open.pop_back();
      const std::size_t name_begin = reference.begin + 2;
      const auto value = ValueOf(result.substr(name_begin, result.size() - 1 - name_begin), depth);
      if (!value) {
        open.clear();
        continue;
      }
      result.resize(reference.begin);
      result += *value;
      reference.end = result.size();
      reference.written_end = i + 1;
      while (!replacements.empty() && replacements.back().written_begin > reference.written_begin) {
        replacements.pop_back();
      }
      replacements.push_back(reference);
    }
    return result;
  }

  const std::set<std::string>& undefined() const { return undefined_; }
  const Properties& secrets() const { return secrets_; }

 private:
  std::optional<std::string> ValueOf(const std::string& name, int depth) {
    const std::optional<std::string> value = variables_.Find(name);
    if (!value) {
      if (!name.empty()) undefined_.insert(name);
      return std::nullopt;
    }
    if (depth == kVariableNestingMax) {
      throw Error({.cause = fmt::format("variables nest more than {} deep at {}",
                                        kVariableNestingMax, Quoted(name)),
                   .fix = "check for a variable that refers to itself"});
    }
    substituted_bytes_ += value->size();
    if (substituted_bytes_ > kSubstitutedBytesMax) {
      throw Error(
          {.cause = "the variables expand to more than " + HumanBytes(kSubstitutedBytesMax)});
    }
    std::vector<Replacement> inner;
    std::string expanded = Expand(*value, depth + 1, inner);
    if (expanded.size() >= kSecretMinBytes && variables_.IsSecret(name)) secrets_[name] = expanded;
    return expanded;
  }

  const Variables& variables_;
  std::set<std::string> undefined_;
  Properties secrets_;
  std::size_t substituted_bytes_ = 0;
};

}  // namespace

std::optional<std::string> Variables::Find(std::string_view name) const {
  using Space = std::pair<std::string_view, const Properties*>;
  for (const auto& [prefix, values] : {Space("hivevar:", &hivevar), Space("hiveconf:", &hiveconf),
                                       Space("system:", &system), Space("env:", &env)}) {
    if (name.starts_with(prefix)) return FindProperty(*values, name.substr(prefix.size()));
  }
  return FindProperty(hivevar, name);
}

bool Variables::IsSecret(std::string_view name) const {
  const std::size_t colon = name.find(':');
  const bool is_bare = colon == std::string_view::npos;
  return NamesCredential(is_bare ? name : name.substr(colon + 1)) ||
         derived_secrets.contains((is_bare ? "hivevar:" : "") + std::string(name));
}

Substitution Substitute(SourceText source, const Variables& variables) {
  if (source.text.find("${") == std::string::npos) return {std::move(source)};
  Substituter substituter(variables);
  SourceText result = source;
  result.text = substituter.Expand(source.text, 0, result.replacements);
  result.written = std::make_shared<const SourceText>(std::move(source));
  return {std::move(result),
          {substituter.undefined().begin(), substituter.undefined().end()},
          substituter.secrets()};
}

}  // namespace forage::hiveql
