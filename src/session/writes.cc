#include "session/writes.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/job.h"
#include "base/text.h"
#include "catalog/hbase_table.h"
#include "formats/sqoop/compressor.h"
#include "session/hbase_writes.h"
#include "transfer/pump.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

std::string WriteTargetName(const TableWrite& write) {
  if (write.is_plain_folder) return write.table.location.ToString();
  std::string table = ShownName(write.table.name);
  if (write.static_partition.empty()) return table;
  return table + '/' + PartitionName(write.table.partition_columns, write.static_partition);
}

bool WritesOverlap(const TableWrite& left, const TableWrite& right) {
  if (IsHBaseTable(left.table) || IsHBaseTable(right.table)) {
    return IsHBaseTable(left.table) && IsHBaseTable(right.table) &&
           HBaseNameOf(left.table) == HBaseNameOf(right.table);
  }
  if (left.is_plain_folder || right.is_plain_folder || left.table.name != right.table.name) {
    return left.table.location.Contains(right.table.location) ||
           right.table.location.Contains(left.table.location);
  }
  const auto [left_end, right_end] =
      std::ranges::mismatch(left.static_partition, right.static_partition);
  return left_end == left.static_partition.end() || right_end == right.static_partition.end();
}

// The first of the writes that has the same target as writes[index].
std::size_t FirstWriteToTarget(const std::vector<QueryWrite>& writes, std::size_t index) {
  const TableWrite& write = writes[index].write;
  for (std::size_t earlier = 0; earlier < index; ++earlier) {
    const TableWrite& other = writes[earlier].write;
    if (!WritesOverlap(other, write)) continue;
    if (!write.is_plain_folder && !IsHBaseTable(write.table) &&
        WriteTargetName(other) == WriteTargetName(write) && other.replace == Replace::kNothing &&
        write.replace == Replace::kNothing) {
      return earlier;
    }
    throw ErrorAt(
        writes[index].query->position,
        fmt::format("an earlier INSERT of this statement writes to {} too", WriteTargetName(other)),
        "join the two with UNION ALL, or run them one after the other");
  }
  return index;
}

void PumpQuery(const SessionState& session, const Engine& engine,
               const hiveql::TranslatedQuery& query, const QueryWrite& write, Sink& sink) {
  const std::unique_ptr<Source> rows = engine.Run(query, RowOrder::kAny);
  const Schema wanted = SinkColumns(write.write);
  PumpOptions options = {.keeps_order = query.ordered || rows->SplitCount() == 1};
  if (session.output.WantsProgress()) options.progress_label = WriteTargetName(write.write);
  if (write.given_columns != wanted) {
    options.transform = [&](const Batch& batch, std::int64_t) {
      return ArrangeColumns(batch, write.given_columns, wanted);
    };
  }
  const std::int64_t count = Pump(*rows, sink, options);
  for (const std::string& note : rows->Notes()) session.output.Warn(note);
  if (count == 0 && wanted.size() > write.write.table.columns.size() &&
      session.settings.IsTrue("hive.error.on.empty.partition")) {
    throw Error({.cause = "the query gave no rows, and hive.error.on.empty.partition is set"});
  }
}

// Parquet and ORC have their own codecs, which table properties choose.
std::string_view OutputCodecSuffix(const HiveSettings& settings, FileFormat format) {
  if (!settings.IsTrue("hive.exec.compress.output") || format == FileFormat::kParquet ||
      format == FileFormat::kOrc) {
    return "";
  }
  std::string codec = settings.Get(kOutputCodecSetting);
  if (codec.empty()) codec = "DefaultCodec";
  if (const auto suffix = CodecSuffix(codec)) return *suffix;
  throw Error(
      {.cause = "compressing with " + Quoted(codec) + " is not supported",
       .fix = fmt::format("SET {}=org.apache.hadoop.io.compress.GzipCodec", kOutputCodecSetting)});
}

void ReportWrite(const SessionState& session, const TableWrite& write,
                 const CommitSummary& summary) {
  for (const std::string& note : summary.notes) {
    session.output.Warn(session.temporary_tables.WithUsersNames(note));
  }
  const bool is_dynamic = write.static_partition.size() < write.table.partition_columns.size();
  session.Report(fmt::format("Wrote {} to {}{}", Counted(summary.rows, "row"),
                             is_dynamic ? Counted(summary.partitions, "partition") + " of " : "",
                             WriteTargetName(write)));
}

}  // namespace

Schema SinkColumns(const TableWrite& write) {
  Schema columns = AllColumns(write.table);
  const auto first_static = columns.begin() + std::ssize(write.table.columns);
  columns.erase(first_static, first_static + std::ssize(write.static_partition));
  return columns;
}

Batch ArrangeColumns(const Batch& batch, const Schema& given, const Schema& wanted) {
  arrow::ArrayVector columns;
  for (const Column& column : wanted) {
    const std::optional<std::size_t> index = FindColumn(given, column.name);
    columns.push_back(
        index ? batch->column(static_cast<int>(*index))
              : Unwrap(arrow::MakeArrayOfNull(ArrowTypeOf(column.type), batch->num_rows())));
  }
  return arrow::RecordBatch::Make(ArrowSchemaOf(wanted), batch->num_rows(), std::move(columns));
}

void WriteAndCommit(const SessionState& session, Transaction& transaction,
                    const std::vector<QueryWrite>& writes) {
  HBaseWrites hbase(session);
  std::vector<QueryRequest> requests;
  std::vector<std::size_t> sink_of_write;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    const bool is_in_hbase = IsHBaseTable(writes[i].write.table);
    requests.push_back(
        {is_in_hbase ? hbase.QueryOf(writes[i]) : writes[i].query, writes[i].given_columns});
    sink_of_write.push_back(FirstWriteToTarget(writes, i));
  }

  std::vector<std::pair<const QueryWrite*, CommitSummary>> staged;
  {
    const SnapshotQueries queries(session, requests);
    const Engine engine = queries.engine();
    // One sink at a time, so that memory does not grow with their number.
    for (std::size_t first = 0; first < writes.size(); ++first) {
      if (sink_of_write[first] != first) continue;
      if (IsHBaseTable(writes[first].write.table)) {
        hbase.Stage(writes[first], engine, queries.translated()[first]);
        continue;
      }
      TableWrite write = writes[first].write;
      write.codec_suffix = OutputCodecSuffix(session.settings, write.table.format.Kind());
      for (std::size_t i = 0; i < writes.size(); ++i) {
        write.shares_table |=
            sink_of_write[i] != first && writes[i].write.table.name == write.table.name;
      }
      TableSink sink(session.warehouse, transaction, std::move(write));
      for (std::size_t i = first; i < writes.size(); ++i) {
        if (sink_of_write[i] == first)
          PumpQuery(session, engine, queries.translated()[i], writes[i], sink);
      }
      staged.emplace_back(&writes[first], sink.Stage());
    }
  }
  // A long write does not hold the lock of its database.
  for (const QueryWrite& each : writes) {
    if (each.write.is_plain_folder) continue;
    session.GetDatabase({.text = UsersName(each.write.table.name).database});
  }
  hbase.Commit(transaction);
  for (const auto& [each, summary] : staged) {
    if (!each->is_reported) continue;
    Job::Current().TallyRows(summary.rows);
    ReportWrite(session, each->write, summary);
  }
}

}  // namespace forage
