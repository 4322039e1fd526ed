#include <unicode/uchar.h>

#include <algorithm>
#include <array>

#include "engine/kernels/characters.h"
#include "engine/kernels/registry.h"

// Sentences and words. The breaks are those of Java's BreakIterator, not ICU's.
namespace forage::engine {
namespace {

bool IsAmong(char32_t letter, std::u32string_view letters) {
  return letters.find(letter) != std::u32string_view::npos;
}

bool HasCategory(char32_t letter, std::uint32_t mask) {
  return (U_GET_GC_MASK(static_cast<UChar32>(letter)) & mask) != 0;
}

// One letter for each character's part in the end of a sentence.
char SentenceRoleOf(char32_t letter) {
  if (HasCategory(letter, U_GC_LL_MASK | U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) return 'a';
  if (HasCategory(letter, U_GC_L_MASK)) return 'A';
  if (HasCategory(letter, U_GC_N_MASK) || letter == ',') return '0';
  if (HasCategory(letter, U_GC_ZS_MASK) || IsAmong(letter, U"\t\r\f\n\u2028")) return ' ';
  if (HasCategory(letter, U_GC_PE_MASK | U_GC_PF_MASK)) return ')';
  if (IsAmong(letter, U"\"'")) return '"';
  if (IsAmong(letter, U".\uFF0E")) return '.';
  return IsAmong(letter, U"!?\u3002\uFF01\uFF1F\u0964\u0965\u2029") ? '!' : '(';
}

// A full stop ends a sentence only before two spaces, a space and a capital, or punctuation and a
// letter.
std::size_t SentenceEnd(std::string_view roles, std::size_t at) {
  const auto skip = [&](std::size_t from, std::string_view skipped) {
    return std::min(roles.find_first_not_of(skipped, from), roles.size());
  };
  while ((at = roles.find_first_of(".!", at)) != std::string_view::npos) {
    if (roles[at] == '!') return skip(skip(at, "!.)\""), " ");
    const std::size_t gap = skip(at, ".)\"");
    at = skip(gap, " ");
    if (at >= gap + 2 && at < roles.size() && roles.substr(at, 1).find_first_of("!.0") != 0)
      return at;
    const std::size_t word = skip(at, "(\"");
    if (word == roles.size() || (roles[word] != 'A' && roles[word] != 'a')) continue;
    if (word > at || (at > gap ? roles[word] == 'A' : roles[at - 1] == '"')) return at;
  }
  return roles.size();
}

// A letter, a digit, one of the three scripts of Japanese, or something else.
char WordRoleOf(char32_t letter) {
  if (letter == 0x3005 || (letter >= 0x4E00 && letter <= 0x9FA5)) return 'H';
  if (letter >= 0x3041 && letter <= 0x309E) return 'h';
  if (letter >= 0x30A1 && letter <= 0x30FE) return 'k';
  if (HasCategory(letter, U_GC_L_MASK | U_GC_M_MASK)) return 'a';
  return HasCategory(letter, U_GC_N_MASK) ? '0' : ' ';
}

std::size_t WordEnd(std::u32string_view text, std::size_t at) {
  const auto role = [&](std::size_t i) { return i < text.size() ? WordRoleOf(text[i]) : ' '; };
  if ((HasCategory(text[at], U_GC_SC_MASK) || IsAmong(text[at], U"#.")) && role(at + 1) == '0')
    ++at;
  char last = role(at++);
  if (last == ' ') return at;
  if (last != 'a' && last != '0') {
    while (role(at) == last) ++at;
    return at;
  }
  for (; at < text.size(); ++at) {
    if (role(at) == 'a' || role(at) == '0') {
      last = role(at);
      continue;
    }
    const bool joins =
        IsAmong(text[at], U"\"'.") ||
        (last == 'a' ? HasCategory(text[at], U_GC_PD_MASK | U_GC_PC_MASK | U_GC_CF_MASK)
                     : text[at] == ',');
    if (!joins || role(at + 1) != last) {
      return last == '0' && IsAmong(text[at], U"%&\u00A2\u2030") ? at + 1 : at;
    }
  }
  return at;
}

// As in Hive, an amount such as $3.50 is no word.
std::vector<std::u32string_view> WordsOf(std::u32string_view sentence) {
  std::vector<std::u32string_view> words;
  for (std::size_t at = 0, end = 0; at < sentence.size(); at = end) {
    end = WordEnd(sentence, at);
    if (u_isalnum(static_cast<UChar32>(sentence[at])) != 0)
      words.push_back(sentence.substr(at, end - at));
  }
  return words;
}

void Sentences(KernelCall& call) {
  VectorWriter& out = call.out.children()[0];
  SetRows(call, 1, [&](Row row) {
    const std::u32string text = CodePointsOf(call.in[0].Text(row));
    std::string roles(text.size(), ' ');
    std::ranges::transform(text, roles.begin(), SentenceRoleOf);
    std::vector<std::u32string_view> sentences;
    for (std::size_t at = 0; at < text.size(); at += sentences.back().size()) {
      sentences.emplace_back(text.data() + at, SentenceEnd(roles, at) - at);
    }
    Row next_sentence = call.out.SetElements(row, sentences.size());
    for (const std::u32string_view sentence : sentences) {
      const auto words = WordsOf(sentence);
      Row next = out.SetElements(next_sentence++, words.size());
      for (const std::u32string_view word : words) {
        ByteBuffer& bytes = call.Scratch();
        for (const char32_t letter : word) AppendCodePoint(letter, bytes);
        out.children()[0].SetText(next++, bytes.view());
      }
    }
  });
}

constexpr auto kWordKernels = std::to_array<Kernel>({
    {"sentences", Sentences},
});

}  // namespace

std::span<const Kernel> WordKernels() { return kWordKernels; }

}  // namespace forage::engine
