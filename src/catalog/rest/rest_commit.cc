#include "catalog/rest/rest_commit.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <thread>

#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "catalog/rest/rest_updates.h"

namespace forage {
namespace {

using nlohmann::json;

constexpr int kConflictStatus = 409;

// Any other is from the trash or from another catalog, and is registered with its history.
bool IsNewTable(const iceberg::Metadata& metadata) {
  return metadata.metadata_log.empty() && metadata.properties.contains(iceberg::kCommitIdProperty);
}

class RestCommit {
 public:
  RestCommit(RestClient& client, RestObjects& objects, const iceberg::FileIo& io, Path warehouse,
             const std::vector<CatalogChange>& changes)
      : client_(client),
        objects_(objects),
        io_(io),
        warehouse_(std::move(warehouse)),
        changes_(changes) {}

  void Run() {
    remaining_ = CompareChanges(io_, changes_, [&](const TableName& name) {
      const auto [known, is_new] = pointers_.try_emplace(name);
      if (is_new) known->second = PointerNow(name);
      return known->second;
    });
    remaining_.ThrowIfAnyIsLost();
    has_changed_ = !remaining_.swapped.empty();
    try {
      for (const CatalogChange* change : remaining_.changes)
        std::visit([&](const auto& fields) { Make(fields); }, *change);
      SendSwaps();
    } catch (const Error& error) {
      if (!has_changed_ || error.kind() == ErrorKind::kCommitUnknown) throw;
      throw CommitUnknown(error.text());
    }
  }

 private:
  std::string PointerNow(const TableName& name) {
    const std::optional<RestObjects::Pointer> pointer = objects_.FindTable(name);
    if (!pointer || pointer->failure.empty()) return pointer ? pointer->metadata_location : "";
    // The commit may have moved the folder of a table that it drops to the trash already.
    for (const CatalogChange& change : changes_) {
      const auto* drop = std::get_if<DropTable>(&change);
      if (drop != nullptr && drop->name == name) return drop->replaces;
    }
    throw Error({.place = name.ToString(), .cause = pointer->failure});
  }

  void Make(const PutDatabase& put) {
    const Database& database = put.database;
    Properties wanted = database.properties;
    if (!database.comment.empty()) wanted["comment"] = database.comment;
    const std::optional<Properties> present = objects_.FindNamespace(database.name);
    const Path usual = DefaultNamespaceLocation(warehouse_, database.name);
    const Database before =
        DatabaseOfNamespace(io_, database.name, present.value_or(Properties()), usual);
    if (database.location != before.location) wanted["location"] = io_.Uri(database.location);
    if (!present) {
      // A namespace that stays after a failure does no harm.
      const bool had_changed = has_changed_;
      Send("POST", "namespaces",
           {{"namespace", json::array({database.name})}, {"properties", wanted}},
           [&] { return objects_.FindNamespace(database.name).has_value(); });
      has_changed_ = had_changed;
      return;
    }
    json removals = json::array();
    for (const std::string& name : std::views::keys(*present)) {
      if (!wanted.contains(name) && name != "location") removals.push_back(name);
    }
    std::erase_if(wanted, [&](const auto& each) {
      return FindProperty(*present, each.first) == each.second;
    });
    if (wanted.empty() && removals.empty()) return;
    Send("POST", objects_.NamespacePath(database.name) + "/properties",
         {{"removals", removals}, {"updates", wanted}}, [] { return false; });
  }

  void Make(const DropDatabase& drop) {
    const auto is_gone = [&] { return !objects_.FindNamespace(drop.name); };
    if (!is_gone()) Send("DELETE", objects_.NamespacePath(drop.name), {}, is_gone);
  }

  void Make(const DropTable& drop) {
    const auto is_gone = [&] { return !objects_.FindTable(drop.name); };
    if (is_gone()) return;
    Send("DELETE", objects_.TablePath(drop.name) + "?purgeRequested=false", {}, is_gone);
  }

  void Make(const PutTable& put) {
    const TableName& name = put.table.name;
    const auto is_made = [&] { return FateNow(put) == SwapFate::kMade; };
    if (put.renames) {
      objects_.FindNamespace(name.database);  // For its spelling.
      Send("POST", "tables/rename",
           {{"source", objects_.Identifier(*put.renames)},
            {"destination", objects_.Identifier(name)}},
           is_made);
    } else if (put.replaces.empty() && !IsNewTable(*Planned(put))) {
      Send("POST", objects_.NamespacePath(name.database) + "/register",
           {{"name", name.table}, {"metadata-location", MetadataLocationOf(put.table)}}, is_made);
    } else {
      swaps_.push_back(&put);
      return;
    }
    remaining_.swapped.push_back(name);
  }

  static void Make(const auto& /*partition*/) {}  // An Iceberg table has none.

  std::shared_ptr<const iceberg::Metadata> Planned(const PutTable& put) const {
    return io_.ReadMetadata(MetadataLocationOf(put.table));
  }

  SwapFate FateNow(const PutTable& put) { return FateOfSwap(io_, put, PointerNow(put.table.name)); }

  json BodyOf(const PutTable& put) const {
    iceberg::Metadata next = *Planned(put);
    next.properties.erase(kManagedProperty);
    if (put.table.kind == TableKind::kManaged) next.properties[kManagedProperty] = "true";
    const auto base = put.replaces.empty() ? nullptr : io_.ReadMetadata(put.replaces);
    json body = RestCommitBody(base.get(), next);
    body["identifier"] = objects_.Identifier(put.table.name);
    return body;
  }

  // Not every server's transaction can create a table.
  void SendSwaps() {
    const bool creates = std::ranges::count(swaps_, "", &PutTable::replaces) > 0;
    if (swaps_.size() > 1 && !creates && client_.Offers("POST /v1/{prefix}/transactions/commit")) {
      json bodies = json::array();
      for (const PutTable* put : swaps_) bodies.push_back(BodyOf(*put));
      return Swap(swaps_, "transactions/commit", {{"table-changes", std::move(bodies)}});
    }
    for (const PutTable* put : swaps_)
      Swap({put}, objects_.TablePath(put->table.name), BodyOf(*put));
  }

  // After any failure the tables say what happened. Even a conflict may be with our own request,
  // which a proxy has repeated. While no pointer has moved, the same request is safe to send again.
  void Swap(const std::vector<const PutTable*>& puts, const std::string& path, const json& body) {
    constexpr int kAttemptsMax = 5;
    const auto are_made = [&] {
      return std::ranges::all_of(puts, [&](auto* put) { return FateNow(*put) == SwapFate::kMade; });
    };
    for (int attempt = 1;; ++attempt) {
      const std::optional<RestReply> refusal = Try("POST", path, body, are_made);
      if (!refusal) break;
      const bool had_changed = std::exchange(has_changed_, true);
      NoteFates(puts);
      has_changed_ = had_changed || !remaining_.swapped.empty();
      remaining_.ThrowIfAnyIsLost();
      if (refusal->status != kConflictStatus || attempt == kAttemptsMax ||
          has_changed_ != had_changed)
        refusal->ThrowUnlessOk();
      std::this_thread::sleep_for(std::chrono::milliseconds(50 << attempt));
    }
    for (const PutTable* put : puts) remaining_.swapped.push_back(put->table.name);
  }

  void NoteFates(const std::vector<const PutTable*>& puts) {
    for (const PutTable* put : puts) {
      const SwapFate fate = FateNow(*put);
      if (fate == SwapFate::kPending) continue;
      (fate == SwapFate::kMade ? remaining_.swapped : remaining_.lost).push_back(put->table.name);
    }
  }

  // Returns the server's refusal, unless the change is made. Throws if that cannot be told.
  std::optional<RestReply> Try(const char* method, const std::string& path, const json& body,
                               const std::function<bool()>& is_made) {
    const bool had_changed = std::exchange(has_changed_, true);
    RestReply reply;
    try {
      reply = client_.Change(method, path, body);
    } catch (const Error&) {
      if (is_made()) return std::nullopt;
      throw;
    }
    if (reply.ok() || is_made()) return std::nullopt;
    if (reply.status >= 500) reply.ThrowUnlessOk();
    has_changed_ = had_changed;
    return reply;
  }

  void Send(const char* method, const std::string& path, const json& body,
            const std::function<bool()>& is_made) {
    if (const auto refusal = Try(method, path, body, is_made)) refusal->ThrowUnlessOk();
  }

  RestClient& client_;
  RestObjects& objects_;
  const iceberg::FileIo& io_;
  const Path warehouse_;
  const std::vector<CatalogChange>& changes_;
  std::map<TableName, std::string> pointers_;  // As first compared.
  RemainingChanges remaining_;
  std::vector<const PutTable*> swaps_;
  bool has_changed_ = false;  // Or may have.
};

}  // namespace

Path DefaultNamespaceLocation(const Path& warehouse, const std::string& name) {
  return name == kDefaultDatabase ? warehouse : warehouse / (name + ".db");
}

void ApplyToRest(RestClient& client, RestObjects& objects, const iceberg::FileIo& io,
                 const Path& warehouse, const std::vector<CatalogChange>& changes) {
  RestCommit(client, objects, io, warehouse, changes).Run();
}

}  // namespace forage
