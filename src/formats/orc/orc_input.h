#pragma once

#include <orc/OrcFile.hh>

#include <memory>
#include <string>
#include <string_view>

namespace forage {

class InputFile;

// For all of liborc's readers and writers. Safe from any thread.
orc::MemoryPool& OrcPool();

// The file must outlive the reader. A `tail` takes the place of the file's own.
std::unique_ptr<orc::Reader> OpenOrcFile(const InputFile& file, const std::string& tail = "");
// The bytes must outlive the reader.
std::unique_ptr<orc::Reader> OpenOrcBytes(std::string_view bytes);

// Whether the type, or one nested in it, is of that kind.
bool HoldsOrcKind(const orc::Type& type, orc::TypeKind kind);

}  // namespace forage
