#pragma once

#include <string>
#include <utility>

namespace forage {

// A password or token. It has no formatter, so it cannot slip into a message.
class Secret {
 public:
  explicit Secret(std::string value) : value_(std::move(value)) {}

  const std::string& Reveal() const { return value_; }

 private:
  std::string value_;
};

}  // namespace forage
