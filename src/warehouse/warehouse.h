#pragma once

#include <memory>

#include "base/settings.h"
#include "catalog/catalog.h"
#include "commit/transaction.h"
#include "storage/file_system.h"

namespace forage {

// A file system and a catalog, used together.
class Warehouse {
 public:
  // Creates what is missing, and finishes or discards what killed commands left.
  explicit Warehouse(const Settings& settings);
  Warehouse(const Settings& settings, std::unique_ptr<FileSystem> files);
  Warehouse(const Warehouse&) = delete;
  Warehouse& operator=(const Warehouse&) = delete;

  const Settings& settings() const { return settings_; }
  FileSystem& files() const { return store_.files; }
  Catalog& catalog() const { return store_.catalog; }
  const Store& store() const { return store_; }

  // The warehouse as the snapshot shows it, for reading only. Both must outlive the result.
  Warehouse AsOf(const ReadSnapshot& snapshot) const { return {*this, snapshot}; }

  // Where Hive would put a new database, and a new table in it.
  Path DefaultLocation(std::string_view database) const;
  static Path DefaultLocation(const Database& database, std::string_view table);

 private:
  Warehouse(const Warehouse& present, const ReadSnapshot& snapshot);

  Settings settings_;
  Path root_;
  // Both are null in a snapshot's warehouse.
  std::unique_ptr<FileSystem> files_;
  std::unique_ptr<Catalog> catalog_;
  Store store_;
};

}  // namespace forage
