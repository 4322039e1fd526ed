#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "storage/remote/file_server.h"
#include "storage/remote/s3/bucket.h"

namespace forage::remote {
namespace {

constexpr std::size_t kS3PartBytesMin = 5 << 20;
// Up to this much of each partition waits on the disk, and a file has at most 10,000 of them.
constexpr std::size_t kEqualPartBytes = 8 << 20;
constexpr std::size_t kS3RequestsAtOnce = 16;

class ObjectUpload : public Upload {
 public:
  ObjectUpload(Bucket& bucket, std::string key) : bucket_(bucket), key_(std::move(key)) {}

  void Send(const InputFile& input, bool is_last) override {
    std::string bytes = std::exchange(remainder_, "");
    // An object cannot grow, so it is written again. Only small ones are added to.
    if (const auto old = parts_ ? std::nullopt : bucket_.Head(key_); old && old->size_bytes > 0)
      bytes = bucket_.Get(key_, 0, old->size_bytes);
    const std::size_t start = bytes.size();
    bytes.resize(start + input.size_bytes());
    input.ReadAt(0, std::span(bytes).subspan(start));
    if (is_last && !parts_) return bucket_.Put(key_, bytes);

    if (!parts_) parts_ = bucket_.BeginParts(key_);
    const std::size_t part_bytes = bucket_.needs_equal_parts() ? kEqualPartBytes : bytes.size();
    std::string_view rest = bytes;
    while (!rest.empty() && (is_last || rest.size() >= part_bytes)) {
      const std::string_view part = rest.substr(0, part_bytes);
      bucket_.PutPart(*parts_, part);
      rest.remove_prefix(part.size());
    }
    remainder_ = rest;
    if (is_last) bucket_.Complete(*parts_);
  }

 private:
  Bucket& bucket_;
  std::string key_;
  std::optional<Bucket::Parts> parts_;
  std::string remainder_;  // Equal parts leave one only when an object is added to.
};

// A folder is what lies under a prefix, or an empty object named by it, as in Hadoop's S3A.
class S3 : public FileServer {
 public:
  S3(const ServerUrl& url, const Settings& settings, std::function<void()> check_may_change)
      : bucket_(url, settings),
        check_may_change_(std::move(check_may_change)),
        location_(fmt::format("{}://{}/", FindService(url.scheme)->scheme, url.hosts.front())),
        root_(url.path) {}

  std::optional<FileInfo> Stat(const Path& path) override {
    std::optional<Object> object = path.IsRoot() ? std::nullopt : bucket_.Head(KeyOf(path));
    if (object && !object->key.ends_with('/'))
      return FileInfo{path, false, object->size_bytes, object->modified_seconds};
    if (bucket_.List(PrefixOf(path), false, 1).empty() && !path.IsRoot() && !HasMarker(path))
      return std::nullopt;
    return FileInfo{path, true};
  }

  std::vector<FileInfo> List(const Path& folder) override {
    const std::string prefix = PrefixOf(folder);
    std::vector<FileInfo> entries;
    for (const Object& object : bucket_.List(prefix, true)) {
      const std::string name = object.key.substr(prefix.size());
      if (name.empty() || name == "/" || name.ends_with("_$folder$")) continue;
      entries.push_back(
          {folder / name, name.ends_with('/'), object.size_bytes, object.modified_seconds});
      if (entries.back().path.Parent() != folder)
        throw Error(
            {Url(folder), "the key " + Quoted(object.key) + " is no path", "rename that object"});
    }
    std::ranges::sort(entries, {}, &FileInfo::path);
    entries.erase(std::ranges::unique(entries, {}, &FileInfo::path).begin(), entries.end());
    return entries;
  }

  std::string Read(const Path& file, std::int64_t offset, std::size_t size) override {
    return bucket_.Get(KeyOf(file), offset, size);
  }

  std::size_t PieceBytes() const override {
    return bucket_.needs_equal_parts() ? kEqualPartBytes : FileServer::PieceBytes();
  }
  std::size_t PieceBytesMin() const override {
    return bucket_.needs_equal_parts() ? kEqualPartBytes : kS3PartBytesMin;
  }
  std::unique_ptr<Upload> BeginUpload(const Path& file) override {
    return std::make_unique<ObjectUpload>(bucket_, KeyOf(file));
  }
  void MakeFolders(const Path& folder) override { bucket_.Put(PrefixOf(folder), ""); }
  void MakeMark(const Path& path) override { bucket_.Put(KeyOf(path), ""); }
  void RemoveMark(const Path& path) override { bucket_.Delete(KeyOf(path)); }

  // While the note is there, whatever is left at `from` belongs at `to`.
  void Rename(const Path& from, const Path& to) override {
    if (Stat(to)) throw Error({Url(from), "cannot move it to " + to.ToString() + ", which exists"});
    const std::vector<Object> objects = ObjectsOf(from);
    if (objects.empty()) throw Error({Url(from), "cannot move it, as it is not there"});
    MakeMark(RenameNote(from, to));
    MoveObjects(objects, from, to);
    RemoveMark(RenameNote(from, to));
  }

  void ResumeRename(const Path& from, const Path& to) override {
    if (!bucket_.Head(KeyOf(RenameNote(from, to)))) return;
    MoveObjects(ObjectsOf(from), from, to);
    RemoveMark(RenameNote(from, to));
  }

  void Replace(const Path& from, const Path& to) override {
    const std::optional<Object> object = bucket_.Head(KeyOf(from));
    if (!object) throw Error({Url(from), "cannot move it, as it is not there"});
    MoveObjects({*object}, from, to);
  }

  void Remove(const Path& path) override {
    try {
      // Only in a staging folder are unfinished uploads surely forage's.
      if (path.Name().starts_with(".forage-")) bucket_.AbortUploads(PrefixOf(path));
    } catch (const Error&) {
      check_may_change_();  // Keys that may not list uploads leave them to the bucket's own rules.
    }
    DeleteObjects(ObjectsOf(path));
  }

  void SetModified(const Path& /*path*/, std::int64_t /*seconds*/) override {}
  FileAttributes AttributesOf(const Path& path) override {
    return {.mode = Stat(path).value_or(FileInfo()).is_folder ? 0777 : 0666};
  }
  bool ChangeAttributes(const Path& /*path*/, const FileAttributes& /*change*/) override {
    return false;
  }

  std::string Url(const Path& path) const override { return bucket_.Place(KeyOf(path)); }
  std::string Uri(const Path& path) override { return location_ + KeyOf(path); }

 private:
  std::string KeyOf(const Path& path) const {
    return (Path() / root_ / path.absolute()).absolute().substr(1);
  }

  std::string PrefixOf(const Path& folder) const {
    const std::string key = KeyOf(folder);
    return key.empty() ? key : key + '/';
  }

  // Some servers leave a folder's own marker out of its listing.
  bool HasMarker(const Path& folder) { return bucket_.Head(PrefixOf(folder)).has_value(); }

  static Path RenameNote(const Path& from, const Path& to) {
    return from.Parent() / fmt::format(".forage-rename-{:016x}",
                                       StableHash(from.absolute() + '\0' + to.absolute()));
  }

  std::vector<Object> ObjectsOf(const Path& path) {
    if (const auto file = path.IsRoot() ? std::nullopt : bucket_.Head(KeyOf(path));
        file && !file->key.ends_with('/'))
      return {*file};
    std::vector<Object> objects = bucket_.List(PrefixOf(path), false);
    if (std::ranges::count(objects, PrefixOf(path), &Object::key) == 0 && HasMarker(path))
      objects.push_back({PrefixOf(path)});
    return objects;
  }

  void MoveObjects(const std::vector<Object>& objects, const Path& from, const Path& to) {
    const std::size_t prefix_size = KeyOf(from).size();
    ParallelFor(objects.size(), kS3RequestsAtOnce, [&](std::size_t i) {
      check_may_change_();
      bucket_.Copy(objects[i], KeyOf(to) + objects[i].key.substr(prefix_size));
    });
    DeleteObjects(objects);
  }

  // Files, and then folders from the deepest up, as a server with real folders needs.
  void DeleteObjects(const std::vector<Object>& objects) {
    std::map<std::ptrdiff_t, std::vector<const Object*>, std::greater<>> rounds;
    for (const Object& object : objects) {
      rounds[object.key.ends_with('/') ? std::ranges::count(object.key, '/') : PTRDIFF_MAX]
          .push_back(&object);
    }
    for (const auto& [depth, round] : rounds) {
      ParallelFor(round.size(), kS3RequestsAtOnce, [&](std::size_t i) {
        check_may_change_();
        bucket_.Delete(round[i]->key);
      });
    }
  }

  Bucket bucket_;
  std::function<void()> check_may_change_;
  std::string location_;  // Of the bucket, as Hadoop writes it.
  std::string root_;
};

}  // namespace

std::unique_ptr<FileServer> ConnectS3(const ServerUrl& url, const Settings& settings,
                                      std::function<void()> check_may_change) {
  return std::make_unique<S3>(url, settings, std::move(check_may_change));
}

}  // namespace forage::remote
