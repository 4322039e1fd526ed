#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace forage {

// A pattern for nested folders, such as "{year}/{year}-{month}/*". {name} captures text, which
// must be the same wherever the name comes again, and * skips text. Each takes as little as it can.
class FolderPattern {
 public:
  using Captures = std::map<std::string, std::string>;

  explicit FolderPattern(std::string_view text);

  std::size_t depth() const { return levels_.size(); }
  std::vector<std::string> CaptureNames() const;
  // Adds to `captures`, which are of no use after a failure.
  bool Matches(std::size_t level, std::string_view folder_name, Captures& captures) const;

 private:
  struct Piece {
    bool is_literal = false;
    std::string text;  // The literal, or the capture's name. Empty for *.
  };
  std::vector<std::vector<Piece>> levels_;
};

}  // namespace forage
