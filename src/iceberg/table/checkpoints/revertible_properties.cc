#include "iceberg/table/checkpoints/revertible_properties.h"

namespace forage::iceberg {
namespace {

constexpr std::string_view kFormerPrefix = "forage.former-property.";

}  // namespace

void KeepFormerProperty(TableUpdate& update, const std::string& name, const std::string& value) {
  update.change().summary[std::string(kFormerPrefix) + name] = value;
}

void RevertProperties(const std::vector<const Snapshot*>& undone, Metadata& metadata) {
  for (const Snapshot* snapshot : undone) {
    for (const auto& [key, value] : snapshot->summary) {
      if (key.starts_with(kFormerPrefix))
        metadata.properties[key.substr(kFormerPrefix.size())] = value;
    }
  }
}

}  // namespace forage::iceberg
