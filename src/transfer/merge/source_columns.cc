#include "transfer/merge/source_columns.h"

#include "transfer/pump.h"
#include "transfer/table/import_plan.h"
#include "types/projection.h"

namespace forage {
namespace {

class CallbackSink : public Sink {
 public:
  explicit CallbackSink(const std::function<void(const Batch&)>& take) : take_(take) {}

  std::unique_ptr<BatchWriter> NewWriter() override {
    return std::make_unique<CallbackWriter>(
        [this](const Batch& batch, std::int64_t) { take_(batch); });
  }

 private:
  const std::function<void(const Batch&)>& take_;
};

}  // namespace

void MergeSource::ReadColumns(const Schema& wanted, Reread reread,
                              const std::function<void(const Batch&)>& take) const {
  ReadPlan plan;
  plan.shard_column = shard_column;
  plan.reread = std::move(reread);
  plan.reread->columns = ColumnNames(wanted);
  const std::unique_ptr<Read> read = input.Open(warehouse, plan);
  read->Start({});

  std::vector<std::size_t> positions;
  for (const Column& column : wanted)
    positions.push_back(SourceColumn(read->schema(), column.name));
  const RowShaper shaper(ColumnsAt(read->schema(), positions), {.columns = wanted}, {},
                         warehouse.settings());
  CallbackSink sink(take);
  Pump(*read, sink, {.transform = [&](const Batch& batch, std::int64_t first_row) {
    return shaper.Shape(ColumnsAt(batch, positions), first_row);
  }});
}

}  // namespace forage
