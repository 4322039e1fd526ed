#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "hiveql/functions/typed.h"

// IN with a list of values.
namespace forage::hiveql {

// DuckDB tests a list item by item in most places. So a longer one than this goes to the kernel
// "in", which looks a value up in a hash set.
inline constexpr std::size_t kPlainInItemsMax = 16;

// How that kernel's constants are written. Text is percent-encoded, a float or a double is a double
// in its shortest digits, and any other value is the integer that DuckDB stores.
inline constexpr char kInItemEnd = ',';
inline constexpr char kInFieldSeparator = ';';
inline constexpr std::string_view kInNullField = "!";

// `rows` may give the fields of the candidates that are structs, by position, which a struct's SQL
// does not show.
Typed In(const Typed& value, std::span<const Typed> candidates,
         std::span<const std::vector<Typed>> rows = {});

// The candidates and then the value, in the type in which IN compares them.
std::vector<Typed> InValues(const Typed& value, std::span<const Typed> candidates);

// The operator as DuckDB has it, for SQL of one type.
std::string PlainInSql(std::string_view value, std::span<const std::string_view> candidates);

}  // namespace forage::hiveql
