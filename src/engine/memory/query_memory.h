#pragma once

#include <cstddef>
#include <cstdint>

#include "base/error.h"
#include "base/settings.h"

// How memory_limit, which is for the whole process, is divided.
namespace forage::engine {

class OutOfMemoryError : public Error {
 public:
  explicit OutOfMemoryError(const Settings& settings);
};

// For a server, which runs up to this many queries at once. Each then gets an equal share.
void SetConcurrentQueries(int count);

// The setting, or more where that would leave too little beside the program itself.
std::int64_t ProcessLimitBytes(const Settings& settings);

struct MemoryUsers {
  bool has_writer = false;
  int chained_queries = 1;  // A script's input is a query of its own.
};

// What the operators of one query may store before they spill.
std::int64_t OperatorBytes(const Settings& settings, const MemoryUsers& users = {});

}  // namespace forage::engine
