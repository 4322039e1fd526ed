#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

// What the history keeps beside its database, in the home's runs/.
namespace forage::pipeline {

std::filesystem::path RunsFolder(const std::filesystem::path& home);
// Makes that folder, or closes the one that exists to other accounts: errors and logs quote data.
void MakeRunsFolder(const std::filesystem::path& home);
std::filesystem::path RunFolder(const std::filesystem::path& home, std::int64_t run);
// `extension` is ".log" or the like.
std::filesystem::path StepFile(const std::filesystem::path& home, std::int64_t run,
                               const std::string& step, const char* extension);
// Locked for as long as the run's process lives.
std::filesystem::path LivenessFile(const std::filesystem::path& home, std::int64_t run);

// Closes its file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  // For appending, by its owner only. Creates the file and its folders.
  static Descriptor Open(const std::filesystem::path& file);

  int number() const { return number_; }
  bool IsOpen() const { return number_ >= 0; }

 private:
  int number_;
};

}  // namespace forage::pipeline
