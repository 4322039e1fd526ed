#include "session/statement_secrets.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "hiveql/statements/statement.h"

namespace forage {
namespace {

template <typename... Kinds>
bool IsAnyOfKinds(const hiveql::Statement& statement) {
  return (std::holds_alternative<Kinds>(statement) || ...);
}

bool StoresValue(const hiveql::Statement& statement, const std::string& value) {
  using namespace hiveql;
  const auto* create = std::get_if<CreateTable>(&statement);
  if (create == nullptr) {
    return IsAnyOfKinds<CreateView, CreateDatabase, AlterDatabase, AlterColumns, AlterProperties,
                        AlterStorage, AddPartitions, RenamePartition>(statement);
  }
  if (create->is_temporary) return false;
  if (!create->query) return true;
  // The query of CREATE TABLE … AS is not stored, so it may use a secret.
  std::string stored = create->location ? create->location->text : "";
  for (const Properties* properties : {&create->properties, &create->storage.serde_properties}) {
    for (const auto& property : *properties) stored += '\n' + property.second;
  }
  return stored.find(value) != std::string::npos;
}

std::string MaskedAboveCaret(const std::string& text, const SecretMask& mask) {
  std::string masked = mask.Masked(text);
  if (masked == text || !text.ends_with('^')) return masked;
  std::vector<std::string> lines = Split(masked, '\n');
  if (lines.size() < 3) return masked;
  const std::string line = Split(text, '\n')[lines.size() - 2];
  const std::string& shown = lines[lines.size() - 2];
  // The caret keeps its distance from the line's start if it is before the stars, and else from
  // the line's end.
  const std::size_t column = lines.back().size() - 1;
  const std::size_t stars = DisplayWidth(shown.substr(0, shown.find(kStars)));
  const std::size_t from_end = DisplayWidth(line) - std::min(column, DisplayWidth(line));
  const std::size_t moved = DisplayWidth(shown) - std::min(from_end, DisplayWidth(shown));
  lines.back() = std::string(column <= stars ? column : std::max(stars, moved), ' ') + '^';
  return Join(lines, "\n");
}

}  // namespace

void RefuseStoredSecrets(const hiveql::Substitution& filled) {
  if (filled.secrets.empty()) return;
  std::optional<hiveql::Statement> statement;
  try {
    statement = ParseStatement(filled.source);
  } catch (const Error&) {
    return;  // Running it reports the mistake, unless it is in a server's own dialect.
  }
  for (const auto& [name, value] : filled.secrets) {
    if (!StoresValue(*statement, value)) continue;
    throw Error({.cause = fmt::format("this would store the secret ${{{}}} in the catalog",
                                      Printable(name)),
                 .fix = "use it in the query that reads the table or view, or rename the variable "
                        "if it is no secret"});
  }
}

Error WithoutSecrets(const Error& error, const SecretMask& mask) {
  const ErrorText& text = error.text();
  return Error({mask.Masked(text.place), MaskedAboveCaret(text.cause, mask),
                MaskedAboveCaret(text.fix, mask)});
}

}  // namespace forage
