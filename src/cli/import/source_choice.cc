#include "cli/import/source_choice.h"

#include "cli/import/physical_arguments.h"

namespace forage {

void ChooseSource(const CLI::App& command, const std::string& source, const MysqlArguments& mysql,
                  const RecordArguments& record_arguments, ImportRequest& request) {
  const std::string scheme = SchemeOf(source);
  if (auto physical = PhysicalRequestFor(command, source, mysql)) {
    physical->announces_lock = request.shows_progress;
    request.shape.has_chosen_columns = !physical->columns.empty();
    request.source = *physical;
    return;
  }
  if (scheme.empty() || scheme == "file" || scheme == "http" || scheme == "https" ||
      IsHadoopUrl(source)) {
    const std::string kind = scheme.starts_with("http") ? "a web address" : "a file";
    for (const char* group : {kMysqlGroup, kConnectionGroup, kSyncGroup})
      RefuseGroup(command, group, kind);
    if (!scheme.starts_with("http")) RefuseGroup(command, kWebGroup, kind);
    RecordRequest records = RecordRequestFor(source, record_arguments);
    records.columns = ColumnList(mysql.columns);
    records.allows_empty = request.force;
    for (const PartitionSpec& spec : request.shape.partition_by) {
      if (!spec.expression.empty()) records.computed.push_back(spec.name);
    }
    request.shape.has_chosen_columns = true;
    request.source = records;
    return;
  }
  // This comes first, as it refuses a scheme that is not MySQL's.
  const mysql::ReadRequest read = MysqlReadRequest(source, mysql);
  for (const char* group : {kRecordGroup, kWebGroup}) RefuseGroup(command, group, "MySQL");
  request.shape.has_chosen_columns =
      !read.selection.query.empty() || !read.selection.columns.empty();
  request.source = read;
}

}  // namespace forage
