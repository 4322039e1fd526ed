#include "iceberg/format/puffin.h"

#include <roaring/roaring64.h>
#include <zlib.h>

#include <memory>

#include "base/error.h"
#include "net/big_endian.h"

namespace forage::iceberg {
namespace {

Error DamagedVector(std::string_view fault) {
  return Error({.cause = "a deletion vector is damaged: " + std::string(fault)});
}

// Only the library's C interface can check a 64-bit bitmap.
bool IsSoundBitmap(std::string_view bytes) {
  const std::unique_ptr<roaring::api::roaring64_bitmap_t,
                        decltype(&roaring::api::roaring64_bitmap_free)>
      bitmap(roaring::api::roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()),
             roaring::api::roaring64_bitmap_free);
  const char* reason = nullptr;
  return bitmap && roaring::api::roaring64_bitmap_internal_validate(bitmap.get(), &reason);
}

}  // namespace

// The blob is a length, the magic bytes, the bitmap, and a checksum of those two.
RowSet DecodeDeletionVector(std::string_view blob) {
  constexpr std::string_view kMagic = "\xD1\xD3\x39\x64";
  if (blob.size() < 12 || !blob.starts_with(net::BigEndian32(blob.size() - 8))) {
    throw DamagedVector("its length is wrong");
  }
  const std::string_view body = blob.substr(4, blob.size() - 8);
  if (!body.starts_with(kMagic)) throw DamagedVector("it lacks its magic bytes");
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  if (!blob.ends_with(net::BigEndian32(checksum))) {
    throw DamagedVector("its checksum is wrong");
  }
  const std::string_view bitmap = body.substr(kMagic.size());
  if (!IsSoundBitmap(bitmap)) throw DamagedVector("its bitmap is not valid");
  return RowSet::readSafe(bitmap.data(), bitmap.size());
}

}  // namespace forage::iceberg
