#include "transfer/export/export.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <filesystem>

#include "base/console.h"
#include "base/tally.h"
#include "base/text.h"
#include "engine/duck_db.h"
#include "hiveql/syntax/parser.h"
#include "transfer/export/commit_record.h"
#include "transfer/pump.h"
#include "transfer/query.h"
#include "types/value_text.h"

namespace forage {
namespace {

// MySQL decides whether the new rows match replace_where, but can only count those that do not.
// Where the condition is HiveQL too, this finds one of them for the message.
class StrayRowFinder {
 public:
  StrayRowFinder(const Settings& settings, const Schema& schema, const std::string& condition)
      : schema_(schema) {
    if (condition.empty()) return;
    try {
      const hiveql::TranslatedExpression test = hiveql::TranslateExpression(
          hiveql::ParseExpressionText({.text = condition}), schema, verdict_[0].type);
      used_columns_ = test.used_columns;
      calculator_.emplace(settings, schema, std::vector{test});
    } catch (const Error&) {
      calculator_.reset();
    }
  }

  void Look(const Batch& batch, std::int64_t first_row) {
    if (!calculator_) return;
    try {
      const Batch verdicts = calculator_->Compute(batch);
      const ColumnView matches = ViewColumns(verdict_, *verdicts)[0];
      for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
        if (matches.IsNull(row) || !matches.Boolean(row)) return Keep(batch, row, first_row + row);
      }
    } catch (const Error&) {
      calculator_.reset();
    }
  }

  // ", such as row 7 with day = '2021-03-02'", or nothing.
  const std::string& example() const { return example_; }

 private:
  void Keep(const Batch& batch, std::int64_t row, std::int64_t row_number) {
    const std::vector<ColumnView> columns = ViewColumns(schema_, *batch);
    example_ = ", such as " + mysql::RowPlace(row_number);
    for (const std::size_t index : used_columns_) {
      ByteBuffer text;
      AppendHiveText(columns[index], row, text);
      example_ +=
          fmt::format("{} {} = {}", index == used_columns_[0] ? " with" : ",", schema_[index].name,
                      columns[index].IsNull(row) ? "NULL" : Quoted(text.view()));
    }
    calculator_.reset();
  }

  const Schema& schema_;
  const Schema verdict_ = {{"matches", {TypeKind::kBoolean}}};
  std::optional<Calculator> calculator_;
  std::vector<std::size_t> used_columns_;
  std::string example_;
};

std::int64_t SendRows(const Settings& settings, Source& source, mysql::MysqlSink& sink,
                      const ExportRequest& request) {
  StrayRowFinder finder(settings, source.schema(), request.target.replace_where);
  const auto look = [&](const Batch& batch, std::int64_t first_row) {
    finder.Look(batch, first_row);
    return batch;
  };
  const std::int64_t rows =
      Pump(source, sink,
           {.transform = look,
            .keeps_order = true,
            .progress_label = request.shows_progress ? request.target.address.table : ""});
  try {
    sink.Finish();
  } catch (const mysql::StrayRowsError& error) {
    throw Error({error.text().place, error.text().cause + finder.example(), error.text().fix});
  }
  return rows;
}

// A query's result has no comments, but a table that is made for it should.
Schema WithComments(const hiveql::TranslatedQuery& query) {
  Schema schema = query.schema;
  if (query.scans.size() != 1) return schema;
  for (Column& column : schema) {
    for (const Schema* stored :
         {&query.scans[0].table.columns, &query.scans[0].table.partition_columns}) {
      if (const auto index = FindColumn(*stored, column.name))
        column.comment = (*stored)[*index].comment;
    }
  }
  return schema;
}

ExportSummary ExportAs(Warehouse& warehouse, Source& source, const Schema& schema,
                       const ExportRequest& request, CommitRecord& record) {
  mysql::MysqlSink sink(record.Target(), schema, [&](mysql::Connection& connection) {
    record.SettleEarlierRuns(connection);
  });
  CommitSummary committed;
  try {
    if (!sink.can_roll_back()) record.BeginUnsafeWrite();
    committed = record.Commit(sink, SendRows(warehouse.settings(), source, sink, request));
  } catch (const Error& error) {
    ErrorText text = error.text();
    const bool is_half_written = sink.IsHalfWritten();
    if (is_half_written) record.BeginUnsafeWrite();
    const std::string advice = record.HowToGoOn();
    if (is_half_written) {
      text.cause = ReplaceAll(text.cause, "nothing was changed", "the export stopped") +
                   "; the table cannot roll back, and may hold part of the rows";
      const bool is_repeatable =
          advice.empty() && request.target.mode != mysql::WriteMode::kOverwrite;
      text.fix = is_repeatable ? "run the command again" : "export again with --mode overwrite";
      if (!advice.empty()) text.fix += ", or remove that part: " + advice;
    } else if (dynamic_cast<const CommitUnknown*>(&error) == nullptr) {
      record.Discard();
      throw;
    } else if (!advice.empty()) {
      text.fix = advice;
    }
    throw CommitUnknown(text);
  }
  TallyRows(committed.rows);
  std::ranges::copy(source.Notes(), std::back_inserter(committed.notes));
  return {.rows = committed.rows,
          .replaced_rows = sink.replaced_rows(),
          .unmatched_rows = sink.unmatched_rows(),
          .created_table = sink.creates_table(),
          .notes = committed.notes};
}

}  // namespace

ExportSummary ExportRows(Warehouse& warehouse, Source& source, const ExportRequest& request) {
  CommitRecord record(warehouse.store(), request);
  return ExportAs(warehouse, source, source.schema(), request, record);
}

hiveql::Query TableQuery(const TableName& table, const std::vector<std::string>& columns,
                         const std::string& where) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), mysql::QuoteName);  // HiveQL quotes them alike.
  hiveql::Query query = hiveql::ParseQueryText(
      {.text = fmt::format("SELECT {} FROM {}.{}", names.empty() ? "*" : Join(names, ", "),
                           mysql::QuoteName(table.database), mysql::QuoteName(table.table)),
       .name = "the export's query"});
  if (!where.empty())
    query.select->where = hiveql::ParseExpressionText({.text = where, .name = "--where"});
  return query;
}

ExportSummary ExportQuery(Warehouse& warehouse, const hiveql::Query& query,
                          const std::string& database, const ExportRequest& request) {
  CommitRecord record(warehouse.store(), request);
  WarehouseQuery rows(warehouse, query, database, RowOrder::kKept);
  return ExportAs(warehouse, rows.rows(), WithComments(rows.translated()), request, record);
}

void WithLittleMemory(const Settings& settings, const std::function<void(Warehouse&)>& run) {
  constexpr std::int64_t kQueryMemoryBytes = 256'000'000;
  if (!settings.memory_limit_bytes && MemoryLimitBytes(settings) > kQueryMemoryBytes) {
    Settings little = settings;
    little.memory_limit_bytes = kQueryMemoryBytes;
    try {
      Warehouse warehouse(little);
      return run(warehouse);
    } catch (const engine::OutOfMemoryError&) {
      PrintMessage("The query needs more memory, so it starts again with the usual memory_limit.");
    }
  }
  Warehouse warehouse(settings);
  run(warehouse);
}

CommitSummary ExportToFile(Warehouse& warehouse, const hiveql::Query& query,
                           const std::string& database, const FileExport& file,
                           const std::string& once, bool shows_progress) {
  std::error_code unreadable;  // Writing the file reports that.
  const std::filesystem::path folder =
      std::filesystem::weakly_canonical(file.path.Parent().absolute(), unreadable);
  const OutsideKey key{once, {file.path.absolute(), folder / file.path.Name()}};
  if (key.WasCommitted(warehouse.store())) throw AlreadyCommitted();
  WarehouseQuery rows(warehouse, query, database, RowOrder::kKept);
  const std::unique_ptr<Sink> sink = OpenFileSink(file, rows.rows().schema());
  Pump(rows.rows(), *sink,
       {.keeps_order = true, .progress_label = shows_progress ? file.path.Name() : ""});
  CommitSummary summary = sink->Commit();
  key.Record(warehouse.store(), summary.notes);
  TallyRows(summary.rows);
  std::ranges::copy(rows.rows().Notes(), std::back_inserter(summary.notes));
  return summary;
}

}  // namespace forage
