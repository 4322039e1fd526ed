#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace forage {

// An open file on this machine. Failures throw an Error that names it.
class Descriptor {
 public:
  Descriptor(std::string path, int flags);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  const std::string& path() const { return path_; }
  int number() const { return number_; }
  struct stat Status() const;

  // Fills `into` unless the file ends first, and returns the bytes read.
  std::size_t ReadAt(std::int64_t offset, std::span<char> into) const;
  void Write(std::string_view bytes) const;
  // Network file systems report a failed write only here.
  void CloseWritten();

  [[noreturn]] void Fail(std::string_view action) const;

 private:
  std::string path_;
  int number_;
};

}  // namespace forage
