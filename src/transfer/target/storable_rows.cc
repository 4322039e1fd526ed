#include "transfer/target/storable_rows.h"

#include "formats/encoders.h"
#include "formats/format_table.h"
#include "types/arrow_form.h"
#include "warehouse/partition_folder.h"
#include "warehouse/time_encoding.h"

namespace forage {

Properties PropertiesForChecking(Warehouse& warehouse, Table table) {
  return PropertiesForWriting(warehouse, table);
}

void CheckStorable(const Table& table, const Properties& properties, const arrow::RecordBatch& rows,
                   bool may_start_escaping) {
  constexpr std::size_t kSurelyShortBytes = 40;
  const std::vector<ColumnView> keys =
      ViewColumns(table.partition_columns, rows, table.columns.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    for (std::int64_t row = 0; row < rows.num_rows() && keys[i].type().IsText(); ++row) {
      if (keys[i].IsNull(row) || keys[i].Bytes(row).size() <= kSurelyShortBytes) continue;
      PartitionFolderName(table.partition_columns[i], std::string(keys[i].Bytes(row)));
    }
  }
  if (SpecOf(table.format.Kind()).IsColumnar() && BlocksOf(table.format) == nullptr) return;

  EscapingTrial trial;
  const std::unique_ptr<RowEncoder> encoder = NewTableEncoder(
      table.format, table.columns, properties, {may_start_escaping ? &trial : nullptr, true});
  const std::vector<ColumnView> columns = ViewColumns(table.columns, rows);
  ByteBuffer line;
  for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
    line.Truncate(0);
    encoder->Encode(columns, row, line);
  }
}

}  // namespace forage
