#include "connectors/mysql/binlog/events/position.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace forage::binlog {

Position Position::Of(const LogPosition& position) try {
  const auto json = nlohmann::json::parse(position.stored);
  Position parsed{.server = json.at("server"),
                  .file = json.at("file"),
                  .file_time = json.at("file_time"),
                  .gtids = GtidSet::Parse(json.at("gtids").get<std::string>()),
                  .has_gtids = json.at("has_gtids")};
  parsed.point = {FileNumber(parsed.file), json.at("offset")};
  return parsed;
} catch (const nlohmann::json::exception&) {
  throw Error({.cause = Quoted(position.stored) + " is not a position in a binlog"});
}

LogPosition Position::Stored() const {
  const std::string set = gtids.Text();
  const nlohmann::json json = {{"server", server},       {"file", file}, {"offset", point.offset},
                               {"file_time", file_time}, {"gtids", set}, {"has_gtids", has_gtids}};
  return {json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
          server.empty() ? set : fmt::format("{}:{}", Printable(file), point.offset)};
}

bool Position::HasReached(const Position& other) const {
  if (!server.empty() && server == other.server) return point >= other.point;
  return has_gtids && gtids.Contains(other.gtids);
}

}  // namespace forage::binlog
