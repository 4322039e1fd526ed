#include "formats/records/record_input.h"

#include <fmt/format.h>
#include <unicode/ucnv.h>

#include <utility>

#include "base/cancellation.h"
#include "base/text.h"
#include "formats/read/codecs.h"

namespace forage {
namespace {

// Keeps its file open, and stops one that unpacks to far more than any real data does.
class UnpackedInput : public ByteStream {
 public:
  explicit UnpackedInput(const RecordInput& input)
      : file_(input.open()), bytes_(StreamDecompressed(*file_, input.codec_suffix)) {}

  std::size_t Read(std::span<char> into) override {
    constexpr std::int64_t kAlwaysAllowedBytes = 256 << 20;
    constexpr std::int64_t kExpansionMax = 500;
    ThrowIfCancelled();
    const std::size_t count = bytes_->Read(into);
    given_bytes_ += static_cast<std::int64_t>(count);
    if (given_bytes_ > std::max(kAlwaysAllowedBytes, file_->size_bytes() * kExpansionMax)) {
      throw Error({.cause = fmt::format("it unpacks to over {} times its size", kExpansionMax),
                   .fix = "if it is to be trusted, unpack it first"});
    }
    return count;
  }

 private:
  std::shared_ptr<const InputFile> file_;
  std::unique_ptr<ByteStream> bytes_;
  std::int64_t given_bytes_ = 0;
};

std::string FirstBytes(ByteStream& stream) {
  std::string bytes(1024, '\0');
  bytes.resize(stream.Read(bytes));
  return bytes;
}

void RefuseOtherKinds(std::string_view start, const RecordInput& input, bool takes_markup) {
  if (start.starts_with("PK\3\4") || start.starts_with("\xD0\xCF\x11\xE0")) {
    throw Error({.cause = "it is a spreadsheet or a zip archive, and those are not supported",
                 .fix = "save it as CSV, or unpack it"});
  }
  for (const std::string_view tag : {"<!doctype", "<html", "<?xml", "<head", "<body", "<h1"}) {
    if (takes_markup || !ToLower(Trim(start)).starts_with(tag)) continue;
    throw Error({.cause = "it is a web page or XML, not records: " + Excerpt(start, input.secrets),
                 .fix = "check where it came from"});
  }
}

// The lines of many logs start with a bracket too, as in "[2024-01-31 08:30:00]".
bool StartsLikeJson(std::string_view text) {
  if (!text.starts_with('[')) return text.starts_with('{');
  text = Trim(text.substr(1));
  return text.empty() || text[0] == '{' || text[0] == '[' || text[0] == ']';
}

}  // namespace

JsonPath ParseJsonPath(std::string_view text) {
  JsonPath path;
  if (text.starts_with('/')) {
    for (const std::string& step : Split(text.substr(1), '/')) {
      path.push_back(ReplaceAll(ReplaceAll(step, "~1", "/"), "~0", "~"));
    }
    return path;
  }
  if (text == "$" || text.starts_with("$.") || text.starts_with("$[")) text.remove_prefix(1);
  if (text.ends_with("[*]")) text.remove_suffix(3);
  path = Split(ReplaceAll(ReplaceAll(text, "[", "."), "]", ""), '.');
  std::erase(path, "");
  return path;
}

void RecognizeInput(RecordInput& input, std::optional<RecordFormat> format, RecordFormat otherwise,
                    bool takes_markup) {
  try {
    const auto file = input.open();
    const bool is_gzip =
        FirstBytes(*StreamRange(*file, 0, file->size_bytes())).starts_with("\x1F\x8B");
    // Browsers and servers often unpack a file and keep its name.
    if (is_gzip != ToLower(input.codec_suffix).ends_with(".gz")) {
      input.codec_suffix = is_gzip ? ".gz" : "";
    }
    UnpackedInput unpacked(input);
    const std::string bytes = FirstBytes(unpacked);
    RefuseOtherKinds(bytes, input, takes_markup);
    UErrorCode status = U_ZERO_ERROR;
    const char* marked = ucnv_detectUnicodeSignature(
        bytes.data(), static_cast<std::int32_t>(bytes.size()), nullptr, &status);
    // UTF-7's mark is plain ASCII, with which any text may start.
    if (marked != nullptr && std::string_view(marked) != "UTF-7") input.encoding = marked;
    if (format) {
      input.format = *format;
    } else if (bytes.starts_with("PAR1")) {
      input.format = RecordFormat::kParquet;
    } else if (bytes.starts_with("Obj\1")) {
      input.format = RecordFormat::kAvro;
    } else if (bytes.starts_with("ORC") && bytes.find('\0') != std::string::npos) {
      input.format = RecordFormat::kOrc;
    } else {
      const std::string text = ReplaceAll(FirstBytes(*StreamInput(input)), "\uFEFF", "");
      input.format = StartsLikeJson(Trim(text)) ? RecordFormat::kJson : otherwise;
    }
  } catch (const Error& error) {
    error.ThrowAt(input.name);
  }
}

std::unique_ptr<ByteStream> StreamInput(const RecordInput& input) {
  auto bytes = std::make_unique<UnpackedInput>(input);
  if (IsUtf8Name(input.encoding) || IsColumnar(input.format)) return bytes;
  return TranscodeToUtf8(std::move(bytes), input.encoding, "\xFF");
}

std::string Excerpt(std::string_view text, const std::vector<Secret>& secrets) {
  constexpr std::size_t kSearchedBytes = 64 << 10;
  std::string shown(Trim(text.substr(0, kSearchedBytes)));
  for (const Secret& secret : secrets) shown = ReplaceAll(shown, secret.Reveal(), "***");
  return Quoted(shown);
}

}  // namespace forage
