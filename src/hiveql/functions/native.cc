#include "hiveql/functions/native.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace forage::hiveql {
namespace {

constexpr std::string_view kNativePrefix = "hive:";

HiveType WithPositionalFields(HiveType type) {
  for (std::size_t i = 0; i < type.field_names.size(); ++i) {
    type.field_names[i] = DuckDbFieldName(i);
  }
  for (HiveType& child : type.children) child = WithPositionalFields(std::move(child));
  return type;
}

// "hive:kernel;parameter;parameter;result".
NativeSignature ParseNativeName(std::string_view name) {
  const std::vector<std::string> parts = Split(name.substr(kNativePrefix.size()), ';');
  NativeSignature signature{
      .name = std::string(name), .kernel = parts.front(), .result = ParseHiveType(parts.back())};
  for (std::size_t i = 1; i + 1 < parts.size(); ++i) {
    signature.parameters.push_back(ParseHiveType(parts[i]));
  }
  return signature;
}

}  // namespace

Typed CallNative(std::string_view kernel, const std::vector<Typed>& arguments, HiveType result) {
  std::string types;
  for (const Typed& argument : arguments) {
    types += WithPositionalFields(argument.type).ToString() + ';';
  }
  types += WithPositionalFields(result).ToString();
  return Composed(
      fmt::format("\"{}{};{}\"({})", kNativePrefix, kernel, types, SqlListOf(arguments)),
      std::move(result), arguments);
}

std::vector<NativeSignature> FindNativeCalls(std::string_view sql) {
  std::set<std::string_view> names;
  // A doubled quote reads here as two quoted texts side by side, which does no harm.
  for (std::size_t open = sql.find_first_of("'\""); open != std::string_view::npos;) {
    const std::size_t close = sql.find(sql[open], open + 1);
    if (close == std::string_view::npos) break;
    const std::string_view quoted = sql.substr(open + 1, close - open - 1);
    if (sql[open] == '"' && quoted.starts_with(kNativePrefix)) names.insert(quoted);
    open = sql.find_first_of("'\"", close + 1);
  }
  std::vector<NativeSignature> signatures;
  signatures.reserve(names.size());
  for (const std::string_view name : names) signatures.push_back(ParseNativeName(name));
  return signatures;
}

Typed Composed(std::string sql, HiveType type, const std::vector<Typed>& parts) {
  return {.sql = std::move(sql),
          .type = std::move(type),
          .deterministic = std::ranges::all_of(parts, &Typed::deterministic)};
}

std::string SqlListOf(const std::vector<Typed>& values, std::string_view separator) {
  std::string list;
  for (const Typed& value : values) {
    if (!list.empty()) list += separator;
    list += value.sql;
  }
  return list;
}

}  // namespace forage::hiveql
