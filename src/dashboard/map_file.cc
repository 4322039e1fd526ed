#include "dashboard/map_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/text.h"
#include "dashboard/data/file_stamp.h"
#include "dashboard/data/selection.h"
#include "dashboard/json.h"

namespace forage::dashboard {
namespace {

constexpr std::uintmax_t kMapMaxBytes = 50'000'000;

const std::filesystem::path& ChosenMapFile(const MapFiles& files, const std::string& value) {
  auto found = files.by_value.find(value);
  if (found == files.by_value.end()) {
    found = std::ranges::find(files.by_value, WithoutPlaceSuffix(value),
                              [](const auto& entry) { return WithoutPlaceSuffix(entry.first); });
  }
  if (found != files.by_value.end()) return found->second;
  throw HttpError(404, {files.place, "no map is listed for " + Quoted(value), "add it to 'files'"});
}

std::string ReadGeoJson(const std::filesystem::path& file) {
  std::error_code fault;
  const std::uintmax_t size = std::filesystem::file_size(file, fault);
  if (fault) throw SystemError(file.string(), "cannot read", fault.value());
  if (size > kMapMaxBytes) {
    throw Error(
        {file, "the map is larger than " + HumanBytes(kMapMaxBytes), "simplify its outlines"});
  }
  std::string text(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(text.data(), std::ssize(text))) {
    throw SystemError(file.string(), "cannot read", errno);
  }
  // The outlines are checked as JSON, but not kept.
  const auto is_shallow = [](int depth, Json::parse_event_t, const Json&) { return depth <= 1; };
  const Json json = Json::parse(text, is_shallow, /*allow_exceptions=*/false);
  if (!json.contains("features") || !json["features"].is_array()) {
    throw Error({file,
                 json.is_discarded() ? "this is not JSON in UTF-8" : "this JSON has no 'features'",
                 "give a GeoJSON FeatureCollection"});
  }
  return text;
}

}  // namespace

SharedContent MapContent(const MapFiles& files, const std::string& value, AnswerCache& cache) {
  const std::filesystem::path& file = ChosenMapFile(files, value);
  try {
    return cache.Get(fmt::format("map {} {}", FileStamp(file), file.string()),
                     [&] { return Answer{MakeContent(kJsonType, ReadGeoJson(file))}; });
  } catch (const Error& error) {
    error.ThrowAt(files.place);
  }
}

}  // namespace forage::dashboard
