#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "connectors/mysql/bound_statement.h"
#include "dashboard/data/reader.h"
#include "dashboard/file/mysql_outline.h"
#include "dashboard/http/message.h"

namespace forage::dashboard {
namespace {

// Each server runs only the comments that are meant for it. Sorting by every column of a wide row
// needs more than the default buffer.
constexpr const char* kPanelSettings = R"(SET SESSION
  /*!50708 max_execution_time = {0}, */ /*M!100101 max_statement_time = {0} / 1000, */
  character_set_results = utf8mb4, sort_buffer_size = 8388608, lock_wait_timeout = {1})";

mysql::BoundValue BoundValueOf(const hiveql::Parameter& value) {
  using Kind = mysql::BoundValue::Kind;
  if (value.kind == hiveql::Parameter::Kind::kNull) return {};
  return {value.kind == hiveql::Parameter::Kind::kNumber ? Kind::kNumber : Kind::kText, value.text};
}

// Wraps the panel's query as the derived table `panel`.
class MysqlReader : public QueryReader {
 public:
  MysqlReader(const Query& query, const Values& values, const Deadline& deadline)
      : query_(query), deadline_(deadline), outline_(OutlineMysqlQuery(query.sql)) {
    for (const std::string& name : outline_.parameters)
      values_.push_back(BoundValueOf(values.at(name)));
    for (const std::string& table : outline_.tables) {
      const bool has_database = table.find('.') != std::string::npos;
      origin_.mysql_tables.push_back(
          ToLower("mysql:" + (has_database ? table : query.server->database + '.' + table)));
    }
    Connect();
    Guarded([&] { columns_ = mysql::BoundStatement(*connection_, AsWritten()).Columns(); });
  }

  const Schema& columns() const override { return columns_; }
  const Origin& origin() const override { return origin_; }

  void Read(const Slice& slice, const RowVisitor& visit) override {
    const std::string range = fmt::format(" LIMIT {} OFFSET {}", slice.limit, slice.offset);
    std::string sql;
    if (slice.sort) {
      sql = SelectFrom("*", AsWritten(), slice.search) + OrderBy(*slice.sort) + range;
    } else if (slice.is_stable && !outline_.is_sorted) {
      // A view may sort, and how its ties fall depends on the LIMIT. So many pages share one.
      constexpr std::int64_t kBlockRows = 50'000;
      const std::int64_t block_end = ((slice.offset + slice.limit) / kBlockRows + 1) * kBlockRows;
      const std::string rows = SelectFrom("*", AsWritten(), slice.search);
      sql = SelectFrom("*", fmt::format("{} LIMIT {}", rows, block_end), {}) + range;
    } else if (slice.search.empty() && outline_.limit.empty()) {
      sql = (slice.is_stable ? StableBody() : outline_.body) + range;
    } else {
      sql = SelectFrom("*", InOrder(), slice.search) + range;
    }
    Run(sql, slice.search, [&](const Row& whole) {
      Row row;
      row.reserve(slice.columns.size());
      for (const std::size_t column : slice.columns) {
        const bool is_binary = whole[column] && columns_[column].type.kind == TypeKind::kBinary;
        row.push_back(is_binary ? Base64Of(*whole[column]) : whole[column]);
      }
      visit(std::move(row));
    });
  }

  std::int64_t Count(const std::vector<SearchWord>& search) override {
    return *ParseInteger(*OnlyCell(SelectFrom("COUNT(*)", AsWritten(), search), search));
  }

  Cell SumAfter(const Sort& sort, std::int64_t skipped) override {
    return OnlyCell(
        fmt::format("SELECT SUM({}) FROM ({}{} LIMIT {} OFFSET {}) AS rest", Name(sort.column),
                    SelectFrom("*", AsWritten(), {}), OrderBy(sort), kEveryRow, skipped),
        {});
  }

 private:
  void Connect() {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline_.at() - Deadline::Clock::now());
    const auto millis = std::max<std::int64_t>(left.count(), 1);
    mysql::Address address = *query_.server;
    address.read_timeout = std::chrono::seconds(millis / 1000 + 2);
    try {
      connection_.emplace(address);
    } catch (const Error& error) {  // Its text names the account and the server.
      throw WithheldError({query_.place, "cannot connect to MySQL", "the server's log says why"},
                          error);
    }
    alarm_.emplace(deadline_, [this] { connection_->Abort(); });
    Guarded([&] {
      connection_->Query(fmt::format(kPanelSettings, millis, millis / 1000 + 1));
      connection_->Query("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    });
  }

  void Guarded(const std::function<void()>& call) const {
    try {
      call();
    } catch (const HttpError&) {
      throw;
    } catch (const Error& error) {
      deadline_.ThrowIfPassed();
      const std::string& cause = error.text().cause;
      const bool names_account = cause.find("'@'") != std::string::npos;
      throw WithheldError({query_.place, names_account ? "MySQL denied access" : cause}, error);
    }
    deadline_.ThrowIfPassed();  // An interrupted SLEEP() or BENCHMARK() still gives its row.
  }

  std::string Name(std::size_t column) const { return QuoteName(columns_[column].name); }
  std::string AsWritten() const { return outline_.body + outline_.limit; }

  // ", 1, 2, 3" and so on.
  std::string TieBreakers() const {
    std::string keys;
    for (std::size_t i = 0; i < columns_.size(); ++i) keys += fmt::format(", {}", i + 1);
    return keys;
  }

  std::string StableBody() const {
    return outline_.body + (outline_.is_sorted ? TieBreakers() : "");
  }

  // A derived table keeps its ORDER BY only if it has a LIMIT too.
  std::string InOrder() const {
    const bool needs_limit = outline_.is_sorted && outline_.limit.empty();
    return StableBody() + ' ' + (needs_limit ? fmt::format("LIMIT {}", kEveryRow) : outline_.limit);
  }

  std::string OrderBy(const Sort& sort) const {
    const bool converts = sort.is_by_number && !columns_[sort.column].type.IsNumeric();
    return fmt::format(" ORDER BY {0} IS NULL, {0}{1} {2}{3}", Name(sort.column),
                       converts ? " + 0" : "", sort.descends ? "DESC" : "ASC", TieBreakers());
  }

  std::string SelectFrom(std::string_view list, const std::string& inner,
                         const std::vector<SearchWord>& search) const {
    const std::string where = SearchClause(search, [&](std::size_t /*word*/, std::size_t column) {
      return fmt::format(
          "LOCATE(LOWER(?), LOWER(CONVERT({} USING utf8mb4)) COLLATE utf8mb4_bin) > 0",
          Name(column));
    });
    return fmt::format("SELECT {} FROM ({}) AS panel{}", list, inner, where);
  }

  void Run(const std::string& sql, const std::vector<SearchWord>& search, const RowVisitor& visit) {
    std::vector<mysql::BoundValue> values = values_;
    for (const SearchWord& word : search) {
      values.insert(values.end(), word.columns.size(), {mysql::BoundValue::Kind::kText, word.text});
    }
    Guarded([&] { mysql::BoundStatement(*connection_, sql).Run(values, visit); });
  }

  Cell OnlyCell(const std::string& sql, const std::vector<SearchWord>& search) {
    Cell cell;
    Run(sql, search, [&](Row row) { cell = std::move(row[0]); });
    return cell;
  }

  Query query_;
  Deadline deadline_;
  MysqlOutline outline_;
  std::vector<mysql::BoundValue> values_;
  Origin origin_{.changes_unannounced = true};
  Schema columns_;
  std::optional<mysql::Connection> connection_;
  std::optional<OnDeadline> alarm_;
};

}  // namespace

std::unique_ptr<QueryReader> OpenMysqlQuery(const Query& query, const Values& values,
                                            const Deadline& deadline) {
  return std::make_unique<MysqlReader>(query, values, deadline);
}

}  // namespace forage::dashboard
