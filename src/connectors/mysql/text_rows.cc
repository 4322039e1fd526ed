#include "connectors/mysql/text_rows.h"

#include <mysql.h>

#include <vector>

namespace forage::mysql {

void ForEachRow(Connection& connection, const std::string& sql,
                const std::function<void(std::span<const std::string_view>)>& take) {
  const ResultHandle result = connection.Stream(sql);
  std::vector<std::string_view> values(mysql_num_fields(result.get()));
  while (MYSQL_ROW row = mysql_fetch_row(result.get())) {
    const unsigned long* lengths = mysql_fetch_lengths(result.get());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = {row[i], lengths[i]};
    take(values);
  }
  if (mysql_errno(connection.handle()) != 0) connection.Fail();
}

}  // namespace forage::mysql
