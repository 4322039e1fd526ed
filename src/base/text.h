#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace forage {

// These three fold ASCII letters only, as names and keywords need.
std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);
bool EqualsIgnoreCase(std::string_view left, std::string_view right);

std::string_view Trim(std::string_view text);
std::vector<std::string> Split(std::string_view text, char separator);
std::string Join(const std::vector<std::string>& parts, std::string_view separator);
std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);

// The name inside `backticks`, or the text itself when it has none.
std::string WithoutBackticks(std::string_view name);

// FNV-1a: the same in every run and release, so it may be stored.
std::uint64_t StableHash(std::string_view text);

// Of a number's fraction: "1.50" gives "1.5", and "2.0" gives "2".
std::string WithoutTrailingZeros(std::string number);

// Undoes %XX. A percent sign that starts no such escape stays.
std::string PercentDecode(std::string_view text);

// The whole text as a decimal integer.
std::optional<std::int64_t> ParseInteger(std::string_view text);

bool IsValidUtf8(std::string_view bytes);
std::size_t CountCharacters(std::string_view utf8);
// Terminal cells: a Chinese character takes two.
std::size_t DisplayWidth(std::string_view utf8);

// Control characters and invalid bytes spelled out, so that a terminal shows them on one line.
std::string Printable(std::string_view value);
// A user's value for a message: printable, in quotes, and cut when long.
std::string Quoted(std::string_view value);

// "did you mean 'x'?" for the candidate nearest to `name`, or `otherwise` when none is near.
std::string NearNameHint(std::string_view name, const std::vector<std::string>& candidates,
                         std::string_view otherwise = "");

std::string WithThousands(std::int64_t number);
// "1 row", "1,200 rows".
std::string Counted(std::int64_t number, std::string_view noun);
std::string HumanBytes(std::int64_t bytes);

}  // namespace forage
