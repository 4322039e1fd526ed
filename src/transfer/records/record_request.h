#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/http/web_request.h"
#include "formats/records/record_input.h"
#include "types/stream.h"
#include "warehouse/warehouse.h"

namespace forage {

// Records in files, or behind a URL.
struct RecordRequest {
  std::string location;                 // A file, a folder, a glob, or "-" for standard input.
  bool is_on_machine = true;            // Otherwise the location is in forage's file system.
  std::optional<http::WebRequest> web;  // Instead of the location.
  RecordOptions options;
  Schema types;                       // Of some columns, instead of those inferred.
  std::vector<std::string> columns;   // Only these fields. Empty for all.
  bool allows_empty = false;          // Otherwise a source with no record is an error.
  bool ignores_folders = false;       // Otherwise folders such as dt=2024-01-31 give columns.
  std::vector<std::string> computed;  // The partition columns that the import computes itself.
};

// For messages. It has no secrets.
std::string DescribeRecords(const RecordRequest& request);
// Differs between requests that may give other rows. It is only ever hashed.
std::string RecordsIdentity(const RecordRequest& request);

// Its Start() reads everything once, and leaves out the wanted columns that no record has.
std::unique_ptr<OutsideSource> OpenRecords(Warehouse& warehouse, const RecordRequest& request);

}  // namespace forage
