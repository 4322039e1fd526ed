#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace forage::binlog {

// The name that a transaction has on every server.
struct Gtid {
  std::string source;  // MySQL's "UUID" or "UUID:TAG", or MariaDB's domain. Empty for no GTID.
  std::uint64_t number = 0;
  std::optional<std::uint32_t> server_id;  // Only MariaDB's have one.

  std::string Text() const;
};

std::string UuidText(std::string_view sixteen_bytes);

// MySQL's set of transactions, or MariaDB's last transaction of each domain with all before it.
class GtidSet {
 public:
  // Takes either server's text.
  static GtidSet Parse(std::string_view text);
  std::string Text() const;
  // As COM_BINLOG_DUMP_GTID takes it.
  std::string Encode() const;

  bool Contains(const Gtid& gtid) const;
  bool Contains(const GtidSet& other) const;
  void Add(const Gtid& gtid);
  GtidSet Intersection(const GtidSet& other) const;

 private:
  struct Interval {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };
  struct Numbers {
    std::vector<Interval> intervals;  // In order, with gaps between them. Never empty.
    std::optional<std::uint32_t> server_id;

    bool Contains(Interval wanted) const;
    void Add(Interval added);
  };

  std::map<std::string, Numbers> sources_;
};

}  // namespace forage::binlog
