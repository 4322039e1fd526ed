#include "catalog/storage_handler.h"

#include <algorithm>

#include "base/text.h"

namespace forage {
namespace {

std::vector<const StorageHandler*>& RegisteredHandlers() {
  static std::vector<const StorageHandler*> handlers;
  return handlers;
}

template <typename Test>
const StorageHandler* FindHandler(Test fits) {
  const auto found = std::ranges::find_if(StorageHandlers(), fits);
  return found == StorageHandlers().end() ? nullptr : *found;
}

}  // namespace

void RegisterStorageHandler(const StorageHandler& handler) {
  RegisteredHandlers().push_back(&handler);
}

const std::vector<const StorageHandler*>& StorageHandlers() { return RegisteredHandlers(); }

const StorageHandler* HandlerNamed(std::string_view class_or_keyword) {
  return FindHandler([&](const StorageHandler* handler) {
    return EqualsIgnoreCase(class_or_keyword, handler->class_name) ||
           (!handler->keyword.empty() && EqualsIgnoreCase(class_or_keyword, handler->keyword));
  });
}

const StorageHandler* HandlerWithSerde(std::string_view serde) {
  return FindHandler([&](const StorageHandler* handler) { return handler->serde == serde; });
}

const StorageHandler* HandlerOf(const Table& table) {
  return FindHandler([&](const StorageHandler* handler) {
    return table.format.serde == handler->serde &&
           FindProperty(table.properties, kStorageHandlerProperty) == handler->class_name;
  });
}

bool IsNativeTable(const Table& table) {
  return table.kind != TableKind::kView && HandlerOf(table) == nullptr;
}

bool HasFolder(const Table& table) {
  const StorageHandler* handler = HandlerOf(table);
  return handler != nullptr ? handler->has_folder : table.kind != TableKind::kView;
}

}  // namespace forage
