#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace forage {

// Decodes one LZO1X block. Gives the bytes written, or nothing if the block is damaged or too
// large for `into`.
std::optional<std::size_t> DecompressLzo(std::string_view block, std::span<char> into);

}  // namespace forage
