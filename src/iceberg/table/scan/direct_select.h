#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hiveql/analysis/translator.h"
#include "iceberg/table/scan/field_binder.h"
#include "iceberg/table/scan/scan_plan.h"

namespace forage::iceberg {

struct DirectRequest {
  const hiveql::QueryScan& scan;
  const TableSchema& schema;
  const FieldBinder& binder;
  const std::string& timezone;
  std::span<const FileTask> tasks;
  std::vector<std::string> machine_paths;  // One for each task.
  std::string filter_name;
};

struct DirectSelect {
  std::string sql;
  std::vector<std::string> stored_columns;
  // For each number by which the filter knows a file, its place among the tasks.
  std::vector<std::size_t> filtered_tasks;
};

// As DirectRead::select. Nothing unless every footer shows that DuckDB's reader would give the same
// values as forage's.
std::optional<DirectSelect> SelectDirectly(const DirectRequest& request);

}  // namespace forage::iceberg
