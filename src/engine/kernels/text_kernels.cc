#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/text.h"
#include "engine/kernels/characters.h"
#include "engine/kernels/registry.h"
#include "storage/path.h"

namespace forage::engine {
namespace {

using Text = std::string_view;

void Concatenate(KernelCall& call) {
  SetRows(call, call.in.size(), [&](Row row) {
    ByteBuffer& joined = call.Scratch();
    for (const VectorReader& part : call.in) joined.Append(part.Text(row));
    call.out.SetText(row, joined.view());
  });
}

// NULL arguments are skipped, but a NULL inside an array is spelled out, as Hive does.
void ConcatenateWithSeparator(KernelCall& call) {
  SetRows(call, 1, [&](Row row) {
    ByteBuffer& joined = call.Scratch();
    const Text separator = call.in[0].Text(row);
    for (const VectorReader& part : std::span(call.in).subspan(1)) {
      if (part.IsNull(row)) continue;
      joined.Append(separator);
      if (part.kind() != TypeKind::kArray) {
        joined.Append(part.Text(row));
        continue;
      }
      const VectorReader& elements = part.children()[0];
      for (const Row element : part.Elements(row)) {
        if (element != part.Elements(row).front()) joined.Append(separator);
        joined.Append(elements.IsNull(element) ? "null" : elements.Text(element));
      }
    }
    call.out.SetText(row, joined.view().substr(std::min(separator.size(), joined.size())));
  });
}

void AppendRepeated(Text text, std::int64_t count, ByteBuffer& out) {
  CheckTextSize(Int128{count} * text.size());
  while (!text.empty() && count-- > 0) out.Append(text);
}

template <bool kOnLeft>
void Pad(KernelCall& call) {
  MapRows(call, [&](Text text, int length, Text pad) -> std::optional<Text> {
    if (pad.empty() || length < 0) return std::nullopt;
    const std::size_t has = CountCharacters(text);
    if (std::cmp_less_equal(length, has)) return text.substr(0, BytesOfCharacters(text, length));
    const std::size_t pad_length = CountCharacters(pad);
    ByteBuffer& padded = call.Scratch();
    if (!kOnLeft) padded.Append(text);
    AppendRepeated(pad, (length - has) / pad_length, padded);
    padded.Append(pad.substr(0, BytesOfCharacters(pad, (length - has) % pad_length)));
    if (kOnLeft) padded.Append(text);
    return padded.view();
  });
}

void Repeat(KernelCall& call) {
  MapRows(call, [&](Text text, int count) {
    AppendRepeated(text, count, call.Scratch());
    return call.memory.scratch.view();
  });
}

void Spaces(KernelCall& call) {
  MapRows(call, [](int count) {
    CheckTextSize(count);
    return std::string(std::max(count, 0), ' ');
  });
}

void Replace(KernelCall& call) {
  MapRows(call, [&](Text text, Text from, Text to) {
    ByteBuffer& replaced = call.Scratch();
    for (std::size_t at = text.find(from); at != Text::npos; at = text.find(from)) {
      replaced.Append(text.substr(0, at));
      replaced.Append(to);
      CheckTextSize(replaced.size());
      if (text.empty()) break;
      // The empty text is found before each character, and at the end.
      const std::size_t stepped = from.empty() ? BytesOfCharacters(text, 1) : 0;
      replaced.Append(text.substr(0, stepped));
      text.remove_prefix(at + from.size() + stepped);
    }
    replaced.Append(text);
    return replaced.view();
  });
}

void Reverse(KernelCall& call) {
  MapRows(call, [&](Text text) {
    ByteBuffer& reversed = call.Scratch();
    const std::u32string code_points = CodePointsOf(text);
    for (auto it = code_points.rbegin(); it != code_points.rend(); ++it) {
      AppendCodePoint(*it, reversed);
    }
    return reversed.view();
  });
}

template <bool kUpper>
std::string InLetterCase(Text text) {
  if (IsAscii(text)) return kUpper ? ToUpper(text) : ToLower(text);
  auto letters = icu::UnicodeString::fromUTF8(text);
  std::string changed;
  (kUpper ? letters.toUpper(icu::Locale::getRoot()) : letters.toLower(icu::Locale::getRoot()))
      .toUTF8String(changed);
  return changed;
}

template <bool kUpper>
void ChangeLetterCase(KernelCall& call) {
  MapRows(call, [](Text text) { return InLetterCase<kUpper>(text); });
}

void CapitalizeWords(KernelCall& call) {
  MapRows(call, [&](Text text) {
    ByteBuffer& words = call.Scratch();
    bool starts_word = true;
    for (const char32_t letter : CodePointsOf(InLetterCase<false>(text))) {
      AppendCodePoint(starts_word ? u_totitle(static_cast<UChar32>(letter)) : letter, words);
      starts_word = u_isWhitespace(static_cast<UChar32>(letter)) != 0;
    }
    return words.view();
  });
}

void Locate(KernelCall& call) {
  SetRows(call, 2, [&](Row row) {
    const Text wanted = call.in[0].Text(row);
    const Text text = call.in[1].Text(row);
    const std::int64_t skipped = call.in[2].IsNull(row) ? -1 : call.in[2].Integer(row) - 1;
    std::size_t at = Text::npos;
    if (skipped >= 0 && std::cmp_less_equal(skipped, text.size())) {
      at = wanted.empty() ? 0 : text.find(wanted, BytesOfCharacters(text, skipped));
    }
    call.out.SetInteger(row, at == Text::npos ? 0 : CountCharacters(text.substr(0, at)) + 1);
  });
}

void FindInSet(KernelCall& call) {
  MapRows(call, [](Text wanted, Text list) {
    for (int position = 1;; ++position) {
      const std::size_t comma = list.find(',');
      if (list.substr(0, comma) == wanted) return position;
      if (comma == Text::npos) return 0;
      list.remove_prefix(comma + 1);
    }
  });
}

void Translate(KernelCall& call) {
  struct Letters {
    explicit Letters(Text text) : code_points(CodePointsOf(text)) {}
    std::u32string code_points;
  };
  auto& caches = call.Kept<std::array<CompiledCache<Letters>, 2>>();
  MapRows(call, [&](Text text, Text from_text, Text to_text) {
    const std::u32string& from = caches[0].Get(from_text).code_points;
    const std::u32string& to = caches[1].Get(to_text).code_points;
    ByteBuffer& translated = call.Scratch();
    for (const char32_t letter : CodePointsOf(text)) {
      call.stopper.ThrowIfStopped();
      const std::size_t index = from.find(letter);
      if (index == std::u32string::npos) AppendCodePoint(letter, translated);
      if (index < to.size()) AppendCodePoint(to[index], translated);
    }
    return translated.view();
  });
}

void FirstByte(KernelCall& call) {
  MapRows(call, [](Text text) { return static_cast<std::int8_t>(text.empty() ? 0 : text[0]); });
}

void CharacterOfCode(KernelCall& call) {
  MapRows(call, [&](std::int64_t code) {
    ByteBuffer& text = call.Scratch();
    if (code >= 0 && static_cast<std::int16_t>(code) >= 0) AppendCodePoint(code % 256, text);
    return text.view();
  });
}

void EditDistance(KernelCall& call) {
  MapRows(call, [&](Text left, Text right) {
    const std::u32string letters = CodePointsOf(right);
    std::vector<int> costs(letters.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char32_t letter : CodePointsOf(left)) {
      call.stopper.ThrowIfStopped();
      int diagonal = costs[0]++;
      for (std::size_t i = 1; i < costs.size(); ++i) {
        const int replacing = diagonal + (letter == letters[i - 1] ? 0 : 1);
        diagonal = std::exchange(costs[i], std::min({replacing, costs[i] + 1, costs[i - 1] + 1}));
      }
    }
    return costs.back();
  });
}

void Soundex(KernelCall& call) {
  MapRows(call, [](Text text) -> std::optional<std::string> {
    constexpr Text kSounds = "0123012-02245501262301-202";  // H and W part nothing.
    std::string code;
    char previous = 0;
    for (const char32_t letter : CodePointsOf(InLetterCase<true>(text))) {
      if (code.size() == 4 || u_isalpha(static_cast<UChar32>(letter)) == 0) continue;
      if (letter > 'Z') return std::nullopt;
      const char sound = kSounds[letter - 'A'];
      if (code.empty()) {
        code += static_cast<char>(letter);
      } else if (sound > '0' && sound != previous) {
        code += sound;
      }
      if (sound != '-') previous = sound;
    }
    if (!code.empty()) code.resize(4, '0');
    return code;
  });
}

constexpr auto kTextKernels = std::to_array<Kernel>({
    {"ascii", FirstByte},
    {"chr", CharacterOfCode},
    {"concat", Concatenate},
    {"concat_ws", ConcatenateWithSeparator},
    {"current_user", [](KernelCall& call) { MapRows(call, [] { return CurrentUserName(); }); }},
    {"find_in_set", FindInSet},
    {"initcap", CapitalizeWords},
    {"levenshtein", EditDistance},
    {"locate", Locate},
    {"lower", ChangeLetterCase<false>},
    {"lpad", Pad<true>},
    {"repeat", Repeat},
    {"replace", Replace},
    {"reverse", Reverse},
    {"rpad", Pad<false>},
    {"soundex", Soundex},
    {"space", Spaces},
    {"translate", Translate},
    {"upper", ChangeLetterCase<true>},
});

}  // namespace

std::span<const Kernel> TextKernels() { return kTextKernels; }

}  // namespace forage::engine
