#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compat/sqoop/arguments.h"

namespace forage::sqoop {

// Arguments kept under names, in a folder of forage's home that only its owner can read.
class SavedArguments {
 public:
  static SavedArguments Jobs() { return SavedArguments("jobs"); }
  // What Sqoop keeps in the Java class that it generates: the flags of the text, and as `extra`
  // the columns.
  static SavedArguments Classes() { return SavedArguments("classes"); }

  std::vector<std::string> Names() const;
  std::optional<Arguments> Find(const std::string& name) const;
  // Atomic and durable.
  void Put(const std::string& name, const Arguments& arguments) const;
  void Remove(const std::string& name) const;

 private:
  explicit SavedArguments(std::string_view kind);
  std::filesystem::path FileOf(const std::string& name) const;

  std::filesystem::path folder_;
};

}  // namespace forage::sqoop
