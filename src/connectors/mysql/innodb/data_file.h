#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "connectors/mysql/innodb/tablespace.h"

namespace forage::innodb {

// Differs once a file has been written to or replaced. Empty for a missing file.
using FileStamp = std::optional<std::array<std::int64_t, 5>>;
FileStamp StampOf(const std::filesystem::path& path);

std::unique_ptr<InputFile> OpenMachineFile(const std::filesystem::path& path);

// An .ibd file as it is now. It holds no descriptor, since a table may have thousands.
class DataFile {
 public:
  explicit DataFile(std::filesystem::path path) : path_(std::move(path)), stamp_(StampOf(path_)) {}

  const std::filesystem::path& path() const { return path_; }
  // The .cfg that FOR EXPORT writes beside it.
  std::filesystem::path ExportNote() const {
    return std::filesystem::path(path_).replace_extension(".cfg");
  }

  // Runs `work` on the file's pages, and names the file in its errors.
  template <typename Work>
  auto Use(const Work& work) const {
    std::unique_ptr<InputFile> file = Open();
    return Naming([&] { return work(Tablespace(std::move(file))); });
  }
  template <typename Work>
  auto Naming(const Work& work) const {
    return Placing([&] { return path_.string(); }, work);
  }
  std::unique_ptr<InputFile> Open() const;

  // From now on reads a copy that shares the file's blocks, where the file system can make one.
  // The copy has no name, so it goes with this process.
  bool TryReflink();

  void ThrowIfChanged() const;
  // If a running server has the file open, throws unless that server is exporting it.
  void ThrowIfLive() const;

 private:
  std::filesystem::path path_;
  FileStamp stamp_;
  std::shared_ptr<const int> copy_;  // Its descriptor.
};

}  // namespace forage::innodb
