#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compat/sqoop/jdbc/jdbc_session.h"
#include "connectors/mysql/read_request.h"

namespace forage {

// Sqoop gives each of these its own column types.
enum class SqoopTarget { kText, kParquet, kAvro, kHive, kHCatalog };

// How a Sqoop import types and changes MySQL's values. Names in the maps are in lower case.
struct SqoopTyping {
  SqoopTarget target = SqoopTarget::kText;
  mysql::JdbcColumns columns;  // The source's, under the names that they are to have.
  bool tiny_int_is_bit = true;
  bool has_avro_decimals = false;  // Otherwise Avro holds a decimal as a string.
  // --map-column-java. A decimal with no precision is BigDecimal.
  std::map<std::string, HiveType> java_types;
  // The types that the target has, or that --map-column-hive gives it.
  std::map<std::string, HiveType> declared_types;
  // Takes the place of each LF, CR and \001 in a string.
  std::optional<std::string> delimiter_replacement;
  std::vector<std::string> partition_columns;  // These cannot be NULL.
  std::string timezone;                        // Of times that are stored as milliseconds.
  // Gets the number of rows after the last, and may throw. May be empty.
  std::function<void(std::int64_t rows)> validate;
};

// Whether Java holds the column as a String.
bool IsJavaString(const SqoopTyping& typing, const mysql::JdbcColumn& column);

// MySQL's rows with Sqoop's types wherever those hold the values exactly. A value that would change
// is refused. A read's schema is empty until it has started.
class SqoopInput : public Input {
 public:
  SqoopInput(const mysql::ReadRequest& source, std::optional<Increment> increment,
             SqoopTyping its_typing);

  std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& plan) override;

  SqoopTyping typing;  // A folder may yet declare types, up to Open().

 private:
  std::unique_ptr<Input> source_;
};

}  // namespace forage
