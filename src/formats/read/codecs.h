#pragma once

#include <memory>
#include <string_view>

#include "formats/read/byte_stream.h"

namespace forage {

// As in Hadoop, a file's suffix alone says how it is compressed.
bool HasCodecSuffix(std::string_view file_name);

// The file's bytes, decompressed if its suffix says so. Refuses by name a suffix such as .zip.
std::unique_ptr<ByteStream> StreamDecompressed(const InputFile& file, std::string_view file_name);
// The same for bytes that are not empty.
std::unique_ptr<ByteStream> StreamDecompressed(std::unique_ptr<ByteStream> input,
                                               std::string_view file_name);

}  // namespace forage
