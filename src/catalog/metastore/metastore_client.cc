#include "catalog/metastore/metastore_client.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/text.h"
#include "catalog/metastore/metastore_objects.h"

namespace forage {
namespace {

using thrift::Bool;
using thrift::String;
using thrift::Strings;
using thrift::Struct;

constexpr const char* kGetTableMethod = "get_table_req";  // From Hive 2.3 on.
constexpr const char* kTransformerSetting = "metastore.metadata.transformer.class";

bool ServerSays(const Error& error, std::string_view words) {
  return error.text().cause.find(words) != std::string::npos;
}

// The table with only those of its first columns whose types `other` has too.
thrift::Value WithCommonColumns(thrift::Value table, const thrift::Value& other) {
  thrift::Value storage = table[table_field::kStorage];
  thrift::Value columns = storage[storage_field::kColumns];
  const auto type = [](const thrift::Value& column) { return column[2].text; };
  const auto& others = other[table_field::kStorage][storage_field::kColumns].items;
  columns.items.erase(std::ranges::mismatch(columns.items, others, {}, type, type).in1,
                      columns.items.end());
  storage.Set(storage_field::kColumns, std::move(columns));
  table.Set(table_field::kStorage, std::move(storage));
  return table;
}

// Without it, Hive 3 refuses even to show an insert-only ACID table.
thrift::Value ClientCapabilities() {
  constexpr int kInsertOnlyTables = 2;
  return Struct({{1, thrift::List(thrift::Type::kI32, {thrift::I32(kInsertOnlyTables)})}});
}

thrift::Value WithoutRecount(thrift::StringMap context = {}) {
  context["DO_NOT_UPDATE_STATS"] = "true";
  return Struct({{1, thrift::Map(context)}});
}

thrift::Value ObjectList(std::vector<thrift::Value> objects) {
  for (thrift::Value& object : objects) object.id = 0;
  return thrift::List(thrift::Type::kStruct, std::move(objects));
}

void InBatches(const std::vector<std::string>& names,
               const std::function<void(const thrift::Value&)>& call) {
  for (auto begin = names.begin(); begin != names.end();) {
    const auto end = std::ranges::next(begin, MetastoreClient::kBatchSize, names.end());
    call(Strings({begin, end}));
    begin = end;
  }
}

std::optional<thrift::Value> IfPresent(thrift::Value value) {
  return value ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace

std::optional<Error> RefusalOf(const std::function<void()>& calls) {
  try {
    calls();
  } catch (const TransientError&) {
    throw;
  } catch (const Error& refusal) {
    return refusal;
  }
  return std::nullopt;
}

thrift::Connection& MetastoreClient::Connected() {
  if (connection_ && !connection_->is_broken()) return *connection_;
  connection_ =
      thrift::Connection::Open(service_, connection_ ? connection_->position() + 1 : 0, [this] {
        if (is_cancellable_) ThrowIfCancelled();
      });
  if (service_.login.mechanism == thrift::Login::Mechanism::kNone) {
    connection_->Call("set_ugi", Struct({{1, String(CurrentUserName())}, {2, Strings({})}}));
  }
  return *connection_;
}

thrift::Value MetastoreClient::ResultOf(std::string_view method, thrift::Value answer,
                                        int missing_id) {
  if (answer.items.empty() || answer.items.front().id == missing_id) return {};
  thrift::Value& field = answer.items.front();
  if (field.id == 0) return std::move(field);
  constexpr std::size_t kShownBytesMax = 600;  // A Java stack trace may follow.
  const std::string& message = field[1].text;
  throw Error(
      {.place = connection_->url(),
       .cause = fmt::format(
           "the Metastore refused {}: {}", method,
           Printable(ReplaceAll(
               message.substr(0, std::min(message.find("\n\tat "), kShownBytesMax)), "\n", " ")))});
}

thrift::Value MetastoreClient::Read(std::string_view method, const thrift::Value& arguments,
                                    int missing_id) {
  for (std::size_t attempt = 0;; ++attempt) {
    try {
      if (is_cancellable_) ThrowIfCancelled();
      return ResultOf(method, Connected().Call(method, arguments), missing_id);
    } catch (const TransientError&) {
      if (!connection_ || attempt == service_.addresses.size()) throw;
    }
  }
}

thrift::Value MetastoreClient::Change(std::string_view method, thrift::Value arguments) {
  thrift::Value answer;
  try {
    answer = Connected().Call(method, std::move(arguments));
  } catch (const thrift::CallFailed&) {
    throw;
  } catch (const Error& error) {
    throw TransientError(
        error.text());  // With no answer that can be read, it may still be running.
  }
  return ResultOf(method, std::move(answer), -1);
}

std::string MetastoreClient::Version() { return Read("getVersion", Struct({})).text; }

const std::optional<std::string>& MetastoreClient::Setting(const std::string& name) {
  if (const auto known = settings_.find(name); known != settings_.end()) return known->second;
  constexpr int kNotAllowed = 1;
  const thrift::Value value =
      Read("get_config_value", Struct({{1, String(name)}, {2, String("")}}), kNotAllowed);
  return settings_[name] = value ? std::optional(std::string(Trim(value.text))) : std::nullopt;
}

// Only later versions show the settings whose names start with "metastore".
bool MetastoreClient::IsBeforeHive3() { return !Setting(kTransformerSetting); }

bool MetastoreClient::IfKnown(const char* method, const std::function<void(const char*)>& call) {
  if (knows_method_.contains(method) && !knows_method_[method]) return false;
  try {
    call(method);
  } catch (const thrift::CallFailed& failure) {
    if (!ServerSays(failure, "Invalid method name")) throw;
    return knows_method_[method] = false;
  }
  return knows_method_[method] = true;
}

// Every version before 4 calls itself 3.0, so they are told apart by what they have.
HiveRelease MetastoreClient::Release() {
  if (release_) return *release_;
  if (!IsBeforeHive3()) {
    return release_.emplace(Version().starts_with("3.") ? HiveRelease::k3 : HiveRelease::k4);
  }
  if (!knows_method_.contains(kGetTableMethod)) FindTable({std::string(kDefaultDatabase), "t"});
  if (knows_method_[kGetTableMethod]) return release_.emplace(HiveRelease::k2Dot3);
  const bool has_llap = !Setting("hive.llap.execution.mode").value_or("").empty();
  return release_.emplace(has_llap ? HiveRelease::k2 : HiveRelease::k1);
}

bool MetastoreClient::TranslatesManagedTables() {
  return !Setting(kTransformerSetting).value_or("").empty() || HasStrictManagedTables();
}

bool MetastoreClient::HasStrictManagedTables() {
  return !IsBeforeHive3() &&
         EqualsIgnoreCase(Setting("metastore.strict.managed.tables").value_or(""), "true");
}

std::vector<std::string> MetastoreClient::DatabaseNames() {
  return Read("get_all_databases", Struct({})).ToStrings();
}

std::optional<thrift::Value> MetastoreClient::FindDatabase(std::string_view name) {
  return IfPresent(Read("get_database", Struct({{1, String(name)}}), 1));
}

std::vector<std::string> MetastoreClient::TableNames(std::string_view database) {
  try {
    return Read("get_all_tables", Struct({{1, String(database)}})).ToStrings();
  } catch (const Error&) {
    if (FindDatabase(database)) throw;
    return {};
  }
}

std::optional<thrift::Value> MetastoreClient::FindTable(const TableName& name) {
  const thrift::Value database = String(name.database);
  const thrift::Value table = String(name.table);
  thrift::Value found;
  const bool is_answered = IfKnown(kGetTableMethod, [&](const char* method) {
    const thrift::Value request = Struct({{1, database}, {2, table}, {3, ClientCapabilities()}});
    found = Read(method, Struct({{1, request}}), 2)[1];
  });
  if (!is_answered) found = Read("get_table", Struct({{1, database}, {2, table}}), 2);
  return IfPresent(std::move(found));
}

void MetastoreClient::VisitTables(std::string_view database, const Visit& visit) {
  InBatches(TableNames(database), [&](const thrift::Value& names) {
    thrift::Value tables;
    const bool is_answered = IfKnown("get_table_objects_by_name_req", [&](const char* method) {
      const thrift::Value request =
          Struct({{1, String(database)}, {2, names}, {3, ClientCapabilities()}});
      tables = Read(method, Struct({{1, request}}), 3)[1];
    });
    if (!is_answered) {
      tables = Read("get_table_objects_by_name", Struct({{1, String(database)}, {2, names}}), 3);
    }
    std::ranges::for_each(tables.items, visit);
  });
}

std::vector<std::string> MetastoreClient::PartitionNames(const TableName& table) {
  return Read("get_partition_names",
              Struct({{1, String(table.database)}, {2, String(table.table)}, {3, thrift::I16(-1)}}))
      .ToStrings();
}

void MetastoreClient::VisitPartitions(const TableName& table, const std::vector<std::string>& names,
                                      const Visit& visit) {
  InBatches(names, [&](const thrift::Value& batch) {
    const thrift::Value result =
        Read("get_partitions_by_names",
             Struct({{1, String(table.database)}, {2, String(table.table)}, {3, batch}}));
    std::ranges::for_each(result.items, visit);
  });
}

std::vector<std::string> MetastoreClient::FunctionNames(std::string_view database) {
  return Read("get_functions", Struct({{1, String(database)}, {2, String("*")}})).ToStrings();
}

// Some versions report a missing function as a general failure, so the list is asked first.
std::optional<thrift::Value> MetastoreClient::FindFunction(std::string_view database,
                                                           std::string_view name) {
  const auto is_it = [&](const std::string& listed) { return EqualsIgnoreCase(listed, name); };
  if (std::ranges::none_of(FunctionNames(database), is_it)) return std::nullopt;
  return IfPresent(Read("get_function", Struct({{1, String(database)}, {2, String(name)}}), 2));
}

void MetastoreClient::CreateFunction(const Object& function) {
  Change("create_function", Struct({{1, function}}));
}

void MetastoreClient::DropFunction(std::string_view database, std::string_view name) {
  Change("drop_function", Struct({{1, String(database)}, {2, String(name)}}));
}

void MetastoreClient::CreateDatabase(const Object& database) {
  Change("create_database", Struct({{1, database}}));
}

void MetastoreClient::AlterDatabase(std::string_view name, const Object& database) {
  Change("alter_database", Struct({{1, String(name)}, {2, database}}));
}

void MetastoreClient::DropDatabase(std::string_view name) {
  const thrift::Value delete_data = Bool(false);
  const thrift::Value cascade = Bool(false);
  Change("drop_database", Struct({{1, String(name)}, {2, delete_data}, {3, cascade}}));
}

void MetastoreClient::CreateTable(const Object& table) {
  Object sent = table;
  // Hive 3 may be set to make any managed table ACID that does not say otherwise.
  if (table[table_field::kType].text == "MANAGED_TABLE" && !IsBeforeHive3()) {
    thrift::StringMap parameters = table[table_field::kParameters].ToMap();
    parameters.emplace("transactional", "false");
    sent.Set(table_field::kParameters, thrift::Map(parameters));
  }
  Change("create_table", Struct({{1, sent}}));
}

// A rename would move a managed table's files, so only external tables get one.
void MetastoreClient::SendTable(const TableName& name, const Object& table,
                                const std::string& expected_pointer) {
  thrift::StringMap context;
  if (!expected_pointer.empty()) {
    context = {{"expected_parameter_key", "metadata_location"},
               {"expected_parameter_value", expected_pointer}};
  }
  Change("alter_table_with_environment_context", Struct({{1, String(name.database)},
                                                         {2, String(name.table)},
                                                         {3, table},
                                                         {4, WithoutRecount(context)}}));
}

// The server lets a column take only a few new types, since it cannot know that the files were
// rewritten. From Hive 3 on, a client may turn that check off for its own connection. Before, the
// way is to take the columns off the table and add them again, as with REPLACE COLUMNS.
void MetastoreClient::AlterTable(const TableName& name, const Object& before, const Object& after,
                                 const std::string& expected_pointer) {
  const std::optional<Error> refusal = RefusalOf([&] { SendTable(name, after, expected_pointer); });
  if (!refusal) return;
  if (!ServerSays(*refusal, "types incompatible with the existing columns")) throw Error(*refusal);
  if (IsBeforeHive3()) {
    SendTable(name, WithCommonColumns(before, after), expected_pointer);
  } else {
    const thrift::Value check = String("hive.metastore.disallow.incompatible.col.type.changes");
    Change("setMetaConf", Struct({{1, check}, {2, String("false")}}));
  }
  SendTable(name, after, expected_pointer);
}

void MetastoreClient::DropTable(const TableName& name) {
  const thrift::Value delete_data = Bool(false);
  Change("drop_table",
         Struct({{1, String(name.database)}, {2, String(name.table)}, {3, delete_data}}));
}

void MetastoreClient::AddPartitions(const TableName& table, std::vector<Object> partitions) {
  const thrift::Value if_not_exists = Bool(false);
  const thrift::Value need_result = Bool(false);
  thrift::Value request = Struct({{1, String(table.database)},
                                  {2, String(table.table)},
                                  {4, if_not_exists},
                                  {5, need_result}});
  request.Set(3, ObjectList(std::move(partitions)));
  Change("add_partitions_req", Struct({{1, std::move(request)}}));
}

void MetastoreClient::AlterPartitions(const TableName& table, std::vector<Object> partitions) {
  thrift::Value arguments =
      Struct({{1, String(table.database)}, {2, String(table.table)}, {4, WithoutRecount()}});
  arguments.Set(3, ObjectList(std::move(partitions)));
  const auto send = [&](const char* method) { Change(method, arguments); };
  // Hive 1 skips the argument that it does not know.
  if (!IfKnown("alter_partitions_with_environment_context", send)) send("alter_partitions");
}

void MetastoreClient::DropPartitions(const TableName& table,
                                     const std::vector<std::string>& names) {
  const thrift::Value delete_data = Bool(false);
  const thrift::Value if_exists = Bool(true);
  const thrift::Value need_result = Bool(false);
  Change("drop_partitions_req", Struct({{1, Struct({{1, String(table.database)},
                                                    {2, String(table.table)},
                                                    {3, Struct({{1, Strings(names)}})},
                                                    {4, delete_data},
                                                    {5, if_exists},
                                                    {8, need_result}})}}));
}

}  // namespace forage
