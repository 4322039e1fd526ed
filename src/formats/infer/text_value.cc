#include "formats/infer/text_value.h"

#include "base/text.h"
#include "formats/json/json_layout.h"

namespace forage {

const TextValue* TextValue::Find(std::string_view step) const {
  std::optional<std::int64_t> wanted = ParseInteger(step);
  if (wanted && *wanted < 0) ForEachItem([&](const TextValue&) { ++*wanted; });
  const TextValue* found = nullptr;
  std::int64_t index = 0;
  ForEachItem([&](const TextValue& item) {
    if (kind == Kind::kObject ? item.key == step : index++ == wanted) found = &item;
  });
  return found;
}

void TextValue::AppendJson(ByteBuffer& out) const {
  if (kind == Kind::kNull) return out.Append("null");
  if (kind == Kind::kString || kind == Kind::kCell) return AppendJsonLiteral(text, out);
  if (!IsContainer()) return out.Append(text);
  out.AppendValue(kind == Kind::kObject ? '{' : '[');
  ForEachItem([&](const TextValue& item) {
    if (&item != this + 1) out.AppendValue(',');
    if (kind == Kind::kObject) {
      AppendJsonLiteral(item.key, out);
      out.AppendValue(':');
    }
    item.AppendJson(out);
  });
  out.AppendValue(kind == Kind::kObject ? '}' : ']');
}

}  // namespace forage
