#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>

#include "formats/avro/avro_schema.h"

namespace forage::avro {

// A field's default in the binary encoding. Nothing if it is no value of that type: Avro before 1.9
// did not check, so real schemas have such defaults.
std::optional<std::string> EncodeDefault(const nlohmann::json& value, const Node& type);

}  // namespace forage::avro
