#include "hiveql/functions/scalar_builders.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/operators.h"

namespace forage::hiveql::builders {
namespace {

// As Java's String.valueOf(), which unlike a cast spells a boolean in lower case.
Typed AsJavaString(const Typed& value) {
  const HiveType string{TypeKind::kString};
  if (value.type.kind != TypeKind::kBoolean) return Cast(value, string);
  return Composed(value.sql + "::VARCHAR", string, {value});
}

// Hive's type for text whose length it does not know.
HiveType LongestOfKind(TypeKind kind) {
  return {.kind = kind,
          .length = kind == TypeKind::kChar      ? 255
                    : kind == TypeKind::kVarchar ? 65535
                                                 : 0};
}

Typed AtLeastInt(const Typed& value) {
  return value.type.kind < TypeKind::kInt ? Cast(value, {TypeKind::kInt}) : value;
}

// A join of char and varchar values has the sum of their lengths, if its type can be that long.
HiveType JoinedTextType(const std::vector<Typed>& parts) {
  HiveType type{TypeKind::kChar};
  for (const Typed& part : parts) {
    if (part.type.length == 0) return {TypeKind::kString};
    if (part.type.kind == TypeKind::kVarchar) type.kind = TypeKind::kVarchar;
    type.length += part.type.length;
    if (type.length > LongestOfKind(type.kind).length) return {TypeKind::kString};
  }
  return type;
}

// Hive masks a char with its padding.
Typed WithPadding(const Typed& text) {
  if (text.type.kind != TypeKind::kChar) return text;
  return CallScalar("rpad",
                    {text, NumberLiteral(std::to_string(text.type.length)), StringLiteral(" ")});
}

}  // namespace

Typed OfAbs(const RuleCall& call) {
  const Typed& given = call.arguments[0];
  const Typed value =
      given.type.IsFloating() ? Cast(given, {TypeKind::kDouble}) : AtLeastInt(given);
  return CallNative("abs", {value}, value.type);
}

Typed OfArray(const RuleCall& call) { return MakeArray(call.arguments); }

Typed OfArrayContains(const RuleCall& call) {
  const HiveType& element = call.arguments[0].type.children[0];
  const auto type = CommonTypeForUnion(element, call.arguments[1].type);
  if (!type) {
    throw Error({.cause = fmt::format("the array holds {}, not {}", element.ToString(),
                                      call.arguments[1].type.ToString()),
                 .fix = "cast the value to look for"});
  }
  return Composed(fmt::format("coalesce(list_contains({}, {}), false)",
                              Cast(call.arguments[0], HiveType::Array(*type)).sql,
                              Cast(call.arguments[1], *type).sql),
                  {TypeKind::kBoolean}, call.arguments);
}

Typed OfBitmaps(const RuleCall& call) {
  const HiveType words = HiveType::Array({TypeKind::kBigInt});
  std::vector<Typed> bitmaps = call.arguments;
  for (Typed& bitmap : bitmaps) bitmap = Cast(bitmap, words);
  return CallNative(call.name, bitmaps, bitmaps.size() == 1 ? HiveType{TypeKind::kBoolean} : words);
}

Typed OfCoalesce(const RuleCall& call) {
  const std::vector<Typed> values = InCommonType(call.arguments, "the arguments");
  return Composed(fmt::format("coalesce({})", SqlListOf(values)), values[0].type, values);
}

Typed OfConcat(const RuleCall& call) {
  std::vector<Typed> parts = call.arguments;
  if (std::ranges::all_of(parts, [](const Typed& p) { return p.type.kind == TypeKind::kBinary; })) {
    return CallNative("concat", parts, {TypeKind::kBinary});
  }
  std::optional<Constant> joined = Constant();
  for (Typed& part : parts) {
    part = AsJavaString(part);
    if (!part.constant || part.constant->is_null) joined.reset();
    if (joined) joined->text += part.constant->text;
  }
  return Cast(
      joined ? StringLiteral(joined->text) : CallNative("concat", parts, {TypeKind::kString}),
      JoinedTextType(call.arguments));
}

Typed OfConcatWs(const RuleCall& call) {
  const HiveType string{TypeKind::kString};
  std::vector<Typed> parts = call.arguments;
  for (Typed& part : parts) {
    part = Cast(part, part.type.kind == TypeKind::kArray ? HiveType::Array(string) : string);
  }
  return CallNative("concat_ws", parts, string);
}

Typed OfCurrentDatabase(const RuleCall& call) { return StringLiteral(call.context.database); }

Typed OfDecimalFloor(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  const int digits = std::min(value.type.precision - value.type.scale + 1, kDecimalPrecisionMax);
  return CallNative(call.name, {value}, HiveType::Decimal(digits, 0));
}

Typed OfElt(const RuleCall& call) {
  return Subscript(MakeArray({call.arguments.begin() + 1, call.arguments.end()}),
                   BinaryOperator("-", call.arguments[0], NumberLiteral("1L")));
}

Typed OfExtreme(const RuleCall& call) {
  HiveType type;
  for (const Typed& value : call.arguments) {
    type = CommonTypeForComparison(type, value.type).value_or(HiveType{TypeKind::kDouble});
  }
  std::vector<Typed> values = call.arguments;
  for (Typed& value : values) value = Cast(value, type);
  return CallNative(call.name, values, type);
}

Typed OfField(const RuleCall& call) {
  // Nothing is converted, so a value of another type never matches.
  std::vector<Typed> values = call.arguments;
  for (Typed& value : values) {
    if (value.type.kind != values[0].type.kind) value = NullLiteral();
  }
  return CallNative("field", InCommonType(values, "the arguments"), {TypeKind::kInt});
}

Typed OfIf(const RuleCall& call) {
  return Case(std::nullopt, {{call.arguments[0], call.arguments[1]}}, call.arguments[2]);
}

Typed OfIndex(const RuleCall& call) { return Subscript(call.arguments[0], call.arguments[1]); }

Typed OfInterval(const RuleCall& call) { return Cast(call.arguments[0], ParseHiveType(call.name)); }

Typed OfLetterCase(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  Typed changed = CallNative(call.name, {AsJavaString(value)}, {TypeKind::kString});
  if (value.type.IsText() && value.constant && !value.constant->is_null) {
    const std::string& text = value.constant->text;
    if (CountCharacters(text) == text.size()) {
      changed = StringLiteral(call.name == "upper" ? ToUpper(text) : ToLower(text));
    }
  }
  return value.type.IsText() ? Cast(changed, value.type) : changed;
}

Typed OfMap(const RuleCall& call) { return MakeMap(call.arguments); }

Typed OfMapHalf(const RuleCall& call) {
  const Typed& map = call.arguments[0];
  const int half = call.name == "map_keys" ? 0 : 1;
  Typed members = CallNative("pluck", {map, NumberLiteral(std::to_string(half))},
                             HiveType::Array(map.type.children[half]));
  members.sql = fmt::format("coalesce({}, [])", members.sql);
  return members;
}

Typed OfMask(const RuleCall& call) {
  std::vector<Typed> arguments = call.arguments;
  const HiveType& type = call.arguments[0].type;
  if (!type.IsText()) return CallNative(call.name, arguments, type);
  arguments[0] = WithPadding(arguments[0]);
  const HiveType string{TypeKind::kString};
  return Cast(call.name == "mask_hash" ? CallScalar("md5", {arguments[0]})
                                       : CallNative(call.name, arguments, string),
              LongestOfKind(type.kind));
}

Typed OfNamedStruct(const RuleCall& call) {
  if (call.arguments.size() % 2 != 0) {
    throw Error({.cause = "named_struct needs a value for each name"});
  }
  std::vector<std::string> names;
  std::vector<Typed> fields;
  for (std::size_t i = 0; i < call.arguments.size(); i += 2) {
    names.push_back(ToLower(ConstantText(call, i)));
    CheckFieldName(names.back());
    fields.push_back(call.arguments[i + 1]);
  }
  return MakeStruct(std::move(names), fields);
}

Typed OfNullIf(const RuleCall& call) { return NullIf(call.arguments[0], call.arguments[1]); }

Typed OfOperator(const RuleCall& call) {
  const std::vector<Typed>& operands = call.arguments;
  if (operands.size() == 1) return UnaryOperator(call.name == "negative" ? "-" : "+", operands[0]);
  return BinaryOperator(call.name == "mod" ? "%" : call.name, operands[0], operands[1]);
}

Typed OfRand(const RuleCall& call) {
  Typed value = CallNative("rand", call.arguments, {TypeKind::kDouble});
  value.deterministic = false;
  return value;
}

// There is no JVM, but scripts reach for a few of its methods all the time.
Typed OfReflect(const RuleCall& call) {
  const std::string method = ConstantText(call, 0) + '.' + ConstantText(call, 1);
  const std::size_t count = call.arguments.size() - 2;
  if (method == "java.util.UUID.randomUUID" && count == 0) return OfUuid(call);
  const bool decodes = method == "java.net.URLDecoder.decode";
  if ((decodes || method == "java.net.URLEncoder.encode") && (count == 1 || count == 2)) {
    const HiveType string{TypeKind::kString};
    return CallNative(decodes ? "url_decode" : "url_encode",
                      {Cast(call.arguments[2], string),
                       count == 2 ? Cast(call.arguments[3], string) : StringLiteral("UTF-8")},
                      string);
  }
  throw Error(
      {.cause = fmt::format("the Java method {} is not supported", Quoted(method)),
       .fix = "only URLDecoder.decode, URLEncoder.encode and UUID.randomUUID are built in"});
}

Typed OfRound(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  const Typed& places = call.arguments[1];
  HiveType type = value.type;
  if (type.kind == TypeKind::kDecimal && call.name == "trunc" &&
      !(value.constant && places.constant)) {
    if (type.precision - type.scale <= 20) type = HiveType::Decimal(kDecimalPrecisionMax, 18);
  } else if (type.kind == TypeKind::kDecimal && !(places.constant && places.constant->is_null)) {
    const int wanted = ConstantIntegerArgument(call, 1);
    const int whole = type.precision - type.scale + (wanted < type.scale ? 1 : 0);
    type.scale = std::clamp(wanted, 0, kDecimalPrecisionMax);
    type.precision = std::clamp(whole + type.scale, 1, kDecimalPrecisionMax);
  }
  if (call.name != "trunc") return CallNative(call.name, call.arguments, type);
  return CallNative("trunc_number", {value, CallScalar("nvl", {places, NumberLiteral("0")})}, type);
}

Typed OfShift(const RuleCall& call) {
  const Typed value = AtLeastInt(call.arguments[0]);
  return CallNative(call.name, {value, call.arguments[1]}, value.type);
}

Typed OfSortArrayBy(const RuleCall& call) {
  const Typed& array = call.arguments[0];
  std::size_t count = call.arguments.size();
  const std::string last = ToLower(Trim(ConstantText(call, count - 1)));
  if (count > 2 && (last == "asc" || last == "desc")) --count;
  std::vector<Typed> arguments = {array,
                                  BooleanLiteral(last == "desc" && count < call.arguments.size())};
  const std::vector<std::string>& names = array.type.children[0].field_names;
  for (std::size_t i = 1; i < count; ++i) {
    const std::string& name = ConstantText(call, i);
    Field(array, name);  // Refuses a wrong name.
    const auto found = std::ranges::find_if(
        names, [&](const std::string& known) { return EqualsIgnoreCase(known, name); });
    arguments.push_back(NumberLiteral(std::to_string(found - names.begin())));
  }
  return CallNative("sort_array_by", arguments, array.type);
}

Typed OfStruct(const RuleCall& call) {
  return MakeStruct(NumberedFieldNames("col", 1, call.arguments.size()), call.arguments);
}

Typed OfUuid(const RuleCall& /*call*/) {
  return {.sql = "uuid()::VARCHAR", .type = {TypeKind::kString}, .deterministic = false};
}

}  // namespace forage::hiveql::builders
