#include "hiveql/analysis/translator.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/analysis/comparisons.h"
#include "hiveql/functions/conversions.h"

namespace forage::hiveql {

namespace {

// Gives each translation of a query the same tables.
class RememberingResolver : public NameResolver {
 public:
  explicit RememberingResolver(NameResolver& resolver) : resolver_(resolver) {}

  std::string CurrentDatabase() override { return resolver_.CurrentDatabase(); }
  std::optional<Table> FindTable(const TableName& name) override {
    const auto [entry, is_new] = tables_.try_emplace(name);
    if (is_new) entry->second = resolver_.FindTable(name);
    return entry->second;
  }
  std::vector<std::string> TableNames(const std::string& database) override {
    return resolver_.TableNames(database);
  }
  std::string OtherDatabaseHint(const TableName& missing) override {
    return resolver_.OtherDatabaseHint(missing);
  }
  Table TableAt(const Table& table, const TableVersion& version) override {
    const std::tuple key(table.name, version.kind, version.text);
    if (!versions_.contains(key)) versions_[key] = resolver_.TableAt(table, version);
    return versions_[key];
  }
  std::shared_ptr<const Macro> FindMacro(const std::string& name) override {
    return resolver_.FindMacro(name);
  }
  std::shared_ptr<const JavaFunction> FindJavaFunction(const std::string& database,
                                                       const std::string& name) override {
    return resolver_.FindJavaFunction(database, name);
  }
  std::optional<std::string> FindSetting(std::string_view name) override {
    return resolver_.FindSetting(name);
  }

 private:
  NameResolver& resolver_;
  std::map<std::tuple<TableName, TableVersion::Kind, std::string>, Table> versions_;
  std::map<TableName, std::optional<Table>> tables_;
};

// For the text of a new view, which must not depend on the session.
class ViewTextResolver : public RememberingResolver {
 public:
  using RememberingResolver::RememberingResolver;

  std::shared_ptr<const Macro> FindMacro(const std::string& name) override {
    if (!RememberingResolver::FindMacro(name)) return nullptr;
    throw Error({.cause = "a view cannot call the macro " + Quoted(name),
                 .fix = "write the macro's expression in its place, or use a WITH query"});
  }
};

// With the shortcuts that it took.
std::pair<TranslatedQuery, Shortcuts> TranslateWith(
    Shortcuts allowed, const std::function<Relation(Analysis&)>& analyze, NameResolver& resolver,
    const TranslateOptions& options, bool has_scripts = false) {
  Analysis analysis(&resolver, allowed, options.default_partition_is_null);
  analysis.set_has_scripts(has_scripts);
  Relation relation = analyze(analysis);
  TranslatedQuery translated{.ordered = !relation.order.empty()};
  for (const NamedColumn& column : relation.columns) {
    translated.schema.push_back({column.name, analysis.Value(column.id).type});
    translated.headings.push_back((column.qualifier.empty() ? "" : column.qualifier + '.') +
                                  column.name);
  }
  if (options.target) translated.schema = *options.target;
  const std::string select =
      analysis.writer().Write(std::move(relation.plan), relation.ColumnIds());
  analysis.writer().Finish(select, translated);
  translated.java_calls = std::move(analysis.java_calls());
  return {std::move(translated), analysis.writer().taken()};
}

// Calls `bind` with a Binder over one row. Its columns' numbers are their positions.
auto BindOverRow(const Schema& input, const auto& bind) {
  Analysis analysis(nullptr);
  std::vector<NamedColumn> columns;
  columns.reserve(input.size());
  for (const Column& column : input) {
    columns.push_back({.name = ToLower(column.name), .id = analysis.NewColumn(column.type)});
  }
  const Scope scope(std::move(columns));
  const Surroundings surroundings{.database = std::string(kDefaultDatabase)};
  Binder binder(analysis, surroundings, {.name = "this expression", .scope = &scope});
  return bind(binder);
}

}  // namespace

Table NameResolver::TableAt(const Table& table, const TableVersion& /*version*/) {
  throw Error({.cause = fmt::format("only the present rows of {} can be read here",
                                    ShownName(table.name))});
}

std::string PositionalName(std::size_t column) { return fmt::format("c{}", column); }

bool MayBeNarrow(const Table& table, std::size_t column) {
  return column < table.columns.size() && table.columns[column].type.kind == TypeKind::kTimestamp &&
         (table.format.input_format == StorageFormat::Of(FileFormat::kParquet).input_format ||
          IsIceberg(table));
}

TranslatedQuery TranslateQuery(const Query& query, NameResolver& resolver,
                               const TranslateOptions& options) {
  return TranslateRelation(resolver, options, [&](Analysis& analysis) {
    return AnalyzeQuery(analysis, query, {resolver.CurrentDatabase()},
                        options.target ? &*options.target : nullptr);
  });
}

TranslatedQuery TranslateRelation(NameResolver& resolver, const TranslateOptions& options,
                                  const std::function<Relation(Analysis&)>& analyze) {
  RememberingResolver tables(resolver);
  const auto translate = [&](Shortcuts allowed) {
    return TranslateWith(allowed, analyze, tables, options);
  };
  auto [fastest, taken] = translate({.narrow_timestamps = true, .first_rows = true});
  // Stages have no faster forms, since the engine may start one of those again.
  if (!fastest.stages.empty()) {
    const auto is_script = [](const auto& stage) { return stage->script != nullptr; };
    return TranslateWith({}, analyze, tables, options,
                         std::ranges::any_of(fastest.stages, is_script))
        .first;
  }
  if (taken == Shortcuts()) return std::move(fastest);

  TranslatedQuery plain = translate({}).first;
  plain.faster.push_back({taken, std::move(fastest.sql)});
  if (taken.narrow_timestamps && taken.first_rows) {
    for (const Shortcuts one :
         {Shortcuts{.first_rows = true}, Shortcuts{.narrow_timestamps = true}}) {
      plain.faster.push_back({one, translate(one).first.sql});
    }
  }
  return plain;
}

std::string ExpandViewText(const Query& query, NameResolver& resolver) {
  ViewTextResolver lasting(resolver);
  Analysis analysis(&lasting);
  AnalyzeQuery(analysis, query, {resolver.CurrentDatabase()});
  std::map<std::size_t, const TextEdit*> edits;
  for (const TextEdit& edit : analysis.edits()) {
    if (edit.begin.source == query.position.source) edits.emplace(edit.begin.offset, &edit);
  }
  const std::string& written = query.position.source->text;
  std::string text;
  std::size_t copied = query.position.offset;
  for (const auto& [offset, edit] : edits) {
    text.append(written, copied, offset - copied);
    if (offset > 0 && written[offset - 1] > ' ' && written[offset - 1] != '(')
      text += ' ';  // As in "SELECT*".
    text += edit->replacement;
    copied = edit->end_offset;
  }
  return text.append(written, copied, query.end_offset - copied);
}

TranslatedExpression TranslateExpression(const Expression& expression, const Schema& input,
                                         const std::optional<HiveType>& target) {
  Typed value = BindOverRow(input, [&](Binder& binder) { return binder.Bind(expression); });
  if (target) value = Located(expression.position, [&] { return Cast(value, *target); });

  ColumnSet used;
  AddColumnsOf(value.sql, used);
  return {.sql = *ReplaceColumns(value.sql, PositionalName),
          .type = std::move(value.type),
          .used_columns = {used.begin(), used.end()}};
}

std::optional<Predicate> TranslateCondition(const Expression& condition, const Schema& input) {
  return BindOverRow(input, [&](Binder& binder) -> std::optional<Predicate> {
    if (!binder.Bind(condition).deterministic) return std::nullopt;
    std::vector<ColumnId> columns(input.size());
    std::iota(columns.begin(), columns.end(), 0);
    return OverScanColumns(binder.BindCondition(condition).predicate, columns, input);
  });
}

}  // namespace forage::hiveql
