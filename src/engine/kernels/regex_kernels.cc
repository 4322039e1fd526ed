#include <fmt/format.h>

#include <array>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/characters.h"
#include "engine/kernels/elements.h"
#include "engine/kernels/registry.h"
#include "types/java_regex.h"

namespace forage::engine {
namespace {

using RegexCache = CompiledCache<JavaRegex>;

void CheckGroup(const JavaRegex& regex, int group) {
  if (group >= 0 && group <= regex.GroupCount()) return;
  throw Error({.cause = fmt::format("the regular expression has no group {}", group),
               .fix = "group 0 is the whole match; parentheses make the others"});
}

void RegexSearch(KernelCall& call) {
  auto& cache = call.Kept<RegexCache>();
  MapRows(call, [&](std::string_view text, std::string_view pattern) {
    return !pattern.empty() && cache.Get(pattern).Find(text);
  });
}

void RegexExtract(KernelCall& call) {
  auto& cache = call.Kept<RegexCache>();
  MapRows(call, [&](std::string_view text, std::string_view pattern, int group) {
    JavaRegex& regex = cache.Get(pattern);
    if (!regex.Find(text)) return std::optional(std::string_view());
    CheckGroup(regex, group);
    return regex.Group(group);
  });
}

void RegexExtractAll(KernelCall& call) {
  auto& cache = call.Kept<RegexCache>();
  std::vector<std::string_view> parts;
  SetRows(call, 3, [&](Row row) {
    JavaRegex& regex = cache.Get(call.in[1].Text(row));
    const auto group = static_cast<int>(call.in[2].Integer(row));
    parts.clear();
    for (bool found = regex.Find(call.in[0].Text(row)); found; found = regex.FindNext()) {
      CheckGroup(regex, group);
      parts.push_back(regex.Group(group).value_or(""));
    }
    SetTextArray(call.out, row, parts);
  });
}

void RegexPosition(KernelCall& call) {
  auto& cache = call.Kept<RegexCache>();
  MapRows(call, [&](std::string_view text, std::string_view pattern) {
    JavaRegex& regex = cache.Get(pattern);
    return regex.Find(text) ? CountCharacters({text.begin(), regex.Group(0)->begin()}) + 1 : 0;
  });
}

// What follows a $: a name in braces, or as many digits as still name a group.
int TakeGroupReference(const JavaRegex& regex, std::string_view& rest) {
  const std::size_t close = rest.starts_with('{') ? rest.find('}') : std::string_view::npos;
  if (close != std::string_view::npos) {
    const auto group = regex.FindGroup(rest.substr(1, close - 1));
    rest.remove_prefix(close + 1);
    if (group) return *group;
  } else if (!rest.empty() && DigitValue(rest[0]) < 10) {
    int group = 0;
    do {
      group = group * 10 + DigitValue(rest[0]);
      rest.remove_prefix(1);
    } while (!rest.empty() && DigitValue(rest[0]) < 10 &&
             group * 10 + DigitValue(rest[0]) <= regex.GroupCount());
    CheckGroup(regex, group);
    return group;
  }
  throw Error({.place = "regexp_replace",
               .cause = "a $ in the replacement names no group",
               .fix = R"(write '\\$' for a dollar sign)"});
}

void AppendReplacement(const JavaRegex& regex, std::string_view rest, ByteBuffer& out) {
  while (!rest.empty()) {
    const char symbol = rest[0];
    rest.remove_prefix(1);
    if (symbol == '$') {
      out.Append(regex.Group(TakeGroupReference(regex, rest)).value_or(""));
    } else if (symbol != '\\') {
      out.AppendValue(symbol);
    } else if (!rest.empty()) {
      out.AppendValue(rest[0]);
      rest.remove_prefix(1);
    } else {
      throw Error({.place = "regexp_replace",
                   .cause = "the replacement ends in a backslash",
                   .fix = R"(write '\\\\' for a backslash)"});
    }
  }
}

void RegexReplace(KernelCall& call) {
  auto& cache = call.Kept<RegexCache>();
  MapRows(call, [&](std::string_view text, std::string_view pattern, std::string_view replacement) {
    JavaRegex& regex = cache.Get(pattern);
    ByteBuffer& replaced = call.Scratch();
    auto copied = text.begin();
    for (bool found = regex.Find(text); found; found = regex.FindNext()) {
      const std::string_view match = *regex.Group(0);
      replaced.Append({copied, match.begin()});
      AppendReplacement(regex, replacement, replaced);
      CheckTextSize(replaced.size());
      copied = match.end();
    }
    replaced.Append({copied, text.end()});
    return replaced.view();
  });
}

// Java's split(), with the empty parts at the end kept.
void SplitAtMatches(JavaRegex& regex, std::string_view text, std::size_t parts_max,
                    std::vector<std::string_view>& parts) {
  parts.clear();
  auto begin = text.begin();
  for (bool found = regex.Find(text); found && parts.size() + 1 < parts_max;
       found = regex.FindNext()) {
    const std::string_view match = *regex.Group(0);
    if (match.end() == text.begin()) continue;
    parts.emplace_back(begin, match.begin());
    begin = match.end();
  }
  parts.emplace_back(begin, text.end());
}

void RegexSplit(KernelCall& call) {
  auto& cache = call.Kept<RegexCache>();
  std::vector<std::string_view> parts;
  SetRows(call, call.in.size(), [&](Row row) {
    const std::int64_t limit = call.in.size() == 3 ? call.in[2].Integer(row) : 0;
    SplitAtMatches(cache.Get(call.in[1].Text(row)), call.in[0].Text(row),
                   limit > 0 ? limit : SIZE_MAX, parts);
    SetTextArray(call.out, row, parts);
  });
}

void TextToMap(KernelCall& call) {
  auto& caches = call.Kept<std::array<RegexCache, 2>>();
  std::vector<std::string_view> pairs;
  std::vector<std::string_view> halves;
  using Entry = std::pair<std::string_view, std::optional<std::string_view>>;
  std::vector<Entry> entries;
  for (const Row row : call.Rows()) {
    call.stopper.ThrowIfStopped();
    const auto delimiter = [&](int index, std::string_view otherwise) -> JavaRegex& {
      const VectorReader& given = call.in[index + 1];
      return caches[index].Get(given.IsNull(row) ? otherwise : given.Text(row));
    };
    pairs.clear();
    if (!call.in[0].IsNull(row)) {
      SplitAtMatches(delimiter(0, ","), call.in[0].Text(row), SIZE_MAX, pairs);
    }
    if (pairs.size() > 1) {
      while (!pairs.empty() && pairs.back().empty()) pairs.pop_back();
    }
    entries.clear();
    std::unordered_map<std::string_view, std::size_t> positions;
    for (const std::string_view pair : pairs) {
      SplitAtMatches(delimiter(1, ":"), pair, 2, halves);
      const std::size_t position =
          pairs.size() <= kFewElementsMax
              ? std::ranges::find(entries, halves[0], &Entry::first) - entries.begin()
              : positions.try_emplace(halves[0], entries.size()).first->second;
      if (position == entries.size()) entries.emplace_back(halves[0], std::nullopt);
      entries[position].second = halves.size() == 2 ? std::optional(halves[1]) : std::nullopt;
    }
    Row next = call.out.SetElements(row, entries.size());
    for (const auto& [key, value] : entries) {
      call.out.children()[0].SetText(next, key);
      WriteValue(call.out.children()[1], next++, value);
    }
  }
}

// Only the last % is ever retried, so the work is at most the text's length times the pattern's.
// In Hive a backslash escapes only % and _.
bool IsLike(std::string_view text, std::string_view pattern, const QueryStopper& stopper) {
  const auto after_character = [&](std::size_t at) {
    do {
      ++at;
    } while (at < text.size() && !StartsCharacter(text[at]));
    return at;
  };
  const auto symbol_at = [&](std::size_t next) {
    return next < pattern.size() ? pattern[next] : 0;
  };
  const auto is_wildcard = [](char symbol) { return symbol == '%' || symbol == '_'; };
  std::size_t at = 0;
  std::size_t next = 0;  // In the pattern.
  std::size_t retry_at = 0;
  std::size_t retry_next = 0;  // Just after the last %, or 0 before the first.
  while (at < text.size()) {
    const char symbol = symbol_at(next);
    const std::size_t escape = symbol == '\\' && is_wildcard(symbol_at(next + 1)) ? 1 : 0;
    if (symbol == '%') {
      if (++next == pattern.size()) return true;
      retry_at = at;
      retry_next = next;
    } else if (symbol == '_') {
      at = after_character(at);
      ++next;
    } else if (next < pattern.size() && pattern[next + escape] == text[at]) {
      ++at;
      next += escape + 1;
    } else if (retry_next > 0) {
      stopper.ThrowIfStopped();
      next = retry_next;
      const bool is_plain = pattern[next] != '\\' && !is_wildcard(pattern[next]);
      at = retry_at = is_plain ? text.find(pattern[next], retry_at + 1) : after_character(retry_at);
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%', next) == std::string_view::npos;
}

void Like(KernelCall& call) {
  MapRows(call, [&](std::string_view text, std::string_view pattern) {
    return IsLike(text, pattern, call.stopper);
  });
}

constexpr auto kRegexKernels = std::to_array<Kernel>({
    {"like", Like},
    {"regexp_extract", RegexExtract},
    {"regexp_extract_all", RegexExtractAll},
    {"regexp_instr", RegexPosition},
    {"regexp_replace", RegexReplace},
    {"rlike", RegexSearch},
    {"split", RegexSplit},
    {"str_to_map", TextToMap},
});

}  // namespace

std::span<const Kernel> RegexKernels() { return kRegexKernels; }

}  // namespace forage::engine
