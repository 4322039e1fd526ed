#pragma once

#include <span>
#include <string_view>

namespace forage::sqoop {

// Bits, so that a flag can name all the tools that take it.
inline constexpr unsigned kImport = 1U << 0;
inline constexpr unsigned kImportAll = 1U << 1;
inline constexpr unsigned kExport = 1U << 2;
inline constexpr unsigned kEval = 1U << 3;
inline constexpr unsigned kList = 1U << 4;
inline constexpr unsigned kCreateHiveTable = 1U << 5;
inline constexpr unsigned kCodegen = 1U << 6;
inline constexpr unsigned kMerge = 1U << 7;
inline constexpr unsigned kJob = 1U << 8;

enum class FlagUse {
  kPlain,       // Its value, if it has one, cannot be empty.
  kMayBeEmpty,  // The empty value has a meaning.
  kNoEffect,    // It only tunes Hadoop or Java.
};

struct Flag {
  std::string_view name;
  std::string_view value;  // For the help. Empty if it takes none.
  unsigned tools = 0;
  std::string_view property;  // Its name in 'job --show', if that is another.
  FlagUse use = FlagUse::kPlain;
};

std::span<const Flag> AllFlags();

// It also takes the one-letter names. Null if no tool has the flag.
const Flag* FindFlag(std::string_view name);

// Throws if this is a flag of Sqoop's that would change the result and is not supported.
void RefuseUnsupportedFlag(std::string_view name);

}  // namespace forage::sqoop
