#pragma once

#include <string_view>

namespace forage::java {

// The compiled classes of src/java/worker.
std::string_view WorkerJar();

}  // namespace forage::java
