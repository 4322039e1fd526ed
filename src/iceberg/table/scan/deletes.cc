#include "iceberg/table/scan/deletes.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <shared_mutex>
#include <unordered_map>

#include "iceberg/format/puffin.h"
#include "iceberg/table/scan/file_rows.h"
#include "types/row_digest.h"

namespace forage::iceberg {
namespace {

using RowSetsByFile = std::map<std::string, RowSet, std::less<>>;

RowSet ReadDeletionVector(const FileIo& io, const DataFile& deletes) {
  const std::unique_ptr<InputFile> file = io.files().Open(io.Resolve(deletes.path));
  const std::int64_t offset = deletes.content_offset.value_or(-1);
  const std::int64_t size = deletes.content_size_bytes.value_or(-1);
  try {
    if (offset < 0 || size < 0 || size > file->size_bytes() - offset ||
        deletes.referenced_data_file.empty()) {
      throw Error({.cause = "it has no deletion vector where the manifest says"});
    }
    std::string blob(size, '\0');
    blob.resize(file->ReadAt(offset, blob));
    RowSet rows = DecodeDeletionVector(blob);
    if (std::cmp_not_equal(rows.cardinality(), deletes.rows)) {
      throw Error({.cause = "a deletion vector has not as many rows as the manifest says"});
    }
    return rows;
  } catch (const Error& error) {
    error.ThrowAt(deletes.path);
  }
}

RowSetsByFile ReadPositionFile(const FileIo& io, const DataFile& deletes) {
  const Schema schema = {{"file_path", {TypeKind::kBinary}}, {"pos", {TypeKind::kBigInt}}};
  const auto rows =
      OpenFileRows(io, deletes, schema,
                   {.fields = {{kDeletePathFieldId, {schema[0].name}, schema[0].type},
                               {kDeletePositionFieldId, {schema[1].name}, schema[1].type}},
                    .may_lack_ids = true},
                   "UTC");
  RowSetsByFile sets;
  auto current = sets.end();
  while (const Batch batch = rows->Next()) {
    const std::vector<ColumnView> columns = ViewColumns(schema, *batch);
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      if (columns[0].IsNull(row) || columns[1].IsNull(row) ||
          columns[1].Value<std::int64_t>(row) < 0) {
        throw Error(
            {.place = deletes.path, .cause = "a position delete lacks its file or its row"});
      }
      const std::string_view path = columns[0].Bytes(row);
      if (current == sets.end() || current->first != path) {
        current = sets.try_emplace(std::string(path)).first;
      }
      current->second.add(columns[1].Value<std::uint64_t>(row));
    }
  }
  return sets;
}

// The top-level field that holds this one, with nothing else in its structs. The field may have
// been dropped since.
Field FieldLeadingTo(const Metadata& metadata, int field_id) {
  std::vector<const TableSchema*> schemas = {&metadata.schema()};
  for (auto older = metadata.schemas.rbegin(); older != metadata.schemas.rend(); ++older) {
    schemas.push_back(&*older);
  }
  for (const TableSchema* schema : schemas) {
    const std::vector<std::size_t> path = schema->PathTo(field_id);
    if (path.empty()) continue;
    Field top = schema->fields[path[0]];
    Field* field = &top;
    for (const std::size_t position : std::span(path).subspan(1)) {
      field->type.fields = {Field(field->type.fields[position])};
      field = field->type.fields.data();
    }
    return top;
  }
  throw Error({.cause = fmt::format("an equality delete names the field {}, which no schema has",
                                    field_id)});
}

}  // namespace

void ReadPositionDeletes(const FileIo& io, const DataFile& deletes,
                         const std::function<void(std::string_view, RowSet&&)>& take) {
  if (deletes.format == "PUFFIN") {
    return take(deletes.referenced_data_file, ReadDeletionVector(io, deletes));
  }
  for (auto& [path, rows] : ReadPositionFile(io, deletes)) {
    rows.runOptimize();
    rows.shrinkToFit();
    take(path, std::move(rows));
  }
}

void MarkMembers(const RowSet& set, std::span<const std::int64_t> positions, std::uint8_t mark,
                 std::uint8_t* marks) {
  auto member = set.begin();
  if (positions.empty() || !member.move_equalorlarger(positions.front())) return;
  const auto end = set.end();
  if (std::cmp_equal(positions.back() - positions.front() + 1, positions.size())) {
    for (; member != end && std::cmp_less_equal(*member, positions.back()); ++member) {
      marks[*member - positions.front()] = mark;
    }
    return;
  }
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (std::cmp_less(*member, positions[i]) && !member.move_equalorlarger(positions[i])) return;
    if (std::cmp_equal(*member, positions[i])) marks[i] = mark;
  }
}

struct DeleteCache::Positions {
  std::mutex mutex;
  std::optional<RowSetsByFile> sets;
};

// The equality deletes of one partition that use the same columns. One look-up serves all of their
// files, since a key is deleted if its newest delete is newer than the row.
struct DeleteCache::Keys {
  struct DigestHash {
    std::size_t operator()(const Digest& digest) const noexcept { return digest.low; }
  };

  std::shared_mutex mutex;
  std::set<std::pair<std::string, std::int64_t>> files;
  std::unordered_map<Digest, std::int64_t, DigestHash> sequence_numbers;
};

struct DeleteCache::KeyScope {
  std::map<PartitionTuple, Keys, TupleLess> by_partition;
};

DeleteCache::DeleteCache(const FileIo& io, const Metadata& metadata, const FieldBinder& binder)
    : io_(io), metadata_(metadata), binder_(binder) {}

DeleteCache::~DeleteCache() = default;

RowSet DeleteCache::ByPosition(const FileTask& task) {
  RowSet rows;
  for (const auto& deletes : task.deletes) {
    if (deletes->content != Content::kPositionDeletes) continue;
    std::unique_lock lock(mutex_);
    auto& entry = positions_[{deletes->path, deletes->content_offset.value_or(0)}];
    if (!entry) entry = std::make_unique<Positions>();
    lock.unlock();

    const std::lock_guard reading(entry->mutex);
    if (!entry->sets) {
      RowSetsByFile sets;
      ReadPositionDeletes(io_, *deletes, [&](std::string_view path, RowSet&& positions) {
        sets.emplace(path, std::move(positions));
      });
      entry->sets = std::move(sets);
    }
    if (const auto found = entry->sets->find(task.file.path); found != entry->sets->end()) {
      rows |= found->second;
    }
  }
  return rows;
}

void DeleteCache::ReadKeys(const DataFile& file, const std::vector<int>& field_ids,
                           const RowRead& read, const auto& take) const {
  ReadById by_id{.may_lack_ids = binder_.HasNameMapping(), .rows = read.only_positions};
  Schema schema;
  for (const int id : field_ids) {
    const Field field = FieldLeadingTo(metadata_, id);
    CheckReadable(field);
    by_id.fields.push_back(binder_.Bind(field, file, "UTC"));
    schema.push_back({field.name, by_id.fields.back().type});
  }
  const auto rows = OpenFileRows(io_, file, schema, std::move(by_id), "UTC",
                                 {.begin_byte = read.begin_byte, .end_byte = read.end_byte});
  while (const Batch batch = rows->Next()) {
    std::vector<ColumnView> keys = ViewColumns(schema, *batch);
    // A field of a NULL struct is NULL too.
    for (ColumnView& key : keys) {
      while (key.children().size() == 1 && key.kind() == TypeKind::kStruct) {
        key = ColumnView(key.children()[0]);
      }
    }
    take(rows->first_row(), DigestRows(keys, batch->num_rows()));
  }
}

DeleteCache::Keys& DeleteCache::KeysWith(const DeleteFile& deletes) {
  if (deletes.equality_ids.empty()) {
    throw Error({.place = deletes.path, .cause = "an equality delete file names no columns"});
  }
  std::unique_lock lock(mutex_);
  auto& scope = keys_[{deletes.equality_ids, deletes.spec_id}];
  if (!scope) scope = std::make_unique<KeyScope>();
  Keys& keys = scope->by_partition[deletes.partition];
  lock.unlock();

  const std::pair name(deletes.path, deletes.sequence_number);
  const std::lock_guard adding(keys.mutex);
  if (keys.files.contains(name)) return keys;
  ReadKeys(deletes, deletes.equality_ids, {},
           [&](std::int64_t, const std::vector<Digest>& digests) {
             for (const Digest& digest : digests) {
               std::int64_t& newest = keys.sequence_numbers[digest];
               newest = std::max(newest, deletes.sequence_number);
             }
           });
  keys.files.insert(name);
  return keys;
}

RowSet DeleteCache::ByEquality(const FileTask& task, const RowRead& read) {
  std::map<std::vector<int>, std::set<Keys*>> by_columns;
  for (const auto& deletes : task.deletes) {
    if (deletes->content != Content::kEqualityDeletes) continue;
    by_columns[deletes->equality_ids].insert(&KeysWith(*deletes));
  }
  RowSet rows;
  for (const auto& [field_ids, scopes] : by_columns) {
    ReadKeys(
        task.file, field_ids, read, [&](std::int64_t first, const std::vector<Digest>& digests) {
          for (Keys* keys : scopes) {
            const std::shared_lock lock(keys->mutex);
            for (std::size_t i = 0; i < digests.size(); ++i) {
              const auto found = keys->sequence_numbers.find(digests[i]);
              if (found != keys->sequence_numbers.end() && found->second > task.sequence_number) {
                rows.add(static_cast<std::uint64_t>(first) + i);
              }
            }
          }
        });
  }
  return rows;
}

}  // namespace forage::iceberg
