#include "catalog/metastore/metastore_apply.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <thread>

#include "catalog/metastore/metastore_checks.h"
#include "catalog/metastore/metastore_functions.h"
#include "catalog/metastore/metastore_text.h"
#include "net/thrift/codec.h"

namespace forage {
namespace {

using Object = MetastoreClient::Object;

constexpr int kApplyAttemptsMax = 4;
constexpr std::chrono::seconds kApplyRetryPause{1};

// Where the changes lead. A null pointer stands for a drop.
struct Outcome {
  struct OfTable {
    bool drops_first = false;
    const Table* table = nullptr;
    std::map<std::vector<std::string>, const Partition*> partitions;

    bool IsOnlyDropped() const { return drops_first && table == nullptr; }
  };

  void Add(const PutDatabase& put) { databases[put.database.name] = &put.database; }
  void Add(const DropDatabase& drop) { databases[drop.name] = nullptr; }
  void Add(const PutTable& put) { tables[put.table.name].table = &put.table; }
  void Add(const DropTable& drop) { tables[drop.name] = {.drops_first = true}; }
  void Add(const PutPartition& put) {
    tables[put.table].partitions[put.partition.values] = &put.partition;
  }
  void Add(const DropPartition& drop) { tables[drop.table].partitions[drop.values] = nullptr; }
  void Add(const PutFunction& put) {
    functions[{put.function.database, put.function.name}] = &put.function;
  }
  void Add(const DropFunction& drop) { functions[{drop.database, drop.name}] = nullptr; }

  std::map<std::string, const Database*> databases;
  // By database and name.
  std::map<std::pair<std::string, std::string>, const FunctionDefinition*> functions;
  std::map<TableName, OfTable> tables;
};

// Kept until the end, in case they must be put back.
using PackedObjects = std::vector<std::string>;

std::vector<Object> Unpacked(const PackedObjects& packed) {
  std::vector<Object> objects;
  objects.reserve(packed.size());
  for (const std::string& bytes : packed) objects.push_back(thrift::Unpack(bytes));
  return objects;
}

// Hive 4 refuses to create a table that brings its number along.
Object AsNewTable(Object table) {
  table.Set(table_field::kId, {});
  return table;
}

std::string NameOfPartition(const Object& table, const Object& partition) {
  return PartitionNameIn(table, partition[partition_field::kValues].ToStrings());
}

// One pass over an outcome. After each call it notes the call that would undo it. Text that the
// Metastore's database may not hold is read back, since some store a ? for it and say nothing.
class ApplyAttempt {
 public:
  ApplyAttempt(MetastoreClient& client, const MetastoreObjects& objects, const Outcome& outcome,
               bool escapes_text)
      : client_(client), objects_(objects), outcome_(outcome), escapes_text_(escapes_text) {}

  // Drops come last, so that a table that is renamed always has one of its names.
  void Run() {
    for (const auto& [name, database] : outcome_.databases) {
      if (database != nullptr) Put(*database);
    }
    for (const auto& [name, wanted] : outcome_.tables) {
      if (!wanted.IsOnlyDropped()) Reach(name, wanted);
    }
    for (const auto& [name, wanted] : outcome_.tables) {
      if (wanted.IsOnlyDropped()) Drop(name);
    }
    for (const auto& [name, function] : outcome_.functions) {
      ReachFunction(name.first, name.second, function);
    }
    for (const auto& [name, database] : outcome_.databases) {
      if (database == nullptr) DropDatabaseNamed(name);
    }
  }

  void Undo() {
    for (const std::function<void()>& step : std::views::reverse(undo_steps_)) step();
  }

  bool has_sent_change() const { return has_sent_change_; }
  // Whether it failed on a table or a database that escaping may make acceptable.
  bool may_need_escaping() const { return may_need_escaping_; }

 private:
  // The Metastore's object for a table or a database, which `edit` makes from the catalog's.
  template <typename Entry, typename Edit>
  Object Edited(const Entry& plain, const Object& before, const Edit& edit) {
    Object after = edit(plain);
    if (NewDoubtfulTexts(after, before).empty()) return after;
    Entry marked = plain;
    marked.properties[kEscapedProperty] = "true";
    Object escaped = edit(marked);
    const bool helps = NewDoubtfulTexts(escaped, before) != NewDoubtfulTexts(after, before);
    may_need_escaping_ = helps && !escapes_text_;
    return helps && escapes_text_ ? escaped : after;
  }

  void CheckKept(const std::string& place, const Object& sent, const Object& before,
                 const std::function<std::optional<Object>()>& fetch) {
    const DoubtfulTexts texts = NewDoubtfulTexts(sent, before);
    if (!texts.empty()) CheckTextsKept(place, texts, fetch().value_or(Object()));
    may_need_escaping_ = false;
  }

  void Send(const std::function<void()>& change, std::function<void()> undo) {
    has_sent_change_ = true;
    try {
      change();
    } catch (const TransientError&) {
      throw;
    } catch (const Error& refusal) {
      // A listener on the server can fail a call that has taken effect. What exists already is
      // another program's.
      if (refusal.text().cause.find("already exists") == std::string::npos) {
        undo_steps_.emplace_back([undo] { RefusalOf(undo); });
      }
      throw;
    }
    undo_steps_.push_back(std::move(undo));
  }

  void Put(const Database& database) {
    const std::string& name = database.name;
    const std::optional<Object> before = client_.FindDatabase(name);
    const Object after = Edited(database, before.value_or(Object()), [&](const Database& entry) {
      return objects_.EditedDatabase(before.value_or(Object()), entry);
    });
    if (!before) {
      Send([&] { client_.CreateDatabase(after); }, [this, name] { client_.DropDatabase(name); });
    } else if (after != *before) {
      Send([&] { client_.AlterDatabase(name, after); },
           [this, name, before] { client_.AlterDatabase(name, *before); });
      const Object now = client_.FindDatabase(name).value_or(Object());
      if (objects_.ToDatabase(now).location != database.location) {
        throw Error({.place = "database " + name,
                     .cause = "this Metastore ignores a database's new location, as Hive 2 does",
                     .fix = "give each new table a LOCATION"});
      }
    }
    CheckKept("database " + name, after, before.value_or(Object()),
              [&] { return client_.FindDatabase(name); });
  }

  void ReachFunction(const std::string& database, const std::string& name,
                     const FunctionDefinition* wanted) {
    const std::optional<Object> before = client_.FindFunction(database, name);
    if (before && wanted != nullptr && ToFunction(*before) == *wanted) return;
    const auto drop = [this, database, name] { client_.DropFunction(database, name); };
    if (before) Send(drop, [this, before] { client_.CreateFunction(*before); });
    if (wanted == nullptr) return;
    const Object after = NewFunctionObject(*wanted);
    Send([&] { client_.CreateFunction(after); }, drop);
    CheckKept("function " + wanted->FullName(), after, {},
              [&] { return client_.FindFunction(database, name); });
  }

  void DropDatabaseNamed(const std::string& name) {
    const std::optional<Object> before = client_.FindDatabase(name);
    if (!before) return;
    for (const std::string& function : client_.FunctionNames(name))
      ReachFunction(name, function, nullptr);
    Send([&] { client_.DropDatabase(name); }, [this, before] { client_.CreateDatabase(*before); });
  }

  void Drop(const TableName& name) {
    const std::optional<Object> before = client_.FindTable(name);
    // No commit plans to drop a table with an obstacle, so that is a later one of the same name.
    if (!before || !ObstacleToChanging(*before).empty()) return;
    std::vector<PackedObjects> batches;
    client_.VisitPartitions(name, client_.PartitionNames(name), [&](const Object& partition) {
      if (batches.empty() || batches.back().size() == MetastoreClient::kBatchSize) {
        batches.emplace_back();
      }
      batches.back().push_back(thrift::Pack(partition));
    });
    Send([&] { client_.DropTable(name); },
         [this, name, before, batches = std::move(batches)] {
           client_.CreateTable(AsNewTable(*before));
           for (const PackedObjects& batch : batches) client_.AddPartitions(name, Unpacked(batch));
         });
  }

  // A rename is a new table and a drop. The new one takes after the old, as in its owner.
  Object FormerSelf(const Table& table) {
    for (const auto& [name, wanted] : outcome_.tables) {
      if (!wanted.IsOnlyDropped()) continue;
      const std::optional<Object> old = client_.FindTable(name);
      if (old && (*old)[table_field::kCreated].number == table.created_seconds) {
        return AsNewTable(*old);
      }
    }
    return {};
  }

  void Reach(const TableName& name, const Outcome::OfTable& wanted) {
    if (wanted.drops_first) Drop(name);
    const std::optional<Object> before = client_.FindTable(name);
    if (!before && wanted.table == nullptr) return;  // Another program has dropped it.
    if (const std::string obstacle = before ? ObstacleToChanging(*before) : ""; !obstacle.empty()) {
      throw Error({.place = name.ToString(), .cause = "forage cannot change it: " + obstacle});
    }
    const Object start = before ? *before : FormerSelf(*wanted.table);
    const auto edit = [&](const Table& table) { return objects_.EditedTable(start, table); };
    const Object after = wanted.table == nullptr
                             ? WithoutStatistics(start)
                             : Edited(*wanted.table, before.value_or(Object()), edit);
    if (!before) {
      Send([&] { client_.CreateTable(after); }, [this, name] { client_.DropTable(name); });
    } else {
      Send([&] { client_.AlterTable(name, *before, after); },
           [this, name, before, after] { client_.AlterTable(name, after, *before); });
    }
    CheckKept(name.ToString(), after, before.value_or(Object()),
              [&] { return client_.FindTable(name); });
    std::map<std::string, const Partition*> batch;
    for (const auto& [values, partition] : wanted.partitions) {
      batch[PartitionNameIn(after, values)] = partition;
      if (batch.size() == MetastoreClient::kBatchSize) {
        ReachPartitions(name, after, std::exchange(batch, {}));
      }
    }
    if (!batch.empty()) ReachPartitions(name, after, std::move(batch));
  }

  void ReachPartitions(const TableName& name, const Object& table,
                       std::map<std::string, const Partition*> wanted) {
    const auto keys = std::views::keys(wanted);
    std::vector<Object> altered;
    PackedObjects before_altering;
    std::vector<std::string> dropped;
    PackedObjects before_dropping;
    std::map<std::string, DoubtfulTexts> doubtful;
    const auto edited = [&](const std::string& key, const Object& before, const Partition& entry) {
      Object after = objects_.EditedPartition(before, entry, table);
      // A new partition starts as a copy of the table, whose text is known to be kept.
      DoubtfulTexts texts = NewDoubtfulTexts(
          after, before
                     ? before
                     : thrift::Struct({{partition_field::kStorage, table[table_field::kStorage]}}));
      if (!texts.empty()) doubtful[key] = std::move(texts);
      return after;
    };
    client_.VisitPartitions(name, {keys.begin(), keys.end()}, [&](const Object& before) {
      const auto entry = wanted.extract(NameOfPartition(table, before));
      if (!entry) return;
      if (entry.mapped() == nullptr) {
        dropped.push_back(entry.key());
        before_dropping.push_back(thrift::Pack(before));
      } else {
        altered.push_back(edited(entry.key(), before, *entry.mapped()));
        before_altering.push_back(thrift::Pack(before));
      }
    });
    std::vector<Object> added;
    std::vector<std::string> added_names;
    for (const auto& [partition_name, partition] : wanted) {
      if (partition == nullptr) continue;
      added.push_back(edited(partition_name, {}, *partition));
      added_names.push_back(partition_name);
    }
    if (!added.empty()) {
      Send([&] { client_.AddPartitions(name, std::move(added)); },
           [this, name, added_names] { client_.DropPartitions(name, added_names); });
    }
    if (!altered.empty()) {
      Send([&] { client_.AlterPartitions(name, std::move(altered)); },
           [this, name, before_altering] {
             client_.AlterPartitions(name, Unpacked(before_altering));
           });
    }
    CheckPartitionsKept(client_, name, table, doubtful);
    if (!dropped.empty()) {
      Send([&] { client_.DropPartitions(name, dropped); },
           [this, name, before_dropping] {
             client_.AddPartitions(name, Unpacked(before_dropping));
           });
    }
  }

  MetastoreClient& client_;
  const MetastoreObjects& objects_;
  const Outcome& outcome_;
  std::vector<std::function<void()>> undo_steps_;
  bool escapes_text_;
  bool has_sent_change_ = false;
  bool may_need_escaping_ = false;
};

}  // namespace

void ApplyToMetastore(MetastoreClient& client, const MetastoreObjects& objects,
                      const std::vector<const CatalogChange*>& changes) {
  Outcome outcome;
  for (const CatalogChange* change : changes) {
    std::visit([&](const auto& fields) { outcome.Add(fields); }, *change);
  }
  // Once an answer is lost, its call may still be running, so the only way is forward.
  bool is_in_doubt = false;
  bool escapes_text = false;
  for (int number = 1;; ++number) {
    ApplyAttempt attempt(client, objects, outcome, escapes_text);
    try {
      return attempt.Run();
    } catch (const Error& error) {
      const bool is_refusal = dynamic_cast<const TransientError*>(&error) == nullptr;
      const bool starts_escaping = is_refusal && attempt.may_need_escaping();
      escapes_text = escapes_text || starts_escaping;
      if (is_refusal && !is_in_doubt) {
        try {
          attempt.Undo();
        } catch (const Error& undo_error) {
          throw CommitUnknown({.cause = fmt::format("{}, and undoing the rest failed: {}",
                                                    error.what(), undo_error.what())});
        }
        if (!starts_escaping || number == kApplyAttemptsMax) throw;
        continue;
      }
      is_in_doubt = is_in_doubt || attempt.has_sent_change();
      if (number == kApplyAttemptsMax) {
        if (is_in_doubt) throw CommitUnknown(error.text());
        throw;
      }
    }
    std::this_thread::sleep_for(kApplyRetryPause * (number - 1));
  }
}

}  // namespace forage
