#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "connectors/mysql/binlog/events/event.h"
#include "storage/scratch_array.h"

namespace forage::binlog {

// Events of a transaction that may yet be rolled back. All but the last megabyte lie on disk.
class HeldEvents {
 public:
  explicit HeldEvents(const std::filesystem::path& scratch_folder)
      : scratch_folder_(scratch_folder) {}

  void Add(const Event& event);
  void SetSavepoint(std::string name);
  // Forgets the rows since then. Statements stay, as they may have changed a MyISAM table.
  // False if there is no such savepoint.
  bool RollBackTo(const std::string& name);

  // After the last Add(), gives the events in order. False at the end.
  bool Next(Event& event);

 private:
  struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  std::size_t FileBytes() const { return file_ ? file_->size_bytes() : 0; }
  std::size_t Size() const { return FileBytes() + tail_.size(); }
  std::string_view Read(std::size_t size);

  const std::filesystem::path& scratch_folder_;
  std::unique_ptr<UnnamedFile> file_;
  ByteBuffer tail_;
  std::vector<std::pair<std::string, std::size_t>> savepoints_;
  std::vector<Range> undone_;  // In order.
  std::size_t next_undone_ = 0;
  std::size_t read_offset_ = 0;
  ByteBuffer read_buffer_;
};

}  // namespace forage::binlog
