#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/quoting.h"
#include "base/text.h"
#include "dashboard/data/reader.h"
#include "dashboard/http/message.h"
#include "hive2/hive2_rows.h"
#include "hive2/hive2_session.h"
#include "hiveql/syntax/server_text.h"

namespace forage::dashboard {
namespace {

constexpr std::int64_t kServerLimitMax = std::numeric_limits<std::int32_t>::max();

// Where the query proper starts. Hive takes no WITH inside a subquery, so that stays in front.
std::size_t EndOfWithClause(const std::string& sql) {
  int depth = 0;
  const std::vector<hiveql::Token> tokens =
      Tokenize(std::make_shared<const hiveql::SourceText>(sql));
  if (!EqualsIgnoreCase(tokens.front().text, "with")) return 0;
  for (const hiveql::Token& token : tokens) {
    const std::string text = ToLower(token.text);
    if (token.kind == hiveql::TokenKind::kSymbol) depth += text == "(" ? 1 : text == ")" ? -1 : 0;
    if (token.kind != hiveql::TokenKind::kWord || depth > 0) continue;
    if (text == "select" || text == "from") return token.begin;
  }
  return 0;
}

// Wraps the panel's query as the subquery `panel`, in SQL that both Hive and Spark take.
class ServerReader : public QueryReader {
 public:
  ServerReader(const Settings& settings, const Query& query, const Values& values,
               const Deadline& deadline)
      : place_(query.place), deadline_(deadline) {
    const hiveql::Query tree = ParseHiveQuery(query, values);  // So it only reads.
    is_sorted_ = !tree.order_by.empty();
    has_limit_ = tree.limit.has_value();
    const std::string sql = hiveql::WithParametersAsLiterals(
        {.text = query.sql, .parameters = std::make_shared<const hiveql::Parameters>(values)});
    with_ = sql.substr(0, EndOfWithClause(sql));
    body_ = sql.substr(with_.size()) + '\n';
    Connect(settings, query.database);
    Guarded(
        [&] { columns_ = session_->Execute(SelectFrom("*", body_, {}) + " LIMIT 0")->schema(); });
  }

  const Schema& columns() const override { return columns_; }
  const Origin& origin() const override { return origin_; }

  // Hive and Spark spell an offset differently, so the rows before it are skipped here.
  void Read(const Slice& slice, const RowVisitor& visit) override {
    std::string sql;
    if (slice.sort) {
      sql = SelectFrom("*", body_, slice.search) + OrderBy(*slice.sort);
    } else if (!is_sorted_) {
      sql = SelectFrom("*", body_, slice.search);
      if (slice.is_stable) sql += " ORDER BY " + TieBreakers();
    } else if (has_limit_) {
      sql = SelectFrom("*", body_, slice.search);
    } else {
      const std::string stable = body_ + ", " + TieBreakers();
      // A subquery keeps its ORDER BY only if it has a LIMIT too.
      sql =
          slice.search.empty()
              ? with_ + stable
              : SelectFrom("*", fmt::format("{} LIMIT {}", stable, kServerLimitMax), slice.search);
    }
    sql += fmt::format(" LIMIT {}", std::min(slice.offset + slice.limit, kServerLimitMax));
    Run(sql, slice.columns, slice.offset, visit);
  }

  std::int64_t Count(const std::vector<SearchWord>& search) override {
    return *ParseInteger(*OnlyCell(SelectFrom("count(*)", body_, search)));
  }

  Cell SumAfter(const Sort& sort, std::int64_t skipped) override {
    return OnlyCell(fmt::format(
        "{}SELECT sum(amount) FROM (SELECT {} amount, row_number() OVER (ORDER BY {}) place "
        "FROM ({}) panel) rest WHERE place > {}",
        with_, Name(sort.column), SortKey(sort), body_, skipped));
  }

 private:
  void Connect(const Settings& settings, const std::string& database) {
    try {
      Hive2Url url = Hive2Url::Parse(settings.engine);
      url.database = database;
      url.parameters.emplace("user", CurrentUserName());
      url.hiveconfs.emplace_back("hive.resultset.use.unique.column.names=false");
      // Hive before 2.2 refuses the newer setting that is for ORDER BY alone.
      url.hiveconfs.emplace_back("hive.groupby.orderby.position.alias=true");
      session_.emplace(url, settings, [this] {
        ThrowIfCancelled();
        deadline_.ThrowIfPassed();
      });
    } catch (const Error& error) {  // Its text names the server.
      deadline_.ThrowIfPassed();
      throw WithheldError(
          {place_, "cannot open a session on the engine", "the server's log says why"}, error);
    }
  }

  void Guarded(const std::function<void()>& call) const {
    WithholdErrors(place_, deadline_, [](const Error& error) { return error.text().cause; }, call);
  }

  std::string Name(std::size_t column) const { return QuoteName(columns_[column].name); }

  // A nested value, which arrives as text, cannot be sorted by. Older Hives take no position after
  // SELECT *, so only a name that two columns share gives way to one.
  std::string TieBreakers() const {
    std::vector<std::string> keys;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].comment == kNestedColumnComment) continue;
      const auto namesakes = std::ranges::count_if(columns_, [&](const auto& column) {
        return EqualsIgnoreCase(column.name, columns_[i].name);
      });
      keys.push_back(namesakes == 1 ? Name(i) : std::to_string(i + 1));
    }
    return keys.empty() ? "NULL" : Join(keys, ", ");
  }

  // Hive before 2.1 has no NULLS LAST.
  std::string SortKey(const Sort& sort) const {
    const bool converts = sort.is_by_number && columns_[sort.column].type.IsText();
    return fmt::format("({0}) IS NULL, {0} {1}",
                       converts ? "CAST(" + Name(sort.column) + " AS DOUBLE)" : Name(sort.column),
                       sort.descends ? "DESC" : "ASC");
  }

  std::string OrderBy(const Sort& sort) const {
    return " ORDER BY " + SortKey(sort) + ", " + TieBreakers();
  }

  std::string SelectFrom(std::string_view list, const std::string& inner,
                         const std::vector<SearchWord>& search) const {
    const std::string where = paged::SearchClause(search, [&](std::size_t word,
                                                              std::size_t column) {
      const auto value = std::make_shared<hiveql::Parameters>();
      value->by_name["word"].text = search[word].text;
      return fmt::format("instr(lower(CAST({} AS STRING)), lower({})) > 0", Name(column),
                         hiveql::WithParametersAsLiterals({.text = ":word", .parameters = value}));
    });
    return fmt::format("{}SELECT {} FROM ({}) panel{}", with_, list, inner, where);
  }

  void Run(const std::string& sql, const std::vector<std::size_t>& wanted, std::int64_t skipped,
           const RowVisitor& visit) {
    Guarded([&] {
      const std::unique_ptr<Hive2Result> result = session_->Execute(sql);
      while (const Batch batch = result->Next()) {
        const std::vector<ColumnView> views = ViewColumns(result->schema(), *batch);
        for (std::int64_t index = skipped; index < batch->num_rows(); ++index) {
          Row row;
          row.reserve(wanted.size());
          for (const std::size_t column : wanted) row.push_back(CellOf(views.at(column), index));
          visit(std::move(row));
        }
        skipped = std::max<std::int64_t>(skipped - batch->num_rows(), 0);
      }
    });
  }

  Cell OnlyCell(const std::string& sql) {
    Cell cell;
    Run(sql, {0}, 0, [&](Row row) { cell = std::move(row[0]); });
    return cell;
  }

  std::string place_;
  Deadline deadline_;
  std::string with_;
  std::string body_;
  bool is_sorted_ = false;
  bool has_limit_ = false;
  Origin origin_{.changes_unannounced = true};
  Schema columns_;
  std::optional<Hive2Session> session_;
};

}  // namespace

std::unique_ptr<QueryReader> OpenServerQuery(const Settings& settings, const Query& query,
                                             const Values& values, const Deadline& deadline) {
  return std::make_unique<ServerReader>(settings, query, values, deadline);
}

}  // namespace forage::dashboard
