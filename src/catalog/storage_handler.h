#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/table.h"

// As in Hive, a native table is folders of files, and any other names a storage handler.
namespace forage {

inline constexpr const char* kStorageHandlerProperty = "storage_handler";

// How the catalog and HiveQL name a kind of table. Its TableStore does the work.
struct StorageHandler {
  std::string name;        // "HBase", for messages.
  std::string class_name;  // The Java class that STORED BY names.
  std::string keyword;     // A word that STORED BY may have in place of the class. May be empty.
  std::string serde;
  bool has_folder = false;  // Whether it keeps files in the table's location.
};

// RegisterTableStore() calls this. The handler must outlive all that uses the catalog.
void RegisterStorageHandler(const StorageHandler& handler);
const std::vector<const StorageHandler*>& StorageHandlers();

// Each of these gives null if no registered handler fits.
const StorageHandler* HandlerNamed(std::string_view class_or_keyword);  // In any letter case.
const StorageHandler* HandlerWithSerde(std::string_view serde);
const StorageHandler* HandlerOf(const Table& table);

// Whether the table's rows are those of the data files in its folders. A view's are not.
bool IsNativeTable(const Table& table);
// Whether its location is in use.
bool HasFolder(const Table& table);

}  // namespace forage
