#pragma once

#include "base/settings.h"
#include "catalog/table.h"
#include "dashboard/file/dashboard.h"
#include "dashboard/http/message.h"

// The data of the pages that show the warehouse.
namespace forage::dashboard {

SharedContent TableList(const Settings& settings);
SharedContent TableDetails(const Settings& settings, const TableName& name);
// The lag, the position and the tables of each sync.
SharedContent SyncList(const Settings& settings);

// Refuses what cannot name a table of the user's.
TableName TableNameInUrl(const std::string& text);

// Shows all of the table's rows.
Panel PanelOfTable(const TableName& name);

}  // namespace forage::dashboard
