#include "warehouse/table_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "hiveql/syntax/tree.h"
#include "warehouse/native/native_store.h"

namespace forage {
namespace {

std::vector<const TableStore*>& RegisteredStores() {
  static std::vector<const TableStore*> stores = {&NativeStore()};
  return stores;
}

std::string_view OperationName(NativeOperation operation) {
  switch (operation) {
    case NativeOperation::kImport:
      return "an import";
    case NativeOperation::kLoadData:
      return "LOAD DATA";
    case NativeOperation::kTruncate:
      return "TRUNCATE";
    case NativeOperation::kAnalyze:
      return "ANALYZE";
    case NativeOperation::kCompact:
      return "compaction";
    case NativeOperation::kAlterColumns:
      return "changing columns";
    case NativeOperation::kAlterStorage:
      return "changing the SerDe, format or location";
  }
  return "this";
}

}  // namespace

const std::vector<ScanFile>& StoreScan::PlainFiles() const {
  static const std::vector<ScanFile> kNone;
  return kNone;
}

Table TableStore::TableAt(const Settings& /*settings*/, FileSystem& /*files*/, Catalog& /*catalog*/,
                          const Table& table, const hiveql::TableVersion& version) const {
  const bool is_suffix = version.kind == hiveql::TableVersion::Kind::kSuffix;
  throw Error({.cause = fmt::format("{} needs an Iceberg table, and {} is not one",
                                    is_suffix ? "the suffix ." + version.text : "AS OF",
                                    ShownName(table.name))});
}

void StoreWrite::RemoveRows(const std::string& /*file*/, const RowSet& /*positions*/) {
  throw Error({.cause = "this kind of table cannot delete rows"});
}

void StoreWrite::UpdateRows(const std::string& /*file*/, const RowSet& /*positions*/,
                            const std::vector<std::size_t>& /*kept_columns*/,
                            const CompleteRows& /*complete*/) {
  throw Error({.cause = "this kind of table cannot update rows"});
}

void TableStore::Truncate(Warehouse& /*warehouse*/, Transaction& /*transaction*/,
                          const Table& table) const {
  CheckSupported(table, NativeOperation::kTruncate);
}

void TableStore::AlterColumns(Warehouse& /*warehouse*/, Transaction& /*transaction*/,
                              const Table& table,
                              const std::map<std::string, std::string>& /*renames*/) const {
  CheckSupported(table, NativeOperation::kAlterColumns);
}

void RegisterTableStore(const TableStore& store) {
  if (std::ranges::count(TableStores(), &store) > 0) return;
  RegisteredStores().push_back(&store);
  RegisterStorageHandler(*store.handler());
}

const std::vector<const TableStore*>& TableStores() { return RegisteredStores(); }

const TableStore& StoreWith(const StorageHandler* handler) {
  return **std::ranges::find(TableStores(), handler, &TableStore::handler);
}

Error UnsupportedByHandler(const Table& table, std::string_view work, std::string fix) {
  return Error({.cause = fmt::format("{} is not supported for {}, which is stored in {}", work,
                                     ShownName(table.name), HandlerOf(table)->name),
                .fix = std::move(fix)});
}

void CheckSupported(const Table& table, NativeOperation operation) {
  if (HandlerOf(table) == nullptr) return;
  throw UnsupportedByHandler(table, OperationName(operation),
                             StoreOf(table).AlternativeTo(operation));
}

}  // namespace forage
