#pragma once

#include <chrono>

#include "catalog/catalog.h"
#include "storage/file_system.h"

namespace forage {

// What a commit changes, and where it keeps its journal and its locks.
struct Store {
  FileSystem& files;
  Catalog& catalog;
  Path control_folder;
  std::chrono::seconds lock_timeout;
};

}  // namespace forage
