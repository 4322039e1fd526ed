#include "transfer/sync/bookmark.h"

#include <nlohmann/json.hpp>

#include <array>

#include "base/text.h"
#include "catalog/documents.h"
#include "warehouse/table_bookmark.h"

namespace forage {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ShardMark, name, greatest, floor, rows_below)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Bookmark, value, is_set_by_hand, may_be_local,
                                                source, filter_hash, column, kind, lookback,
                                                takes_changes, identity, identity_kinds,
                                                is_identity_a_key, shards, table_bytes)

namespace {

constexpr int kBookmarkVersion = 1;

std::string ReadFirstLine(const InputFile& file) {
  std::string line;
  std::array<char, 4096> piece;
  while (const std::size_t size = file.ReadAt(std::ssize(line), piece)) {
    const std::string_view text(piece.data(), size);
    line += text.substr(0, text.find('\n'));
    if (text.find('\n') != std::string_view::npos) break;
  }
  return line;
}

// False if they are cut off, or name a shard that the bookmark lacks.
bool ReadSeenRows(const InputFile& file, std::int64_t offset, std::size_t shard_count,
                  SeenRows& rows) {
  std::vector<SeenRow> piece(1 << 15);
  while (const std::size_t size = file.ReadAt(
             offset, {reinterpret_cast<char*>(piece.data()), piece.size() * sizeof(SeenRow)})) {
    const std::span read(piece.data(), size / sizeof(SeenRow));
    if (size % sizeof(SeenRow) != 0 ||
        std::ranges::any_of(read, [&](const SeenRow& row) { return row.shard >= shard_count; }))
      return false;
    rows.Add(read);
    offset += size;
  }
  return true;
}

}  // namespace

std::optional<Bookmark> ReadBookmark(FileSystem& files, const Path& file, SeenRows* rows) {
  if (!files.Exists(file)) return std::nullopt;
  const std::unique_ptr<InputFile> input = files.Open(file);
  const std::string line = ReadFirstLine(*input);
  nlohmann::json header = nlohmann::json::parse(line, nullptr, false);
  if (header.is_object() && header["version"] == kBookmarkVersion) {
    Bookmark bookmark = header;
    if (rows == nullptr ||
        ReadSeenRows(*input, std::ssize(line) + 1, bookmark.shards.size(), *rows))
      return bookmark;
  }
  throw Error({.place = files.MachinePath(file),
               .cause = "this bookmark is damaged, or a newer forage wrote it",
               .fix = "upgrade forage, or import again with --mode overwrite"});
}

void StageBookmarkFile(FileSystem& files, Transaction& transaction, const Path& file,
                       const Bookmark& bookmark,
                       const std::function<void(const Path&)>& append_rows) {
  nlohmann::json header = bookmark;
  header["version"] = kBookmarkVersion;
  StageMark(files, transaction, file, [&](const Path& staged) {
    files.Append(staged, DocumentText(header) + '\n');
    if (append_rows) append_rows(staged);
  });
}

void SetBookmark(Warehouse& warehouse, const TableName& table, const std::string& value) {
  Transaction transaction(warehouse.store(), {TableResource(table)},
                          {.description = "forage bookmark"});
  if (warehouse.catalog().GetTable(table).kind == TableKind::kView) {
    throw Error({table.ToString(), "a view has no bookmark"});
  }
  const Path file = BookmarkFile(warehouse.store(), table);
  const std::optional<Bookmark> old = ReadBookmark(warehouse.files(), file);
  // The next import may follow another column, so the value alone says which kind it is.
  const CursorKind kind = ParseInteger(Trim(value)) ? CursorKind::kInteger : CursorKind::kDateTime;
  const Position position = ParsePosition(kind, value);
  const bool is_date = old && old->kind == CursorKind::kDate && kind != CursorKind::kInteger;
  StageBookmarkFile(
      warehouse.files(), transaction, file,
      {.value = PositionText(is_date ? CursorKind::kDate : kind, position),
       .is_set_by_hand = true,
       .may_be_local = kind != CursorKind::kInteger && !Trim(value).ends_with('Z') &&
                       !Trim(value).ends_with(" UTC"),
       .kind = kind,
       .identity = old && !old->is_identity_a_key ? old->identity : std::vector<std::string>()});
  transaction.Commit();
}

}  // namespace forage
