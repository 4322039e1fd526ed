#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "compat/sqoop/folder/sqoop_values.h"
#include "formats/avro/avro_container.h"
#include "storage/file_system.h"

// Avro as Sqoop writes it.
namespace forage {

// Sqoop makes a name legal in Java, and then in Avro: "order-id" gives order_id, "class" _class.
std::string SqoopAvroName(std::string_view name);

struct SqoopAvroRecord {
  std::string name;
  std::string name_space;
  std::string table;  // QueryResult for a query.
};

// The schema's JSON, with indentation. `columns` are the first of the typing's, as it has converted
// them.
std::string SqoopAvroSchema(const SqoopAvroRecord& record, const SqoopTyping& typing,
                            const Schema& columns);

// The header of a file, without its codec.
Properties AvroFileMetadata(FileSystem& files, const Path& file);

// Gives each record's key, or nothing for NULL, and the record as NewRecordEncoder() would encode
// it. Refuses a file whose records could not lie in a file that has the `model` header.
using TakeAvroRecord = std::function<void(const std::optional<std::string>&, std::string_view)>;
void ReadKeyedAvroRecords(FileSystem& files, const Path& file, const Properties& model,
                          const Column& key, const TakeAvroRecord& take);

}  // namespace forage
