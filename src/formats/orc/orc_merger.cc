#include <fmt/format.h>
#include <orc/Exceptions.hh>
#include <orc/OrcFile.hh>

#include <algorithm>

#include "formats/merge/file_merger.h"
#include "formats/orc/orc_format.h"
#include "formats/orc/orc_input.h"
#include "formats/orc/orc_stripe_writer.h"
#include "formats/orc/orc_tail.h"
#include "formats/read/naming_file.h"

namespace forage {
namespace {

constexpr std::uint64_t kMergedStripeBytes = 32 << 20;

// The merged file is liborc's, in GMT. Other writers differ from it in the calendar before 1582,
// in zones' early history, and in fractions of a second before 1970.
bool HoldsDisputedTimes(const orc::Reader& file, const orc::Type& type) {
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    if (HoldsDisputedTimes(file, *type.getSubtype(i))) return true;
  }
  const orc::TypeKind kind = type.getKind();
  if (kind != orc::DATE && kind != orc::TIMESTAMP && kind != orc::TIMESTAMP_INSTANT) return false;
  if (file.getNumberOfStripes() == 0) return false;
  const std::string zone = file.getStripe(0)->getWriterTimezone();
  if (file.getWriterId() == orc::ORC_CPP_WRITER && (zone == "GMT" || zone == "UTC")) return false;
  const auto statistics = file.getColumnStatistics(type.getColumnId());
  if (statistics->getNumberOfValues() == 0) return false;
  if (const auto* dates = dynamic_cast<const orc::DateColumnStatistics*>(statistics.get())) {
    return !dates->hasMinimum() || dates->getMinimum() < DaysFromCivil({1583, 1, 1});
  }
  // With no zone, each reader takes its own.
  const auto* times = dynamic_cast<const orc::TimestampColumnStatistics*>(statistics.get());
  return times == nullptr || zone.empty() || !times->hasMinimum() ||
         times->getMinimum() < kSecondsPerDay * 1000;
}

// Other writers' files are merged only if they hold no day on which the calendars differ.
bool HoldsJulianDays(const orc::Reader& file) {
  return file.getWriterId() == orc::ORC_CPP_WRITER && OrcFileHasHybridCalendar(file);
}

// Hive 0.11 wrote each decimal with a scale of its own, and liborc rounds them.
bool HoldsUnboundedDecimals(const orc::Type& type) {
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    if (HoldsUnboundedDecimals(*type.getSubtype(i))) return true;
  }
  return type.getKind() == orc::DECIMAL && type.getPrecision() == 0;
}

// For a stripe without NULLs, liborc's reader leaves the last stripe's marks in the batch, and its
// writer would heed them.
void ClearStaleNulls(orc::ColumnVectorBatch& vector) {
  if (!vector.hasNulls) std::fill_n(vector.notNull.data(), vector.numElements, 1);
  if (auto* list = dynamic_cast<orc::ListVectorBatch*>(&vector)) {
    ClearStaleNulls(*list->elements);
  } else if (auto* map = dynamic_cast<orc::MapVectorBatch*>(&vector)) {
    ClearStaleNulls(*map->keys);
    ClearStaleNulls(*map->elements);
  } else if (auto* fields = dynamic_cast<orc::StructVectorBatch*>(&vector)) {
    for (orc::ColumnVectorBatch* field : fields->fields) ClearStaleNulls(*field);
  } else if (auto* choices = dynamic_cast<orc::UnionVectorBatch*>(&vector)) {
    for (orc::ColumnVectorBatch* choice : choices->children) ClearStaleNulls(*choice);
  }
}

// One merged file. It takes its schema, codec, marks and notes from its first source.
class MergedOrc {
 public:
  explicit MergedOrc(AppendingFile file) : file_(std::move(file)) {}

  // All of its rows if `kept` is null.
  void Add(const orc::Reader& source, const FileRows* kept) {
    constexpr std::size_t kBatchRows = 1024;
    if (!output_) Open(source);
    if (kept != nullptr) CheckRowCount(*kept, source.getNumberOfRows());
    const auto rows = source.createRowReader({});
    const auto batch = rows->createRowBatch(kBatchRows);
    for (std::size_t row = 0; row < source.getNumberOfRows(); row += batch->numElements) {
      ThrowIfCancelled();
      const bool keeps = kept == nullptr || (*kept)[row];
      if (kept != nullptr) {
        // liborc writes only whole batches, so each ends where the run of like rows does.
        const auto first = kept->begin() + row;
        const auto last = kept->begin() + std::min(row + kBatchRows, kept->size());
        batch->capacity = std::find(first, last, !keeps) - first;
      }
      if (!rows->next(*batch)) throw orc::ParseError("its stripes lack rows");
      if (!keeps) continue;
      ClearStaleNulls(*batch);
      stripes_->Add(*batch);
    }
  }

  void Close() {
    stripes_->Finish();
    output_->Close(has_hybrid_calendar_);
  }

 private:
  void Open(const orc::Reader& source) {
    const orc::CompressionKind codec = source.getCompression();
    orc::WriterOptions options;
    options.setCompression(codec == orc::CompressionKind_LZO ? orc::CompressionKind_SNAPPY : codec)
        .setStripeSize(kMergedStripeBytes)
        .setDictionaryKeySizeThreshold(0.8);
    has_hybrid_calendar_ = HoldsJulianDays(source);
    output_.emplace(std::move(file_), orc::Type::buildTypeFromString(source.getType().toString()),
                    OrcFileSuitsOldHive(source));
    for (const std::string& name : source.getMetadataKeys()) {
      output_->AddNote(name, source.getMetadataValue(name));
    }
    stripes_.emplace(*output_, options, kMergedStripeBytes);
  }

  AppendingFile file_;  // Until the output takes it.
  std::optional<OrcOutput> output_;
  std::optional<OrcStripeWriter> stripes_;
  bool has_hybrid_calendar_ = false;
};

class OrcMerger : public FileMerger {
 public:
  explicit OrcMerger(FileSystem& files) : files_(files) {}

  MergeTraits Inspect(const FileInfo& file) const override {
    const std::unique_ptr<InputFile> input = files_.Open(file.path);
    return NamingFile(file.path.ToString(), FileFormat::kOrc, [&]() -> MergeTraits {
      const auto reader = OpenOrcFile(*input);
      const orc::Type& type = reader->getType();
      if (HoldsUnboundedDecimals(type)) return {.obstacle = "it has decimals of Hive 0.11"};
      if (HoldsDisputedTimes(*reader, type)) {
        return {.obstacle = "another program wrote it, and its old dates or times could shift"};
      }
      std::string kind = type.toString() + (HoldsJulianDays(*reader) ? "\nhybrid" : "");
      for (const std::string& name : reader->getMetadataKeys()) {
        kind += fmt::format("\n{:?}={:?}", name, reader->getMetadataValue(name));
      }
      return {std::move(kind), static_cast<std::int64_t>(reader->getNumberOfRows())};
    });
  }

  void Merge(const std::vector<FileInfo>& sources, const Path& target) const override {
    MergedOrc merged({files_, target});
    for (const FileInfo& source : sources) Copy(source, nullptr, merged);
    merged.Close();
  }

  bool Filter(const FileInfo& source, const FileRows& kept, const Path& target) const override {
    if (!Inspect(source).obstacle.empty()) return false;
    MergedOrc merged({files_, target});
    Copy(source, &kept, merged);
    merged.Close();
    return true;
  }

 private:
  void Copy(const FileInfo& source, const FileRows* kept, MergedOrc& merged) const {
    const std::unique_ptr<InputFile> input = files_.Open(source.path);
    NamingFile(source.path.ToString(), FileFormat::kOrc,
               [&] { merged.Add(*OpenOrcFile(*input), kept); });
  }

  FileSystem& files_;
};

}  // namespace

std::unique_ptr<FileMerger> NewOrcMerger(FileSystem& files) {
  return std::make_unique<OrcMerger>(files);
}

}  // namespace forage
