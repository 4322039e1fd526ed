#include "transfer/table/run_identity.h"

#include <fmt/format.h>

#include "base/text.h"

namespace forage {

Transaction::Options TransactionOptionsFor(const InputFacts& input, const ImportRequest& request) {
  Transaction::Options options{
      .description = fmt::format("forage import {} {}", input.name, request.target.ToString()),
      .once = request.once,
      .discards_rows = request.mode == ImportMode::kOverwrite};
  const bool may_be_repeated = request.mode != ImportMode::kAppend ||
                               input.checkpoint != CheckpointKind::kNone || !request.key.empty() ||
                               !request.replace_where.empty() || !request.once.empty();
  if (may_be_repeated) return options;

  std::string identity = input.Identity(options.description);
  for (const PartitionSpec& spec : request.shape.partition_by) identity += '\n' + spec.expression;
  options.token = fmt::format("{:x}", StableHash(identity));
  return options;
}

}  // namespace forage
