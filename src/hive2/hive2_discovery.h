#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "hive2/hive2_url.h"

namespace forage {

// A URL for each server to try, in order: those that the URL names, or in random order those that
// ZooKeeper lists. `while_waiting` is called as long as ZooKeeper is silent, and may throw.
std::vector<Hive2Url> ServersOf(const Hive2Url& url, const std::function<void()>& while_waiting);

// The URL of the server that wrote this ZooKeeper node. Parameters of `url` come before the node's.
Hive2Url PublishedServer(const Hive2Url& url, std::string_view node);

}  // namespace forage
