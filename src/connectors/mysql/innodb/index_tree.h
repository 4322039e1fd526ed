#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "connectors/mysql/innodb/records.h"

namespace forage::innodb {

struct IndexPlace {
  std::uint32_t space_id = 0;
  std::uint64_t id = 0;
  std::uint32_t root = 0;
};

// Throws unless the page is the index's, at that level.
void CheckIndexPage(const Page& page, const IndexPlace& index, std::uint32_t level);

// Reads the levels above the leaves, and gives the leaves' numbers in key order. A freed page may
// still hold records and a valid checksum, so only this way down says which pages count.
void ForEachLeaf(const Tablespace& space, const IndexPlace& index, const IndexShape& shape,
                 const std::function<void(std::uint32_t)>& visit);

// An index's leaves, to be read in the file's order. It takes one bit for each page.
struct LeafSet {
  std::vector<bool> has_page;
  std::size_t count = 0;
  std::uint64_t links = 0;  // What the LinksOf() of all the leaves must add up to.
};

// Throws if one of them is marked as free.
LeafSet FindLeaves(const Tablespace& space, const IndexPlace& index, const IndexShape& shape);

// A digest of a leaf's number and its neighbours'. Pages that were copied at different moments of a
// split or a merge disagree on these.
std::uint64_t LinksOf(const Page& leaf);
// Names the leaf whose neighbours are not those in the tree.
[[noreturn]] void FailAtBrokenLink(const Tablespace& space, const IndexPlace& index,
                                   const IndexShape& shape);

}  // namespace forage::innodb
