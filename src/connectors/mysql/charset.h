#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"
#include "connectors/mysql/connection.h"

namespace forage::mysql {

inline constexpr unsigned int kBinaryCollation = 63;

// Turns text in one of MySQL's character sets into UTF-8. Where the server would put '?' for a
// character that Unicode lacks, this fails.
class Charset {
 public:
  virtual ~Charset() = default;

  virtual bool AppendUtf8(std::string_view stored, ByteBuffer& out) = 0;
};

// The character sets of one server's collations.
class Charsets {
 public:
  explicit Charsets(Connection& connection);

  std::string NameOf(unsigned int collation) const;

  // Null for UTF-8. Its first call for a character set may query the server.
  Charset* Find(unsigned int collation);

 private:
  Connection& connection_;
  std::map<std::int64_t, std::string> names_;
  std::map<std::string, std::unique_ptr<Charset>> loaded_;
};

}  // namespace forage::mysql
