#include "session/shared_from.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/text.h"
#include "hiveql/analysis/java_function.h"
#include "hiveql/analysis/stages.h"
#include "hiveql/syntax/lexer.h"
#include "hiveql/syntax/parser.h"
#include "hiveql/syntax/table_function.h"
#include "session/table_rules.h"
#include "session/writes.h"

namespace forage {
namespace {

// Any of `macros` may call rand().
bool MayDifferBetweenRuns(const std::string& text, const hiveql::Macros& macros = {}) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"limit", "over", "tablesample", "current_timestamp"});
  // The aggregates among these depend on the order of their rows.
  constexpr auto kFunctions = std::to_array<std::string_view>(
      {"any_value", "array_agg", "collect_list", "collect_set", "first", "last", "listagg",
       "max_by", "min_by", "mode", "now", "rand", "random", "string_agg", "unix_timestamp",
       "uuid"});
  const std::vector<hiveql::Token> tokens =
      hiveql::Tokenize(std::make_shared<const hiveql::SourceText>(text));
  const auto starts_difference = [&](const hiveql::Token& token, const hiveql::Token& next) {
    const std::string word = ToLower(token.text);
    if (macros.contains(word)) return true;
    if (next.text == "(" && std::ranges::count(kFunctions, word) > 0) return true;
    if (token.kind != hiveql::TokenKind::kWord) return false;
    const bool runs_script = word == "using" && next.kind == hiveql::TokenKind::kString;
    return runs_script || std::ranges::find(kWords, word) != kWords.end();
  };
  return std::ranges::adjacent_find(tokens, starts_difference) != tokens.end();
}

void SortByDistribution(std::shared_ptr<const hiveql::Query>& query) {
  if (query) query = std::make_shared<const hiveql::Query>(WithDistributionSorted(*query));
}

void ReplaceWithItsQuery(const Table& view, hiveql::FromItem& item) {
  hiveql::Query query = hiveql::ParseQueryText({view.view_text});
  if (query.distribute_by.empty()) return;
  item.query = std::make_shared<const hiveql::Query>(std::move(query));
  if (item.alias.empty()) item.alias = view.name.table;
  if (item.column_aliases.empty()) item.column_aliases = ColumnNames(view.columns);
  item.table.reset();
}

hiveql::Query SelectAllFrom(hiveql::FromItem item, std::vector<hiveql::CommonTable> with) {
  const hiveql::Position position = item.position;
  item.lateral_views.clear();
  hiveql::Select select;
  select.items.push_back(
      {.expression = {.kind = hiveql::ExpressionKind::kStar, .position = position}});
  select.from = std::make_shared<const hiveql::From>(std::move(item));
  return {.position = position, .with = std::move(with), .select = std::move(select)};
}

}  // namespace

SharedFrom::SharedFrom(SessionState& session, const hiveql::Insert& insert)
    : session_(session), insert_(insert) {
  if (insert.branches.size() < 2) return;
  const hiveql::Query& first = insert.branches.front().query;
  SessionResolver resolver(session);
  const auto is_deterministic = [](const auto& call) {
    return call->is_deterministic && !call->needs_one_thread;
  };
  if (std::ranges::all_of(TranslateQuery(first, resolver).java_calls, is_deterministic) &&
      !MayDifferBetweenRuns(insert.shared_text, session.macros) &&
      std::ranges::none_of(resolver.found(), [](const auto& entry) {
        return MayDifferBetweenRuns(entry.second.view_text);
      })) {
    return;
  }
  const std::shared_ptr<const hiveql::From> from = Stored(*first.select.value().from);
  rewritten_ = insert.branches;
  for (hiveql::InsertBranch& branch : rewritten_) branch.query.select.value().from = from;
}

SharedFrom::~SharedFrom() {
  try {
    for (const Table& table : tables_) {
      Transaction transaction = session_.Begin({TableResource(table.name)});
      transaction.Remove(table.location);
      transaction.Change(DropTable{table.name});
      transaction.Commit();
    }
  } catch (const std::exception& error) {
    session_.output.Warn(fmt::format("a scratch table stays until the end: {}", error.what()));
  }
}

std::shared_ptr<const hiveql::From> SharedFrom::Stored(hiveql::From from) {
  Store(from.first);
  for (hiveql::JoinClause& join : from.joins) Store(join.right);
  return std::make_shared<const hiveql::From>(std::move(from));
}

void SharedFrom::Store(hiveql::FromItem& item) {
  if (item.joins) {
    item.joins = Stored(*item.joins);
    return;
  }
  if (item.function && item.function->kind == hiveql::TableFunction::Kind::kUniqueJoin) {
    hiveql::TableFunction join = *item.function;
    for (hiveql::TableFunction::Source& source : join.sources) Store(source.item);
    item.function = std::make_shared<const hiveql::TableFunction>(std::move(join));
    return;
  }
  std::vector<hiveql::CommonTable> with = insert_.branches.front().query.with;
  std::optional<Table> view;
  if (item.table &&
      std::ranges::find(with, item.table->table, &hiveql::CommonTable::name) == with.end()) {
    Table named = session_.GetTableOrView(*item.table);
    if (named.kind == TableKind::kView) view = std::move(named);
    if (!view && !item.sample) return;
  }
  // The stored rows must have the order that a branch's script expects.
  const auto runs_script = [](const hiveql::InsertBranch& branch) {
    return branch.query.select.value().transform != nullptr;
  };
  if (std::ranges::any_of(insert_.branches, runs_script)) {
    if (view && !item.sample) ReplaceWithItsQuery(*view, item);
    SortByDistribution(item.query);
    for (hiveql::CommonTable& each : with) SortByDistribution(each.query);
  }
  const hiveql::Query query = SelectAllFrom(item, with);
  const Database database = session_.temporary_tables.DatabaseFor(std::string(kDefaultDatabase));
  const std::string name = fmt::format("from_clause_{:08x}", std::random_device()());
  const Table table = {.name = {database.name, name},
                       .columns = WithVoidAsString(ColumnsOfQuery(session_, query)),
                       .format = StorageFormat::Of(FileFormat::kOrc),
                       .location = database.location / name};
  Transaction transaction = session_.Begin({TableResource(table.name)});
  transaction.Change(PutDatabase{database});
  WriteAndCommit(session_, transaction, {{&query, {.table = table}, table.columns, false}});
  tables_.push_back(table);

  item = {.position = item.position,
          .table = hiveql::TableReference{item.position, std::string(kDefaultDatabase), name},
          .alias = item.alias.empty() && item.table ? item.table->table : item.alias,
          .lateral_views = item.lateral_views};
}

}  // namespace forage
