#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "commit/transaction.h"
#include "connectors/interface/increment.h"
#include "transfer/table/import_plan.h"
#include "transfer/table/schema_change.h"

namespace forage {

enum class ImportMode {
  kCreate,  // Refuses a table that holds rows.
  kAppend,
  kOverwrite,
  kNew,       // Refuses a table that exists.
  kRecreate,  // Replaces the table's definition too.
};

// What is to become of a table of the warehouse.
struct ImportRequest {
  TableName target;
  ImportShape shape;
  SchemaConsent consent;
  ImportMode mode = ImportMode::kCreate;
  // A HiveQL condition: the table's rows that match are replaced.
  std::string replace_where;
  std::optional<Increment> increment;
  std::vector<std::string> key;  // A row replaces the table's rows with the same values in these.
  std::optional<TableName> rejects;  // Keeps what cannot become a row.
  // Lets rows be replaced with none, an overwrite take part of the source, and an append change a
  // partition expression.
  bool force = false;
  std::string once;  // As Transaction::Options::once.
  bool shows_progress = false;
  bool tidies = true;  // A table that looks after itself may do so after the commit.

  // Adds the caller's own changes to the commit, which is then made even if there are no rows. It
  // gets the table as the commit leaves it, and is not called if there is none. May be empty.
  std::function<void(Transaction&, const Table&)> stage_more;
  std::vector<Resource> more_resources;  // Those that it changes.
};

}  // namespace forage
