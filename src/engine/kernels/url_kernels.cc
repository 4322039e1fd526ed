#include <algorithm>
#include <array>

#include "base/text.h"
#include "engine/kernels/characters.h"
#include "engine/kernels/charset.h"
#include "engine/kernels/registry.h"

namespace forage::engine {
namespace {

using UrlPart = std::optional<std::string_view>;

// Cuts `text` at the first `mark`, and returns what came after it.
UrlPart CutOff(std::string_view& text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  return std::exchange(text, text.substr(0, at)).substr(at + 1);
}

// As java.net.URL splits it: nothing is decoded, and few characters are refused.
class JavaUrl {
 public:
  static std::optional<JavaUrl> Parse(std::string_view text) {
    static constexpr auto kProtocols =
        std::to_array<std::string_view>({"http", "https", "ftp", "file", "mailto"});
    text = Trim(text);
    const UrlPart rest = CutOff(text, ':');
    const auto protocol = std::ranges::find(kProtocols, ToLower(text));
    if (!rest || protocol == kProtocols.end()) return std::nullopt;
    JavaUrl url;
    url.protocol_ = *protocol;
    url.file_ = *rest;
    url.reference_ = CutOff(url.file_, '#');
    if (url.file_.starts_with("//") && !url.file_.starts_with("////")) {
      url.authority_ = url.file_.substr(2, url.file_.find_first_of("/?", 2) - 2);
      url.file_.remove_prefix(url.authority_->size() + 2);
      if (!url.SplitAuthority()) return std::nullopt;
    }
    url.path_ = url.file_;
    url.query_ = CutOff(url.path_, '?');
    return url;
  }

  UrlPart Part(std::string_view name) const {
    const auto parts =
        std::to_array<std::pair<std::string_view, UrlPart>>({{"HOST", host_},
                                                             {"PATH", path_},
                                                             {"QUERY", query_},
                                                             {"REF", reference_},
                                                             {"PROTOCOL", protocol_},
                                                             {"FILE", file_},
                                                             {"AUTHORITY", authority_},
                                                             {"USERINFO", user_}});
    for (const auto& [known, part] : parts) {
      if (known == name) return part;
    }
    return std::nullopt;
  }

  UrlPart QueryValue(std::string_view key) const {
    for (UrlPart rest = query_; rest;) {
      std::string_view pair = *rest;
      rest = CutOff(pair, '&');
      if (pair.starts_with(key) && pair.substr(key.size(), 1) == "=")
        return pair.substr(key.size() + 1);
    }
    return std::nullopt;
  }

 private:
  bool SplitAuthority() {
    host_ = *authority_;
    if (const UrlPart after_user = CutOff(host_, '@')) {
      const bool is_ambiguous = after_user->find('@') != std::string_view::npos;
      if (!is_ambiguous) user_ = host_;
      host_ = is_ambiguous ? "" : *after_user;
    }
    const std::size_t name_end = host_.starts_with('[') ? host_.find(']') : 0;
    if (name_end == std::string_view::npos) return false;
    const std::size_t colon = std::min(host_.find(':', name_end), host_.size());
    const std::string_view port = host_.substr(std::min(colon + 1, host_.size()));
    host_ = host_.substr(0, colon);
    const std::int64_t number = port.empty() ? 0 : ParseInteger(port).value_or(INT64_MAX);
    return number >= -1 && number <= INT32_MAX;
  }

  std::string_view protocol_;
  std::string_view host_;
  std::string_view file_;
  std::string_view path_;
  UrlPart authority_;
  UrlPart user_;
  UrlPart query_;
  UrlPart reference_;
};

void ParseUrl(KernelCall& call) {
  SetRows(call, call.in.size(), [&](Row row) {
    const auto url = JavaUrl::Parse(call.in[0].Text(row));
    const std::string_view name = call.in[1].Text(row);
    UrlPart part;
    if (url && call.in.size() == 2) part = url->Part(name);
    if (url && call.in.size() == 3 && name == "QUERY") part = url->QueryValue(call.in[2].Text(row));
    WriteValue(call.out, row, part);
  });
}

void ParseUrlTuple(KernelCall& call) {
  constexpr std::string_view kKeyPrefix = "QUERY:";
  std::vector<VectorWriter>& fields = call.out.children()[0].children();
  for (const Row row : call.Rows()) {
    const Row tuple = call.out.SetElements(row, 1);
    const auto url = call.in[0].IsNull(row) ? std::nullopt : JavaUrl::Parse(call.in[0].Text(row));
    for (std::size_t i = 0; i < fields.size(); ++i) {
      UrlPart part;
      if (url && !call.in[i + 1].IsNull(row)) {
        const std::string_view name = call.in[i + 1].Text(row);
        part = name.starts_with(kKeyPrefix) ? url->QueryValue(name.substr(kKeyPrefix.size()))
                                            : url->Part(name);
      }
      WriteValue(fields[i], tuple, part);
    }
  }
}

void DecodeUrl(KernelCall& call) {
  auto& charsets = call.Kept<CompiledCache<Charset>>();
  MapRows(call, [&](std::string_view text, std::string_view charset) {
    ByteBuffer& decoded = call.Scratch();
    while (!text.empty()) {
      // Only the escapes are in the charset.
      std::size_t size = 0;
      while (size + 2 < text.size() && text[size] == '%' && DigitValue(text[size + 1]) < 16 &&
             DigitValue(text[size + 2]) < 16) {
        size += 3;
      }
      if (size > 0) {
        decoded.Append(charsets.Get(charset).Decode(PercentDecode(text.substr(0, size)), false));
      } else {
        decoded.AppendValue(text[0] == '+' ? ' ' : text[0]);
      }
      text.remove_prefix(std::max<std::size_t>(size, 1));
    }
    return decoded.view();
  });
}

void EncodeUrl(KernelCall& call) {
  auto& charsets = call.Kept<CompiledCache<Charset>>();
  MapRows(call, [&](std::string_view text, std::string_view charset) {
    ByteBuffer& encoded = call.Scratch();
    while (!text.empty()) {
      const char first = text[0];
      if (DigitValue(first) < 36 || first == ' ' || first == '.' || first == '-' || first == '*' ||
          first == '_') {
        encoded.AppendValue(first == ' ' ? '+' : first);
        text.remove_prefix(1);
        continue;
      }
      const std::string_view character = text.substr(0, BytesOfCharacters(text, 1));
      text.remove_prefix(character.size());
      for (const char byte : charsets.Get(charset).Encode(character)) {
        encoded.AppendValue('%');
        AppendHexByte<true>(byte, encoded);
      }
    }
    return encoded.view();
  });
}

constexpr auto kUrlKernels = std::to_array<Kernel>({
    {"parse_url", ParseUrl},
    {"parse_url_tuple", ParseUrlTuple},
    {"url_decode", DecodeUrl},
    {"url_encode", EncodeUrl},
});

}  // namespace

std::span<const Kernel> UrlKernels() { return kUrlKernels; }

}  // namespace forage::engine
