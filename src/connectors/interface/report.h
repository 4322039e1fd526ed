#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace forage {

// A number that adds up over the commits of a follower.
struct Counter {
  std::string name;  // Its key in --json.
  std::int64_t value = 0;
  // With these, a value above 0 is also told as "`before` 3 `noun`s`after`."
  std::string before;
  std::string noun;
  std::string after;
};

// What a transfer did. Its two ends fill it in, and one printer shows it.
struct Report {
  std::string target;
  std::int64_t rows = 0;
  std::string unit = "row";  // What `rows` counts.
  std::vector<Counter> counters;
  nlohmann::ordered_json fields = nlohmann::ordered_json::object();  // The rest of --json.

  std::string details;               // Ends the summary's first sentence.
  std::string headline;              // Takes the place of that sentence.
  std::vector<std::string> remarks;  // Further sentences of the summary.
  std::vector<std::string> notes;    // Shown even with --quiet.

  // Of a counter. 0 if there is none of that name.
  std::int64_t Count(std::string_view name) const;
  // Adds the numbers of a later commit, and takes its fields.
  void Add(const Report& later);
  void AddNotes(const std::vector<std::string>& more);
};

}  // namespace forage
