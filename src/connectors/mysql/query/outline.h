#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace forage::mysql {

// As much of a MySQL query's shape as binding and paging need. The server parses the rest.
struct MysqlOutline {
  // The query is `body` and then `limit`, with a ? for each :name, and no comment but hints.
  std::string body;
  std::string limit;                    // Empty if the outermost query has none.
  std::vector<std::string> parameters;  // In order, with repeats.
  bool is_sorted = false;               // The body ends in an ORDER BY.
  std::vector<std::string> tables;      // "orders" or "shop.orders", in lower case.
};

// Refuses what is not one SELECT.
MysqlOutline OutlineMysqlQuery(std::string_view sql);

}  // namespace forage::mysql
