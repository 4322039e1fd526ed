#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/settings.h"
#include "iceberg/format/manifest.h"

namespace forage::hiveql {
struct Expression;
struct QueryScan;
}  // namespace forage::hiveql

namespace forage::iceberg {

// Which of a file's rows satisfy a condition, as far as the metadata tells.
enum class Match { kNone, kSome, kAll };

// Tests a condition against partition values and bounds. Safe from any thread.
class FileFilter {
 public:
  // The metadata and the schema must outlive it.

  // For a HiveQL condition over the columns of ToHiveSchema(schema), with no subquery.
  FileFilter(const Settings& settings, const Metadata& metadata, const TableSchema& schema,
             const hiveql::Expression& condition);
  // A scan's predicate is only a part of its query's conditions, so this never says kAll.
  FileFilter(const Settings& settings, const Metadata& metadata, const TableSchema& schema,
             const hiveql::QueryScan& scan);
  ~FileFilter();

  // The fields whose metrics it needs.
  const std::vector<int>& field_ids() const;

  bool MayMatch(const ManifestFile& manifest) const;
  // These two are quick, and know only comparisons.
  bool MayMatch(int spec_id, const PartitionTuple& partition) const;
  bool MayMatch(const DataFile& file) const;
  // One answer for each file. It also computes any test of identity partition columns, which costs
  // some milliseconds for each call.
  std::vector<Match> Test(std::span<const DataFile* const> files) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace forage::iceberg
