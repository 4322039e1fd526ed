#include "commit/once.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <random>

namespace forage {
namespace {

Path OnceFolder(const Store& store) { return store.control_folder / "once"; }
Path TableOnceFolder(const Store& store) { return store.control_folder / "table-once"; }

std::string MarkName(const std::string& key) {
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

bool HasMark(FileSystem& files, const Path& months, const std::string& key) {
  return std::ranges::any_of(files.List(months), [&](const FileInfo& month) {
    return files.Exists(month.path / MarkName(key));
  });
}

Path NewMarkIn(FileSystem& files, const Path& months, const std::string& key) {
  const auto now = std::chrono::system_clock::now();
  const std::string oldest = fmt::format("{:%Y%m}", now - std::chrono::days(366));
  for (const FileInfo& month : files.List(months)) {
    if (month.path.Name() < oldest && !IsControlName(month.path.Name())) files.Remove(month.path);
  }
  return months / fmt::format("{:%Y%m}", now) / MarkName(key);
}

// No key from a command line holds a NUL.
std::string WithTarget(const std::string& key, const std::string& target) {
  return target + '\0' + key;
}

bool IsPrivateKey(const std::string& key) { return key.starts_with('\0'); }

}  // namespace

bool WasCommitted(const Store& store, const std::string& key) {
  return !key.empty() && HasMark(store.files, OnceFolder(store), key);
}

bool WasCommitted(const Store& store, const std::string& key, const TableName& table) {
  // Another program leaves the marks behind when it drops a table.
  return WasCommitted(store, key) ||
         (!key.empty() && HasMark(store.files, OnceMarksOf(store, table), key) &&
          store.catalog.FindTable(table));
}

Path NewOnceMark(const Store& store, const std::string& key) {
  return NewMarkIn(store.files, OnceFolder(store), key);
}

Path NewOnceMark(const Store& store, const std::string& key, const TableName& table) {
  return NewMarkIn(store.files, OnceMarksOf(store, table), key);
}

Path OnceMarksOf(const Store& store, const TableName& table) {
  return TableOnceFolder(store) / MarkName(table.ToString());
}

bool IsOnceMark(const Store& store, const Path& path) {
  return OnceFolder(store).Contains(path) ||
         (TableOnceFolder(store).Contains(path) && path.Parent() != TableOnceFolder(store));
}

std::string NewPrivateKey() {
  std::random_device random;
  return '\0' + fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

void ForgetPrivateKey(const Store& store, const std::string& key) {
  if (!IsPrivateKey(key)) return;
  for (const FileInfo& month : store.files.List(OnceFolder(store)))
    store.files.Remove(month.path / MarkName(key));
}

bool OutsideKey::WasCommitted(const Store& store) const {
  if (key.empty()) return false;
  return forage::WasCommitted(store, key) ||
         std::ranges::any_of(target_names, [&](const std::string& name) {
           return forage::WasCommitted(store, WithTarget(key, name));
         });
}

bool OutsideKey::Record(const Store& store, std::vector<std::string>& notes) const {
  if (key.empty()) return true;
  try {
    for (const std::string& name : target_names)
      store.files.MakeFolders(NewOnceMark(store, IsPrivateKey(key) ? key : WithTarget(key, name)));
    return true;
  } catch (const Error& error) {
    notes.push_back(fmt::format("The --once key could not be put on record: {}", error.what()));
    return false;
  }
}

}  // namespace forage
