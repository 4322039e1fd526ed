#include "connectors/mysql/binlog/rows/json_diff.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "connectors/mysql/binlog/events/event.h"
#include "connectors/mysql/innodb/binary_json.h"

// The changes are made to the text, which has one form: ", " and ": " between its parts, and an
// object's keys in the order of their length, then of their bytes.
namespace forage::binlog {
namespace {

enum class DiffOperation : std::uint8_t { kReplace, kInsert, kRemove };

[[noreturn]] void FailDiff() {
  throw Error({.cause = "a partial JSON update does not fit the old document"});
}

// The length of the value that the text starts with.
std::size_t JsonValueLength(std::string_view text) {
  std::int64_t depth = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (is_in_string && byte == '\\') {
      ++at;
    } else if (byte == '"') {
      is_in_string = !is_in_string;
      if (!is_in_string && depth == 0) return at + 1;
    } else if (!is_in_string) {
      depth += byte == '{' || byte == '[' ? 1 : byte == '}' || byte == ']' ? -1 : 0;
      if (depth < 0 || (depth == 0 && byte == ',')) return at;
    }
  }
  return text.size();
}

std::string UnquoteJson(std::string_view quoted) {
  const auto parsed = nlohmann::json::parse(quoted, nullptr, false);
  if (!parsed.is_string()) FailDiff();
  return parsed.get<std::string>();
}

// Offsets in the document.
struct JsonMember {
  std::size_t begin = 0;
  std::size_t value = 0;  // After its key, if it has one.
  std::size_t end = 0;
};

std::vector<JsonMember> ListMembers(std::string_view text, std::size_t opening) {
  std::vector<JsonMember> members;
  for (std::size_t at = opening + 1; text.at(at) != '}' && text[at] != ']';) {
    if (!members.empty()) at += 2;
    JsonMember& member = members.emplace_back(at, at);
    if (text[opening] == '{') member.value += JsonValueLength(text.substr(at)) + 2;
    at = member.end = member.value + JsonValueLength(text.substr(member.value));
  }
  return members;
}

// Where a step of a path leads within an object or an array.
struct JsonPlace {
  std::vector<JsonMember> members;
  std::size_t index = 0;  // Of the member, or of the one before which it would stand.
  bool exists = false;
  std::optional<std::string> key;
};

void FindKey(std::string_view text, std::string_view& path, JsonPlace& place) {
  const bool is_quoted = path.starts_with('"');
  const std::string_view name =
      path.substr(0, is_quoted ? JsonValueLength(path) : path.find_first_of(".["));
  path.remove_prefix(name.size());
  const std::string& key = place.key.emplace(is_quoted ? UnquoteJson(name) : name);
  const auto key_of = [&](const JsonMember& member) {
    return UnquoteJson(text.substr(member.begin, member.value - member.begin - 2));
  };
  const auto found = std::ranges::partition_point(place.members, [&](const JsonMember& member) {
    const std::string other = key_of(member);
    return other.size() == key.size() ? other < key : other.size() < key.size();
  });
  place.index = found - place.members.begin();
  place.exists = found != place.members.end() && key_of(*found) == key;
}

void FindIndex(std::string_view& path, JsonPlace& place) {
  const std::size_t closing = path.find(']');
  if (closing == std::string_view::npos) FailDiff();
  std::string_view digits = path.substr(0, closing);
  path.remove_prefix(closing + 1);
  const bool is_from_end = digits.starts_with("last");
  if (is_from_end) digits.remove_prefix(4);
  const auto number = digits.empty() ? 0 : ParseInteger(digits);
  if (!number || (is_from_end ? *number > 0 : *number < 0)) FailDiff();
  const std::int64_t count = std::ssize(place.members);
  const std::int64_t index = is_from_end ? count + *number - 1 : *number;
  place.index = std::clamp<std::int64_t>(index, 0, count);
  place.exists = index >= 0 && index < count;
}

JsonPlace TakeStep(std::string_view text, std::size_t opening, std::string_view& path) {
  const bool is_key = path.starts_with('.');
  if ((!is_key && !path.starts_with('[')) || text[opening] != (is_key ? '{' : '[')) FailDiff();
  path.remove_prefix(1);
  JsonPlace place{ListMembers(text, opening)};
  is_key ? FindKey(text, path, place) : FindIndex(path, place);
  return place;
}

void InsertMember(const JsonPlace& place, std::size_t opening, std::string value,
                  std::string& text) {
  if (place.key) {
    value =
        nlohmann::json(*place.key).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
        ": " + value;
  }
  if (place.members.empty()) {
    text.insert(opening + 1, value);
  } else if (place.index < place.members.size()) {
    text.insert(place.members[place.index].begin, value + ", ");
  } else {
    text.insert(place.members.back().end, ", " + value);
  }
}

void ApplyDiff(DiffOperation operation, std::string_view path, std::string value,
               std::string& text) {
  if (!path.starts_with('$')) FailDiff();
  path.remove_prefix(1);
  if (path.empty() && operation == DiffOperation::kReplace) return text.swap(value);
  std::size_t opening = 0;
  JsonPlace place = TakeStep(text, opening, path);
  while (!path.empty() && place.exists) {
    opening = place.members[place.index].value;
    place = TakeStep(text, opening, path);
  }
  if (path.empty() && operation == DiffOperation::kInsert && !(place.key && place.exists))
    return InsertMember(place, opening, std::move(value), text);
  if (!place.exists) FailDiff();
  JsonMember member = place.members[place.index];
  if (operation != DiffOperation::kRemove) {
    text.replace(member.value, member.end - member.value, value);
    return;
  }
  if (place.index > 0) {
    member.begin -= 2;
  } else if (place.members.size() > 1) {
    member.end += 2;
  }
  text.erase(member.begin, member.end - member.begin);
}

std::string JsonText(std::string_view stored) {
  ByteBuffer text;
  innodb::AppendJsonText(stored, text);
  return std::string(text.view());
}

}  // namespace

void AppendPatchedJson(std::string_view stored, std::string_view diffs, ByteBuffer& out) {
  std::string text = JsonText(stored);
  for (PacketCursor in(diffs); !in.AtEnd();) {
    const auto operation = in.Take<DiffOperation>();
    if (operation > DiffOperation::kRemove) FailDiff();
    const std::string_view path = in.TakeCounted();
    ApplyDiff(operation, path,
              operation == DiffOperation::kRemove ? "" : JsonText(in.TakeCounted()), text);
  }
  out.Append(text);
}

}  // namespace forage::binlog
