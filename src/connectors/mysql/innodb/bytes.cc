#include "connectors/mysql/innodb/bytes.h"

#include <fmt/format.h>

namespace forage::innodb {

void FailDamaged(std::string_view finding, std::string place) {
  throw Error(
      {std::move(place), fmt::format("the file is damaged: {}", finding),
       "copy it again under FLUSH TABLES ... FOR EXPORT, or run CHECK TABLE on the server"});
}

void FailUnsupported(std::string_view what, std::string place) {
  throw Error({std::move(place), fmt::format("forage cannot read {} from InnoDB's files", what),
               "use the plain import: forage import mysql://..., without --physical"});
}

}  // namespace forage::innodb
