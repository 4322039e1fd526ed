#include "session/writes.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <memory>

#include "base/job.h"
#include "base/text.h"
#include "transfer/pump.h"
#include "types/arrow_form.h"
#include "types/column_lookup.h"
#include "types/value_parse.h"
#include "warehouse/partition_spelling.h"

namespace forage {
namespace {

std::string WriteTargetName(const TableWrite& write) {
  if (write.is_plain_folder) return write.table.location.ToString();
  std::string table = ShownName(write.table.name);
  if (write.static_partition.empty()) return table;
  return table + '/' + PartitionName(write.table.partition_columns, write.static_partition);
}

bool WritesOverlap(const TableWrite& left, const TableWrite& right) {
  if (HasRowsOutside(left.table) || HasRowsOutside(right.table)) {
    return StoreOf(left.table).OutsideName(left.table) ==
           StoreOf(right.table).OutsideName(right.table);
  }
  if (left.is_plain_folder || right.is_plain_folder || left.table.name != right.table.name) {
    return left.table.location.Contains(right.table.location) ||
           right.table.location.Contains(left.table.location);
  }
  const auto left_values =
      NormalPartitionValues(left.table.partition_columns, left.static_partition);
  const auto right_values =
      NormalPartitionValues(right.table.partition_columns, right.static_partition);
  const auto [left_end, right_end] = std::ranges::mismatch(left_values, right_values);
  return left_end == left_values.end() || right_end == right_values.end();
}

bool IsDynamic(const TableWrite& write) {
  return write.static_partition.size() < write.table.partition_columns.size();
}

// Two appends to one place may, and so may any two dynamic writes of the same kind to one table.
bool MayShareSink(const TableWrite& left, const TableWrite& right) {
  if (left.is_plain_folder || right.is_plain_folder || HasRowsOutside(left.table) ||
      left.table.name != right.table.name || left.replace != right.replace ||
      left.table.partition_columns != right.table.partition_columns) {
    return false;
  }
  return (IsDynamic(left) && IsDynamic(right)) ||
         (left.replace == Replace::kNothing && left.static_partition == right.static_partition);
}

// The first of the writes that has the same sink as writes[index].
std::size_t FirstWriteToTarget(const std::vector<QueryWrite>& writes, std::size_t index) {
  const TableWrite& write = writes[index].write;
  std::size_t first = index;
  for (std::size_t earlier = 0; earlier < index; ++earlier) {
    const TableWrite& other = writes[earlier].write;
    if (MayShareSink(other, write)) {
      first = std::min(first, earlier);
    } else if (WritesOverlap(other, write)) {
      throw ErrorAt(writes[index].query->position,
                    fmt::format("an earlier INSERT of this statement writes to {} too",
                                WriteTargetName(other)),
                    "join the two with UNION ALL, or run them one after the other");
    }
  }
  return first;
}

// The write that takes the rows of all that have the sink `first`.
TableWrite SharedWrite(const std::vector<QueryWrite>& writes,
                       const std::vector<std::size_t>& sink_of_write, std::size_t first) {
  TableWrite shared = writes[first].write;
  std::vector<std::string>& values = shared.static_partition;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    const TableWrite& write = writes[i].write;
    if (sink_of_write[i] == first) {
      values.erase(std::ranges::mismatch(values, write.static_partition).in1, values.end());
    } else {
      shared.shares_table |= write.table.name == shared.table.name;
    }
  }
  return shared;
}

// Puts the given columns in the wanted order. Each other one is its static value, or else NULL.
Batch ArrangeColumns(const Batch& batch, const QueryWrite& write, const Schema& wanted) {
  const std::vector<std::string>& values = write.write.static_partition;
  const ColumnLookup given(write.given_columns);
  arrow::ArrayVector columns;
  for (const Column& column : wanted) {
    if (const auto index = given.Find(column.name)) {
      columns.push_back(batch->column(static_cast<int>(*index)));
      continue;
    }
    const std::size_t level =
        FindColumn(write.write.table.partition_columns, column.name).value_or(values.size());
    ColumnBuilder value(column.type);
    if (level >= values.size() || values[level] == kDefaultPartitionValue ||
        !AppendParsed(values[level], value)) {
      value.AppendNull();
    }
    const auto scalar = Unwrap(arrow::MakeArray(value.Finish())->GetScalar(0));
    columns.push_back(Unwrap(arrow::MakeArrayFromScalar(*scalar, batch->num_rows())));
  }
  return arrow::RecordBatch::Make(ArrowSchemaOf(wanted), batch->num_rows(), std::move(columns));
}

bool HasNeedlessSort(const StoreContext& context, const QueryWrite& write) {
  return !write.query->order_by.empty() && !write.query->limit &&
         StoreOf(write.write.table).OrderOfWrites(context) == WriteOrder::kIgnored;
}

void PumpQuery(const SessionState& session, const Engine& engine,
               const hiveql::TranslatedQuery& query, const QueryWrite& write, WriteOrder order,
               const Schema& wanted, Sink& sink) {
  const std::unique_ptr<Source> rows =
      engine.Run(query, order == WriteOrder::kExact ? RowOrder::kKept : RowOrder::kAny);
  PumpOptions options = {.keeps_order = order != WriteOrder::kIgnored &&
                                        (query.ordered || rows->SplitCount() == 1)};
  if (session.output.WantsProgress()) options.progress_label = WriteTargetName(write.write);
  if (write.given_columns != wanted) {
    options.transform = [&](const Batch& batch, std::int64_t) {
      return ArrangeColumns(batch, write, wanted);
    };
  }
  const std::int64_t count = Pump(*rows, sink, options);
  for (const std::string& note : rows->Notes()) session.output.Warn(note);
  if (count == 0 && IsDynamic(write.write) &&
      session.settings.IsTrue("hive.error.on.empty.partition")) {
    throw Error({.cause = "the query gave no rows, and hive.error.on.empty.partition is set"});
  }
}

struct StagedWrite {
  TableWrite write;
  bool is_reported;
  std::unique_ptr<StoreWrite> rows;
};

// A failure is a CommitUnknown once a store has taken rows by itself.
void PublishAndCommit(Transaction& transaction, const std::vector<StagedWrite>& staged) {
  std::vector<std::string> published;
  std::string fix;
  try {
    for (const StagedWrite& each : staged) {
      const std::optional<std::string> advice = each.rows->Publish();
      if (!advice) continue;
      const Table& table = each.write.table;
      published.push_back(
          fmt::format("the rows of {} are in {}", ShownName(table.name), HandlerOf(table)->name));
      fix = *advice;
    }
    transaction.Commit();
  } catch (const Error& error) {
    if (published.empty() || error.kind() == ErrorKind::kCommitUnknown) throw;
    throw CommitUnknown(
        {.cause = fmt::format("{}, but then: {}", Join(published, " and "), error.what()),
         .fix = fix});
  }
}

void ReportWrite(const SessionState& session, const TableWrite& write,
                 const WriteSummary& summary) {
  const CommitSummary& written = summary.written;
  Job::Current().TallyRows(written.rows);
  for (const std::string& note : written.notes) {
    session.output.Warn(session.temporary_tables.WithUsersNames(note));
  }
  session.Report(
      fmt::format("Wrote {} to {}{}{}", Counted(written.rows, "row"),
                  IsDynamic(write) ? Counted(written.partitions, "partition") + " of " : "",
                  WriteTargetName(write), summary.details));
}

}  // namespace

Schema SinkColumns(const TableWrite& write) {
  Schema columns = AllColumns(write.table);
  const auto first_static = columns.begin() + std::ssize(write.table.columns);
  columns.erase(first_static, first_static + std::ssize(write.static_partition));
  return columns;
}

void WriteAndCommit(const SessionState& session, Transaction& transaction,
                    const std::vector<QueryWrite>& writes) {
  const StoreContext context = session.ForStores();
  std::list<hiveql::Query> unsorted;
  std::vector<QueryRequest> requests;
  std::vector<std::size_t> sink_of_write;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    requests.push_back({writes[i].query, writes[i].given_columns});
    if (HasNeedlessSort(context, writes[i])) {
      ColumnsOfQuery(session, *writes[i].query);  // A wrong sort key is still an error.
      unsorted.emplace_back(*writes[i].query).order_by.clear();
      requests.back().query = &unsorted.back();
    }
    sink_of_write.push_back(FirstWriteToTarget(writes, i));
  }

  std::vector<StagedWrite> staged;
  {
    const SnapshotQueries queries(session, requests);
    const Engine engine = queries.engine();
    // One sink at a time, so that memory does not grow with their number.
    for (std::size_t first = 0; first < writes.size(); ++first) {
      if (sink_of_write[first] != first) continue;
      TableWrite write = SharedWrite(writes, sink_of_write, first);
      const TableStore& store = StoreOf(write.table);
      std::unique_ptr<StoreWrite> rows =
          store.OpenWrite(context, transaction, write, writes[first].creates_table);
      for (std::size_t i = first; i < writes.size(); ++i) {
        if (sink_of_write[i] != first) continue;
        PumpQuery(session, engine, queries.translated()[i], writes[i], store.OrderOfWrites(context),
                  SinkColumns(write), *rows);
      }
      rows->Stage();
      staged.push_back({std::move(write), writes[first].is_reported, std::move(rows)});
    }
  }
  // A long write does not hold the lock of its database.
  for (const QueryWrite& each : writes) {
    if (each.write.is_plain_folder) continue;
    session.GetDatabase({.text = UsersName(each.write.table.name).database});
  }
  PublishAndCommit(transaction, staged);
  for (const auto& [write, is_reported, rows] : staged) {
    if (is_reported) ReportWrite(session, write, rows->Summary());
  }
}

}  // namespace forage
