#pragma once

#include <map>
#include <string>

#include "base/error.h"
#include "types/hive_type.h"

namespace forage {

// Why each of a file's columns of an unsupported type cannot be read, by the column's position.
using UnreadableColumns = std::map<std::size_t, std::string>;

// Adds a column of the type that `type_of` returns. If that throws an Error and `unreadable` is not
// null, the cause is noted there and the column's type is void.
template <typename TypeOf>
void AddStoredColumn(Schema& schema, const std::string& name, UnreadableColumns* unreadable,
                     const TypeOf& type_of) {
  Column& column = schema.emplace_back(name);
  try {
    column.type = type_of();
  } catch (const Error& error) {
    if (unreadable == nullptr) throw;
    unreadable->emplace(schema.size() - 1, error.text().cause);
  }
}

}  // namespace forage
