#include "hiveql/analysis/scope.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "base/text.h"
#include "types/java_regex.h"

namespace forage::hiveql {
namespace {

bool IsReachableBy(const NamedColumn& column, const std::string& qualifier) {
  return qualifier.empty() ? column.visibility != NamedColumn::Visibility::kQualifiedOnly
                           : column.qualifier == qualifier;
}

bool IsColumnReference(const Expression& expression) {
  return expression.kind == ExpressionKind::kName || !QualifierOf(expression).empty();
}

std::string NearNameOrList(const std::string& name, std::vector<std::string> names,
                           std::string_view noun) {
  constexpr std::size_t kListedMax = 12;
  std::string hint = NearNameHint(name, names);
  if (!hint.empty() || names.empty()) return hint;
  if (names.size() > kListedMax) {
    names.resize(kListedMax);
    names.emplace_back("...");
  }
  return fmt::format("the {} here are {}", noun, Printable(Join(names, ", ")));
}

Error UnknownAlias(const Position& position, const std::string& alias,
                   const std::vector<NamedColumn>& columns) {
  std::set<std::string> aliases;
  for (const NamedColumn& column : columns) aliases.insert(column.qualifier);
  aliases.erase("");
  return ErrorAt(position, "there is no table alias " + Quoted(alias),
                 NearNameOrList(alias, {aliases.begin(), aliases.end()}, "aliases"));
}

}  // namespace

std::string QualifierOf(const Expression& reference) {
  const bool qualified = reference.kind == ExpressionKind::kField &&
                         reference.operands.front().kind == ExpressionKind::kName;
  return qualified ? reference.operands.front().text : "";
}

Scope::Scope(std::vector<NamedColumn> columns) : columns_(std::move(columns)) {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    has_several_tables_ |= columns_[i].qualifier != columns_.front().qualifier;
    by_name_.emplace(columns_[i].name, i);
    if (!columns_[i].repeated_name.empty()) by_name_.emplace(columns_[i].repeated_name, i);
  }
}

const NamedColumn* Scope::Find(const Expression& reference, const ColumnSet& preferred) const {
  if (!IsColumnReference(reference)) return nullptr;
  const std::string qualifier = QualifierOf(reference);
  const NamedColumn* found = nullptr;
  const auto [first, last] = by_name_.equal_range(reference.text);
  const bool has_preferred = std::any_of(first, last, [&](const auto& entry) {
    const NamedColumn& column = columns_[entry.second];
    return preferred.contains(column.id) && IsReachableBy(column, qualifier);
  });
  for (auto entry = first; entry != last; ++entry) {
    const NamedColumn& column = columns_[entry->second];
    if (!IsReachableBy(column, qualifier)) continue;
    if (has_preferred && !preferred.contains(column.id)) continue;
    if (found && found->id != column.id) {
      const bool can_qualify = !column.qualifier.empty() && !found->qualifier.empty() &&
                               column.qualifier != found->qualifier;
      throw ErrorAt(
          reference.position, fmt::format("the column {} is ambiguous", Quoted(reference.text)),
          can_qualify ? Printable(fmt::format("write {0}.{2} or {1}.{2}", found->qualifier,
                                              column.qualifier, column.name))
                      : "give the columns different aliases");
    }
    found = &column;
  }
  return found;
}

std::vector<NamedColumn> Scope::StarColumns(const std::string& qualifier) const {
  std::vector<NamedColumn> columns;
  std::ranges::copy_if(columns_, std::back_inserter(columns), [&](const NamedColumn& column) {
    return column.visibility != NamedColumn::Visibility::kByNameOnly &&
           IsReachableBy(column, qualifier);
  });
  return columns;
}

std::vector<NamedColumn> Scope::Expand(const Expression& star) const {
  std::vector<NamedColumn> columns = StarColumns(star.text);
  if (!columns.empty()) return columns;
  if (star.text.empty()) throw ErrorAt(star.position, "* needs a FROM");
  throw UnknownAlias(star.position, star.text, columns_);
}

std::vector<NamedColumn> Scope::ExpandRegex(const Expression& reference,
                                            std::string_view marks) const {
  if (!IsColumnReference(reference) || reference.text.find_first_of(marks) == std::string::npos ||
      !IsValidUtf8(reference.text) || Find(reference)) {
    return {};
  }
  std::vector<NamedColumn> columns = StarColumns(QualifierOf(reference));
  try {
    JavaRegex regex(reference.text, {.ignores_case = true});
    std::erase_if(columns, [&](const NamedColumn& column) {
      return !IsValidUtf8(column.name) || !regex.MatchesWhole(column.name);
    });
  } catch (const Error& error) {
    throw ErrorAt(reference.position, error.what());
  }
  return columns;
}

bool Scope::CanName(const std::vector<NamedColumn>& columns) const {
  return std::ranges::all_of(columns, [&](const NamedColumn& column) {
    const auto [first, last] = by_name_.equal_range(column.name);
    return 1 == std::count_if(first, last, [&](const auto& entry) {
             return IsReachableBy(columns_[entry.second], column.qualifier);
           });
  });
}

bool Scope::HasQualifier(const std::string& qualifier) const {
  return !qualifier.empty() &&
         std::ranges::find(columns_, qualifier, &NamedColumn::qualifier) != columns_.end();
}

Error Scope::NotFound(const Expression& reference) const {
  const std::string qualifier = QualifierOf(reference);
  const bool is_unknown_alias = !qualifier.empty() && !HasQualifier(qualifier);
  const std::string& first = is_unknown_alias ? qualifier : reference.text;
  if (first == "block__offset__inside__file" || first == "row__id") {
    return ErrorAt(reference.position,
                   fmt::format("the virtual column {} is not supported", ToUpper(first)),
                   "INPUT__FILE__NAME and ROW__POSITION together identify a row");
  }
  if (is_unknown_alias)
    return UnknownAlias(reference.operands.front().position, qualifier, columns_);
  std::vector<std::string> names;
  for (const NamedColumn& column : StarColumns(qualifier)) names.push_back(column.name);
  return ErrorAt(reference.position,
                 "there is no column " + Quoted(reference.text) +
                     (qualifier.empty() ? "" : " in " + Quoted(qualifier)),
                 NearNameOrList(reference.text, std::move(names), "columns"));
}

}  // namespace forage::hiveql
