#include "hiveql/functions/native.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "hiveql/functions/literals.h"

namespace forage::hiveql {
namespace {

constexpr std::string_view kNativePrefix = "hive:";
constexpr std::string_view kConstantsOpening = "/*'";

HiveType WithPositionalFields(HiveType type) {
  for (std::size_t i = 0; i < type.field_names.size(); ++i) {
    type.field_names[i] = DuckDbFieldName(i);
  }
  for (HiveType& child : type.children) child = WithPositionalFields(std::move(child));
  return type;
}

// "hive:kernel;parameter;parameter;result". A digest of any constants follows the kernel and a #.
NativeSignature ParseNativeName(std::string_view name) {
  const std::vector<std::string> parts = Split(name.substr(kNativePrefix.size()), ';');
  NativeSignature signature{.name = std::string(name),
                            .kernel = parts.front().substr(0, parts.front().find('#')),
                            .result = ParseHiveType(parts.back())};
  for (std::size_t i = 1; i + 1 < parts.size(); ++i) {
    signature.parameters.push_back(ParseHiveType(parts[i]));
  }
  return signature;
}

Typed CallWithComment(std::string_view kernel, std::string_view comment,
                      const std::vector<Typed>& arguments, HiveType result) {
  std::string types;
  std::string list;
  for (const Typed& argument : arguments) {
    types += WithPositionalFields(argument.type).ToString() + ';';
    list.append(list.empty() ? "" : ", ").append(UntypedSql(argument.sql));
  }
  types += WithPositionalFields(result).ToString();
  return Composed(fmt::format("\"{}{};{}\"{}({})", kNativePrefix, kernel, types, comment, list),
                  std::move(result), arguments);
}

}  // namespace

Typed CallNative(std::string_view kernel, const std::vector<Typed>& arguments, HiveType result) {
  return CallWithComment(kernel, "", arguments, std::move(result));
}

Typed CallNativeWithConstants(std::string_view kernel, std::string_view constants,
                              const std::vector<Typed>& arguments, HiveType result) {
  const XXH128_hash_t digest = XXH3_128bits(constants.data(), constants.size());
  return CallWithComment(fmt::format("{}#{:016x}{:016x}", kernel, digest.high64, digest.low64),
                         fmt::format("{}{}'*/", kConstantsOpening, constants), arguments,
                         std::move(result));
}

std::vector<NativeSignature> FindNativeCalls(std::string_view sql) {
  std::map<std::string_view, std::string_view> constants_by_name;
  // A doubled quote reads here as two quoted texts side by side, which does no harm.
  for (std::size_t open = 0; open < sql.size(); ++open) {
    if (sql[open] != '\'' && sql[open] != '"') continue;
    const std::size_t close = sql.find(sql[open], open + 1);
    if (close == std::string_view::npos) break;
    const std::string_view quoted = sql.substr(open + 1, close - open - 1);
    if (sql[open] == '"' && quoted.starts_with(kNativePrefix)) {
      std::string_view& constants = constants_by_name[quoted];
      if (sql.substr(close + 1).starts_with(kConstantsOpening)) {
        constants = sql.substr(close + 1 + kConstantsOpening.size());
        constants = constants.substr(0, constants.find('\''));
      }
    }
    open = close;
  }
  std::vector<NativeSignature> signatures;
  signatures.reserve(constants_by_name.size());
  for (const auto& [name, constants] : constants_by_name) {
    signatures.emplace_back(ParseNativeName(name)).constants = constants;
  }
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
