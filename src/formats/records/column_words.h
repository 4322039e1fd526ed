#pragma once

#include <string_view>

namespace forage {

// Whether the text is a usual name for a column, such as "name", "Last Name", "order_id",
// "cityName" or "客户名称", and so hardly a value.
bool IsColumnWord(std::string_view text);

}  // namespace forage
