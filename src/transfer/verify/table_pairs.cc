#include "transfer/verify/table_pairs.h"

#include <map>

#include "base/text.h"

namespace forage {

TablePairs PairTables(const std::vector<SourceTable>& source,
                      const std::vector<SourceTable>& target, const TableChoice& choice) {
  std::map<std::string, std::string> partners;  // By the source's names. Empty where there is none.
  for (const SourceTable& table : source) partners[table.name];
  std::multimap<std::string, SourceTable> unmatched;  // The target's, by their names in lower case.
  for (const SourceTable& table : target) {
    if (partners.contains(table.name)) {
      partners[table.name] = table.name;
    } else {
      unmatched.emplace(ToLower(table.name), table);
    }
  }
  for (auto& [name, partner] : partners) {
    const auto found = unmatched.find(ToLower(name));
    if (partner.empty() && found != unmatched.end())
      partner = unmatched.extract(found).mapped().name;
  }

  std::vector<SourceTable> all = source;
  for (const auto& entry : unmatched) all.push_back(entry.second);
  TablePairs pairs;
  for (const std::string& name :
       ChooseTables(all, choice, {"verify", "verified", ""}, pairs.notes)) {
    const auto found = partners.find(name);
    if (found == partners.end()) {
      pairs.only_in_target.push_back(name);
    } else if (found->second.empty()) {
      pairs.only_in_source.push_back(name);
    } else {
      pairs.shared.push_back({name, found->second});
    }
  }
  return pairs;
}

}  // namespace forage
