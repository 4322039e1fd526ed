#pragma once

#include "warehouse/table_store.h"

namespace forage {

const TableStore& IcebergStore();

}  // namespace forage
