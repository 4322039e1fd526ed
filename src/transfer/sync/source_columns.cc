#include "transfer/sync/source_columns.h"

#include "base/text.h"
#include "transfer/pump.h"
#include "transfer/sync/held_rows.h"

namespace forage {
namespace {

class CallbackSink : public Sink {
 public:
  explicit CallbackSink(const std::function<void(const Batch&)>& take) : take_(take) {}

  std::unique_ptr<BatchWriter> NewWriter() override { return std::make_unique<Writer>(*this); }
  CommitSummary Commit() override { return {}; }

 private:
  struct Writer : BatchWriter {
    explicit Writer(CallbackSink& its_sink) : sink(its_sink) {}
    void Write(const Batch& batch, std::int64_t /*first_row*/) override { sink.take_(batch); }
    CallbackSink& sink;
  };

  const std::function<void(const Batch&)>& take_;
};

}  // namespace

mysql::ReadRequest WithColumns(mysql::ReadRequest request, std::vector<std::string> names) {
  if (!request.selection.query.empty()) return request;
  std::erase_if(
      names, [&](const std::string& name) { return EqualsIgnoreCase(name, request.shard_column); });
  request.selection.columns = std::move(names);
  return request;
}

void ReadSourceColumns(OutsideSource& source, const Schema& wanted, const Settings& settings,
                       const std::function<void(const Batch&)>& take) {
  source.Start({});
  std::vector<std::size_t> positions;
  for (const Column& column : wanted)
    positions.push_back(SourceColumn(source.schema(), column.name));
  const RowShaper shaper(ColumnsAt(source.schema(), positions), {.columns = wanted}, {}, settings);
  CallbackSink sink(take);
  Pump(source, sink, {.transform = [&](const Batch& batch, std::int64_t first_row) {
         return shaper.Shape(ColumnsAt(batch, positions), first_row);
       }});
}

}  // namespace forage
