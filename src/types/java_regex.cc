#include "types/java_regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/format.h>
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <mutex>
#include <string>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

// Java's names for classes that PCRE2 lacks or spells otherwise, as members of a class.
constexpr auto kJavaClasses = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Lower", "a-z"},
    {"Upper", "A-Z"},
    {"ASCII", R"(\x00-\x7F)"},
    {"Alpha", "a-zA-Z"},
    {"Digit", "0-9"},
    {"Alnum", "a-zA-Z0-9"},
    {"Punct", "[:punct:]"},
    {"Graph", "[:graph:]"},
    {"Print", "[:print:]"},
    {"Blank", R"(\x20\t)"},
    {"Cntrl", "[:cntrl:]"},
    {"XDigit", "0-9a-fA-F"},
    {"Space", R"(\s)"},
    {"javaLowerCase", R"(\p{Ll})"},
    {"javaUpperCase", R"(\p{Lu})"},
    {"javaLetter", R"(\p{L})"},
    {"javaDigit", R"(\p{Nd})"},
    {"javaLetterOrDigit", R"(\p{L}\p{Nd})"},
    {"javaWhitespace", R"(\t-\r\x1C-\x20\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200A}\x{2028})"
                       R"(\x{2029}\x{205F}\x{3000})"},
    {"IsLetter", R"(\p{L})"},
    {"IsDigit", R"(\p{Nd})"},
    {"IsPunctuation", R"(\p{P})"},
    {"InBasicLatin", R"(\x00-\x7F)"},
    {"InGeneralPunctuation", R"(\x{2000}-\x{206F})"},
    {"InCJKSymbolsAndPunctuation", R"(\x{3000}-\x{303F})"},
    {"InHiragana", R"(\x{3040}-\x{309F})"},
    {"InKatakana", R"(\x{30A0}-\x{30FF})"},
    {"InCJKUnifiedIdeographsExtensionA", R"(\x{3400}-\x{4DBF})"},
    {"InCJKUnifiedIdeographs", R"(\x{4E00}-\x{9FFF})"},
    {"InCJKCompatibilityIdeographs", R"(\x{F900}-\x{FAFF})"},
    {"InHalfwidthAndFullwidthForms", R"(\x{FF00}-\x{FFEF})"},
});

// Rewrites what Java spells differently. Classes nest and intersect as in Java under
// PCRE2_ALT_EXTENDED_CLASS.
class JavaPatternRewriter {
 public:
  explicit JavaPatternRewriter(std::string_view pattern) : rest_(pattern) {}

  std::string Rewrite() {
    while (!rest_.empty()) {
      const char symbol = rest_[0];
      rest_.remove_prefix(1);
      if (symbol == '\\' && !rest_.empty()) {
        RewriteEscape();
      } else if (symbol == '[') {
        OpenClass();
      } else if (class_depth_ > 0) {
        RewriteClassMember(symbol);
      } else {
        out_ += symbol;
      }
    }
    return std::move(out_);
  }

 private:
  bool Take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view TakeUntil(std::string_view end) {
    const std::string_view text = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(text.size());
    Take(end);
    return text;
  }

  void OpenClass() {
    ++class_depth_;
    out_ += Take("^") ? "[^" : "[";
    if (Take("]")) out_ += "\\]";
  }

  void RewriteClassMember(char symbol) {
    if (symbol == ']') --class_depth_;
    // Java has no POSIX classes, and no operators but &&.
    if (std::string_view(":.=|~").find(symbol) != std::string_view::npos ||
        (symbol == '-' && (out_.ends_with('-') || out_.ends_with(']') || rest_.starts_with('[')))) {
      out_ += '\\';
    }
    out_ += symbol;
  }

  void RewriteEscape() {
    if (Take("Q")) {
      out_.append("\\Q").append(TakeUntil("\\E")).append("\\E");
      return;
    }
    if (RewriteUtf16Escape()) return;
    const char letter = rest_[0];
    rest_.remove_prefix(1);
    if ((letter == 'p' || letter == 'P') && Take("{")) {
      RewriteProperty(letter);
    } else if (letter == 'b' && class_depth_ == 0) {
      // Java 8 counts the letters of every script as part of a word here, though not in \w.
      out_ += R"((?:(?<=[\p{L}\p{Nd}_])(?![\p{L}\p{Nd}_])|(?<![\p{L}\p{Nd}_])(?=[\p{L}\p{Nd}_])))";
    } else if (letter == 'B' && class_depth_ == 0) {
      out_ += R"((?:(?<=[\p{L}\p{Nd}_])(?=[\p{L}\p{Nd}_])|(?<![\p{L}\p{Nd}_])(?![\p{L}\p{Nd}_])))";
    } else if (letter == '0') {
      const std::size_t most = rest_.starts_with('0') || (!rest_.empty() && rest_[0] < '4') ? 3 : 2;
      const std::size_t count = std::min({rest_.find_first_not_of("01234567"), rest_.size(), most});
      out_.append("\\o{").append(rest_.substr(0, count)).append("}");
      rest_.remove_prefix(count);
    } else {
      out_.append({'\\', letter});
    }
    // After a class of its own, such as \w, Java takes a hyphen as itself.
    if (class_depth_ > 0 && std::string_view("dDwWsShHvVpP").find(letter) != std::string::npos &&
        Take("-")) {
      out_ += "\\-";
    }
  }

  std::optional<unsigned> TakeUtf16Unit(std::string_view prefix) {
    unsigned unit = 0;
    if (!rest_.starts_with(prefix) || rest_.size() < prefix.size() + 4) return std::nullopt;
    const char* digits = rest_.data() + prefix.size();
    if (std::from_chars(digits, digits + 4, unit, 16).ptr != digits + 4) return std::nullopt;
    rest_.remove_prefix(prefix.size() + 4);
    return unit;
  }

  bool RewriteUtf16Escape() {
    const auto unit = TakeUtf16Unit("u");
    if (!unit) return false;
    unsigned code = *unit;
    if (code >> 10 == 0xD800 >> 10 && ToLower(rest_.substr(0, 3)) == "\\ud" && rest_.size() > 3 &&
        std::string_view("cdefCDEF").find(rest_[3]) != std::string_view::npos) {
      code = 0x10000 + ((code & 0x3FF) << 10) + (TakeUtf16Unit("\\u").value_or(0) & 0x3FF);
    }
    // UTF-8 holds no half of a pair, so the nearest character that is never assigned stands in.
    if (code >> 11 == 0xD800 >> 11) code = 0xD7FF;
    out_ += fmt::format("\\x{{{:X}}}", code);
    return true;
  }

  void RewriteProperty(char letter) {
    std::string_view name = TakeUntil("}");
    const std::string joined = ReplaceAll(ReplaceAll(name, "_", ""), " ", "");
    for (const auto& [java_name, members] : kJavaClasses) {
      if (!EqualsIgnoreCase(java_name, joined)) continue;
      out_.append(letter == 'p' ? "[" : "[^").append(members).append("]");
      return;
    }
    if (name.starts_with("Is")) name.remove_prefix(2);
    out_ += fmt::format("\\{}{{{}}}", letter, name);
  }

  std::string_view rest_;
  std::string out_;
  int class_depth_ = 0;
};

// The only text that the pattern matches, or empty if it is no such pattern.
std::string LiteralTextOf(std::string_view pattern) {
  constexpr std::string_view kSpecial = R"(\^$.|?*+()[]{})";
  constexpr std::size_t kBytesMax = 32;  // A plain search for more can take quadratic time.
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_escaped = pattern[i] == '\\' && i + 1 < pattern.size();
    if (is_escaped) ++i;
    if ((kSpecial.find(pattern[i]) != std::string_view::npos) != is_escaped) return "";
    text += pattern[i];
  }
  return text.size() <= kBytesMax ? text : "";
}

}  // namespace

template <auto kFree>
struct Pcre2Free {
  void operator()(auto* object) const { kFree(object); }
};
using Pcre2Code = std::unique_ptr<pcre2_code, Pcre2Free<pcre2_code_free>>;

static std::string Pcre2Message(int code) {
  std::array<PCRE2_UCHAR, 256> text = {};
  pcre2_get_error_message(code, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

// The JIT takes anchors only when it compiles, so whole matches have code of their own.
class CompiledJavaRegex {
 public:
  CompiledJavaRegex(std::string_view pattern, JavaRegex::Options options)
      : pattern_(pattern),
        flags_(PCRE2_UTF | PCRE2_ALT_EXTENDED_CLASS | PCRE2_NEVER_BACKSLASH_C |
               (options.ignores_case ? PCRE2_CASELESS : 0) |
               (options.dot_matches_line_breaks ? PCRE2_DOTALL : 0)),
        anywhere_(Compile(0)),
        literal_(options.ignores_case ? "" : LiteralTextOf(pattern)) {}

  const std::string& pattern() const { return pattern_; }
  const std::string& literal() const { return literal_; }
  const pcre2_code* anywhere() const { return anywhere_.get(); }
  const pcre2_code* Whole() {
    std::call_once(whole_once_, [&] { whole_ = Compile(PCRE2_ANCHORED | PCRE2_ENDANCHORED); });
    return whole_.get();
  }

 private:
  Pcre2Code Compile(std::uint32_t anchors) const {
    const std::string text = "(*ANYCRLF)" + JavaPatternRewriter(pattern_).Rewrite();
    int error = 0;
    PCRE2_SIZE offset = 0;
    Pcre2Code code(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                                 flags_ | anchors, &error, &offset, nullptr));
    if (!code) {
      throw Error({.place = "regular expression " + Quoted(pattern_),
                   .cause = Pcre2Message(error),
                   .fix = "in a HiveQL literal, write each backslash twice"});
    }
    pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);
    return code;
  }

  std::string pattern_;
  std::uint32_t flags_;
  Pcre2Code anywhere_;
  std::string literal_;
  std::once_flag whole_once_;
  Pcre2Code whole_;
};

struct JavaRegex::State {
  explicit State(std::shared_ptr<CompiledJavaRegex> regex)
      : compiled(std::move(regex)),
        match(pcre2_match_data_create_from_pattern(compiled->anywhere(), nullptr)),
        bounds(pcre2_get_ovector_pointer(match.get())) {}

  bool Find(std::size_t from_byte) {
    const std::string& literal = compiled->literal();
    if (literal.empty()) return Match(compiled->anywhere(), from_byte);
    bounds[0] =
        literal.size() == 1 ? text.find(literal[0], from_byte) : text.find(literal, from_byte);
    bounds[1] = bounds[0] + literal.size();
    return bounds[0] != std::string_view::npos;
  }

  bool Match(const pcre2_code* code, std::size_t from_byte) {
    ThrowIfCancelled();  // Each match may backtrack for a while, and callers make many.
    const auto run = [&](auto matcher, std::uint32_t flags) {
      return matcher(code, reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from_byte,
                     PCRE2_NO_UTF_CHECK | flags, match.get(), nullptr);
    };
    int result = run(pcre2_jit_match, 0);
    // The second error means that the pattern has no machine code.
    if (result == PCRE2_ERROR_JIT_STACKLIMIT || result == PCRE2_ERROR_JIT_BADOPTION) {
      result = run(pcre2_match, PCRE2_NO_JIT);
    }
    if (result >= 0 || result == PCRE2_ERROR_NOMATCH) return result >= 0;
    throw Error({.place = "regular expression " + Quoted(compiled->pattern()),
                 .cause = Pcre2Message(result) + " on " + Quoted(text),
                 .fix = "avoid nested repeats such as (a+)+, or make them possessive"});
  }

  std::shared_ptr<CompiledJavaRegex> compiled;
  std::unique_ptr<pcre2_match_data, Pcre2Free<pcre2_match_data_free>> match;
  PCRE2_SIZE* bounds;  // Of each group, in `match`.
  std::string_view text;
};

JavaRegex::JavaRegex(std::string_view pattern, Options options)
    : state_(std::make_unique<State>(std::make_shared<CompiledJavaRegex>(pattern, options))) {}

JavaRegex::JavaRegex(const JavaRegex& other)
    : state_(std::make_unique<State>(other.state_->compiled)) {}

JavaRegex::~JavaRegex() = default;

int JavaRegex::GroupCount() const {
  return static_cast<int>(pcre2_get_ovector_count(state_->match.get())) - 1;
}

std::optional<int> JavaRegex::FindGroup(std::string_view name) const {
  const int number = pcre2_substring_number_from_name(
      state_->compiled->anywhere(), reinterpret_cast<PCRE2_SPTR>(std::string(name).c_str()));
  return number > 0 ? std::optional(number) : std::nullopt;
}

bool JavaRegex::Find(std::string_view text, std::size_t from_byte) {
  state_->text = text.data() == nullptr ? "" : text;
  return from_byte <= text.size() && state_->Find(from_byte);
}

bool JavaRegex::FindNext() {
  const std::string_view text = state_->text;
  const PCRE2_SIZE* bounds = state_->bounds;
  std::size_t next = bounds[1];
  if (bounds[0] == bounds[1]) {
    do {
      ++next;
    } while (next < text.size() && (text[next] & 0xC0) == 0x80);
  }
  return Find(text, next);
}

bool JavaRegex::MatchesWhole(std::string_view text) {
  state_->text = text.data() == nullptr ? "" : text;
  return state_->Match(state_->compiled->Whole(), 0);
}

std::optional<std::string_view> JavaRegex::Group(int number) const {
  const PCRE2_SIZE* bounds = state_->bounds + 2 * number;
  if (bounds[0] == PCRE2_UNSET) return std::nullopt;
  return state_->text.substr(bounds[0], bounds[1] - bounds[0]);
}

}  // namespace forage
