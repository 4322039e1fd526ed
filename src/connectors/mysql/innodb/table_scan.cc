#include "connectors/mysql/innodb/table_scan.h"

#include <algorithm>

namespace forage::innodb {
namespace {

// Long enough for the disk's read-ahead, and many enough that the threads finish together. Few
// leaves may stand for much work, where the values lie off the page.
constexpr std::size_t kSplitBytesMax = 32 << 20;
constexpr std::size_t kSplitsWanted = 32;
constexpr std::size_t kSplitLeavesMin = 4;

}  // namespace

class TableScan::Reader : public BatchReader {
 public:
  Reader(TableScan& scan, const Split& split, std::unique_ptr<InputFile> file)
      : scan_(scan),
        part_(split.part),
        space_(std::move(file)),
        leaves_(space_, scan.parts_[part_], scan.columns_, scan.zone_, split.first_page,
                split.end_page) {}

  Batch Next() override {
    if (Batch batch = scan_.table_.files[part_].Naming([&] { return leaves_.Next(); }))
      return batch;
    const std::scoped_lock lock(scan_.mutex_);
    scan_.links_[part_] += leaves_.links();
    for (std::size_t i = 0; i < scan_.columns_.size(); ++i)
      scan_.zero_dates_[i] += leaves_.ZeroDatesIn(i);
    return nullptr;
  }

 private:
  TableScan& scan_;
  std::size_t part_;
  Tablespace space_;
  LeafReader leaves_;
};

TableScan::TableScan(const TableFiles& table, const std::vector<StoredColumn>& columns,
                     const ZoneOffsets& zone)
    : table_(table),
      columns_(columns),
      zone_(zone),
      links_(table.files.size()),
      zero_dates_(columns.size()) {
  for (std::size_t part = 0; part < table.files.size(); ++part) {
    const PartDefinition& defined = table.definition.parts[part];
    LeafScan& scan = parts_.emplace_back(LeafScan{defined.index, table.definition.shape});
    scan.shape.appended_fields = defined.appended_fields;
    table.files[part].Use([&](const Tablespace& space) {
      scan.leaves = FindLeaves(space, scan.index, scan.shape);
      Divide(part, space);
    });
  }
}

void TableScan::Divide(std::size_t part, const Tablespace& space) {
  const LeafSet& leaves = parts_[part].leaves;
  const std::size_t split_leaves = std::clamp(leaves.count / kSplitsWanted, kSplitLeavesMin,
                                              kSplitBytesMax / space.page_bytes());
  ByteBuffer buffer;
  std::size_t seen = 0;
  for (std::uint32_t page = 0; page < space.page_count(); ++page) {
    if (!leaves.has_page[page]) continue;
    if (seen % split_leaves == 0) splits_.push_back({part, page});
    splits_.back().end_page = page + 1;
    if (seen++ == leaves.count / 2)
      estimated_rows_ +=
          static_cast<std::int64_t>(leaves.count * RecordCountOf(space.Read(page, buffer)));
  }
}

std::unique_ptr<BatchReader> TableScan::OpenSplit(std::size_t index) {
  const DataFile& file = table_.files[splits_[index].part];
  std::unique_ptr<InputFile> opened = file.Open();
  return file.Naming(
      [&] { return std::make_unique<Reader>(*this, splits_[index], std::move(opened)); });
}

void TableScan::CheckLinks() const {
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    const LeafScan& scan = parts_[part];
    if (links_[part] == scan.leaves.links) continue;
    table_.files[part].Use(
        [&](const Tablespace& space) { FailAtBrokenLink(space, scan.index, scan.shape); });
  }
}

}  // namespace forage::innodb
