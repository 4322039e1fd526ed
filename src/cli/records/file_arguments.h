#pragma once

#include <string>
#include <vector>

#include "cli/options.h"
#include "transfer/records/file_export.h"

namespace forage {

inline constexpr const char* kFileExportGroup = "TO A FILE";

struct FileExportArguments {
  std::string format;
  std::string encoding;
  std::string delimiter;
  std::string null_text;
  std::string formulas;
  bool no_header = false;
  bool bom = false;
};

void AddFileExportOptions(CLI::App& command, FileExportArguments& arguments);
// `target` is a path or a file URL, which it does not touch. `replaces` is --mode overwrite.
FileExport FileExportFor(const std::string& target, const FileExportArguments& arguments,
                         bool replaces);

// A path, or that of a file URL.
std::string MachinePathArgument(const std::string& text);
// The text that --delimiter names, also as "tab", "\t", "\001" or "\x01".
std::string DelimiterArgument(const std::string& text);
// Takes the names that FindRecordFormat() knows, and `other_names`.
CLI::Option* AddRecordFormat(CLI::App& command, const std::string& flag, std::string& value,
                             const std::string& help,
                             const std::vector<std::string>& other_names = {});

}  // namespace forage
