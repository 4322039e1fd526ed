#include "connectors/mysql/innodb/index_tree.h"

#include <array>

#include "base/cancellation.h"

namespace forage::innodb {
namespace {

constexpr std::uint32_t kLevelMax = 100;

class TreeWalk {
 public:
  TreeWalk(const Tablespace& space, const IndexPlace& index, const IndexShape& shape,
           const std::function<void(std::uint32_t)>& visit)
      : space_(space),
        index_(index),
        parser_(shape, {}),
        visit_(visit),
        seen_(space.page_count()) {}

  void Run() {
    const Page root = space_.Read(index_.root, buffer_);
    if (LevelOf(root) > kLevelMax) FailDamaged("its index is too deep", PageName(index_.root));
    CheckIndexPage(root, index_, LevelOf(root));
    Descend(index_.root, LevelOf(root));
  }

 private:
  void Descend(std::uint32_t number, std::uint32_t level) {
    if (level == 0) return visit_(number);
    ThrowIfCancelled();
    const Page page = space_.Read(number, buffer_);
    CheckIndexPage(page, index_, level);
    const auto children =
        Placing([&] { return PageName(number); }, [&] { return parser_.Children(page); });
    if (children.empty()) FailDamaged("it points to no page", PageName(number));
    for (const std::uint32_t child : children) {
      if (child >= seen_.size() || seen_[child])
        FailDamaged("it points to a page outside the file, or to one twice", PageName(number));
      seen_[child] = true;
      Descend(child, level - 1);
    }
  }

  const Tablespace& space_;
  const IndexPlace& index_;
  RecordParser parser_;
  const std::function<void(std::uint32_t)>& visit_;
  std::vector<bool> seen_;
  ByteBuffer buffer_;
};

// A leaf's number between its neighbours'.
using Links = std::array<std::uint32_t, 3>;

std::uint64_t DigestOf(const Links& links) {
  std::uint64_t digest = 0;
  for (const std::uint32_t number : links) {
    digest = (digest + number + 1) * 0x9E3779B97F4A7C15;
    digest ^= digest >> 29;
  }
  return digest;
}

void ForEachLinks(const Tablespace& space, const IndexPlace& index, const IndexShape& shape,
                  const std::function<void(const Links&)>& visit) {
  Links links = {kNoPage, kNoPage, kNoPage};
  const auto shift = [&](std::uint32_t number) {
    links = {links[1], links[2], number};
    if (links[1] != kNoPage) visit(links);
  };
  ForEachLeaf(space, index, shape, shift);
  shift(kNoPage);
}

}  // namespace

void CheckIndexPage(const Page& page, const IndexPlace& index, std::uint32_t level) {
  const bool is_index =
      page.type() == PageType::kIndex || page.type() == PageType::kDefinitionIndex;
  if (!is_index || IndexIdOf(page) != index.id || LevelOf(page) != level)
    FailDamaged("this is not the page that the index expects", PageName(page.number()));
}

void ForEachLeaf(const Tablespace& space, const IndexPlace& index, const IndexShape& shape,
                 const std::function<void(std::uint32_t)>& visit) {
  TreeWalk(space, index, shape, visit).Run();
}

LeafSet FindLeaves(const Tablespace& space, const IndexPlace& index, const IndexShape& shape) {
  LeafSet leaves{.has_page = std::vector<bool>(space.page_count())};
  ForEachLinks(space, index, shape, [&](const Links& links) {
    leaves.has_page.at(links[1]) = true;
    ++leaves.count;
    leaves.links += DigestOf(links);
  });
  ByteBuffer buffer;
  std::optional<Page> extents;
  for (std::uint32_t number = 0; number < space.page_count(); ++number) {
    if (!leaves.has_page[number]) continue;
    const std::uint32_t first = number - number % space.page_bytes();
    if (!extents || extents->number() != first) extents = space.Read(first, buffer);
    if (space.IsFree(number, *extents))
      FailDamaged("the index uses this page, which is marked as free", PageName(number));
  }
  return leaves;
}

std::uint64_t LinksOf(const Page& leaf) {
  return DigestOf({leaf.previous(), leaf.number(), leaf.next()});
}

void FailAtBrokenLink(const Tablespace& space, const IndexPlace& index, const IndexShape& shape) {
  ByteBuffer buffer;
  ForEachLinks(space, index, shape, [&](const Links& links) {
    if (LinksOf(space.Read(links[1], buffer)) != DigestOf(links))
      FailDamaged("the page and the index disagree on its neighbours", PageName(links[1]));
  });
  FailDamaged("it changed while it was being read");
}

}  // namespace forage::innodb
