#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/kafka/message_reader.h"
#include "formats/avro/avro_decoder.h"
#include "types/nested_conversion.h"
#include "types/stream.h"

namespace forage::kafka {
namespace {

class AvroReader : public MessageReader {
 public:
  explicit AvroReader(RowPass& its_pass)
      : MessageReader(its_pass),
        plan_(pass.plan.avro),
        decoder_({.zone = zone().empty() ? "UTC" : zone()}, Misfits::kRefuse) {
    ResetBuilders();
  }

 private:
  const std::string& zone() const { return pass.request.spelling.zone; }

  void ResetBuilders() {
    fields_.emplace(plan_.decoded);
    envelope_.emplace(pass.plan.envelope, pass.request.address.topic, zone());
  }

  // A failed conversion does not say which message it was, so batches shrink until it is alone.
  Messages Build(Messages messages, arrow::ArrayDataVector& arrays) override {
    while (true) {
      messages = messages.first(std::min(messages.size(), rows_max_));
      std::size_t at = 0;
      try {
        for (; at < messages.size(); ++at) {
          Decode(*messages[at].value());
          envelope_->Add(messages[at]);
        }
        arrays = FinishFields(std::ssize(messages));
        envelope_->Finish(arrays);
        rows_max_ = std::max(rows_max_, 2 * at);
        return messages;
      } catch (const Error& error) {
        ResetBuilders();
        rows_max_ = std::max<std::size_t>(at < messages.size() ? at : at / 2, 1);
        if (at > 0 && messages.size() > 1) continue;
        Refuse(messages[0], error);
        return {};
      }
    }
  }

  const AvroPlan::Reading& ReadingOf(std::string_view value) const {
    const std::optional<std::uint32_t> id = SchemaIdOf(value);
    if (!id) {
      throw Error(
          {.cause = fmt::format("the message {} does not start with a schema's id", Quoted(value)),
           .fix = "name another --source-format if the topic has one"});
    }
    const auto found = plan_.readings.find(*id);
    if (found == plan_.readings.end()) {
      if (!pass.is_surveyed) throw ColumnsOutgrown();
      throw Error({.cause = fmt::format("the schema {} is one of too many in this topic", *id)});
    }
    if (!found->second.source.schema) throw Error(found->second.source.fault);
    return found->second;
  }

  void Decode(std::string_view value) {
    const AvroPlan::Reading& reading = ReadingOf(value);
    avro::Decoder in(value.substr(kSchemaIdBytes));
    const std::size_t branch = reading.source.schema->kind == avro::Kind::kUnion ? in.Long() : 0;
    if (branch >= reading.records.size()) avro::ThrowDamaged();
    const avro::Step& record = reading.records[branch];
    if (record.action != avro::Step::Action::kRecord) {
      throw Error({.cause = fmt::format("the message is an Avro {}, and a row needs a record",
                                        KindName(record.type->kind))});
    }
    decoder_.Decode(record, in, fields_->columns());
    if (!in.AtEnd()) throw Error({.cause = "the message is longer than its schema says"});
  }

  arrow::ArrayDataVector FinishFields(std::int64_t rows) {
    arrow::ArrayDataVector arrays = fields_->Finish(rows)->column_data();
    for (std::size_t i = 0; i < arrays.size(); ++i)
      arrays[i] = ConvertNested(plan_.decoded[i].type, arrays[i], plan_.columns[i], kUnnumberedRow);
    return arrays;
  }

  const AvroPlan& plan_;
  avro::RecordDecoder decoder_;
  std::optional<BatchBuilder> fields_;
  std::optional<EnvelopeBuilder> envelope_;
  std::size_t rows_max_ = 1024;
};

}  // namespace

std::unique_ptr<BatchReader> NewAvroReader(RowPass& pass) {
  return std::make_unique<AvroReader>(pass);
}

}  // namespace forage::kafka
