#pragma once

#include <unicode/ucnv.h>

#include <string>
#include <string_view>

namespace forage::engine {

// A character set by Java's name, such as GBK. One per thread.
class Charset {
 public:
  // Throws on an unknown name.
  explicit Charset(std::string_view name);

  // The results last as long as the argument, and until the next call.
  // Throws on a character that the set lacks.
  std::string_view Encode(std::string_view utf8);
  // Throws on bytes that spell nothing, or else gives U+FFFD for them.
  std::string_view Decode(std::string_view bytes, bool is_strict);

 private:
  std::string name_;
  icu::LocalUConverterPointer converter_;
  bool is_utf8_ = false;
  std::string result_;
};

}  // namespace forage::engine
