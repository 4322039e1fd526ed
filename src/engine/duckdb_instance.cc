#include "engine/duckdb_instance.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/process_memory.h"
#include "base/text.h"
#include "hiveql/functions/typed.h"

namespace forage::engine {
namespace {

// As many as a dashboard uses at once. Each takes about 4 MB.
constexpr std::size_t kIdleInstancesMax = 8;
// Closing an instance gives its memory back, and a query that took more than this hardly feels it.
constexpr std::int64_t kReusedGrowthMaxBytes = 32 << 20;

constexpr const char* kResultBufferSetting = "streaming_buffer_size";
constexpr std::size_t kUsualResultBufferBytes = 1'000'000;  // DuckDB's default.

std::string BytesSetting(std::size_t bytes) { return fmt::format("{}B", bytes); }

struct IdleInstances {
  std::mutex mutex;
  std::vector<std::unique_ptr<DuckDbInstance>> instances;
};

// Never destroyed, since closing them would only delay the exit.
IdleInstances& TheIdleInstances() {
  static auto* idle = new IdleInstances;
  return *idle;
}

}  // namespace

std::unique_ptr<DuckDbInstance> DuckDbInstance::Borrow(const Configuration& configuration) {
  IdleInstances& idle = TheIdleInstances();
  std::unique_ptr<DuckDbInstance> instance;
  if (const std::lock_guard lock(idle.mutex); !idle.instances.empty()) {
    instance = std::move(idle.instances.back());
    idle.instances.pop_back();
  }
  if (!instance || !instance->Suits(configuration) ||
      !instance->Set(instance->ValuesFor(configuration))) {
    instance.reset(new DuckDbInstance(configuration));
  }
  instance->resident_bytes_at_start_ = ResidentBytes();
  return instance;
}

void DuckDbInstance::GiveBack(std::unique_ptr<DuckDbInstance> instance, bool has_unread_rows) {
  if (ResidentBytes() - instance->resident_bytes_at_start_ > kReusedGrowthMaxBytes) return;
  // Any statement ends the query before it.
  const bool has_ended = std::exchange(instance->is_in_transaction_, false)
                             ? instance->Run("ROLLBACK", instance->rollback_)
                             : !has_unread_rows || instance->Run("SELECT 1");
  // Going back to one thread joins the others, which may still hold the states of finished tasks.
  if (!has_ended || !instance->Set({{"threads", "1"}})) return;
  IdleInstances& idle = TheIdleInstances();
  const std::lock_guard lock(idle.mutex);
  if (idle.instances.size() < kIdleInstancesMax) idle.instances.push_back(std::move(instance));
}

void DuckDbInstance::RetireIdle() {
  IdleInstances& idle = TheIdleInstances();
  const std::lock_guard lock(idle.mutex);
  for (const auto& each : idle.instances) each->spill_folder_.reset();
}

DuckDbInstance::DuckDbInstance(const Configuration& configuration)
    : values_(ValuesFor(configuration)) {
  // This one belongs to the connection.
  const std::string result_buffer = values_.extract(kResultBufferSetting).mapped();
  values_.insert({
      {"temp_directory", ""},
      {"autoinstall_known_extensions", "false"},
      {"autoload_known_extensions", "false"},
      {"allow_community_extensions", "false"},
      {"enable_external_file_cache", "false"},
      // Up to this many keys of a join's small side skip the other side's row groups one by one.
      {"dynamic_or_filter_threshold", "1024"},
      // The parser sets the limit on nesting, and its one level may be several here.
      {"max_expression_depth", "100000"},
  });
  duckdb_config config = nullptr;
  duckdb_create_config(&config);
  const Owned<duckdb_config, duckdb_destroy_config> config_owner(config);
  for (const auto& [name, value] : values_) {
    if (duckdb_set_config(config, name.c_str(), value.c_str()) == DuckDBError) {
      throw Error({.cause = fmt::format("DuckDB refused {} for {}", Quoted(value), name)});
    }
  }
  duckdb_database database = nullptr;
  char* message = nullptr;
  const duckdb_state state = duckdb_open_ext(nullptr, &database, config, &message);
  const std::unique_ptr<char, void (*)(void*)> message_owner(message, duckdb_free);
  database_.reset(database);
  duckdb_connection connection = nullptr;
  if (state == DuckDBError || duckdb_connect(database, &connection) == DuckDBError) {
    throw Error({.place = "DuckDB", .cause = message != nullptr ? message : "it cannot start"});
  }
  connection_.reset(connection);
  values_[kResultBufferSetting] = BytesSetting(kUsualResultBufferBytes);
  if (!Set({{kResultBufferSetting, result_buffer}}))
    throw Error({.cause = fmt::format("DuckDB refused the setting {}", kResultBufferSetting)});
}

duckdb_connection DuckDbInstance::ForRegistering() {
  if (!is_in_transaction_ && !Run("BEGIN", begin_))
    throw Error({.place = "DuckDB", .cause = "it cannot start a query"});
  is_in_transaction_ = true;
  return connection();
}

bool DuckDbInstance::Suits(const Configuration& configuration) const {
  if (!configuration.spill_parent || !spill_folder_) return true;
  std::error_code ignored;
  return spill_folder_->path().parent_path() == *configuration.spill_parent &&
         std::filesystem::exists(spill_folder_->path(), ignored);
}

DuckDbInstance::Values DuckDbInstance::ValuesFor(const Configuration& configuration) {
  Values values = {
      {"threads", std::to_string(configuration.threads)},
      {"preserve_insertion_order", configuration.keeps_order ? "true" : "false"},
      {"memory_limit", BytesSetting(configuration.memory_bytes)},
      {kResultBufferSetting,
       BytesSetting(std::min(configuration.result_buffer_bytes.value_or(SIZE_MAX),
                             kUsualResultBufferBytes))},
      // In 1.5.1 this rewrite of WHERE row_number() = 1 can fail, or pick the wrong rows.
      // Shortcuts::first_rows does its job.
      {"disabled_optimizers",
       fmt::format("top_n_window_elimination{}",
                   configuration.reads_relations_once ? ",window_self_join" : "")},
  };
  if (configuration.spill_parent && !spill_folder_) {
    values["temp_directory"] = spill_folder_.emplace(*configuration.spill_parent).path().string();
  }
  return values;
}

bool DuckDbInstance::Set(const Values& values) {
  for (const auto& [name, value] : values) {
    if (std::exchange(values_[name], value) == value) continue;
    if (!Run(fmt::format("SET {} = {}", name, hiveql::QuoteString(value)))) return false;
  }
  return true;
}

bool DuckDbInstance::Run(const std::string& sql) {
  return duckdb_query(connection_.get(), sql.c_str(), nullptr) == DuckDBSuccess;
}

bool DuckDbInstance::Run(const char* sql, OwnedStatement& prepared) {
  if (!prepared) {
    duckdb_prepared_statement statement = nullptr;
    duckdb_prepare(connection_.get(), sql, &statement);  // A failure shows when it runs.
    prepared.reset(statement);
  }
  return duckdb_execute_prepared(prepared.get(), nullptr) == DuckDBSuccess;
}

}  // namespace forage::engine
