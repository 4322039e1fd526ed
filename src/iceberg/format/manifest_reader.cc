#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/avro/avro_container.h"
#include "iceberg/format/manifest.h"

// Fields are found by the ids that the specification gives them, whatever their names and order.
namespace forage::iceberg {
namespace {

using avro::Decoder;
using avro::Node;

void Expect(const Node& type, avro::Kind kind) {
  if (type.kind != kind) avro::ThrowDamaged();
}

std::int64_t TakeNumber(Decoder& in, const Node& type) {
  if (type.kind != avro::Kind::kInt) Expect(type, avro::Kind::kLong);
  return in.Long();
}

int TakeInt(Decoder& in, const Node& type) { return static_cast<int>(TakeNumber(in, type)); }

bool TakeFlag(Decoder& in, const Node& type) {
  Expect(type, avro::Kind::kBoolean);
  return in.Boolean();
}

std::string_view TakeBytes(Decoder& in, const Node& type) {
  if (type.kind != avro::Kind::kString) Expect(type, avro::Kind::kBytes);
  return in.Bytes();
}

// Calls `take` with the id and the type of each field that is not null. It returns false for one
// that it has not consumed.
template <typename Take>
void TakeRecord(Decoder& in, const Node& record, const Take& take) {
  Expect(record, avro::Kind::kRecord);
  for (const avro::Field& field : record.fields) {
    const Node& type = in.Branch(*field.type);
    if (type.kind != avro::Kind::kNull && !take(field.id.value_or(-1), type)) in.Skip(type);
  }
}

template <typename Take>
void TakeList(Decoder& in, const Node& list, const Take& take) {
  Expect(list, avro::Kind::kArray);
  in.Items([&] { take(in.Branch(*list.children[0])); });
}

Value TakePartitionValue(Decoder& in, const Node& stored, const Type& type) {
  if (type.kind >= Kind::kStruct) {  // Of a transform that forage does not know.
    in.Skip(stored);
    return {};
  }
  if (type.kind == Kind::kBoolean) return std::int64_t{TakeFlag(in, stored) ? 1 : 0};
  if (type.IsFloating()) {
    if (stored.kind == avro::Kind::kFloat) return double{in.Float()};
    Expect(stored, avro::Kind::kDouble);
    return in.Double();
  }
  if (type.IsTimestamp() && stored.kind == avro::Kind::kInt)  // It was a date.
    return DecodeValue(EncodeValue(in.Long(), {Kind::kDate}), type);
  if (type.kind != Kind::kDecimal && type.kind < Kind::kString) return TakeNumber(in, stored);
  return DecodeValue(
      stored.kind == avro::Kind::kFixed ? in.Fixed(stored.size) : TakeBytes(in, stored), type);
}

class EntryDecoder {
 public:
  EntryDecoder(const ManifestFile& manifest, const Metadata& metadata, const ManifestRead& read)
      : manifest_(manifest),
        read_(read),
        spec_(metadata.SpecWithId(manifest.spec_id)),
        types_(metadata.PartitionTypes(spec_)) {}

  std::optional<ManifestEntry> Take(Decoder& in, const Node& record) {
    ManifestEntry entry{.snapshot_id = manifest_.added_snapshot_id};
    is_wanted_ = true;
    TakeRecord(in, record, [&](int id, const Node& type) {
      if (id == 0) {
        entry.status = static_cast<ManifestEntry::Status>(TakeChoice(in, type));
        is_wanted_ &=
            read_.keeps_deleted_entries || entry.status != ManifestEntry::Status::kDeleted;
      }
      if (id == 1) entry.snapshot_id = TakeNumber(in, type);
      if (id == 2) TakeFile(in, type, entry.file);
      if (id == 3) entry.sequence_number = TakeNumber(in, type);
      if (id == 4) entry.file_sequence_number = TakeNumber(in, type);
      return id >= 0 && id <= 4;
    });
    if (!is_wanted_) return std::nullopt;
    if (entry.file.path.empty()) avro::ThrowDamaged();
    if (entry.sequence_number == kInherited) entry.sequence_number = manifest_.sequence_number;
    if (entry.file_sequence_number == kInherited) {
      entry.file_sequence_number = entry.status == ManifestEntry::Status::kAdded
                                       ? manifest_.sequence_number
                                       : entry.sequence_number;
    }
    return entry;
  }

 private:
  // A status and a content each have three values.
  static int TakeChoice(Decoder& in, const Node& type) {
    const int choice = TakeInt(in, type);
    if (choice < 0 || choice > 2) avro::ThrowDamaged();
    return choice;
  }

  void TakeFile(Decoder& in, const Node& record, DataFile& file) {
    file.spec_id = spec_.id;
    file.partition.resize(types_.size());
    TakeRecord(in, record, [&](int id, const Node& type) {
      return is_wanted_ && (TakeFact(in, id, type, file) || TakeMetrics(in, id, type, file));
    });
  }

  bool TakeFact(Decoder& in, int id, const Node& type, DataFile& file) {
    switch (id) {
      case 134:
        file.content = static_cast<Content>(TakeChoice(in, type));
        return true;
      case 100:
        file.path = TakeBytes(in, type);
        return true;
      case 101:
        file.format = ToUpper(TakeBytes(in, type));
        return true;
      case 102:
        TakePartition(in, type, file.partition);
        return true;
      case 103:
        file.rows = TakeNumber(in, type);
        return true;
      case 104:
        file.size_bytes = TakeNumber(in, type);
        return true;
      case 131:
        throw Error({.cause = "encrypted Iceberg tables are not supported"});
      case 132:
        TakeList(in, type,
                 [&](const Node& item) { file.split_offsets.push_back(TakeNumber(in, item)); });
        return true;
      case 135:
        TakeList(in, type,
                 [&](const Node& item) { file.equality_ids.push_back(TakeInt(in, item)); });
        return true;
      case 140:
        file.sort_order_id = TakeInt(in, type);
        return true;
      case 143:
        file.referenced_data_file = TakeBytes(in, type);
        return true;
      case 144:
        file.content_offset = TakeNumber(in, type);
        return true;
      case 145:
        file.content_size_bytes = TakeNumber(in, type);
        return true;
      default:
        return false;
    }
  }

  // By position, since format 1 does not keep the ids of partition fields the same.
  void TakePartition(Decoder& in, const Node& record, PartitionTuple& partition) {
    Expect(record, avro::Kind::kRecord);
    if (record.fields.size() != types_.size()) avro::ThrowDamaged();
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const Node& stored = in.Branch(*record.fields[i].type);
      if (stored.kind != avro::Kind::kNull)
        partition[i] = TakePartitionValue(in, stored, types_[i]);
    }
    if (read_.wants_partition) is_wanted_ = read_.wants_partition(partition);
  }

  bool TakeMetrics(Decoder& in, int id, const Node& map, DataFile& file) const {
    const auto count = id == 108   ? &ColumnMetrics::size_bytes
                       : id == 109 ? &ColumnMetrics::value_count
                       : id == 110 ? &ColumnMetrics::null_count
                       : id == 137 ? &ColumnMetrics::nan_count
                                   : nullptr;
    if (count == nullptr && id != 125 && id != 128) return false;
    const auto bound = id == 125 ? &ColumnMetrics::lower_bound : &ColumnMetrics::upper_bound;
    std::size_t next = 0;
    TakeList(in, map, [&](const Node& pair) {
      if (pair.fields.size() != 2) avro::ThrowDamaged();
      ColumnMetrics* metrics = MetricsFor(TakeInt(in, *pair.fields[0].type), file, next);
      const Node& value = in.Branch(*pair.fields[1].type);
      if (metrics == nullptr || value.kind == avro::Kind::kNull) {
        in.Skip(value);
      } else if (count != nullptr) {
        metrics->*count = TakeNumber(in, value);
      } else {
        metrics->*bound = TakeBytes(in, value);
      }
    });
    return true;
  }

  // The maps mostly list the columns in one order, so the search starts after the last find.
  ColumnMetrics* MetricsFor(int field_id, DataFile& file, std::size_t& next) const {
    if (read_.metric_field_ids != nullptr && field_id != kDeletePathFieldId &&
        std::ranges::count(*read_.metric_field_ids, field_id) == 0)
      return nullptr;
    std::vector<ColumnMetrics>& all = file.metrics;
    for (std::size_t tried = 0; tried < all.size(); ++tried) {
      if (next >= all.size()) next = 0;
      if (ColumnMetrics& metrics = all[next++]; metrics.field_id == field_id) return &metrics;
    }
    return &all.emplace_back(field_id);
  }

  const ManifestFile& manifest_;
  const ManifestRead& read_;
  const PartitionSpec& spec_;
  std::vector<Type> types_;
  bool is_wanted_ = true;
};

FieldSummary TakeFieldSummary(Decoder& in, const Node& record) {
  FieldSummary summary;
  TakeRecord(in, record, [&](int id, const Node& type) {
    if (id == 509) summary.contains_null = TakeFlag(in, type);
    if (id == 510) summary.lower_bound = TakeBytes(in, type);
    if (id == 511) summary.upper_bound = TakeBytes(in, type);
    if (id == 518) summary.contains_nan = TakeFlag(in, type);
    return (id >= 509 && id <= 511) || id == 518;
  });
  return summary;
}

constexpr auto kManifestNumbers = std::to_array<std::pair<int, std::int64_t ManifestFile::*>>({
    {501, &ManifestFile::size_bytes},
    {503, &ManifestFile::added_snapshot_id},
    {504, &ManifestFile::added_files},
    {505, &ManifestFile::existing_files},
    {506, &ManifestFile::deleted_files},
    {512, &ManifestFile::added_rows},
    {513, &ManifestFile::existing_rows},
    {514, &ManifestFile::deleted_rows},
    {515, &ManifestFile::sequence_number},
    {516, &ManifestFile::min_sequence_number},
});

ManifestFile TakeManifestFile(Decoder& in, const Node& record) {
  ManifestFile manifest;
  TakeRecord(in, record, [&](int id, const Node& type) {
    for (const auto& [number_id, member] : kManifestNumbers) {
      if (id != number_id) continue;
      manifest.*member = TakeNumber(in, type);
      return true;
    }
    if (id == 500) manifest.path = TakeBytes(in, type);
    if (id == 502) manifest.spec_id = TakeInt(in, type);
    if (id == 517) manifest.has_deletes = TakeNumber(in, type) != 0;
    if (id == 507) {
      TakeList(in, type, [&](const Node& item) {
        manifest.partitions.push_back(TakeFieldSummary(in, item));
      });
    }
    return id == 500 || id == 502 || id == 517 || id == 507;
  });
  if (manifest.path.empty()) avro::ThrowDamaged();
  return manifest;
}

}  // namespace

const ColumnMetrics* DataFile::MetricsOf(int field_id) const {
  const auto found = std::ranges::find(metrics, field_id, &ColumnMetrics::field_id);
  return found == metrics.end() ? nullptr : &*found;
}

std::string_view DataFile::OnlyDataFile() const {
  if (!referenced_data_file.empty()) return referenced_data_file;
  const ColumnMetrics* paths = MetricsOf(kDeletePathFieldId);
  if (paths == nullptr || !paths->lower_bound || paths->lower_bound != paths->upper_bound)
    return "";
  return *paths->lower_bound;
}

void DecodeManifest(std::string_view bytes, const ManifestFile& manifest, const Metadata& metadata,
                    const ManifestRead& read, const std::function<void(ManifestEntry&&)>& take) {
  // A file that was cut between two blocks would be valid Avro.
  if (std::ssize(bytes) < manifest.size_bytes) avro::ThrowDamaged();
  avro::ContainerReader file(bytes);
  EntryDecoder entries(manifest, metadata, read);
  file.ReadRecords([&](Decoder& in) {
    if (std::optional<ManifestEntry> entry = entries.Take(in, file.schema()))
      take(*std::move(entry));
  });
}

std::vector<ManifestFile> DecodeManifestList(std::string_view bytes) {
  avro::ContainerReader file(bytes);
  std::vector<ManifestFile> manifests;
  file.ReadRecords([&](Decoder& in) { manifests.push_back(TakeManifestFile(in, file.schema())); });
  return manifests;
}

ManifestFile DescribeManifest(std::string_view bytes, std::string path, const Snapshot& snapshot) {
  const auto spec_id = FindProperty(avro::ContainerReader(bytes).header(), "partition-spec-id");
  return {.path = std::move(path),
          .size_bytes = std::ssize(bytes),
          .spec_id = static_cast<int>(ParseInteger(spec_id.value_or("")).value_or(0)),
          .added_snapshot_id = snapshot.id};
}

}  // namespace forage::iceberg
