#include "engine/memory/external_sort.h"

#include <arrow/record_batch.h>
#include <endian.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/cancellation.h"
#include "base/text.h"
#include "formats/write/packed_rows.h"
#include "storage/sort/row_sorter.h"
#include "types/column_view.h"

namespace forage::engine {
namespace {

// The parentheses that are still open at the end of `sql`, the outermost first.
std::vector<std::size_t> OpenParentheses(std::string_view sql) {
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < sql.size(); ++at) {
    if (sql[at] == '\'' || sql[at] == '"') {
      at = sql.find(sql[at], at + 1);
      if (at == std::string_view::npos) return {};
    } else if (sql[at] == '(') {
      open.push_back(at);
    } else if (sql[at] == ')' && !open.empty()) {
      open.pop_back();
    }
  }
  return open;
}

// From "a ASC NULLS FIRST, b DESC NULLS LAST". DuckDB's own sort compares these same bytes.
std::optional<std::string> KeyBytesSql(std::string_view order) {
  std::vector<std::string> arguments;
  for (const std::string& key : Split(order, ',')) {
    const std::vector<std::string> words = Split(Trim(key), ' ');
    if (words.size() != 4 || words[2] != "NULLS") return std::nullopt;
    arguments.push_back(fmt::format("{}, '{} NULLS {}'", words[0], words[1], words[3]));
  }
  // The last key makes the result bytes, where a short one would be a number.
  return fmt::format("create_sort_key({}, ''::BLOB, 'ASC NULLS LAST')", Join(arguments, ", "));
}

// A payload is what the sorter cannot take of the key, the row's number, the row, and the place of
// that row. No key is the start of another, so payloads break ties in the right order.
class DiskSort : public BatchReader {
 public:
  DiskSort(const std::function<Batch()>& keyed, Schema schema,
           const std::filesystem::path& scratch_folder, std::size_t memory_bytes)
      : schema_(std::move(schema)), sorter_(scratch_folder, memory_bytes, 1) {
    const Schema keyed_schema = WithSortKey(schema_);
    RowSorter::Buffer& buffer = sorter_.NewBuffer();
    ByteBuffer payload;
    std::uint64_t number = 0;
    while (const Batch batch = keyed()) {
      const std::vector<ColumnView> columns = ViewColumns(keyed_schema, *batch);
      for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
        const std::string_view key = columns.back().Bytes(row);
        const std::string_view start = key.substr(0, RowSorter::kKeyBytesMax);
        payload.Truncate(0);
        payload.Append(key.substr(start.size()));
        payload.AppendValue(htobe64(number++));
        const auto row_offset = static_cast<std::uint32_t>(payload.size());
        for (std::size_t i = 0; i < schema_.size(); ++i) PackValue(columns[i], row, payload);
        payload.AppendValue(row_offset);
        buffer.Add(start, "", payload.view());
      }
    }
    sorter_.Finish();
    // NOLINTNEXTLINE(modernize-make-unique): a RunMerger cannot be moved.
    rows_.reset(new RunMerger(sorter_.From("")));
  }

  Batch Next() override {
    constexpr std::size_t kBatchBytes = 1 << 20;
    ThrowIfCancelled();
    BatchBuilder builder(schema_);
    std::int64_t count = 0;
    for (std::size_t bytes = 0; rows_ && bytes < kBatchBytes;) {
      const SortedRow* row = rows_->Next();
      if (row == nullptr) {
        rows_.reset();
        break;
      }
      std::string_view packed = row->payload();
      packed.remove_suffix(sizeof(std::uint32_t));
      packed.remove_prefix(LoadUnaligned<std::uint32_t>(packed.data() + packed.size()));
      count += UnpackRows(packed, builder);
      bytes += row->payload().size();
    }
    return count == 0 ? nullptr : builder.Finish(count);
  }

 private:
  Schema schema_;
  RowSorter sorter_;
  std::unique_ptr<RunMerger> rows_;  // Null after the last.
};

}  // namespace

// The SQL ends like this: SELECT … FROM (SELECT … FROM (SELECT … ORDER BY …)).
std::optional<std::string> WithKeyInsteadOfSort(std::string_view sql) {
  constexpr std::string_view kOrderBy = " ORDER BY ";
  constexpr std::string_view kFrom = " FROM ";
  const std::size_t sort_at = sql.rfind(kOrderBy);
  const std::size_t end = sql.find_last_not_of(')') + 1;
  if (sort_at == std::string_view::npos || end < sort_at + kOrderBy.size()) return std::nullopt;
  const auto key = KeyBytesSql(sql.substr(0, end).substr(sort_at + kOrderBy.size()));
  const std::vector<std::size_t> levels = OpenParentheses(sql.substr(0, sort_at));
  if (!key || levels.empty() || levels.size() != sql.size() - end) return std::nullopt;
  // A window or a seeded rand() above the sort would see the rows in another order.
  for (const char* call : {" OVER ", "\"hive:rand;"}) {
    if (sql.substr(0, levels.back()).find(call) != std::string_view::npos) return std::nullopt;
  }

  std::string keyed;
  std::size_t copied = 0;
  for (const std::size_t level : levels) {
    if (!sql.substr(0, level).ends_with(kFrom)) return std::nullopt;
    const std::size_t from_at = level - kFrom.size();
    keyed.append(sql.substr(copied, from_at - copied)).append(", ");
    keyed += level == levels.back() ? *key + " AS sort_key" : "sort_key";
    copied = from_at;
  }
  return keyed.append(sql.substr(copied, sort_at - copied)).append(sql.substr(end));
}

std::unique_ptr<BatchReader> SortOnDisk(const std::function<Batch()>& keyed, const Schema& schema,
                                        const std::filesystem::path& scratch_folder,
                                        std::size_t memory_bytes) {
  return std::make_unique<DiskSort>(keyed, schema, scratch_folder, memory_bytes);
}

Schema WithSortKey(Schema schema) {
  schema.push_back({"sort_key", {TypeKind::kBinary}});
  return schema;
}

}  // namespace forage::engine
