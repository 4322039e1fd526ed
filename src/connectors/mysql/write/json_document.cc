#include "connectors/mysql/write/json_document.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/write/digits.h"
#include "types/value_parse.h"

namespace forage::mysql {
namespace {

constexpr int kDoubleExponentMax = 308;
constexpr const char* kKeepJsonAsText = "export it to a LONGTEXT column, which keeps it as written";

// As MySQL's parser applies an exponent: with one rounded power of ten.
double ScaleAsMysql(double value, int exponent) {
  static const auto powers = [] {
    std::array<double, kDoubleExponentMax + 1> table{};
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = *ParseDouble(fmt::format("1e{}", i));
    return table;
  }();
  if (exponent < -kDoubleExponentMax) {
    return ScaleAsMysql(value / powers.back(), exponent + kDoubleExponentMax);
  }
  return exponent < 0 ? value / powers[-exponent] : value * powers[exponent];
}

// As MySQL's parser reads digits with no point: in 64 bits while they fit, then in a double.
double ReadAsMysql(std::string_view digits, int exponent) {
  std::uint64_t head = 0;
  for (; !digits.empty() && head <= (UINT64_MAX - (digits[0] - '0')) / 10;
       digits.remove_prefix(1)) {
    head = head * 10 + (digits[0] - '0');
  }
  auto value = static_cast<double>(head);
  for (const char digit : digits) {
    const volatile double shifted = value * 10;  // Rounded by itself, never fused with the sum.
    value = shifted + (digit - '0');
  }
  return ScaleAsMysql(value, exponent);
}

// Digits and an exponent that MySQL's inexact parser reads as `size`. Empty if none is found.
std::string SpellForMysql(const Digits& number, double size) {
  constexpr int kLengthMax = 60;
  constexpr long double kNudge = 1e-16L;  // Less than the distance between two doubles.
  if (size == 0) return "0e0";
  std::string digits = number.significant;
  auto exponent = static_cast<int>(number.exponent);
  bool is_right = digits.size() <= kLengthMax && ReadAsMysql(digits, exponent) == size;
  for (int length = 16; !is_right && length <= kLengthMax; ++length) {
    exponent = static_cast<int>(std::floor(std::log10(size))) - length + 1;
    const long double scaled = size * std::pow(10.0L, -exponent);
    for (int step = 0, direction = 0; !is_right && std::abs(step) < length; step += direction) {
      digits = fmt::format("{:.0f}", scaled * (1 + step * kNudge));
      const double read = ReadAsMysql(digits, exponent);
      is_right = read == size;
      const int wanted = read < size ? 1 : -1;
      if (std::exchange(direction, wanted) == -wanted) break;  // It has stepped over.
    }
  }
  return is_right ? fmt::format("{}e{}", digits, exponent) : "";
}

bool IsJsonInteger(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return ParseInteger(text) || (end == text.end() && error == std::errc());
}

// False, with nothing appended, if MySQL would round it.
bool AppendJsonNumber(std::string_view text, bool misreads_doubles, ByteBuffer& out) {
  const auto number = IsJsonInteger(text) ? std::nullopt : Digits::Parse(text);
  if (!number) {
    out.Append(text);
    return true;
  }
  const auto value = number->Exactly<double>();

  const std::string spelling = !value             ? ""
                               : misreads_doubles ? SpellForMysql(*number, std::abs(*value))
                                                  : fmt::format("{:.16e}", std::abs(*value));
  if (spelling.empty()) return false;
  if (number->is_negative) out.Append("-");
  out.Append(spelling);
  return true;
}

// As an SQL literal with the same scale, or nothing if no DECIMAL holds the number.
std::optional<std::string> DecimalLiteral(std::string_view text) {
  constexpr int kPrecisionMax = 65;
  constexpr int kScaleMax = 30;
  const Digits number = Digits::Parse(text).value();
  const std::size_t point = text.find('.');
  const bool keeps_zeros = point != text.npos && text.find_first_of("eE") == text.npos;
  const auto scale =
      keeps_zeros ? static_cast<std::int64_t>(text.size() - point - 1) : number.FractionDigits();
  if (scale > kScaleMax || number.WholeDigits() + scale > kPrecisionMax) return std::nullopt;
  if (keeps_zeros) return std::string(text);
  ByteBuffer plain;
  number.AppendPlain(plain);
  return std::string(plain.view());
}

// Finds the paths of a document's numbers, which are counted in the order of its text.
class DecimalPlacer {
 public:
  DecimalPlacer(const std::map<std::size_t, std::string>& literals, std::string& arguments)
      : literals_(literals), arguments_(arguments) {}

  void Visit(simdjson::dom::element element, const std::string& path) {
    if (element.is_array()) {
      std::size_t index = 0;
      for (const simdjson::dom::element item : simdjson::dom::array(element))
        Visit(item, fmt::format("{}[{}]", path, index++));
    } else if (element.is_object()) {
      for (const auto [key, value] : simdjson::dom::object(element))
        Visit(value, fmt::format("{}.\"{}\"", path, EscapedKey(key)));
    } else if (element.is_number()) {
      const auto literal = literals_.find(numbers_seen_++);
      if (literal != literals_.end())
        arguments_ += fmt::format(", {}, {}", QuoteText(path), literal->second);
    }
  }

 private:
  static std::string EscapedKey(std::string_view key) {
    std::string escaped;
    for (const char byte : key) {
      const bool is_plain = byte != '"' && byte != '\\' && static_cast<unsigned char>(byte) >= ' ';
      escaped += is_plain ? std::string(1, byte) : fmt::format("\\u{:04x}", int{byte});
    }
    return escaped;
  }

  const std::map<std::size_t, std::string>& literals_;
  std::string& arguments_;
  std::size_t numbers_seen_ = 0;
};

void CheckJsonKeys(simdjson::dom::element element) {
  if (element.is_array()) {
    for (const simdjson::dom::element item : simdjson::dom::array(element)) CheckJsonKeys(item);
  }
  if (!element.is_object()) return;
  std::unordered_set<std::string_view> keys;
  for (const auto [key, value] : simdjson::dom::object(element)) {
    if (!keys.insert(key).second) {
      throw Error(
          {.cause = "MySQL's JSON would keep only one value of the repeated key " + Quoted(key),
           .fix = kKeepJsonAsText});
    }
    CheckJsonKeys(value);
  }
}

std::size_t JsonStringLength(std::string_view json) {
  std::size_t at = 1;
  while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2 : 1;
  return std::min(at + 1, json.size());
}

}  // namespace

void AppendJsonDocument(std::string_view json, bool misreads_doubles, ByteBuffer& out,
                        std::string* decimals) {
  thread_local simdjson::dom::parser parser;
  simdjson::dom::element root;
  simdjson::error_code error = parser.parse(json.data(), json.size()).get(root);
  const std::size_t start = out.size();
  const bool may_be_json = !error || error == simdjson::BIGINT_ERROR;
  std::map<std::size_t, std::string> literals;  // By their places among the numbers.
  std::size_t numbers = 0;
  for (std::string_view rest = json; may_be_json && !rest.empty();) {
    const bool is_number = rest[0] == '-' || (rest[0] >= '0' && rest[0] <= '9');
    const std::string_view token =
        rest.substr(0, rest[0] == '"' ? JsonStringLength(rest)
                       : is_number    ? rest.find_first_not_of("+-.0123456789eE")
                                      : rest.find_first_of("\"-0123456789"));
    if (!is_number) {
      out.Append(token);
    } else if (++numbers; !AppendJsonNumber(token, misreads_doubles, out)) {
      const std::optional<std::string> literal = DecimalLiteral(token);
      if (!literal || decimals == nullptr) {
        throw Error({.cause = "MySQL's JSON would round the number " + Quoted(token),
                     .fix = kKeepJsonAsText});
      }
      literals[numbers - 1] = *literal;
      out.Append("0");
    }
    rest.remove_prefix(token.size());
  }
  if (error == simdjson::BIGINT_ERROR) {  // Those have been replaced.
    error = parser.parse(out.data() + start, out.size() - start).get(root);
  }
  if (error) {
    throw Error({.cause = fmt::format("the value {} is not JSON", Quoted(json)),
                 .fix = "correct it, or export it to a text column"});
  }
  CheckJsonKeys(root);
  if (!literals.empty()) DecimalPlacer(literals, *decimals).Visit(root, "$");
}

}  // namespace forage::mysql
