#include "connectors/hbase/store/hbase_write.h"

#include <fmt/format.h>

#include "base/text.h"
#include "connectors/hbase/store/mapped_table.h"

namespace forage::hbase {
namespace {

DuplicateRule DuplicateRuleOf(const StoreContext& context) {
  const std::string rule =
      ToLower(FindProperty(context.script_settings, kDuplicateKeysSetting.name).value_or(""));
  if (rule == "first") return DuplicateRule::kFirst;
  return rule == "last" ? DuplicateRule::kLast : DuplicateRule::kRefuse;
}

HBaseLoad LoadOfInsert(const StoreContext& context, const Table& table, bool is_new) {
  // With this, Hive would leave HFiles in a folder, and load nothing.
  if (IsTrueProperty(context.script_settings, "hive.hbase.generatehfiles")) {
    throw Error(
        {.cause = "hive.hbase.generatehfiles=true is not supported",
         .fix = "remove it, as INSERT loads HFiles itself; or use 'forage export --hfiles'"});
  }
  CheckHBaseCluster(table, context.settings);
  HBaseLoad load;
  load.target = HBaseTargetOf(table, is_new);
  load.target.server = context.settings.hbase;
  load.mapping = MappingOf(table);
  load.duplicates = DuplicateRuleOf(context);
  load.duplicates_fix = fmt::format(
      "make the key unique; or SET {}=last, and ORDER BY what decides", kDuplicateKeysSetting.name);
  load.shows_progress = context.shows_progress;
  return load;
}

class InsertWrite : public StoreWrite {
 public:
  InsertWrite(const StoreContext& context, const TableWrite& write, bool is_new)
      : sink_(context.warehouse, LoadOfInsert(context, write.table, is_new)),
        table_name_(ShownName(write.table.name)),
        is_new_(is_new),
        overwrites_(write.replace != Replace::kNothing) {}

  std::unique_ptr<BatchWriter> NewWriter() override { return sink_.NewWriter(); }
  void Stage() override { sink_.Prepare(); }

  std::optional<std::string> Publish() override {
    loaded_ = sink_.Commit();
    if (is_new_) return std::nullopt;  // A failure drops the new table.
    return "run the statement again, which writes the same cells";
  }

  WriteSummary Summary() const override {
    WriteSummary summary;
    summary.written.rows = loaded_.rows;
    summary.written.notes = loaded_.notes;
    if (overwrites_) {
      summary.written.notes.push_back(fmt::format(
          "as in Hive, OVERWRITE removes no rows from {}, which is in HBase", table_name_));
    }
    summary.details = ", in " + Counted(std::ssize(loaded_.region_rows), "region");
    return summary;
  }

 private:
  HBaseSink sink_;
  std::string table_name_;
  bool is_new_;
  bool overwrites_;
  HBaseSummary loaded_;
};

}  // namespace

WriteOrder OrderOfLoads(const StoreContext& context) {
  return DuplicateRuleOf(context) == DuplicateRule::kRefuse ? WriteOrder::kIgnored
                                                            : WriteOrder::kExact;
}

std::unique_ptr<StoreWrite> NewHBaseWrite(const StoreContext& context, const TableWrite& write,
                                          bool is_new) {
  return std::make_unique<InsertWrite>(context, write, is_new);
}

}  // namespace forage::hbase
