#include "formats/infer/column_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "formats/infer/symbols.h"

namespace forage {
namespace {

bool IsSameName(std::string_view left, std::string_view right) {
  return LegalName(left) == LegalName(right);
}

// The first few, for a message.
std::string SomeOf(std::vector<std::string> names) {
  constexpr std::size_t kShownMax = 8;
  if (names.size() <= kShownMax) return Join(names, ", ");
  const std::size_t others = names.size() - kShownMax;
  names.resize(kShownMax);
  return fmt::format("{} and {} more", Join(names, ", "), others);
}

}  // namespace

std::string LegalName(std::string_view key) {
  const std::string text = IsValidUtf8(key) ? ReplaceAll(key, "\u00A0", " ") : Printable(key);
  std::string name;
  bool follows_gap = false;
  for (const char symbol : text) {
    const bool is_legal =
        IsLetterSymbol(symbol) || IsDigitSymbol(symbol) || symbol == '_' || (symbol & 0x80) != 0;
    if (is_legal && follows_gap && !name.empty()) name += '_';
    if (is_legal) name += symbol;
    follows_gap = !is_legal;
  }
  if (name != Printable(name)) return LegalName(Printable(name));
  return name.empty() ? "unnamed" : ToLower(name);
}

std::string CommentForKey(std::string_view key) { return "from the field " + Printable(key); }

std::vector<std::string> NameColumns(const std::vector<SourceKey>& keys, const Schema& table) {
  std::vector<std::string> names;
  std::map<std::string, std::vector<std::size_t>> sharers;
  for (const SourceKey& key : keys) {
    const bool is_declared = FindColumn(table, Trim(key.text)).has_value();
    names.push_back(is_declared ? ToLower(Trim(key.text)) : LegalName(key.text));
    const auto own = std::ranges::find(table, CommentForKey(key.text), &Column::comment);
    if (own != table.end()) names.back() = ToLower(own->name);
    sharers[names.back()].push_back(names.size() - 1);
  }
  std::set<std::string> taken(names.begin(), names.end());
  for (auto& [name, indexes] : sharers) {
    if (std::ranges::none_of(indexes, [&](auto i) { return keys[i].meets_its_twin; })) continue;
    // Not by their order in the records, which may differ in the next import.
    std::ranges::sort(indexes, {}, [&](std::size_t i) {
      const std::string_view text = keys[i].text;
      return std::tuple(text != name, !EqualsIgnoreCase(text, name), text);
    });
    int number = 1;
    for (std::size_t i = 1; i < indexes.size(); ++i) {
      do {
        names[indexes[i]] = fmt::format("{}_{}", name, ++number);
      } while (!taken.insert(names[indexes[i]]).second);
    }
  }
  return names;
}

bool ColumnChoice::IsChosen(const std::string& name) const {
  return names.empty() || std::ranges::find(names, name) != names.end() ||
         std::ranges::any_of(names, [&](const auto& chosen) { return IsSameName(chosen, name); });
}

const HiveType* ColumnChoice::AskedType(const std::string& name) const {
  const auto found =
      std::ranges::find_if(asked, [&](const Column& each) { return IsSameName(each.name, name); });
  return found == asked.end() ? nullptr : &found->type;
}

const HiveType* ColumnChoice::DeclaredType(const std::string& name) const {
  if (const HiveType* type = AskedType(name)) return type;
  const std::optional<std::size_t> index = FindColumn(table, name);
  return index ? &table[*index].type : nullptr;
}

std::vector<std::string> ColumnChoice::Review(const std::vector<SourceKey>& keys,
                                              const std::vector<std::string>& key_names) const {
  for (const std::vector<std::string>& given : {names, ColumnNames(asked)}) {
    for (const std::string& name : given) {
      const auto is_it = [&](const std::string& other) { return IsSameName(name, other); };
      if (FindColumn(table, name) || std::ranges::any_of(key_names, is_it) ||
          std::ranges::any_of(supplied, is_it))
        continue;
      throw Error({.cause = "no record has the field " + Quoted(name),
                   .fix = NearNameHint(name, key_names, "they have " + SomeOf(key_names))});
    }
  }
  std::vector<std::string> renamed;
  std::set<std::string> filled(supplied.begin(), supplied.end());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!IsChosen(key_names[i])) continue;
    filled.insert(key_names[i]);
    if (EqualsIgnoreCase(Trim(keys[i].text), key_names[i])) continue;
    renamed.push_back(fmt::format("{} is {}", Quoted(keys[i].text), key_names[i]));
  }
  std::vector<std::string> unfilled = ColumnNames(table);
  std::erase_if(unfilled, [&](const std::string& name) { return filled.contains(ToLower(name)); });
  if (!table.empty() && unfilled.size() == table.size()) {
    throw Error({.cause = "the records have none of the table's columns, but " + SomeOf(key_names),
                 .fix = "check the source, and whether it needs --records or --no-header"});
  }
  std::vector<std::string> notes;
  if (!renamed.empty()) notes.push_back("As a column, " + SomeOf(renamed) + ".");
  std::erase_if(unfilled, [&](const std::string& name) { return !IsChosen(name); });
  if (!unfilled.empty()) notes.push_back("No record has a field for " + SomeOf(unfilled) + ".");
  return notes;
}

}  // namespace forage
