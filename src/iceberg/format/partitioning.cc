#include "iceberg/format/partitioning.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>

#include "base/byte_buffer.h"
#include "base/murmur3.h"
#include "base/text.h"

namespace forage::iceberg {
namespace {

// In the order of Transform::Kind.
constexpr auto kTransformNames = std::to_array<std::string_view>(
    {"identity", "year", "month", "day", "hour", "bucket", "truncate", "void"});

constexpr std::int64_t kSecondsPerHour = 3600;

std::int64_t BucketOf(std::string_view bytes, int buckets) {
  return (Murmur3(bytes) & 0x7FFFFFFFU) % buckets;
}

template <typename Number>
Number Remainder(Number value, int width) {
  return (value % width + width) % width;
}

}  // namespace

Transform Transform::Parse(std::string_view text) {
  const std::size_t open = text.find('[');
  const auto* name = std::ranges::find(kTransformNames, ToLower(text.substr(0, open)));
  Transform transform{.kind = static_cast<Kind>(name - kTransformNames.begin())};
  const bool has_parameter = transform.kind == Kind::kBucket || transform.kind == Kind::kTruncate;
  if (has_parameter && open != std::string_view::npos && text.ends_with(']')) {
    const std::int64_t number =
        ParseInteger(text.substr(open + 1, text.size() - open - 2)).value_or(0);
    transform.parameter = static_cast<int>(number);
    if (number > 0 && number <= INT32_MAX) return transform;
  } else if (!has_parameter && open == std::string_view::npos && name != kTransformNames.end()) {
    return transform;
  }
  return {.kind = Kind::kUnknown, .unknown_text = std::string(text)};
}

std::string Transform::ToString() const {
  if (kind == Kind::kUnknown) return unknown_text;
  const std::string_view name = kTransformNames[static_cast<std::size_t>(kind)];
  return parameter == 0 ? std::string(name) : fmt::format("{}[{}]", name, parameter);
}

bool Transform::Accepts(const Type& source) const {
  using enum iceberg::Kind;
  if (source.kind >= kStruct) return kind == Kind::kVoid;
  switch (kind) {
    case Kind::kYear:
    case Kind::kMonth:
    case Kind::kDay:
      return source.kind == kDate || source.IsTimestamp();
    case Kind::kHour:
      return source.IsTimestamp();
    case Kind::kBucket:
      return source.kind != kBoolean && !source.IsFloating();
    case Kind::kTruncate:
      return source.kind == kInt || source.kind == kLong || source.kind == kDecimal ||
             source.kind == kString || source.kind == kBinary;
    default:
      return kind != Kind::kUnknown;
  }
}

Type Transform::ResultType(const Type& source) const {
  if (kind == Kind::kIdentity || kind == Kind::kTruncate) return source;
  if (kind == Kind::kVoid && source.kind < iceberg::Kind::kStruct) return source;
  if (kind == Kind::kUnknown) return {};
  return {kind == Kind::kDay ? iceberg::Kind::kDate : iceberg::Kind::kInt};
}

bool Transform::KeepsOrder() const { return kind <= Kind::kHour || kind == Kind::kTruncate; }

std::int64_t Transform::ApplyToInteger(std::int64_t value, const Type& source) const {
  if (kind == Kind::kIdentity) return value;
  if (kind == Kind::kBucket) {
    if (source.HasNanos()) value = FloorDivide(value, 1000);
    return BucketOf({reinterpret_cast<const char*>(&value), sizeof value}, parameter);
  }
  if (kind == Kind::kTruncate) {
    // Java's numbers wrap around below their least value, and readers expect the same.
    const std::uint64_t cut = static_cast<std::uint64_t>(value) - Remainder(value, parameter);
    return source.kind == iceberg::Kind::kInt ? static_cast<std::int32_t>(cut)
                                              : static_cast<std::int64_t>(cut);
  }
  std::int64_t days = value;
  if (source.IsTimestamp()) {
    const std::int64_t seconds =
        source.HasNanos() ? FloorDivide(value, kNanosPerSecond) : FloorDivide(value, 1'000'000);
    if (kind == Kind::kHour) return FloorDivide(seconds, kSecondsPerHour);
    days = FloorDivide(seconds, kSecondsPerDay);
  }
  if (kind == Kind::kDay) return days;
  const CivilDate date = CivilFromDays(static_cast<std::int32_t>(days));
  const std::int64_t years = date.year - 1970;
  return kind == Kind::kYear ? years : years * 12 + date.month - 1;
}

Value Transform::Apply(const Value& value, const Type& source) const {
  if (IsNull(value) || kind == Kind::kVoid) return {};
  if (kind == Kind::kIdentity) return value;
  if (const auto* number = std::get_if<std::int64_t>(&value))
    return ApplyToInteger(*number, source);
  if (kind == Kind::kBucket) return BucketOf(EncodeValue(value, source), parameter);
  if (const auto* unscaled = std::get_if<Int128>(&value))
    return *unscaled - Remainder(*unscaled, parameter);
  const auto& bytes = std::get<std::string>(value);
  return source.kind == iceberg::Kind::kString ? std::string(FirstCharacters(bytes, parameter))
                                               : bytes.substr(0, parameter);
}

std::string Transform::Text(const Value& result, const Type& source) const {
  const auto* number = std::get_if<std::int64_t>(&result);
  if (number != nullptr && kind == Kind::kYear) return fmt::format("{:04}", 1970 + *number);
  if (number != nullptr && kind == Kind::kMonth)
    return fmt::format("{:04}-{:02}", 1970 + FloorDivide(*number, 12), Remainder(*number, 12) + 1);
  if (number != nullptr && kind == Kind::kHour) {
    return fmt::format("{}-{:02}", ValueText(FloorDivide(*number, 24), {iceberg::Kind::kDate}),
                       Remainder(*number, 24));
  }
  return ValueText(result, ResultType(source));
}

std::string_view FirstCharacters(std::string_view utf8, std::size_t count) {
  for (std::size_t at = 0; at < utf8.size(); ++at) {
    if ((utf8[at] & 0xC0) != 0x80 && count-- == 0) return utf8.substr(0, at);
  }
  return utf8;
}

bool PartitionSpec::IsUnpartitioned() const {
  return std::ranges::all_of(fields, [](const PartitionField& field) {
    return field.transform.kind == Transform::Kind::kVoid;
  });
}

bool TupleLess::operator()(const PartitionTuple& left, const PartitionTuple& right) const {
  return std::is_lt(std::lexicographical_compare_three_way(left.begin(), left.end(), right.begin(),
                                                           right.end(), Compare));
}

std::vector<PartitionField> ParsePartitionFields(const nlohmann::json& fields) {
  std::vector<PartitionField> parsed;
  for (const nlohmann::json& document : fields) {
    PartitionField field;
    field.source_id =
        document.contains("source-id") ? document.at("source-id") : document.at("source-ids").at(0);
    field.id = document.value("field-id", 1000 + static_cast<int>(parsed.size()));
    field.name = document.at("name");
    field.transform = Transform::Parse(document.at("transform").get<std::string>());
    parsed.push_back(std::move(field));
  }
  return parsed;
}

nlohmann::json ToJson(const std::vector<PartitionField>& fields) {
  nlohmann::json list = nlohmann::json::array();
  for (const PartitionField& field : fields) {
    list.push_back({{"source-id", field.source_id},
                    {"field-id", field.id},
                    {"name", field.name},
                    {"transform", field.transform.ToString()}});
  }
  return list;
}

}  // namespace forage::iceberg
