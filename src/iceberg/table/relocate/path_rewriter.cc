#include "iceberg/table/relocate/path_rewriter.h"

#include <nlohmann/json.hpp>

#include <ranges>

#include "base/cancellation.h"
#include "base/text.h"
#include "formats/avro/avro_container.h"
#include "iceberg/table/scan/table_reader.h"
#include "iceberg/table/write/delete_writer.h"

namespace forage::iceberg {
namespace {

avro::Datum& RequiredField(avro::Datum& record, std::string_view name) {
  if (avro::Datum* field = record.Find(name)) return *field;
  throw Error({.cause = "a record lacks its " + std::string(name)});
}

// Readers pair a delete file with its data files by these bounds.
void SetPathBound(avro::Datum* bounds, const std::string& path) {
  if (bounds == nullptr) return;
  for (avro::Datum& bound : bounds->items) {
    if (RequiredField(bound, "key").number == kDeletePathFieldId)
      RequiredField(bound, "value").bytes = path;
  }
}

}  // namespace

std::string PathRewriter::Moved(const std::string& uri) const {
  if (!uri.starts_with("file:/") && !uri.starts_with('/')) return uri;
  const Path path = io_.Resolve(uri);
  return path.on_machine() ? uri : io_.Uri(path);
}

Metadata PathRewriter::Rewrite(Metadata metadata) {
  properties_ = metadata.properties;
  metadata.location = Moved(metadata.location);
  for (auto& [name, value] : metadata.properties) {
    if (name.starts_with("write.") && name.ends_with("path")) value = Moved(value);
  }
  for (Snapshot& snapshot : metadata.snapshots) {
    if (!snapshot.manifest_list.empty())
      snapshot.manifest_list = CopyManifestList(snapshot.manifest_list).uri;
    for (std::string& manifest : snapshot.manifests) manifest = CopyManifest(manifest).uri;
  }
  MoveStatisticsFiles(metadata);
  return metadata;
}

void PathRewriter::MoveStatisticsFiles(Metadata& metadata) const {
  if (metadata.rest.empty()) return;
  nlohmann::json rest = nlohmann::json::parse(metadata.rest);
  for (const char* list : {"statistics", "partition-statistics"}) {
    if (!rest.contains(list)) continue;
    for (nlohmann::json& file : rest[list]) {
      if (file.is_object() && file["statistics-path"].is_string())
        file["statistics-path"] = Moved(file["statistics-path"]);
    }
  }
  metadata.rest = rest.dump();
}

std::vector<Path> PathRewriter::ReplacedFiles() const {
  std::vector<Path> files;
  for (const std::string& uri : std::views::keys(copies_)) files.push_back(io_.Resolve(uri));
  return files;
}

const PathRewriter::Copy& PathRewriter::CopyOnce(const std::string& uri,
                                                 const std::function<Copy(const Path&)>& write) {
  if (const auto known = copies_.find(uri); known != copies_.end()) return known->second;
  ThrowIfCancelled();
  const std::string name = io_.Resolve(uri).Name();
  const Path path = folder_ / (RandomUuid() + name.substr(std::min(name.rfind('.'), name.size())));
  Copy copy;
  try {
    copy = write(path);
  } catch (const Error& error) {
    if (!error.text().place.empty()) throw;
    error.ThrowAt(Moved(uri));
  }
  io_.files().Sync(path);
  copy.uri = io_.Uri(path);
  copy.size_bytes = io_.files().Stat(path).value().size_bytes;
  return copies_[uri] = std::move(copy);
}

const PathRewriter::Copy& PathRewriter::CopyRecords(const std::string& uri,
                                                    const std::function<void(avro::Datum&)>& edit) {
  return CopyOnce(uri, [&](const Path& path) {
    const std::string bytes = io_.files().ReadAll(io_.Resolve(uri));
    avro::ContainerReader reader(bytes);
    avro::ContainerWriter writer(reader.header().at("avro.schema"), reader.header());
    reader.ReadRecords([&](avro::Decoder& decoder) {
      avro::Datum record = avro::Datum::Read(decoder, reader.schema());
      edit(record);
      record.Write(writer.record());
      writer.EndRecord();
    });
    io_.files().Append(path, writer.Finish());
    return Copy();
  });
}

const PathRewriter::Copy& PathRewriter::CopyManifestList(const std::string& uri) {
  return CopyRecords(uri, [&](avro::Datum& manifest) {
    std::string& path = RequiredField(manifest, "manifest_path").bytes;
    const Copy& copy = CopyManifest(path);
    path = copy.uri;
    RequiredField(manifest, "manifest_length").number = copy.size_bytes;
  });
}

const PathRewriter::Copy& PathRewriter::CopyManifest(const std::string& uri) {
  return CopyRecords(uri, [&](avro::Datum& entry) { RewriteEntry(entry); });
}

void PathRewriter::RewriteEntry(avro::Datum& entry) {
  avro::Datum& file = RequiredField(entry, "data_file");
  if (avro::Datum* data = file.Find("referenced_data_file")) data->bytes = Moved(data->bytes);
  std::string& path = RequiredField(file, "file_path").bytes;
  const avro::Datum* content = file.Find("content");
  const bool names_files =
      content != nullptr && content->number == static_cast<int>(Content::kPositionDeletes);
  const bool is_removed =
      RequiredField(entry, "status").number == static_cast<int>(ManifestEntry::Status::kDeleted);
  if (!names_files || (is_removed && !io_.files().Exists(io_.Resolve(path)))) {
    path = Moved(path);
    return;
  }
  std::int64_t& size_bytes = RequiredField(file, "file_size_in_bytes").number;
  const std::string format = ToUpper(RequiredField(file, "file_format").bytes);
  const Copy& copy = format == "PUFFIN"
                         ? CopyDeletionVectors(path)
                         : CopyPositionDeletes({.content = Content::kPositionDeletes,
                                                .path = path,
                                                .format = format,
                                                .rows = RequiredField(file, "record_count").number,
                                                .size_bytes = size_bytes});
  path = copy.uri;
  size_bytes = copy.size_bytes;
  if (format == "PUFFIN") return;
  RequiredField(file, "record_count").number = copy.rows;
  SetPathBound(file.Find("lower_bounds"), copy.first_path);
  SetPathBound(file.Find("upper_bounds"), copy.last_path);
  if (avro::Datum* offsets = file.Find("split_offsets")) offsets->MakeNull();
}

const PathRewriter::Copy& PathRewriter::CopyPositionDeletes(const DataFile& deletes) {
  return CopyOnce(deletes.path, [&](const Path& path) {
    std::map<std::string, RowSet> moved;
    ReadPositionDeletes(io_, deletes, [&](std::string_view data_file, RowSet&& rows) {
      moved[Moved(std::string(data_file))] |= rows;
    });
    DeletedRows rows;
    for (const auto& [data_file, positions] : moved) rows[data_file] = &positions;
    Copy copy{.rows = WriteDeleteFile(io_, path, properties_, rows).rows};
    if (moved.empty()) return copy;
    copy.first_path = moved.begin()->first;
    copy.last_path = moved.rbegin()->first;
    return copy;
  });
}

// PyIceberg finds a vector's data file in the Puffin footer, which is JSON, its length, four bytes
// of flags and the magic. The vectors come before it, and so keep their offsets.
const PathRewriter::Copy& PathRewriter::CopyDeletionVectors(const std::string& uri) {
  return CopyOnce(uri, [&](const Path& path) {
    constexpr std::size_t kTailBytes = 12;
    std::string bytes = io_.files().ReadAll(io_.Resolve(uri));
    const std::size_t end = bytes.size() - std::min(bytes.size(), kTailBytes);
    const std::size_t length = end == 0 ? 0 : LoadUnaligned<std::uint32_t>(bytes.data() + end);
    const std::size_t begin = end - std::min(end, length);
    nlohmann::json footer = nlohmann::json::parse(bytes.substr(begin, end - begin), nullptr, false);
    // A compressed footer stays as it is. Other readers go by the manifest.
    if (footer.is_object()) {
      const nlohmann::json::json_pointer place("/properties/referenced-data-file");
      for (nlohmann::json& blob : footer["blobs"]) {
        if (blob.contains(place) && blob[place].is_string()) blob[place] = Moved(blob[place]);
      }
      std::string text = footer.dump();
      const auto new_length = static_cast<std::uint32_t>(text.size());
      text.append(reinterpret_cast<const char*>(&new_length), sizeof new_length);
      bytes.replace(begin, end - begin + sizeof new_length, text);
    }
    io_.files().Append(path, bytes);
    return Copy();
  });
}

}  // namespace forage::iceberg
