#include "engine/relation.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/cancellation.h"
#include "base/text.h"
#include "engine/batches.h"
#include "types/arrow_form.h"

namespace forage::engine {
namespace {

// DuckDB asks for some column even to count rows. It takes the first, so that one costs nothing.
constexpr const char* kFillerColumn = "filler";

struct RegisteredRelation {
  Relation relation;
  CallbackFailures* failures;
};

struct RelationScan {
  Schema schema;
  std::vector<std::size_t> columns;
  std::vector<std::size_t> vectors;  // Where each column goes in a chunk.
  std::vector<std::size_t> fillers;
  std::atomic<std::size_t> next_split = 0;
};

struct RelationCursor {
  std::unique_ptr<BatchReader> reader;
  Batch batch;
  std::int64_t next_row = 0;
};

void BindRelation(duckdb_bind_info info) {
  const Relation& relation =
      static_cast<RegisteredRelation*>(duckdb_bind_get_extra_info(info))->relation;
  duckdb_bind_add_result_column(info, kFillerColumn, LogicalTypeOf({}).get());
  for (const Column& column : relation.schema) {
    duckdb_bind_add_result_column(info, column.name.c_str(), LogicalTypeOf(column.type).get());
  }
  if (relation.estimated_rows) duckdb_bind_set_cardinality(info, *relation.estimated_rows, false);
}

void StartRelationScan(duckdb_init_info info) {
  const Relation& relation =
      static_cast<RegisteredRelation*>(duckdb_init_get_extra_info(info))->relation;
  auto scan = std::make_unique<RelationScan>();
  for (idx_t i = 0; i < duckdb_init_get_column_count(info); ++i) {
    const idx_t column = duckdb_init_get_column_index(info, i) - 1;
    if (column >= relation.schema.size()) {
      scan->fillers.push_back(i);
      continue;
    }
    scan->schema.push_back(relation.schema[column]);
    scan->columns.push_back(column);
    scan->vectors.push_back(i);
  }
  duckdb_init_set_max_threads(info, std::max<std::size_t>(relation.split_count, 1));
  duckdb_init_set_init_data(info, scan.release(), DeleteState<RelationScan>);
}

void StartRelationCursor(duckdb_init_info info) {
  duckdb_init_set_init_data(info, new RelationCursor(), DeleteState<RelationCursor>);
}

bool AdvanceCursor(const Relation& relation, RelationScan& scan, RelationCursor& cursor) {
  while (!cursor.batch || cursor.next_row == cursor.batch->num_rows()) {
    ThrowIfCancelled();
    if (!cursor.reader) {
      const std::size_t split = scan.next_split++;
      if (split >= relation.split_count) return false;
      cursor.reader = relation.open(split, scan.columns);
    }
    cursor.batch = nullptr;
    cursor.batch = cursor.reader->Next();
    cursor.next_row = 0;
    if (!cursor.batch) cursor.reader = nullptr;
  }
  return true;
}

void ReadRelationChunk(duckdb_function_info info, duckdb_data_chunk chunk) {
  auto& registered = *static_cast<RegisteredRelation*>(duckdb_function_get_extra_info(info));
  auto& scan = *static_cast<RelationScan*>(duckdb_function_get_init_data(info));
  auto& cursor = *static_cast<RelationCursor*>(duckdb_function_get_local_init_data(info));
  const auto read = [&] {
    if (!AdvanceCursor(registered.relation, scan, cursor)) return;
    const auto count =
        std::min<std::size_t>(duckdb_vector_size(), cursor.batch->num_rows() - cursor.next_row);
    for (std::size_t i = 0; i < scan.schema.size(); ++i) {
      FillWholeVector(scan.schema[i].type, *cursor.batch->column_data()[i], cursor.next_row, count,
                      duckdb_data_chunk_get_vector(chunk, scan.vectors[i]));
    }
    for (const std::size_t filler : scan.fillers) {
      std::memset(duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, filler)), 0, count);
    }
    cursor.next_row += static_cast<std::int64_t>(count);
    duckdb_data_chunk_set_size(chunk, count);
  };
  registered.failures->Guard(read, [&](const char* why) { duckdb_function_set_error(info, why); });
}

}  // namespace

Relation RelationOverBatch(Schema schema, const Batch* slot) {
  return {.schema = std::move(schema),
          .open = [slot](std::size_t /*split*/, const std::vector<std::size_t>& columns) {
            return std::make_unique<OneBatchReader>(
                Unwrap((*slot)->SelectColumns({columns.begin(), columns.end()})));
          }};
}

std::string RegisterRelation(duckdb_connection connection, const std::string& function,
                             Relation relation, CallbackFailures& failures) {
  const std::string columns =
      relation.schema.empty() ? kFillerColumn : Join(ColumnNames(relation.schema), ", ");
  const Owned<duckdb_table_function, duckdb_destroy_table_function> table(
      duckdb_create_table_function());
  duckdb_table_function_set_name(table.get(), function.c_str());
  duckdb_table_function_set_extra_info(table.get(),
                                       new RegisteredRelation{std::move(relation), &failures},
                                       DeleteState<RegisteredRelation>);
  duckdb_table_function_set_bind(table.get(), BindRelation);
  duckdb_table_function_set_init(table.get(), StartRelationScan);
  duckdb_table_function_set_local_init(table.get(), StartRelationCursor);
  duckdb_table_function_set_function(table.get(), ReadRelationChunk);
  duckdb_table_function_supports_projection_pushdown(table.get(), true);
  if (duckdb_register_table_function(connection, table.get()) == DuckDBError) {
    throw Error({.cause = "DuckDB refused the table function " + function});
  }
  return fmt::format("SELECT {} FROM {}()", columns, function);
}

}  // namespace forage::engine
