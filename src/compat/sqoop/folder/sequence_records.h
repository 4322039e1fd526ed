#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "compat/sqoop/folder/record_class.h"
#include "formats/containers/cell_reader.h"
#include "formats/read/local_clock.h"
#include "formats/row_encoder.h"
#include "types/column_builder.h"
#include "types/stream.h"

// The rows of Sqoop's SequenceFiles. Each field is a byte that tells NULL, and then its value as
// Java's DataOutput writes it.
namespace forage {

// Rows for a ContainerWriter with the class's Header(). Columns after its fields are left out.
std::unique_ptr<RowEncoder> NewSequenceRecordEncoder(RecordClass record_class);
// Makes such a row of a record that was read.
void AppendSequenceRow(std::int64_t key, std::string_view record, ByteBuffer& out);

// The class that a file notes, if it does. Refuses a file of a Hive table.
std::optional<RecordClass> NotedRecordClass(FileSystem& files, const Path& file);

// A BigDecimal and a Time are strings.
Schema SchemaOfRecords(const RecordClass& record_class);

class SequenceRecords : public BatchReader {
 public:
  // Refuses a file that notes other fields, or another zone.
  SequenceRecords(FileSystem& files, const Path& file, RecordClass record_class);

  Batch Next() override;
  // The bytes of the last batch's rows.
  const std::vector<std::string_view>& records() const { return cells_->cells(0); }

 private:
  void AppendField(RecordClass::Type type, WritableInput& in, ColumnBuilder& column);
  Timestamp TakeTime(WritableInput& in);

  std::string name_;
  RecordClass class_;
  std::unique_ptr<InputFile> file_;
  ContainerHeader header_;
  std::unique_ptr<CellReader> cells_;
  BatchBuilder batch_;
  LocalClock clock_;
};

}  // namespace forage
