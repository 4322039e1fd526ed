#include "dashboard/data/reader.h"

#include "base/text.h"
#include "dashboard/http/message.h"
#include "types/value_format.h"
#include "types/value_text.h"

namespace forage::dashboard {

void WithholdErrors(const std::string& place, const Deadline& deadline,
                    const std::function<std::string(const Error&)>& public_cause,
                    const std::function<void()>& call) {
  try {
    call();
  } catch (const HttpError&) {
    throw;
  } catch (const Error& error) {
    deadline.ThrowIfPassed();
    throw WithheldError({place, public_cause(error)}, error);
  }
}

Cell CellOf(const ColumnView& column, std::int64_t row) {
  if (column.IsNull(row)) return std::nullopt;
  if (column.kind() == TypeKind::kBinary) return paged::Base64Of(column.Bytes(row));
  if (!column.type().IsNested()) return ScalarText(column, row);
  ByteBuffer json;
  AppendJsonValue(column, row, json);
  return std::string(json.view());
}

}  // namespace forage::dashboard
