#include "connectors/mysql/innodb/physical_input.h"

#include "connectors/mysql/mysql_input.h"

namespace forage::innodb {
namespace {

class PhysicalInput : public Input {
 public:
  explicit PhysicalInput(PhysicalRequest request) : request_(std::move(request)) {
    if (request_.server) {
      server_ =
          mysql::NewInput({*request_.server, {.columns = request_.columns}, request_.time_zone});
      facts_ = server_->facts();  // A table is the same source with --physical as without.
      return;
    }
    facts_.name = std::filesystem::absolute(request_.location);
    facts_.noun = "an .ibd file";
    facts_.identity_prefix = facts_.columns = request_.columns;
  }

  std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& plan) override {
    if (server_ && plan.reread) return server_->Open(warehouse, plan);
    request_.announces_lock = plan.shows_progress;
    return OpenSource(request_);
  }

  std::vector<std::string> FindKey(std::string_view cursor) override {
    return server_ ? server_->FindKey(cursor) : std::vector<std::string>();
  }

  std::unique_ptr<KeyDigests> CompareKeys(Schema key, const std::string& shard_column) override {
    return server_ ? server_->CompareKeys(std::move(key), shard_column)
                   : Input::CompareKeys(std::move(key), shard_column);
  }

 private:
  PhysicalRequest request_;
  std::unique_ptr<Input> server_;
};

}  // namespace

std::unique_ptr<Input> NewPhysicalInput(PhysicalRequest request) {
  return std::make_unique<PhysicalInput>(std::move(request));
}

}  // namespace forage::innodb
