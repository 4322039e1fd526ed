#include <unicode/casemap.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>

#include "base/error.h"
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
  const bool has_array = std::ranges::count(call.in, TypeKind::kArray, &VectorReader::kind) > 0;
  SetRows(call, 1, [&](Row row) {
    if (has_array && RepeatsLastRow(call.in, row)) return call.out.RepeatLastRow(row);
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
    for (std::size_t at = FindText(text, from); at != Text::npos; at = FindText(text, from)) {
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
    char* const reversed = call.Scratch().Room(text.size());
    std::ranges::reverse_copy(text, reversed);
    // Each character's bytes are now backwards too.
    for (std::size_t at = IsAscii(text) ? text.size() : 0, begin = 0; at < text.size(); ++at) {
      if (!StartsCharacter(reversed[at])) continue;
      std::reverse(reversed + std::exchange(begin, at + 1), reversed + at + 1);
    }
    return Text(reversed, text.size());
  });
}

// The result lies in the buffer's spare room.
template <bool kUpper>
Text InLetterCase(Text text, ByteBuffer& buffer) {
  if (IsAscii(text)) {
    char* const changed = buffer.Room(text.size());
    std::size_t at = 0;
    for (std::array<char, 16> run; at + run.size() <= text.size(); at += run.size()) {
      // A fixed length lets the compiler use vector instructions.
      for (std::size_t i = 0; i < run.size(); ++i) run[i] = InAsciiCase<kUpper>(text[at + i]);
      std::ranges::copy(run, changed + at);
    }
    for (; at < text.size(); ++at) changed[at] = InAsciiCase<kUpper>(text[at]);
    return {changed, text.size()};
  }
  constexpr std::size_t kGrowthMax = 3;
  const auto room = static_cast<int>(std::min<std::size_t>(text.size() * kGrowthMax, INT32_MAX));
  char* const changed = buffer.Room(room);
  UErrorCode status = U_ZERO_ERROR;
  const auto size = static_cast<int>(text.size());
  const int changed_size =
      kUpper ? icu::CaseMap::utf8ToUpper("", 0, text.data(), size, changed, room, nullptr, status)
             : icu::CaseMap::utf8ToLower("", 0, text.data(), size, changed, room, nullptr, status);
  if (U_FAILURE(status) != 0) throw Error({.cause = "a value is longer than 2 GB"});
  return {changed, static_cast<std::size_t>(changed_size)};
}

template <bool kUpper>
void ChangeLetterCase(KernelCall& call) {
  MapRows(call, [&](Text text) { return InLetterCase<kUpper>(text, call.Scratch()); });
}

void CapitalizeWords(KernelCall& call) {
  ByteBuffer lower;
  MapRows(call, [&](Text text) {
    ByteBuffer& words = call.Scratch();
    bool starts_word = true;
    for (text = InLetterCase<false>(text, lower); !text.empty();) {
      const auto letter = static_cast<UChar32>(TakeCodePoint(text));
      AppendCodePoint(starts_word ? u_totitle(letter) : letter, words);
      starts_word = (letter <= ' ' || letter > '~') && u_isWhitespace(letter) != 0;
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
      at = wanted.empty() ? 0 : FindText(text, wanted, BytesOfCharacters(text, skipped));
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

// A text's characters, and where each first appears.
class Alphabet {
 public:
  explicit Alphabet(Text text) : letters_(CodePointsOf(text)) {
    ascii_places_.fill(-1);
    for (int place = static_cast<int>(letters_.size()); place-- > 0;) {
      const char32_t letter = letters_[place];
      (letter < ascii_places_.size() ? ascii_places_[letter] : other_places_[letter]) = place;
    }
  }

  const std::u32string& letters() const { return letters_; }
  // -1 if it has no such letter.
  int PlaceOf(char32_t letter) const {
    if (letter < ascii_places_.size()) return ascii_places_[letter];
    const auto found = other_places_.find(letter);
    return found == other_places_.end() ? -1 : found->second;
  }

 private:
  std::u32string letters_;
  std::array<int, 128> ascii_places_;
  std::unordered_map<char32_t, int> other_places_;
};

void Translate(KernelCall& call) {
  auto& caches = call.Kept<std::array<CompiledCache<Alphabet>, 2>>();
  MapRows(call, [&](Text text, Text from_text, Text to_text) {
    const Alphabet& from = caches[0].Get(from_text);
    const std::u32string& to = caches[1].Get(to_text).letters();
    ByteBuffer& translated = call.Scratch();
    while (!text.empty()) {
      const char32_t letter = TakeCodePoint(text);
      const int place = from.PlaceOf(letter);
      if (std::cmp_less(place, to.size()))
        AppendCodePoint(place < 0 ? letter : to[place], translated);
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
  std::u32string letters;
  std::vector<int> costs;
  MapRows(call, [&](Text left, Text right) {
    for (letters.clear(); !right.empty();) letters += TakeCodePoint(right);
    costs.resize(letters.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    while (!left.empty()) {
      const char32_t letter = TakeCodePoint(left);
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
  MapRows(call, [&](Text text) -> std::optional<std::string> {
    constexpr Text kSounds = "0123012-02245501262301-202";  // H and W part nothing.
    std::string code;
    char previous = 0;
    for (text = InLetterCase<true>(text, call.Scratch()); !text.empty() && code.size() < 4;) {
      const char32_t letter = TakeCodePoint(text);
      if (u_isalpha(static_cast<UChar32>(letter)) == 0) continue;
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
