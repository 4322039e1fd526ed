#pragma once

#include <chrono>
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
  std::chrono::seconds reader_patience;
  std::shared_ptr<Receipts> receipts = NewReceipts();
};

}  // namespace forage
