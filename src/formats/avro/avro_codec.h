#pragma once

#include <optional>
#include <string_view>

#include "base/byte_buffer.h"

// The compression of a container file's blocks.
namespace forage::avro {

// Java's blocks have 64 KB, and PyIceberg puts a whole manifest in one.
inline constexpr std::size_t kBlockMaxBytes = 1 << 30;

enum class Codec { kNull, kDeflate, kSnappy, kBzip2, kZstandard };

// By Avro's name for it. Refuses others.
Codec CodecNamed(std::string_view name);
std::string_view CodecName(Codec codec);
// The one that is like Hadoop's codec of that suffix, as CodecSuffix() gives it.
std::optional<Codec> CodecOfSuffix(std::string_view suffix);

// Each returns its input, or bytes in `room`.
std::string_view Compress(Codec codec, std::string_view plain, ByteBuffer& room);
std::string_view Decompress(Codec codec, std::string_view packed, ByteBuffer& room);

}  // namespace forage::avro
