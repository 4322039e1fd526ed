#include "storage/stored_checksums.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/cancellation.h"
#include "base/text.h"

namespace forage {
namespace {

constexpr const char* kChecksumAttribute = "user.forage.crc32c";
constexpr std::string_view kSidecarPrefix = ".forage.crc32c.";

// The file's name is hashed, since it may already be as long as a name can be.
std::string SidecarOf(std::string_view file) {
  const std::size_t name_at = file.rfind('/') + 1;
  return fmt::format("{}{}{:016x}", file.substr(0, name_at), kSidecarPrefix,
                     StableHash(file.substr(name_at)));
}

bool IsReadable(const std::string& file) { return access(file.c_str(), R_OK) == 0; }

std::int64_t ModifiedNanos(const struct stat& status) {
  constexpr std::int64_t kSecondsMax = 9'000'000'000;  // More would overflow.
  return std::clamp<std::int64_t>(status.st_mtim.tv_sec, -kSecondsMax, kSecondsMax) *
             1'000'000'000 +
         status.st_mtim.tv_nsec;
}

std::string ReadAttribute(const Descriptor& file) {
  const auto read = [&](char* into, std::size_t size) {
    return std::max<ssize_t>(fgetxattr(file.number(), kChecksumAttribute, into, size), 0);
  };
  std::string record(read(nullptr, 0), '\0');
  if (!record.empty()) record.resize(read(record.data(), record.size()));
  return record;
}

std::string ReadSidecar(const Descriptor& file) {
  const std::string path = SidecarOf(file.path());
  if (!IsReadable(path)) return "";
  const Descriptor sidecar(path, O_RDONLY);
  std::string record(sidecar.Status().st_size, '\0');
  record.resize(sidecar.ReadAt(0, record));
  return record;
}

}  // namespace

std::optional<ChunkChecksums> LoadChecksums(const Descriptor& file) {
  const struct stat status = file.Status();
  for (const auto read : {ReadAttribute, ReadSidecar}) {
    auto checksums = ChunkChecksums::FromRecord(read(file), status.st_size, ModifiedNanos(status));
    if (checksums) return checksums;
  }
  return std::nullopt;
}

void StoreChecksums(const Descriptor& file, const ChunkChecksums& checksums, bool may_use_sidecar) {
  const struct stat status = file.Status();
  if (status.st_size != checksums.size_bytes() || status.st_size == 0) return;
  const std::string record = checksums.ToRecord(ModifiedNanos(status));
  if (fsetxattr(file.number(), kChecksumAttribute, record.data(), record.size(), 0) == 0) return;
  if (!may_use_sidecar) return;
  Descriptor sidecar(SidecarOf(file.path()), O_WRONLY | O_CREAT | O_TRUNC);
  sidecar.Write(record);
  sidecar.CloseWritten();
}

void AddMissingChecksums(const std::string& file) {
  const Descriptor descriptor(file, O_RDONLY);
  if (LoadChecksums(descriptor)) return;
  ChunkChecksums checksums;
  std::string piece(256 << 10, '\0');
  while (const std::size_t size = descriptor.ReadAt(checksums.size_bytes(), piece)) {
    ThrowIfCancelled();
    checksums.Add({piece.data(), size});
  }
  StoreChecksums(descriptor, checksums, /*may_use_sidecar=*/true);
}

bool IsSidecarName(std::string_view name) { return name.starts_with(kSidecarPrefix); }

void MoveSidecar(const std::string& from, const std::string& to) {
  RemoveSidecar(to);
  const std::string sidecar = SidecarOf(from);
  if (IsReadable(sidecar)) std::rename(sidecar.c_str(), SidecarOf(to).c_str());
}

void RemoveSidecar(const std::string& file) {
  const std::string sidecar = SidecarOf(file);
  if (IsReadable(sidecar)) unlink(sidecar.c_str());
}

}  // namespace forage
