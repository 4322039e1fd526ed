#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <filesystem>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"
#include "formats/containers/container_header.h"
#include "formats/containers/sequence_text.h"
#include "formats/read/codecs.h"
#include "storage/glob.h"
#include "warehouse/fs/fs_call.h"

namespace forage {
namespace {

constexpr std::int64_t kFsGlimpseBytes = 1024;

// With -h: "512", "1 K", "1.5 M".
std::string FsSize(const FsCall& call, std::int64_t size) {
  if (!call.Has("-h") || size < 1024) return std::to_string(size);
  constexpr std::string_view kPrefixes = "KMGTPE";
  std::size_t prefix = 0;
  std::int64_t unit = 1024;
  const auto in_units = [&] { return static_cast<double>(size) / static_cast<double>(unit); };
  for (; in_units() >= 1023.95; ++prefix) unit *= 1024;
  return size % unit == 0 ? fmt::format("{} {}", size / unit, kPrefixes[prefix])
                          : fmt::format("{:.1f} {}", in_units(), kPrefixes[prefix]);
}

void RefuseOnCluster(const FsCall& call, const FsItem& item, const std::string& what) {
  if (!call.files.IsOnMachine(item.info.path))
    throw FsFailure(item, what + " is not supported on HDFS or S3");
}

std::string ListingLine(const FsCall& call, const FsItem& item) {
  const std::string name = call.Has("-q") ? Printable(item.shown) : item.shown;
  if (call.Has("-C")) return name + '\n';
  const FsAttributes attributes = AttributesOf(call, item);
  const std::time_t seconds = item.info.modified_seconds;
  std::tm time = {};
  localtime_r(&seconds, &time);
  return fmt::format(
      "{}{}   {} {} {} {:>10} {:%Y-%m-%d %H:%M} {}\n", item.info.is_folder ? 'd' : '-',
      ModeText(attributes.mode), item.info.is_folder ? "-" : std::to_string(attributes.copies),
      attributes.owner, attributes.group, FsSize(call, item.info.size_bytes), time, name);
}

void ListFolder(FsCall& call, const FsItem& folder) {
  std::vector<FsItem> items = call.Children(folder);
  if (call.Has("-t") || call.Has("-S")) {
    std::ranges::stable_sort(items, std::greater(), [&](const FsItem& item) {
      return call.Has("-t") ? item.info.modified_seconds : item.info.size_bytes;
    });
  }
  if (call.Has("-r")) std::ranges::reverse(items);
  if (!items.empty() && !call.Has("-R") && !call.Has("-C")) {
    call.output.result(fmt::format("Found {} items\n", items.size()));
  }
  for (const FsItem& item : items) {
    call.output.result(ListingLine(call, item));
    if (item.info.is_folder && call.Has("-R")) call.Try([&] { ListFolder(call, item); });
  }
}

struct FsTotals {
  std::int64_t folders = 0;
  std::int64_t files = 0;
  std::int64_t bytes = 0;

  FsTotals& Add(const FsCall& call, const FsItem& item) {
    ++(item.info.is_folder ? folders : files);
    bytes += item.info.size_bytes;
    if (item.info.is_folder) {
      for (const FsItem& child : call.Children(item)) Add(call, child);
    }
    return *this;
  }
};

std::string StatField(const FsCall& call, char letter, const FsItem& item) {
  const FileInfo& info = item.info;
  const std::chrono::sys_seconds modified{std::chrono::seconds(info.modified_seconds)};
  switch (letter) {
    case 'a':
      return fmt::format("{:o}", AttributesOf(call, item).mode);
    case 'A':
      return ModeText(AttributesOf(call, item).mode);
    case 'b':
      return std::to_string(info.size_bytes);
    case 'F':
      return info.is_folder ? "directory" : "regular file";
    case 'g':
      return AttributesOf(call, item).group;
    case 'n':
      return info.path.Name();
    case 'r':
      return std::to_string(AttributesOf(call, item).copies);
    case 'u':
      return AttributesOf(call, item).owner;
    case 'y':
      return fmt::format("{:%Y-%m-%d %H:%M:%S}", modified);
    case 'Y':
      return std::to_string(info.modified_seconds * 1000);
    case '%':
      return "%";
    default:
      throw Error({.cause = fmt::format("%{} is not supported", letter),
                   .fix = "use %a, %A, %b, %F, %g, %n, %r, %u, %y or %Y"});
  }
}

void PrintStream(const FsCall& call, ByteStream& stream) {
  std::string piece(256 << 10, '\0');
  while (const std::size_t size = stream.Read(piece)) {
    ThrowIfCancelled();
    call.output.result({piece.data(), size});
  }
}

}  // namespace

void FsList(FsCall& call) {
  if (call.operands.empty()) {
    call.operands = {"."};
    call.ProvideUsualFolder(Path::Parse("."));
  }
  call.ForEachMatch([&](const FsItem& item) {
    if (item.info.is_folder && !call.Has("-d")) return ListFolder(call, item);
    call.output.result(ListingLine(call, item));
  });
}

void FsDiskUsage(FsCall& call) {
  if (call.operands.empty()) call.operands = {"."};
  std::vector<std::vector<std::string>> rows;
  if (call.Has("-v"))
    rows.push_back({"SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"});
  call.ForEachMatch([&](const FsItem& match) {
    const bool lists_children = match.info.is_folder && !call.Has("-s");
    for (const FsItem& item : lists_children ? call.Children(match) : std::vector{match}) {
      const std::string size = FsSize(call, FsTotals().Add(call, item).bytes);
      rows.push_back({size, size, item.shown});
    }
  });
  if (!rows.empty()) call.output.result(AlignColumns(rows, "lll"));
}

void FsDiskFree(FsCall& call) {
  if (call.operands.empty()) call.operands = {"/"};
  std::vector<std::vector<std::string>> rows = {
      {"Filesystem", "Size", "Used", "Available", "Use%"}};
  call.ForEachMatch([&](const FsItem& item) {
    RefuseOnCluster(call, item, "-df");
    const auto space = std::filesystem::space(call.files.MachinePath(item.info.path));
    const auto size = static_cast<std::int64_t>(space.capacity);
    const auto used = static_cast<std::int64_t>(space.capacity - space.free);
    rows.push_back({item.info.path.on_machine() ? "file:///" : "hdfs:///", FsSize(call, size),
                    FsSize(call, used), FsSize(call, static_cast<std::int64_t>(space.available)),
                    fmt::format("{}%", used * 100 / std::max<std::int64_t>(size, 1))});
  });
  call.output.result(AlignColumns(rows, "lrrrr"));
}

void FsFind(FsCall& call) {
  const auto expression = std::ranges::find_if(
      call.operands, [](const std::string& word) { return word.starts_with('-'); });
  std::vector<std::pair<std::string, bool>> patterns;
  char ending = '\n';
  for (auto word = expression; word != call.operands.end(); ++word) {
    if ((*word == "-name" || *word == "-iname") && word + 1 != call.operands.end()) {
      const bool ignores_case = *word++ == "-iname";
      patterns.emplace_back(ignores_case ? ToLower(*word) : *word, ignores_case);
    } else if (*word == "-print0") {
      ending = '\0';
    } else if (*word != "-print" && *word != "-a" && *word != "-and") {
      throw UsageError({"-find", "cannot use " + Quoted(*word) + " here",
                        "write -name PATTERN, -iname PATTERN, -print or -print0"});
    }
  }
  call.operands.erase(expression, call.operands.end());
  const auto print_if_named = [&](const FsItem& item) {
    const std::string name = item.info.path.Name();
    for (const auto& [pattern, ignores_case] : patterns) {
      if (!MatchesName(pattern, ignores_case ? ToLower(name) : name)) return;
    }
    call.output.result(item.shown + ending);
  };
  call.ForEachMatch([&](const FsItem& item) { call.Walk(item, print_if_named); });
}

void FsCount(FsCall& call) {
  constexpr std::string_view kQuotas = "{:>12} {:>15} {:>15} {:>15} ";
  constexpr std::string_view kCounts = "{:>12} {:>12} {:>18} {}\n";
  if (call.Has("-v")) {
    if (call.Has("-q")) {
      call.output.result(
          fmt::format(kQuotas, "QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA"));
    }
    call.output.result(fmt::format(kCounts, "DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE", "PATHNAME"));
  }
  call.ForEachMatch([&](const FsItem& item) {
    const FsTotals totals = FsTotals().Add(call, item);
    if (call.Has("-q")) call.output.result(fmt::format(kQuotas, "none", "inf", "none", "inf"));
    call.output.result(fmt::format(kCounts, FsSize(call, totals.folders),
                                   FsSize(call, totals.files), FsSize(call, totals.bytes),
                                   item.shown));
  });
}

void FsStat(FsCall& call) {
  std::string format = "%y";
  if (call.operands.size() > 1 && call.operands[0].find('%') != std::string::npos) {
    format = call.operands[0];
    call.operands.erase(call.operands.begin());
  }
  call.ForEachMatch([&](const FsItem& item) {
    std::string line;
    for (std::size_t i = 0; i < format.size(); ++i) {
      line += format[i] == '%' && i + 1 < format.size() ? StatField(call, format[++i], item)
                                                        : format.substr(i, 1);
    }
    call.output.result(line + '\n');
  });
}

void FsTest(FsCall& call) {
  if (call.flags.size() != 1)
    throw UsageError({.cause = "-test takes one of -d, -e, -f, -r, -s, -w and -z"});
  call.Try([&] {
    const std::vector<FsItem> items = call.Match(call.operands[0]);
    const bool holds = !items.empty() && std::ranges::all_of(items, [&](const FsItem& item) {
      if (call.Has("-d") || call.Has("-f")) return item.info.is_folder == call.Has("-d");
      if (call.Has("-r") || call.Has("-w")) {
        RefuseOnCluster(call, item, "-test with -r or -w");
        return access(call.files.MachinePath(item.info.path).c_str(),
                      call.Has("-r") ? R_OK : W_OK) == 0;
      }
      return call.Has("-e") || (item.info.size_bytes == 0) == call.Has("-z");
    });
    call.exit_code = holds ? 0 : 1;
  });
}

void FsCat(FsCall& call) {
  call.ForEachMatch([&](const FsItem& item) { call.ReadPieces(item, call.output.result); });
}

void FsText(FsCall& call) {
  call.ForEachMatch([&](const FsItem& item) {
    const std::unique_ptr<InputFile> file = call.Open(item);
    std::string start(4, '\0');
    file->ReadAt(0, start);
    if (start == "Obj\x01") throw FsFailure(item, "Avro files are not supported");
    try {
      if (SniffContainer(*file) == ContainerKind::kSequenceFile) {
        return PrintStream(call, *StreamSequenceText(*file));
      }
      const bool is_gzip = start.starts_with("\x1F\x8B");
      PrintStream(call, *StreamDecompressed(*file, is_gzip ? ".gz" : item.info.path.Name()));
    } catch (const Error& error) {
      ThrowIfCancelled();
      throw FsFailure(item, error.text().cause, error.text().fix);
    }
  });
}

void FsHead(FsCall& call) {
  call.ForEachMatch([&](const FsItem& item) {
    const std::unique_ptr<InputFile> file = call.Open(item);
    PrintStream(call, *StreamRange(*file, 0, std::min(kFsGlimpseBytes, file->size_bytes())));
  });
}

void FsTail(FsCall& call) {
  call.ForEachMatch([&](const FsItem& item) {
    std::int64_t offset = std::max<std::int64_t>(item.info.size_bytes - kFsGlimpseBytes, 0);
    while (true) {
      const std::unique_ptr<InputFile> file = call.Open(item);
      PrintStream(call, *StreamRange(*file, offset, file->size_bytes()));
      offset = file->size_bytes();
      if (!call.Has("-f")) return;
      SleepUnlessCancelled(std::chrono::milliseconds(250));
    }
  });
}

}  // namespace forage
