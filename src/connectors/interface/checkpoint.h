#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "commit/transaction.h"

// A checkpoint says how far an input has been copied to a target. Its file is a line of JSON and
// then any bytes. The target may add fields of its own to the line.

namespace forage {

enum class CheckpointKind {
  kNone,
  kBookmark,  // The values of a column that grows. It describes the target's rows.
  kOffsets,   // Positions in a log. They stay true when the target's rows are rewritten.
  kFiles,     // The files that have been taken. This stays true in the same way.
};

// What a read has reached.
struct Checkpoint {
  using Append = std::function<void(std::string_view bytes)>;

  nlohmann::json header;
  std::function<void(const Append&)> write_body;  // May be empty. Valid while the read lives.
  bool has_moved = true;
};

struct StoredCheckpoint {
  nlohmann::json header;
  std::shared_ptr<const InputFile> file;
  std::int64_t body_offset = 0;
  std::string place;

  Error Damaged() const;
};

std::optional<StoredCheckpoint> ReadCheckpoint(FileSystem& files, const Path& file);

// Writes a new file, and syncs it.
void WriteCheckpoint(FileSystem& files, const Path& file, const Checkpoint& checkpoint);

// Has the commit put the checkpoint in the place of any at `file`.
void StageCheckpoint(FileSystem& files, Transaction& transaction, const Path& file,
                     const Checkpoint& checkpoint);

}  // namespace forage
