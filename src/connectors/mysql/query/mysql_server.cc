#include "connectors/mysql/query/mysql_server.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "connectors/mysql/bound_statement.h"
#include "connectors/mysql/query/outline.h"

namespace forage::mysql {
namespace {

using ParameterValues = std::map<std::string, hiveql::Parameter>;

// Each server runs only the comments that are meant for it. Sorting by every column of a wide row
// needs more than the default buffer.
constexpr const char* kPanelSettings = R"(SET SESSION
  /*!50708 max_execution_time = {0}, */ /*M!100101 max_statement_time = {0} / 1000, */
  character_set_results = utf8mb4, sort_buffer_size = 8388608, lock_wait_timeout = {1})";

BoundValue BoundValueOf(const hiveql::Parameter& value) {
  using Kind = BoundValue::Kind;
  if (value.kind == hiveql::Parameter::Kind::kNull) return {};
  return {value.kind == hiveql::Parameter::Kind::kNumber ? Kind::kNumber : Kind::kText, value.text};
}

// Wraps the panel's query as the derived table `panel`.
class PanelReader : public paged::Reader {
 public:
  PanelReader(Connection& connection, const std::string& sql, const ParameterValues& values)
      : connection_(connection), outline_(OutlineMysqlQuery(sql)) {
    for (const std::string& name : outline_.parameters)
      values_.push_back(BoundValueOf(values.at(name)));
    columns_ = BoundStatement(connection_, AsWritten()).Columns();
  }

  const Schema& columns() const override { return columns_; }

  void Read(const paged::Slice& slice, const paged::RowVisitor& visit) override {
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
    Run(sql, slice.search, [&](const paged::Row& whole) {
      paged::Row row;
      row.reserve(slice.columns.size());
      for (const std::size_t column : slice.columns) {
        const bool is_binary = whole[column] && columns_[column].type.kind == TypeKind::kBinary;
        row.push_back(is_binary ? paged::Base64Of(*whole[column]) : whole[column]);
      }
      visit(std::move(row));
    });
  }

  std::int64_t Count(const std::vector<paged::SearchWord>& search) override {
    return *ParseInteger(*OnlyCell(SelectFrom("COUNT(*)", AsWritten(), search), search));
  }

  paged::Cell SumAfter(const paged::Sort& sort, std::int64_t skipped) override {
    return OnlyCell(
        fmt::format("SELECT SUM({}) FROM ({}{} LIMIT {} OFFSET {}) AS rest", Name(sort.column),
                    SelectFrom("*", AsWritten(), {}), OrderBy(sort), paged::kEveryRow, skipped),
        {});
  }

 private:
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
    return StableBody() + ' ' +
           (needs_limit ? fmt::format("LIMIT {}", paged::kEveryRow) : outline_.limit);
  }

  std::string OrderBy(const paged::Sort& sort) const {
    const bool converts = sort.is_by_number && !columns_[sort.column].type.IsNumeric();
    return fmt::format(" ORDER BY {0} IS NULL, {0}{1} {2}{3}", Name(sort.column),
                       converts ? " + 0" : "", sort.descends ? "DESC" : "ASC", TieBreakers());
  }

  std::string SelectFrom(std::string_view list, const std::string& inner,
                         const std::vector<paged::SearchWord>& search) const {
    const std::string where =
        paged::SearchClause(search, [&](std::size_t /*word*/, std::size_t column) {
          return fmt::format(
              "LOCATE(LOWER(?), LOWER(CONVERT({} USING utf8mb4)) COLLATE utf8mb4_bin) > 0",
              Name(column));
        });
    return fmt::format("SELECT {} FROM ({}) AS panel{}", list, inner, where);
  }

  void Run(const std::string& sql, const std::vector<paged::SearchWord>& search,
           const paged::RowVisitor& visit) {
    std::vector<BoundValue> values = values_;
    for (const paged::SearchWord& word : search) {
      values.insert(values.end(), word.columns.size(), {BoundValue::Kind::kText, word.text});
    }
    BoundStatement(connection_, sql).Run(values, visit);
  }

  paged::Cell OnlyCell(const std::string& sql, const std::vector<paged::SearchWord>& search) {
    paged::Cell cell;
    Run(sql, search, [&](paged::Row row) { cell = std::move(row[0]); });
    return cell;
  }

  Connection& connection_;
  MysqlOutline outline_;
  std::vector<BoundValue> values_;
  Schema columns_;
};

class PanelSession : public QuerySession {
 public:
  PanelSession(Address address, const Deadline& deadline) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline.at() - Deadline::Clock::now());
    milliseconds_ = std::max<std::int64_t>(left.count(), 1);
    address.read_timeout = std::chrono::seconds(milliseconds_ / 1000 + 2);
    connection_ = std::make_unique<Connection>(address);
    alarm_.emplace(deadline, [this] { connection_->Abort(); });
  }

  std::unique_ptr<paged::Reader> Open(const std::string& sql,
                                      const ParameterValues& values) override {
    connection_->Query(fmt::format(kPanelSettings, milliseconds_, milliseconds_ / 1000 + 1));
    connection_->Query("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    return std::make_unique<PanelReader>(*connection_, sql, values);
  }

 private:
  std::int64_t milliseconds_ = 0;
  std::unique_ptr<Connection> connection_;
  std::optional<OnDeadline> alarm_;
};

class MysqlServer : public QueryServer {
 public:
  explicit MysqlServer(Address address) : address_(std::move(address)) {}

  std::string name() const override { return "MySQL"; }

  std::unique_ptr<QueryServer> WithDatabase(const std::string& database) const override {
    Address address = address_;
    address.database = database;
    return std::make_unique<MysqlServer>(std::move(address));
  }

  std::vector<std::string> ParameterNames(const std::string& sql) const override {
    return OutlineMysqlQuery(sql).parameters;
  }

  std::vector<std::string> Lineage(const std::string& sql) const override {
    std::vector<std::string> tables = OutlineMysqlQuery(sql).tables;
    for (std::string& table : tables) {
      const bool has_database = table.find('.') != std::string::npos;
      if (!has_database) table.insert(0, address_.database + '.');
      table = ToLower(fmt::format("mysql:{}", table));
    }
    return tables;
  }

  std::unique_ptr<QuerySession> Connect(const Deadline& deadline) const override {
    return std::make_unique<PanelSession>(address_, deadline);
  }

  std::string PublicCause(const Error& error) const override {
    const std::string& cause = error.text().cause;
    const bool names_account = cause.find("'@'") != std::string::npos;
    return names_account ? "MySQL denied access" : cause;
  }

 private:
  Address address_;
};

}  // namespace

std::unique_ptr<QueryServer> NewQueryServer(Address address) {
  if (!address.password) address.password = Secret("");  // Without one, a connection would prompt.
  return std::make_unique<MysqlServer>(std::move(address));
}

}  // namespace forage::mysql
