#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/characters.h"
#include "engine/kernels/registry.h"

// The functions that cut a part out of text.
namespace forage::engine {
namespace {

// `position` counts from 1, or back from -1.
std::string_view SubstringOf(std::string_view text, std::int64_t position, std::int64_t length,
                             bool counts_bytes = false) {
  const auto bytes_of = [&](std::size_t count) {
    return counts_bytes ? std::min(count, text.size()) : BytesOfCharacters(text, count);
  };
  if (length <= 0) return {};
  std::size_t start =
      position < 0 ? text.size() : bytes_of(std::max<std::int64_t>(position - 1, 0));
  for (; position < 0 && start > 0; --start) {
    if (counts_bytes || StartsCharacter(text[start - 1])) ++position;
  }
  if (position < 0) return {};
  text.remove_prefix(start);
  return text.substr(0, bytes_of(length));
}

void Substring(KernelCall& call) {
  const bool counts_bytes = call.out.kind() == TypeKind::kBinary;
  MapRows(call, [&](std::string_view text, std::int64_t position, std::int64_t length) {
    return SubstringOf(text, position, length, counts_bytes);
  });
}

template <bool kAtEnd>
void EdgeOfText(KernelCall& call) {
  MapRows(call, [](std::string_view text, std::int64_t length) {
    const std::string_view last = kAtEnd ? SubstringOf(text, -length, length) : "";
    return last.empty() ? SubstringOf(text, 1, length) : last;
  });
}

void Overlay(KernelCall& call) {
  MapRows(call, [&](std::string_view text, std::string_view patch, std::int64_t position,
                    std::int64_t length) {
    if (length < 0) length = static_cast<std::int64_t>(CountCharacters(patch));
    ByteBuffer& patched = call.Scratch();
    patched.Append(SubstringOf(text, 1, position - 1));
    patched.Append(patch);
    patched.Append(SubstringOf(text, position + length, INT32_MAX));
    return patched.view();
  });
}

void SubstringIndex(KernelCall& call) {
  MapRows(call, [](std::string_view text, std::string_view delimiter, int count) {
    if (delimiter.empty() || count == 0) return std::string_view();
    std::size_t at = count > 0 ? std::string_view::npos : text.size();
    for (; count > 0; --count) {
      at = FindText(text, delimiter, at + 1);
      if (at == std::string_view::npos || count == 1) return text.substr(0, at);
    }
    for (; count < 0; ++count) {
      at = at == 0 ? std::string_view::npos : text.rfind(delimiter, at - 1);
      if (at == std::string_view::npos) return text;
    }
    return text.substr(at + delimiter.size());
  });
}

void SplitPart(KernelCall& call) {
  std::vector<std::string_view> parts;
  MapRows(call, [&](std::string_view text, std::string_view delimiter, std::int64_t place) {
    if (place == 0) throw Error({.cause = "split_part() counts from 1, not from 0"});
    parts.clear();
    while (!delimiter.empty() && (place < 0 || std::ssize(parts) < place)) {
      const std::size_t end = FindText(text, delimiter);
      if (end == std::string_view::npos) break;
      parts.push_back(text.substr(0, end));
      text.remove_prefix(end + delimiter.size());
    }
    parts.push_back(text);
    const std::int64_t index = place > 0 ? place - 1 : std::ssize(parts) + place;
    return index >= 0 && index < std::ssize(parts) ? parts[index] : std::string_view();
  });
}

// Spaces, or the characters of a second argument.
template <bool kLeft, bool kRight>
void TrimText(KernelCall& call) {
  if (call.in.size() == 1) {
    return MapRows(call, [](std::string_view text) {
      if (kLeft) text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
      return kRight ? text.substr(0, text.find_last_not_of(' ') + 1) : text;
    });
  }
  MapRows(call, [&](std::string_view text, std::string_view unwanted) {
    const auto is_unwanted = [&](std::string_view character) {
      call.stopper.ThrowIfStopped();
      return unwanted.find(character) != std::string_view::npos;
    };
    while (kLeft && !text.empty() && is_unwanted(SubstringOf(text, 1, 1))) {
      text.remove_prefix(BytesOfCharacters(text, 1));
    }
    while (kRight && !text.empty()) {
      std::size_t last = text.size() - 1;
      while (last > 0 && (text[last] & 0xC0) == 0x80) --last;
      if (!is_unwanted(text.substr(last))) break;
      text = text.substr(0, last);
    }
    return text;
  });
}

constexpr auto kSubstringKernels = std::to_array<Kernel>({
    {"left", EdgeOfText<false>},
    {"ltrim", TrimText<true, false>},
    {"overlay", Overlay},
    {"right", EdgeOfText<true>},
    {"rtrim", TrimText<false, true>},
    {"split_part", SplitPart},
    {"substr", Substring},
    {"substring_index", SubstringIndex},
    {"trim", TrimText<true, true>},
});

}  // namespace

std::span<const Kernel> SubstringKernels() { return kSubstringKernels; }

}  // namespace forage::engine
