#include "transfer/sync/apply/whole_rows.h"

#include <arrow/record_batch.h>

#include "base/cancellation.h"
#include "base/private_folder.h"
#include "formats/write/packed_rows.h"
#include "transfer/sync/apply/fold.h"
#include "types/projection.h"

namespace forage {
namespace {

// Bytes that can be read back while more are added. Only the last few lie in memory.
class GrowingBytes {
 public:
  explicit GrowingBytes(const SortSpace& space) : space_(space) {}

  std::uint64_t size() const { return filed_bytes_ + tail_.size(); }

  void Append(std::string_view bytes) {
    tail_.Append(bytes);
    if (tail_.size() < space_.memory_bytes / 4) return;
    if (!file_) {
      MakePrivateFolder(space_.scratch_folder);
      file_.emplace(space_.scratch_folder);
    }
    file_->Append(std::as_bytes(std::span(tail_.view())));
    filed_bytes_ += tail_.size();
    tail_.Truncate(0);
  }

  // What one Append() added. It is valid until the next call.
  std::string_view Read(std::uint64_t offset, std::size_t size) {
    if (offset >= filed_bytes_) return tail_.view().substr(offset - filed_bytes_, size);
    read_.resize(size);
    file_.value().ReadAt(offset, std::as_writable_bytes(std::span(read_)));
    return read_;
  }

 private:
  const SortSpace& space_;
  std::optional<UnnamedFile> file_;
  std::uint64_t filed_bytes_ = 0;
  ByteBuffer tail_;
  std::string read_;
};

// A row's packed values, which can be taken one by one: the offset at which each ends comes first.
class SplitRow {
 public:
  static std::string_view Value(std::string_view row, std::size_t width, std::size_t column) {
    const auto end_of = [&](std::size_t i) {
      return LoadUnaligned<std::uint32_t>(row.data() + i * sizeof(std::uint32_t));
    };
    const std::size_t begin = column == 0 ? width * sizeof(std::uint32_t) : end_of(column - 1);
    return row.substr(begin, end_of(column) - begin);
  }

  // `pack` appends one column's value to a buffer.
  void Fill(std::size_t width, const auto& pack) {
    values_start_ = width * sizeof(std::uint32_t);
    bytes_.Truncate(0);
    bytes_.Keep(bytes_.Room(values_start_) + values_start_);
    for (std::size_t column = 0; column < width; ++column) {
      pack(column, bytes_);
      const auto end = static_cast<std::uint32_t>(bytes_.size());
      std::memcpy(bytes_.data() + column * sizeof end, &end, sizeof end);
    }
  }

  std::string_view bytes() const { return bytes_.view(); }
  std::string_view values() const { return bytes().substr(values_start_); }

 private:
  ByteBuffer bytes_;
  std::size_t values_start_ = 0;
};

class RowCompleter {
 public:
  RowCompleter(const PendingChanges& changes, IndexedTable& table)
      : changes_(changes), table_(table) {}

  std::unique_ptr<PendingChanges> Run() {
    FindEarlierVersions();
    KeepStoredVersions();
    link_ = links_.Next();
    return changes_.WithRows([this](const PendingBatch& batch) { return Complete(batch); });
  }

 private:
  using Extent = std::array<std::uint64_t, 2>;

  void FindEarlierVersions() {
    RowCollector stored;
    FoldChanges(changes_, table_, [&](Version version, Ending ending) {
      if (AddsRow(ending.kind) || ending.kind == ChangeKind::kTruncate) return;
      const std::uint64_t first = ending.row;
      const std::uint64_t last = first + (ending.kind == ChangeKind::kUpdateBefore ? 1 : 0);
      for (std::uint64_t row = first; row <= last; ++row) {
        if (!changes_.partial_rows().contains(row)) continue;
        links_.Add({row, version.bits()});
        if (version.IsStored()) {
          stored.Add(version.address());
        } else {
          needed_pending_.add(static_cast<std::uint64_t>(version.row()));
        }
      }
    });
    needed_stored_ = stored.Finish();
  }

  void KeepStoredVersions() {
    const std::vector<std::size_t>& positions = table_.source_positions();
    const RowShaper converter =
        ConverterBetween(ColumnsAt(table_.columns(), positions), source_, table_.settings());
    for (const auto& [file, rows] : needed_stored_) {
      first_of_file_[file] = kept_count_;
      table_.stored().ReadRows(file, rows, positions, [&](const Batch& stored) {
        const Batch batch = converter.Shape(stored, 1);
        const std::vector<ColumnView> columns = ViewColumns(source_, *batch);
        for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
          row_.Fill(columns.size(),
                    [&](std::size_t i, ByteBuffer& out) { PackValue(columns[i], row, out); });
          KeepRow();
        }
      });
    }
    first_pending_ = kept_count_;
  }

  void KeepRow() {
    const Extent extent = {kept_rows_.size(), row_.bytes().size()};
    extents_.Append({reinterpret_cast<const char*>(&extent), sizeof extent});
    kept_rows_.Append(row_.bytes());
    ++kept_count_;
  }

  // Versions are kept in their order, so a version's rank among them finds it.
  std::string_view EarlierVersionOf(std::uint64_t row) {
    while (link_ != nullptr && link_->key < row) link_ = links_.Next();
    if (link_ == nullptr || link_->key != row)
      throw MustReload("the log has only part of a changed row, and the copy lacks the rest");
    const Version version(link_->value);
    const std::size_t file = FileOf(version.address());
    const std::uint64_t rank =
        version.IsStored()
            ? first_of_file_.at(file) + needed_stored_.at(file).rank(PositionOf(version.address()))
            : first_pending_ + needed_pending_.rank(version.row());
    const auto [offset, size] =
        LoadUnaligned<Extent>(extents_.Read((rank - 1) * sizeof(Extent), sizeof(Extent)).data());
    return kept_rows_.Read(offset, size);
  }

  Batch Complete(const PendingBatch& batch) {
    ThrowIfCancelled();
    const std::vector<ColumnView> columns = ViewColumns(source_, *batch.rows);
    const HiveType binary{TypeKind::kBinary};
    ByteBuffer packed;
    for (std::int64_t row = 0; row < batch.rows->num_rows(); ++row) {
      const std::uint64_t number = batch.first_row + row;
      const bool is_partial = changes_.partial_rows().contains(number);
      const std::string_view earlier = is_partial ? EarlierVersionOf(number) : "";
      const std::string_view absent =
          is_partial ? ColumnView(binary, *batch.absent).Bytes(row) : "";
      row_.Fill(columns.size(), [&](std::size_t i, ByteBuffer& out) {
        if (!is_partial || absent[i] == 0) return PackValue(columns[i], row, out);
        out.Append(SplitRow::Value(earlier, columns.size(), i));
      });
      packed.Append(row_.values());
      if (needed_pending_.contains(number)) KeepRow();
    }
    BatchBuilder whole(source_);
    return whole.Finish(UnpackRows(packed.view(), whole));
  }

  const PendingChanges& changes_;
  IndexedTable& table_;
  const Schema& source_ = table_.source();
  EntrySorter links_{table_.space()};  // From a partial row's number to its earlier version.
  const IndexEntry* link_ = nullptr;
  RowsByFile needed_stored_;
  RowSet needed_pending_;
  GrowingBytes kept_rows_{table_.space()};
  GrowingBytes extents_{table_.space()};
  std::uint64_t kept_count_ = 0;
  std::map<std::size_t, std::uint64_t> first_of_file_;
  std::uint64_t first_pending_ = 0;
  SplitRow row_;
};

}  // namespace

std::unique_ptr<PendingChanges> WithWholeRows(const PendingChanges& changes, IndexedTable& table) {
  return RowCompleter(changes, table).Run();
}

}  // namespace forage
