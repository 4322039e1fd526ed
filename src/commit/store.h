#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <set>
#include <string>

#include "catalog/catalog.h"
#include "storage/file_system.h"

namespace forage {

class Receipts;
std::shared_ptr<Receipts> NewReceipts();

// What a commit changes, and where it keeps its journal and its locks.
struct Store {
  FileSystem& files;
  Catalog& catalog;
  Path control_folder;
  std::chrono::seconds lock_timeout;
  std::chrono::hours trash_hours;
  // Opens the same catalog again, for use on another thread.
  std::function<std::unique_ptr<Catalog>()> open_catalog;
  std::shared_ptr<Receipts> receipts = NewReceipts();

  // The same store, reached through other objects.
  Store With(FileSystem& other_files, Catalog& other_catalog) const {
    return {other_files, other_catalog, control_folder, lock_timeout,
            trash_hours, open_catalog,  receipts};
  }
};

}  // namespace forage
