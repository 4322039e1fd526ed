#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "storage/chunk_checksums.h"
#include "storage/descriptor.h"

// A file's checksums are kept in an extended attribute, which moves with the file and which other
// programs do not see. Where the disk refuses that, they are kept in a hidden sidecar file.
// The attribute comes first because DuckDB's `folder/*` takes hidden files for data.
// All paths here are the machine's.
namespace forage {

// Nothing if the file has none, or if its size or modification time has changed since.
std::optional<ChunkChecksums> LoadChecksums(const Descriptor& file);
// Stores nothing if the file has another size, as when another program has written to it too.
void StoreChecksums(const Descriptor& file, const ChunkChecksums& checksums, bool may_use_sidecar);
// Reads a file that another program wrote, and stores checksums for it.
void AddMissingChecksums(const std::string& file);

bool IsSidecarName(std::string_view name);
// These two report no failure, because a lost or stray sidecar does no harm.
void MoveSidecar(const std::string& from, const std::string& to);
void RemoveSidecar(const std::string& file);

}  // namespace forage
