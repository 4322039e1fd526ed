#include "connectors/mysql/innodb/export_notes.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>

#include "base/text.h"
#include "types/column_view.h"
#include "types/whole_number.h"

namespace forage::innodb {
namespace {

constexpr const char* kExportNoteFix =
    "copy both files under FLUSH TABLES ... FOR EXPORT, the .cfg last; or add --assume-consistent "
    "for a file "
    "from a prepared backup or a server that was shut down cleanly";

std::string BigEndian(std::uint64_t number, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> (8 * bytes));
  return text;
}

// The layout of a .cfg differs between releases and backup tools. In all of them an index starts
// with its id, its file's and its root, and a name follows its length.
bool Describes(const std::string& note, const TableDefinition& table, const IndexPlace& index) {
  const std::string place =
      BigEndian(index.id, 8) + BigEndian(index.space_id, 4) + BigEndian(index.root, 4);
  const std::string lower = ToLower(note);
  const auto is_listed = [&](const StoredColumn& stored) {
    const std::string& name = stored.column.name;
    return stored.is_virtual ||
           lower.find(ToLower(BigEndian(name.size() + 1, 4) + name + '\0')) != std::string::npos;
  };
  return note.find(place) != std::string::npos && std::ranges::all_of(table.columns, is_listed);
}

std::string ReadExportNote(const std::filesystem::path& path) {
  constexpr std::int64_t kBytesMax = 64 << 20;
  const std::unique_ptr<InputFile> file = OpenMachineFile(path);
  std::string note(std::min(file->size_bytes(), kBytesMax), '\0');
  file->ReadAt(0, note);
  return note;
}

// The value follows the version, the host's name and the table's. 0 if it is not known.
std::uint64_t NextAutoIncrement(std::string_view note) {
  std::size_t at = 4;
  for (int name = 0; name < 2 && at + 4 <= note.size(); ++name)
    at += 4 + std::size_t{Read32(&note[at])};
  return at + 8 <= note.size() ? Read64(&note[at]) : 0;
}

}  // namespace

void CheckExportNotes(const TableFiles& table) {
  for (std::size_t i = 0; i < table.files.size(); ++i) {
    const std::filesystem::path path = table.files[i].ExportNote();
    if (!StampOf(path)) {
      throw Error({table.files[i].path().string(),
                   fmt::format("there is no {} beside it, and a copy of a live file can pass its "
                               "checksums and still have wrong rows",
                               path.filename().string()),
                   kExportNoteFix});
    }
    if (!Describes(ReadExportNote(path), table.definition, table.definition.parts[i].index))
      throw Error({path.string(), "it was written for another table, or another form of it",
                   kExportNoteFix});
  }
}

// The server writes a .cfg after the file's last page, but 'cp t.*' copies it first.
void CheckExportNoteAges(const TableFiles& table) {
  constexpr double kSlowCopyBytesPerSecond = 10e6;
  double copying_seconds = 0.5;
  for (const DataFile& file : table.files)
    copying_seconds += static_cast<double>(file_size(file.path())) / kSlowCopyBytesPerSecond;
  for (const DataFile& file : table.files) {
    const std::chrono::duration<double> age =
        last_write_time(file.path()) - last_write_time(file.ExportNote());
    if (age.count() <= copying_seconds) continue;
    throw Error({file.ExportNote().string(),
                 fmt::format("it is {:.1f} s older than {}, so it is left from an earlier export",
                             age.count(), file.path().filename().string()),
                 kExportNoteFix});
  }
}

AutoIncrementCheck::AutoIncrementCheck(const TableFiles& table,
                                       const std::vector<StoredColumn>& columns)
    : note_(table.files[0].ExportNote()) {
  const auto found = std::ranges::find_if(columns, &StoredColumn::is_auto_increment);
  // Partitions share a counter, which no partition's .cfg is sure to hold.
  if (found == columns.end() || found->form != StoredForm::kInteger ||
      !table.definition.parts[0].name.empty())
    return;
  const std::uint64_t next = NextAutoIncrement(ReadExportNote(note_));
  // A backup tool that has not loaded the counter writes its first value.
  if (next <= 1) return;
  // The counter stops at its type's greatest value, which is then in use.
  const bool may_have_stopped = next >= 127 && std::has_single_bit(next / 2 + 1) && next % 2 == 1;
  last_value_ = may_have_stopped ? next : next - 1;
  index_ = found - columns.begin();
  column_ = found->column;
}

void AutoIncrementCheck::Check(const Batch& batch) const {
  if (!index_) return;
  const ColumnView values(column_.type, *batch->column_data()[*index_]);
  for (std::int64_t row = 0, rows = batch->num_rows(); row < rows; ++row) {
    if (values.IsNull(row) || WholeNumberAt(values, row) <= last_value_) continue;
    throw Error({note_.string(),
                 fmt::format("it is left from an earlier export: the row with {} = {} was added "
                             "after it was written",
                             Printable(column_.name),
                             static_cast<std::uint64_t>(WholeNumberAt(values, row))),
                 kExportNoteFix});
  }
}

}  // namespace forage::innodb
