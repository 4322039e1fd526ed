#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"
#include "dashboard/data/reader.h"
#include "hiveql/functions/native.h"
#include "hiveql/syntax/parser.h"
#include "transfer/query.h"
#include "warehouse/table_store.h"

namespace forage::dashboard {
namespace {

bool ReadsClock(const hiveql::TranslatedQuery& query) {
  return std::ranges::any_of(hiveql::FindNativeCalls(query.sql), [](const auto& call) {
    return call.kernel.starts_with("current_") ||
           (call.kernel == "unix_timestamp" && call.parameters.empty());
  });
}

// Other queries pass their rows through hash tables, whose order differs from run to run.
bool KeepsFileOrder(const hiveql::TranslatedQuery& query) {
  constexpr std::array kShuffles = {"GROUP BY", "DISTINCT",  " JOIN ", " OVER ",
                                    "UNION",    "INTERSECT", "EXCEPT"};
  return query.scans.size() <= 1 && std::ranges::none_of(kShuffles, [&](const char* words) {
           return query.sql.find(words) != std::string::npos;
         });
}

// Digits, marks and Chinese have none, and a plain search for them is the fastest.
bool MayHaveLetterCase(std::string_view word) {
  return std::ranges::any_of(word, [](unsigned char byte) {
    return std::isalpha(byte) != 0 || (byte >= 0xC0 && (byte < 0xE3 || byte > 0xE9));
  });
}

// Unlike lower(), a compiled pattern copies no value, and sends no Chinese text through ICU.
std::string CaselessPattern(std::string_view word) {
  std::string pattern = "(?i)";
  for (const char symbol : word) {
    if (std::ispunct(static_cast<unsigned char>(symbol)) != 0) pattern += '\\';
    pattern += symbol;
  }
  return pattern;
}

// Wraps the panel's query as the table `panel`, whose columns are c0, c1 and so on.
class WarehouseReader : public QueryReader {
 public:
  WarehouseReader(const Settings& settings, const Query& query, const Values& values,
                  const Deadline& deadline)
      : deadline_(deadline),
        warehouse_(settings),
        resolver_(warehouse_, query.database),
        query_(ParseHiveQuery(query, values)) {
    try {
      TranslateUnderSnapshot(warehouse_.store(), resolver_, snapshot_,
                             [&] { translated_ = TranslateQuery(query_, resolver_); });
    } catch (const Error& error) {
      throw InQuery(query, error);
    }
    origin_.changes_unannounced = ReadsClock(translated_) || resolver_.has_resolved_time();
    for (const auto& [name, table] : resolver_.found()) {
      Warehouse frozen = warehouse_.AsOf(*snapshot_);
      origin_.tables[name] = VersionOf(frozen, table);
      origin_.changes_unannounced |= HasRowsOutside(table);
    }
  }

  const Schema& columns() const override { return translated_.schema; }
  const Origin& origin() const override { return origin_; }

  void Read(const Slice& slice, const RowVisitor& visit) override {
    std::vector<std::string> names;
    names.reserve(slice.columns.size());
    for (const std::size_t column : slice.columns) names.push_back(hiveql::PositionalName(column));
    std::string order;
    if (slice.sort) {
      order = OrderBy(*slice.sort);
    } else if (slice.is_stable && !translated_.ordered && !KeepsFileOrder(translated_)) {
      order = " ORDER BY " + Join(TieBreakers(), ", ");
    }
    // A view's or subquery's own sort cannot be given tie-breakers, and a LIMIT would change how
    // its ties fall. So all is sorted, and the rows before the page are skipped here.
    const bool skips_here =
        slice.is_stable && !slice.sort && translated_.ordered && query_.order_by.empty();
    const std::string range =
        skips_here ? "" : fmt::format(" LIMIT {} OFFSET {}", slice.limit, slice.offset);
    const std::string sql = fmt::format("SELECT {} FROM panel{}{}{}", Join(names, ", "),
                                        Where(slice.search), order, range);
    Run(Wrapped(sql, slice.search, /*needs_order=*/!slice.sort), skips_here ? slice.offset : 0,
        slice.limit, visit);
  }

  std::int64_t Count(const std::vector<SearchWord>& search) override {
    return *ParseInteger(
        *OnlyCell(Wrapped("SELECT count(*) FROM panel" + Where(search), search, false)));
  }

  Cell SumAfter(const Sort& sort, std::int64_t skipped) override {
    const std::string sql =
        fmt::format("SELECT sum(c{0}) FROM (SELECT c{0} FROM panel{1} LIMIT {2} OFFSET {3}) rest",
                    sort.column, OrderBy(sort), paged::kEveryRow, skipped);
    return OnlyCell(Wrapped(sql, {}, false));
  }

 private:
  std::vector<std::size_t> SortableColumns() const {
    std::vector<std::size_t> sortable;
    for (std::size_t i = 0; i < columns().size(); ++i) {
      if (!columns()[i].type.IsNested()) sortable.push_back(i);
    }
    return sortable;
  }

  std::vector<std::string> TieBreakers() const {
    std::vector<std::string> keys;
    for (const std::size_t column : SortableColumns())
      keys.push_back(hiveql::PositionalName(column));
    if (keys.empty()) keys.emplace_back("NULL");
    return keys;
  }

  std::string OrderBy(const Sort& sort) const {
    std::string key = hiveql::PositionalName(sort.column);
    if (sort.is_by_number && columns()[sort.column].type.IsText())
      key = "CAST(" + key + " AS DOUBLE)";
    return fmt::format(" ORDER BY {} {} NULLS LAST, {}", key, sort.descends ? "DESC" : "ASC",
                       Join(TieBreakers(), ", "));
  }

  static std::string Where(const std::vector<SearchWord>& search) {
    return paged::SearchClause(search, [&](std::size_t word, std::size_t column) {
      return MayHaveLetterCase(search[word].text)
                 ? fmt::format("(CAST(c{} AS STRING) RLIKE :pattern{})", column, word)
                 : fmt::format("instr(CAST(c{} AS STRING), :word{}) > 0", column, word);
    });
  }

  hiveql::Query Wrapped(const std::string& sql, const std::vector<SearchWord>& search,
                        bool needs_order) const {
    hiveql::Query inner = query_;
    if (!needs_order && !inner.limit) inner.order_by.clear();
    if (!inner.order_by.empty()) {
      for (const std::size_t column : SortableColumns()) {
        inner.order_by.push_back({.expression = {.kind = hiveql::ExpressionKind::kNumber,
                                                 .text = std::to_string(column + 1)}});
      }
    }
    hiveql::CommonTable panel{.name = "panel",
                              .query = std::make_shared<hiveql::Query>(std::move(inner))};
    for (std::size_t i = 0; i < columns().size(); ++i) {
      panel.column_aliases.push_back(hiveql::PositionalName(i));
    }
    const auto words = std::make_shared<hiveql::Parameters>();
    for (std::size_t i = 0; i < search.size(); ++i) {
      words->by_name[fmt::format("word{}", i)].text = search[i].text;
      words->by_name[fmt::format("pattern{}", i)].text = CaselessPattern(search[i].text);
    }
    hiveql::Query outer = hiveql::ParseQueryText({.text = sql, .parameters = words});
    outer.with.push_back(std::move(panel));
    return outer;
  }

  void Run(const hiveql::Query& query, std::int64_t skipped, std::int64_t limit,
           const RowVisitor& visit) {
    const Engine engine = EngineOn(warehouse_.settings(), warehouse_.store(), snapshot_);
    const auto source = engine.RunForDisplay(TranslateQuery(query, resolver_), deadline_);
    const auto reader = source->OpenSplit(0);
    for (Batch batch; limit > 0 && (batch = reader->Next());) {
      const std::vector<ColumnView> views = ViewColumns(source->schema(), *batch);
      for (std::int64_t index = skipped; index < batch->num_rows() && limit > 0; ++index, --limit) {
        Row row;
        row.reserve(views.size());
        for (const ColumnView& view : views) row.push_back(CellOf(view, index));
        visit(std::move(row));
      }
      skipped = std::max<std::int64_t>(skipped - batch->num_rows(), 0);
    }
  }

  Cell OnlyCell(const hiveql::Query& query) {
    Cell cell;
    Run(query, 0, 1, [&](Row row) { cell = std::move(row[0]); });
    return cell;
  }

  Deadline deadline_;
  Warehouse warehouse_;
  CatalogResolver resolver_;
  hiveql::Query query_;
  std::optional<ReadSnapshot> snapshot_;
  hiveql::TranslatedQuery translated_;
  Origin origin_;
};

}  // namespace

std::unique_ptr<QueryReader> OpenWarehouseQuery(const Settings& settings, const Query& query,
                                                const Values& values, const Deadline& deadline) {
  if (!settings.engine.empty()) return OpenServerQuery(settings, query, values, deadline);
  return std::make_unique<WarehouseReader>(settings, query, values, deadline);
}

}  // namespace forage::dashboard
