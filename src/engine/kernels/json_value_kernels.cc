#include <array>
#include <cmath>

#include "base/text.h"
#include "engine/kernels/byte_kernels.h"
#include "engine/kernels/cast_kernels.h"
#include "engine/kernels/json_document.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/strict_time.h"
#include "engine/kernels/times.h"
#include "types/date_pattern.h"
#include "types/value_format.h"

// Spark's conversions between JSON and typed values.
namespace forage::engine {
namespace {

// A kernel's own types name fields by position, so the real type comes as a second argument: the
// fields' names in the order of its text, with commas between them.
const HiveType& TypeWithNames(KernelCall& call, const HiveType& positional, Row row) {
  auto& named = call.Kept<std::optional<HiveType>>();
  if (named) return *named;
  const std::vector<std::string> names = Split(call.in[1].Text(row), ',');
  auto next = names.begin();
  const auto rename = [&](const auto& self, HiveType& type) -> void {
    for (std::size_t i = 0; i < type.children.size(); ++i) {
      if (type.kind == TypeKind::kStruct) type.field_names[i] = *next++;
      self(self, type.children[i]);
    }
  };
  rename(rename, named.emplace(positional));
  return *named;
}

class JsonValueWriter {
 public:
  JsonValueWriter(ByteBuffer& out, const TimeZone& zone) : out_(out), zone_(zone) {}

  // A struct leaves out its NULL fields.
  void Append(const HiveType& type, const VectorReader& in, Row row) {
    if (in.IsNull(row)) return out_.Append("null");
    if (!type.IsNested()) return AppendScalar(in, row, /*as_key=*/false);
    out_.AppendValue(type.kind == TypeKind::kArray ? '[' : '{');
    const std::size_t start = out_.size();
    const auto separate = [&] { out_.Append(out_.size() > start ? "," : ""); };
    for (std::size_t i = 0; i < type.field_names.size(); ++i) {
      if (in.children()[i].IsNull(row)) continue;
      separate();
      AppendJsonString(type.field_names[i], out_);
      out_.AppendValue(':');
      Append(type.children[i], in.children()[i], row);
    }
    for (const Row element : type.kind == TypeKind::kStruct ? RowRange() : in.Elements(row)) {
      separate();
      if (type.kind == TypeKind::kMap) {
        AppendScalar(in.children()[0], element, /*as_key=*/true);
        out_.AppendValue(':');
      }
      Append(type.children.back(), in.children().back(), element);
    }
    out_.AppendValue(type.kind == TypeKind::kArray ? ']' : '}');
  }

 private:
  void AppendScalar(const VectorReader& in, Row row, bool as_key) {
    static const DatePattern time_pattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX");
    if (in.IsNull(row)) return out_.Append("\"null\"");
    if (in.type().IsText()) return AppendJsonString(in.Text(row), out_);
    const bool is_bare = !as_key && in.kind() <= TypeKind::kDecimal &&
                         (!in.type().IsFloating() || std::isfinite(in.Real(row)));
    if (!is_bare) out_.AppendValue('"');
    if (in.kind() == TypeKind::kBoolean) {
      out_.Append(in.Get<bool>(row) ? "true" : "false");
    } else if (in.kind() == TypeKind::kDecimal) {
      out_.Keep(WriteDecimal(in.Wide(row), in.type().scale, out_.Room(kScalarTextMaxBytes)));
    } else if (in.kind() == TypeKind::kBinary) {
      AppendBase64(in.Text(row), out_);
    } else if (in.kind() == TypeKind::kTimestamp) {
      const auto time = ReadValue<Timestamp>(in, row);
      time_pattern.Format(time, out_, {zone_.OffsetSecondsAt(zone_.ToUtc(time)), ""});
    } else {
      out_.Append(CastToText(in, row, scratch_));
    }
    if (!is_bare) out_.AppendValue('"');
  }

  ByteBuffer& out_;
  const TimeZone& zone_;
  ByteBuffer scratch_;
};

void ToJson(KernelCall& call) {
  JsonValueWriter writer(call.memory.scratch, call.clock.zone);
  SetRows(call, 1, [&](Row row) {
    const ByteBuffer& text = call.Scratch();
    writer.Append(TypeWithNames(call, call.in[0].type(), row), call.in[0], row);
    call.out.SetText(row, text.view());
  });
}

// A value that does not suit its type is NULL, and so is each array or map around it, up to the
// nearest struct. The Read functions give false for such a value.
class JsonValueReader {
 public:
  using Node = JsonDocument::Node;

  JsonValueReader(const JsonDocument& document, const TimeZone& zone)
      : document_(document), zone_(zone) {}

  bool Read(const HiveType& type, Node node, VectorWriter& out, Row row) {
    const bool is_null = document_.IsNull(node);
    const bool suits = is_null || (type.IsNested() ? ReadNested(type, node, out, row)
                                                   : ReadScalar(node, out, row));
    if (is_null || !suits) out.SetNull(row);
    return suits;
  }

 private:
  bool ReadNested(const HiveType& type, Node node, VectorWriter& out, Row row) {
    if (!(type.kind == TypeKind::kArray ? document_.IsArray(node) : document_.IsObject(node)))
      return false;
    std::vector<VectorWriter>& children = out.children();
    if (type.kind == TypeKind::kStruct) {
      for (std::size_t i = 0; i < children.size(); ++i) {
        const auto member = document_.FindMember(node, type.field_names[i]);
        if (member) Read(type.children[i], *member, children[i], row);
        if (!member) children[i].SetNull(row);
      }
      return true;
    }
    std::vector<Node> members;
    if (type.kind == TypeKind::kArray) document_.AppendElements(node, members);
    if (type.kind == TypeKind::kMap) document_.AppendDistinctMembers(node, members);
    const Row first = out.SetElements(row, members.size() / children.size());
    bool suits = true;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const std::size_t child = i % children.size();
      suits &= Read(type.children[child], members[i], children[child], first + i / children.size());
    }
    return suits;
  }

  bool ReadScalar(Node node, VectorWriter& out, Row row) {
    const auto set = [&](const auto& value) {
      WriteValue(out, row, value);
      return value.has_value();
    };
    const HiveType& type = out.type();
    const bool is_string = document_.IsString(node);
    scratch_.Truncate(0);
    if (is_string || type.IsText()) document_.AppendText(node, scratch_);
    const std::string_view text =
        is_string || type.IsText() ? scratch_.view() : document_.AsWritten(node);
    const auto integer = is_string ? std::nullopt : ParseInteger(text);
    if (type.IsText()) return set(std::optional(text));
    if (type.IsInteger()) return set(IfIntegerHolds(integer, out.width_bytes()));
    if (type.IsFloating()) {
      const auto number = ParseDouble(text);
      return number && !(is_string && std::isfinite(*number)) && set(number);
    }
    if (type.kind == TypeKind::kDecimal) return set(ParseDecimal(text, type.precision, type.scale));
    if (type.kind == TypeKind::kBoolean) {
      return !is_string && (text == "true" || text == "false") &&
             set(std::optional(text == "true"));
    }
    if (type.kind == TypeKind::kTimestamp && integer) {
      return set(InstantAsWallClock(Int128{*integer} * kNanosPerSecond, zone_));
    }
    if (!is_string) return false;
    if (type.kind == TypeKind::kDate) return set(ParseIsoDate(text));
    if (type.kind == TypeKind::kTimestamp) return set(ParseIsoTimestamp(text, zone_));
    ByteBuffer bytes;
    AppendFromBase64(text, bytes);
    return set(std::optional(bytes.view()));
  }

  const JsonDocument& document_;
  const TimeZone& zone_;
  ByteBuffer scratch_;
};

// Text that is no object gives a struct of NULLs. One object passes for an array of them.
void FromJson(KernelCall& call) {
  constexpr JsonDocument::Node kRoot = JsonDocument::kRoot;
  JsonDocument document(JsonDocument::Quotes::kDoubleOrSingle);
  JsonValueReader reader(document, call.clock.zone);
  VectorWriter& out = call.out;
  SetRows(call, 1, [&](Row row) {
    const HiveType& type = TypeWithNames(call, out.type(), row);
    const std::string_view text = Trim(call.in[0].Text(row));
    const bool is_json = document.Parse(text);
    const bool is_object = is_json && document.IsObject(kRoot);
    if (type.kind == TypeKind::kStruct && !is_object && !text.empty()) {
      for (VectorWriter& field : out.children()) field.SetNull(row);
    } else if (!is_json) {
      out.SetNull(row);
    } else if (is_object && type.kind == TypeKind::kArray &&
               type.children[0].kind == TypeKind::kStruct) {
      reader.Read(type.children[0], kRoot, out.children()[0], out.SetElements(row, 1));
    } else {
      reader.Read(type, kRoot, out, row);
    }
  });
}

void JsonArrayLength(KernelCall& call) {
  JsonDocument document(JsonDocument::Quotes::kDoubleOrSingle);
  std::vector<JsonDocument::Node> elements;
  MapRows(call, [&](std::string_view text) -> std::optional<std::size_t> {
    if (!document.Parse(text) || !document.IsArray(JsonDocument::kRoot)) return std::nullopt;
    elements.clear();
    document.AppendElements(JsonDocument::kRoot, elements);
    return elements.size();
  });
}

void JsonObjectKeys(KernelCall& call) {
  JsonDocument document(JsonDocument::Quotes::kDoubleOrSingle);
  std::vector<JsonDocument::Node> members;
  SetRows(call, 1, [&](Row row) {
    if (!document.Parse(call.in[0].Text(row)) || !document.IsObject(JsonDocument::kRoot)) {
      return call.out.SetNull(row);
    }
    members.clear();
    document.AppendElements(JsonDocument::kRoot, members);
    const Row first = call.out.SetElements(row, members.size() / 2);
    for (std::size_t i = 0; i < members.size() / 2; ++i) {
      document.AppendText(members[2 * i], call.Scratch());
      call.out.children()[0].SetText(first + i, call.memory.scratch.view());
    }
  });
}

constexpr auto kJsonValueKernels = std::to_array<Kernel>({
    {"from_json", FromJson},
    {"json_array_length", JsonArrayLength},
    {"json_object_keys", JsonObjectKeys},
    {"to_json", ToJson},
});

}  // namespace

std::span<const Kernel> JsonValueKernels() { return kJsonValueKernels; }

}  // namespace forage::engine
