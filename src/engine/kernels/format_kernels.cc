#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/cast_kernels.h"
#include "engine/kernels/characters.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"
#include "types/date_pattern.h"
#include "types/java_regex.h"

// Java's Formatter.
namespace forage::engine {
namespace {

// Literal text, then %[index$][flags][width][.precision]conversion.
struct FormatPiece {
  bool Has(char flag) const { return flags.find(flag) != std::string::npos; }

  std::string literal;
  std::size_t argument = 0;
  std::string flags;
  std::size_t width = 0;
  std::optional<int> precision;
  char conversion = 0;              // 0 after the last.
  std::optional<DatePattern> time;  // For %t.
};

// What the letter after %t shows, or empty.
std::string_view TimePatternOf(char letter) {
  constexpr auto kPatterns = std::to_array<std::pair<char, std::string_view>>({
      {'H', "HH"},         {'I', "hh"},       {'k', "H"},          {'l', "h"},
      {'M', "mm"},         {'S', "ss"},       {'L', "SSS"},        {'B', "MMMM"},
      {'b', "MMM"},        {'h', "MMM"},      {'A', "EEEE"},       {'a', "EEE"},
      {'Y', "yyyy"},       {'y', "yy"},       {'j', "DDD"},        {'m', "MM"},
      {'d', "dd"},         {'e', "d"},        {'R', "HH:mm"},      {'T', "HH:mm:ss"},
      {'r', "hh:mm:ss a"}, {'D', "MM/dd/yy"}, {'F', "yyyy-MM-dd"},
  });
  for (const auto& [known, pattern] : kPatterns) {
    if (known == letter) return pattern;
  }
  return "";
}

struct FormatString {
  explicit FormatString(std::string_view text) {
    JavaRegex specifier(R"(%(?:(\d{1,6})\$)?([-#+ 0,(<]*)(\d{1,6})?(?:\.(\d{1,6}))?([tT]?.?))");
    auto copied = text.begin();
    std::size_t next_argument = 1;
    std::size_t last_argument = 0;
    for (bool found = specifier.Find(text); found; found = specifier.FindNext()) {
      const auto number = [&](int group) {
        return ParseInteger(specifier.Group(group).value_or(""));
      };
      const std::string_view letter = *specifier.Group(5);
      const bool shows_time = letter.size() == 2 && (letter[0] | 0x20) == 't';
      const std::string_view time_pattern = shows_time ? TimePatternOf(letter[1]) : "";
      if (time_pattern.empty() && letter.find_first_of("sSbBhHcCdoxXeEfgGaAn%") != 0) {
        throw Error(
            {.place = "printf", .cause = Quoted(*specifier.Group(0)) + " is not supported"});
      }
      FormatPiece piece{.literal = {copied, specifier.Group(0)->begin()},
                        .flags = std::string(*specifier.Group(2)),
                        .width = static_cast<std::size_t>(number(3).value_or(0)),
                        .precision = number(4),
                        .conversion = letter[0]};
      if (shows_time) piece.time.emplace(time_pattern);
      if (letter != "n" && letter != "%") {
        if (!piece.Has('<')) last_argument = number(1) ? *number(1) : next_argument++;
        piece.argument = last_argument;
      }
      pieces.push_back(std::move(piece));
      copied = specifier.Group(0)->end();
    }
    pieces.push_back({.literal = {copied, text.end()}});
  }

  std::vector<FormatPiece> pieces;
};

// These round half up, from the shortest digits of a finite size.
std::string FixedDigits(double size, int places) {
  const ShortestDigits shortest(size);
  const int added = shortest.exponent + places;
  const Int128 kept = DropDigits(shortest.digits, std::max(-added, 0), Rounding::kHalfUp);
  std::string digits = fmt::format_int(static_cast<std::int64_t>(kept)).str();
  if (size != 0) digits.append(std::max(added, 0), '0');
  if (std::ssize(digits) <= places) digits.insert(0, places + 1 - digits.size(), '0');
  return places == 0 ? digits : digits.insert(digits.size() - places, ".");
}

std::pair<std::string, int> SignificantDigits(double size, int count) {
  const ShortestDigits shortest(size);
  const int dropped =
      std::max(static_cast<int>(fmt::formatted_size("{}", shortest.digits)) - count, 0);
  std::string digits = fmt::format("{}", DropDigits(shortest.digits, dropped, Rounding::kHalfUp));
  const int exponent = shortest.exponent + dropped + static_cast<int>(digits.size()) - 1;
  digits.resize(count, '0');
  return {digits, exponent};
}

std::string FloatingDigits(double size, char conversion, int precision) {
  if (conversion == 'f') return FixedDigits(size, precision);
  const int count = conversion == 'e' ? precision + 1 : std::max(precision, 1);
  auto [digits, exponent] = SignificantDigits(size, count);
  if (conversion == 'g' && exponent >= -4 && exponent < count) {
    return FixedDigits(size, count - exponent - 1);
  }
  return fmt::format("{}e{:+03}", count == 1 ? digits : digits.insert(1, "."), exponent);
}

// Unlike C, Java writes at least one digit after the point, and no plus in the exponent.
std::string HexadecimalDigits(double size, std::optional<int> precision) {
  std::string text =
      precision ? fmt::format("{:.{}a}", size, std::max(*precision, 1)) : fmt::format("{:a}", size);
  const std::size_t mark = text.find('p');
  int exponent = static_cast<int>(
      ParseInteger(text.substr(mark + (text[mark + 1] == '+' ? 2 : 1))).value_or(0));
  text.resize(mark);
  if (text[2] == '2') {  // Rounding has carried.
    text[2] = '1';
    ++exponent;
  }
  return fmt::format("{}{}p{}", text, text.size() == 3 ? ".0" : "", size == 0 ? 0 : exponent);
}

std::string SignedNumber(const FormatPiece& piece, bool negative, std::string digits) {
  const bool is_finite = DigitValue(digits[0]) < 10;
  if (piece.Has(',') && is_finite) {
    for (std::size_t at = std::min(digits.find('.'), digits.size()); at > 3; at -= 3) {
      digits.insert(at - 3, ",");
    }
  }
  std::string sign = piece.Has('+') ? "+" : piece.Has(' ') ? " " : "";
  if (negative) sign = piece.Has('(') ? "(" : "-";
  if (sign == "(") digits += ')';
  const std::size_t width =
      piece.Has('0') && is_finite ? std::max(piece.width, sign.size()) - sign.size() : 0;
  if (width > digits.size()) sign.append(width - digits.size(), '0');
  return sign.empty() ? digits : sign + digits;
}

std::string JavaStringOf(const VectorReader& in, Row row) {
  if (in.kind() == TypeKind::kBoolean) return in.Get<bool>(row) ? "true" : "false";
  if (in.kind() == TypeKind::kBinary) {
    const std::string_view bytes = in.Text(row);
    return fmt::format("{:02x}",
                       fmt::join(std::vector<unsigned char>(bytes.begin(), bytes.end()), " "));
  }
  ByteBuffer scratch;
  std::string text(CastToText(in, row, scratch));
  if (in.kind() == TypeKind::kChar) text.append(in.type().length - CountCharacters(text), ' ');
  const bool shows_fraction = in.kind() == TypeKind::kDecimal || in.kind() == TypeKind::kTimestamp;
  return shows_fraction && text.find('.') == std::string::npos ? text + ".0" : text;
}

double RealValueOf(const VectorReader& in, Row row) {
  return in.type().IsFloating() ? in.Real(row) : DecimalToDouble(in.Wide(row), in.type().scale);
}

// The hashCode() of a boolean, a number or a string.
std::uint32_t JavaHashCodeOf(const VectorReader& in, Row row) {
  if (in.kind() == TypeKind::kBoolean) return in.Get<bool>(row) ? 1231 : 1237;
  if (in.type().IsText()) {
    const auto text = icu::UnicodeString::fromUTF8(in.Text(row));
    std::uint32_t hash = 0;
    for (int i = 0; i < text.length(); ++i) hash = hash * 31 + text[i];
    return hash;
  }
  const bool is_double = in.kind() == TypeKind::kDouble || in.kind() == TypeKind::kDecimal;
  if (!is_double && in.kind() != TypeKind::kBigInt) return in.Integer(row);
  const auto bits =
      is_double ? std::bit_cast<std::uint64_t>(RealValueOf(in, row)) : in.Get<std::uint64_t>(row);
  return bits ^ bits >> 32;
}

std::string FormattedArgument(const FormatPiece& piece, const VectorReader& in, Row row) {
  const char conversion = static_cast<char>(piece.conversion | 0x20);
  if (conversion == 'b' && in.kind() != TypeKind::kBoolean)
    return in.IsNull(row) ? "false" : "true";
  if (in.IsNull(row) || conversion == 's' || conversion == 'b') {
    const char* for_null = conversion == 'b' ? "false" : "null";
    std::string text = in.IsNull(row) ? for_null : JavaStringOf(in, row);
    if (piece.precision) text.resize(BytesOfCharacters(text, *piece.precision));
    return text;
  }
  if (conversion == 'h' && in.kind() <= TypeKind::kChar) {
    return fmt::format("{:x}", JavaHashCodeOf(in, row));
  }
  if (piece.time && in.kind() == TypeKind::kTimestamp) {
    ByteBuffer text;
    piece.time->Format(ReadValue<Timestamp>(in, row), text);
    return std::string(text.view());
  }
  const bool wants_fraction = conversion == 'a' || (conversion >= 'e' && conversion <= 'g');
  if (piece.time || !in.type().IsNumeric() || in.type().IsInteger() == wants_fraction) {
    throw Error({.place = "printf",
                 .cause = fmt::format("%{} cannot show {}", piece.conversion, in.type().ToString()),
                 .fix = "use %d for integers, %f for fractions and %s for anything"});
  }
  if (wants_fraction) {
    const double value = RealValueOf(in, row);
    if (std::isnan(value)) return "NaN";
    const double size = std::abs(value);
    return SignedNumber(piece, std::signbit(value),
                        std::isinf(value) ? "Infinity"
                        : conversion == 'a'
                            ? HexadecimalDigits(size, piece.precision)
                            : FloatingDigits(size, conversion, piece.precision.value_or(6)));
  }
  const Int128 value = in.Wide(row);
  if (conversion == 'd')
    return SignedNumber(
        piece, value < 0,
        fmt::format_int(static_cast<std::uint64_t>(value < 0 ? -value : value)).str());
  if (conversion == 'c') {
    ByteBuffer character;
    AppendCodePoint(static_cast<char32_t>(value), character);
    return std::string(character.view());
  }
  const Int128 bits = value & ((Int128{1} << (in.width_bytes() * 8)) - 1);
  const std::size_t width = piece.Has('0') ? std::max<std::size_t>(piece.width, 1) : 1;
  const bool has_prefix = piece.Has('#');
  const char* format = conversion == 'x' ? (has_prefix ? "{:#0{}x}" : "{:0{}x}")
                                         : (has_prefix ? "{:#0{}o}" : "{:0{}o}");
  return fmt::format(fmt::runtime(format), static_cast<std::uint64_t>(bits), width);
}

void Printf(KernelCall& call) {
  auto& formats = call.Kept<CompiledCache<FormatString>>();
  SetRows(call, 1, [&](Row row) {
    ByteBuffer& out = call.Scratch();
    for (const FormatPiece& piece : formats.Get(call.in[0].Text(row)).pieces) {
      out.Append(piece.literal);
      if (piece.conversion == 0) break;
      std::string text = piece.conversion == 'n' ? "\n" : "%";
      if (piece.conversion != 'n' && piece.conversion != '%') {
        if (piece.argument == 0 || piece.argument >= call.in.size()) {
          throw Error({.place = "printf", .cause = "the format needs more arguments"});
        }
        text = FormattedArgument(piece, call.in[piece.argument], row);
      }
      if (piece.conversion < 'a') text = ToUpper(text);
      if (piece.width > 0) {
        const std::size_t padding = piece.width - std::min(piece.width, CountCharacters(text));
        text.insert(piece.Has('-') ? text.size() : 0, padding, ' ');
      }
      out.Append(text);
    }
    call.out.SetText(row, out.view());
  });
}

constexpr auto kFormatKernels = std::to_array<Kernel>({
    {"hash_code",
     [](KernelCall& call) {
       SetRows(call, 1, [&](Row row) { call.out.Set(row, JavaHashCodeOf(call.in[0], row)); });
     }},
    {"printf", Printf},
});

}  // namespace

std::span<const Kernel> FormatKernels() { return kFormatKernels; }

}  // namespace forage::engine
