#include "iceberg/format/file_io.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "base/byte_buffer.h"
#include "base/cancellation.h"
#include "base/error.h"
#include "formats/read/codecs.h"

namespace forage::iceberg {
namespace {

// Iceberg's own guidance keeps metadata under a few megabytes.
constexpr std::size_t kMetadataMaxBytes = 1 << 30;

// The most recently parsed files, up to a total size.
class MetadataCache {
 public:
  std::shared_ptr<const Metadata> Find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    return found == entries_.end() ? nullptr : found->metadata;
  }

  void Add(std::string key, std::shared_ptr<const Metadata> metadata, std::size_t text_bytes) {
    const std::lock_guard lock(mutex_);
    entries_.push_front({std::move(key), std::move(metadata), text_bytes});
    text_bytes_ += text_bytes;
    while (entries_.size() > 1 && (text_bytes_ > kTextBytesMax || entries_.size() > kEntriesMax)) {
      text_bytes_ -= entries_.back().text_bytes;
      entries_.pop_back();
    }
  }

 private:
  static constexpr std::size_t kTextBytesMax = 8 << 20;
  static constexpr std::size_t kEntriesMax = 1024;

  struct Entry {
    std::string key;
    std::shared_ptr<const Metadata> metadata;
    std::size_t text_bytes;
  };

  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::size_t text_bytes_ = 0;
};

std::string ReadMetadataText(FileSystem& files, const Path& path) {
  const std::string name = path.Name();
  const bool is_gzipped = name.ends_with(".gz") || name.ends_with(".gz.metadata.json");
  const std::unique_ptr<InputFile> file = files.Open(path);
  const std::unique_ptr<ByteStream> stream = StreamDecompressed(*file, is_gzipped ? ".gz" : "");
  constexpr std::size_t kStepBytes = 256 << 10;
  ByteBuffer text;
  for (std::size_t count = kStepBytes; count == kStepBytes;) {
    if (text.size() > kMetadataMaxBytes) throw Error({.cause = "the metadata is larger than 1 GB"});
    char* room = text.Room(kStepBytes);
    count = stream->Read({room, kStepBytes});
    text.Keep(room + count);
  }
  return std::string(text.view());
}

template <typename Work>
auto NamingFile(const std::string& uri, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (!error.text().place.empty()) throw;
    error.ThrowAt(uri);
  }
}

}  // namespace

FileIo::FileIo(FileSystem& files, std::vector<std::string> former_roots)
    : files_(&files), former_roots_(std::move(former_roots)) {}

Path FileIo::Resolve(std::string_view uri) const {
  // Hadoop takes a path with no scheme for one of its default file system. With forage's own files
  // that is the machine's.
  const bool is_bare = uri.starts_with('/') && files_->IsOnMachine(Path());
  Path path = files_->Resolve(is_bare ? "file:" + std::string(uri) : std::string(uri));
  if (!path.on_machine()) return path;
  std::optional<Path> nearest;
  for (const std::string& text : former_roots_) {
    const Path root = Path::Parse(text);
    if (root.Contains(path) && (!nearest || nearest->Contains(root))) nearest = root;
  }
  return nearest ? Path() / path.absolute().substr(nearest->absolute().size()) : path;
}

std::string FileIo::Uri(const Path& path) const {
  // DuckDB and PyIceberg do not take Hadoop's spelling with one slash.
  std::string uri = files_->Uri(path);
  if (uri.starts_with("file:/") && !uri.starts_with("file://")) uri.insert(5, "//");
  return uri;
}

std::shared_ptr<const Metadata> FileIo::ReadMetadata(const std::string& uri) const {
  static MetadataCache cache;
  const Path path = Resolve(uri);
  // A table with no catalog numbers its files, and so uses their names again if it is made anew.
  const bool has_unique_name = !path.Name().starts_with('v');
  std::string key = files_->MachinePath(path);
  if (auto known = has_unique_name ? cache.Find(key) : nullptr) return known;
  return NamingFile(uri, [&] {
    const std::string text = ReadMetadataText(*files_, path);
    auto metadata = std::make_shared<const Metadata>(ParseMetadata(text));
    cache.Add(std::move(key), metadata, text.size());
    return metadata;
  });
}

std::vector<ManifestFile> FileIo::ReadManifestList(const Snapshot& snapshot) const {
  if (!snapshot.manifest_list.empty()) {
    const std::string bytes = files_->ReadAll(Resolve(snapshot.manifest_list));
    return NamingFile(snapshot.manifest_list, [&] { return DecodeManifestList(bytes); });
  }
  std::vector<ManifestFile> manifests;
  for (const std::string& uri : snapshot.manifests) {
    const std::string bytes = files_->ReadAll(Resolve(uri));
    manifests.push_back(NamingFile(uri, [&] { return DescribeManifest(bytes, uri, snapshot); }));
  }
  return manifests;
}

void FileIo::ReadManifest(const ManifestFile& manifest, const Metadata& metadata,
                          const ManifestRead& read,
                          const std::function<void(ManifestEntry&&)>& take) const {
  ThrowIfCancelled();
  const std::string bytes = files_->ReadAll(Resolve(manifest.path));
  NamingFile(manifest.path, [&] { DecodeManifest(bytes, manifest, metadata, read, take); });
}

std::vector<ManifestEntry> FileIo::ReadLiveFiles(const Metadata& metadata, const Snapshot* snapshot,
                                                 const ManifestRead& read) const {
  std::vector<ManifestEntry> entries;
  if (snapshot == nullptr) return entries;
  for (const ManifestFile& manifest : ReadManifestList(*snapshot)) {
    if (!manifest.MayHaveLiveFiles()) continue;
    ReadManifest(manifest, metadata, read, [&](ManifestEntry&& entry) {
      if (entry.status != ManifestEntry::Status::kDeleted) entries.push_back(std::move(entry));
    });
  }
  return entries;
}

void FileIo::WriteFile(const Path& file, std::string_view bytes) const {
  files_->Append(file, bytes);
  files_->Sync(file);
}

}  // namespace forage::iceberg
